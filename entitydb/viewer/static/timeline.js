// The timeline: scrubbing, playing, following, and marks for inputs and events.

import { get, latest } from "./api.js";
import { $, brief, grouped, pressed, svg } from "./dom.js";
import { seek, set, state, watch } from "./state.js";

let marks = { inputs: [], events: {}, width: 1 };
let animation = null;

export function step(count) {
  const stride = Math.abs(count) > 1 ? (state.outline.record_every ?? 1) : 1;
  seek(state.tick + count * stride, count > 0);
}

export function togglePlay() {
  const { first, last } = state.outline;
  const tick = !state.playing && state.tick >= last ? first : state.tick;
  set({ playing: !state.playing, tick, follow: false, forward: false });
}

export function follow() {
  set({ follow: true, playing: false, tick: state.outline.last });
}

/** Play by the clock. Where frames come slower than ticks, ticks are skipped. */
function play() {
  cancelAnimationFrame(animation);
  let [position, before] = [state.tick, performance.now()];
  const advance = () => {
    const now = performance.now();
    position += (Math.min(now - before, 500) / 1000) * Number($("speed").value);
    before = now;
    animation = requestAnimationFrame(advance);
    if (position >= state.outline.last) follow();
    else set({ tick: Math.floor(position) });
  };
  if (state.playing) advance();
}

function showPosition() {
  const { first, last, record_every: every } = state.outline;
  Object.assign($("scrubber"), { min: first, max: last, value: state.tick, disabled: first === last });
  if (document.activeElement !== $("tick")) $("tick").value = state.tick;
  $("last").textContent = `of ${grouped(last)}`;
  $("back").disabled = state.tick <= first;
  $("forward").disabled = state.tick >= last;
  $("play").disabled = first === last;
  $("play").setAttribute("aria-label", state.playing ? "Pause" : "Play");
  $("follow").setAttribute("aria-pressed", state.follow);
  const kept = every === null ? "no history is kept" : every > 1 && `1 tick in ${every} is kept`;
  const time = state.frame && `time ${brief(state.frame.time)}`;
  $("history-note").textContent = [time, kept].filter(Boolean).join(" · ");
}

function showMarks() {
  const { first, last } = state.outline;
  const mark = (kind, tick, what, y1) => {
    const x = `${((tick - first) / (last - first || 1)) * 100}%`;
    const title = svg("title", {}, `Tick ${tick}: ${what}`);
    const go = pressed(() => seek(tick, true));
    return svg("line", { class: kind, x1: x, x2: x, y1, y2: y1 + 6, ...go }, title);
  };
  const sent = new Map();
  for (const [name, ticks] of Object.entries(marks.events)) {
    for (const tick of ticks) sent.set(tick, [...(sent.get(tick) ?? []), name]);
  }
  $("marks").replaceChildren(
    ...marks.inputs.map((tick) => mark("input", tick, "inputs", 0)),
    ...[...sent].map(([tick, names]) => mark("event", tick, names.join(", "), 7)),
  );
}

const loadMarks = latest(async () => {
  marks = await get("marks");
  showMarks();
}, (took) => Math.max(1000, 20 * took));

$("scrubber").addEventListener("input", (event) => seek(Number(event.target.value)));
$("tick").addEventListener("change", ({ target }) => {
  target.blur();
  if (/^\d+$/.test(target.value.trim())) seek(Number(target.value));
  showPosition();
});
$("back").addEventListener("click", () => step(-1));
$("forward").addEventListener("click", () => step(1));
$("play").addEventListener("click", togglePlay);
$("follow").addEventListener("click", () => (state.follow ? set({ follow: false }) : follow()));
watch(["playing"], play);
watch(["revision", "tick", "frame", "playing", "follow"], showPosition);
watch(["revision"], loadMarks);
