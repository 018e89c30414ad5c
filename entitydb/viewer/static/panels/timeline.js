// The timeline: scrubbing, playing, following, and marks for inputs and events.

import { get, latest, restBesideRun } from "../api.js";
import { $, brief, grouped, pressed, svg } from "../dom.js";
import { SIDES, comparing, lastTick, seek, set, state, watch } from "../state.js";

let marks = [];
let animation = null;

const moving = () => state.playing || state.follow;
const stop = () => state.frame && seek(state.frame.tick);

export function step(count) {
  const { wish, frame } = state;
  if (!frame) return;
  const from = moving() || frame.wish === wish ? { tick: frame.tick, steps: 0 } : wish;
  seek(from.tick, { steps: from.steps + count });
}

export function togglePlay() {
  if (moving() || !state.frame) return stop();
  const tick = state.frame.tick >= lastTick() ? state.outline.first : state.frame.tick;
  set({ playing: true, wish: { tick, steps: 0 } });
}

export function follow() {
  set({ follow: true, playing: false, wish: { tick: lastTick(), steps: 0 } });
}

/** Play by the clock. Where frames come slower than ticks, ticks are skipped. */
function play() {
  cancelAnimationFrame(animation);
  let [position, before] = [state.wish.tick, performance.now()];
  const advance = () => {
    const now = performance.now();
    position += (Math.min(now - before, 500) / 1000) * Number($("speed").value);
    before = now;
    animation = requestAnimationFrame(advance);
    if (position >= lastTick()) follow();
    else if (Math.floor(position) !== state.wish.tick)
      set({ wish: { tick: Math.floor(position), steps: 0 } });
  };
  if (state.playing) advance();
}

/** Say why the tick on screen is not the one that was asked for. */
function excuse({ tick, wish }) {
  const forgotten = wish.tick < state.outline.first;
  if (moving() || tick === wish.tick || !(wish.named || forgotten || wish.tick > lastTick())) return "";
  const why =
    wish.tick > lastTick() ? "has not been reached" : forgotten ? "is no longer kept" : "was not kept";
  return `Tick ${grouped(wish.tick)} ${why}, so this is tick ${grouped(tick)}.`;
}

function keeping({ record_every: every }, side) {
  const kept = every === null ? "no history is kept" : every > 1 && `1 tick in ${every} is kept`;
  return kept && comparing() ? `${SIDES[side]}: ${kept}` : kept;
}

let typed = false;

function showPosition() {
  const { frame, outline, wish } = state;
  if (!typed) $("tick").value = frame?.tick ?? "";
  if (!frame) return;
  const [first, last] = [outline.first, lastTick()];
  const value = moving() || frame.wish === wish ? frame.tick : wish.tick; // a dragged knob is left alone
  Object.assign($("scrubber"), { min: first, max: last, value, disabled: first === last });
  $("last").textContent = `of ${grouped(last)}`;
  // Not `disabled`, which would take the keyboard's focus away.
  $("back").setAttribute("aria-disabled", frame.tick <= first);
  $("forward").setAttribute("aria-disabled", frame.tick >= last);
  $("play").setAttribute("aria-label", moving() ? "Pause" : "Play");
  $("follow").setAttribute("aria-pressed", state.follow);
  const { time } = frame.worlds.find(({ tick }) => tick === frame.tick);
  $("history-note").textContent = [`time ${brief(time)}`, ...outline.worlds.map(keeping)]
    .filter(Boolean)
    .join(" · ");
  $("excuse").textContent = excuse(frame);
}

/** Give how far along the timeline a tick is. */
export const along = (tick) =>
  `${((tick - state.outline.first) / (lastTick() - state.outline.first || 1)) * 100}%`;

function showMarks() {
  const notes = { input: new Map(), event: new Map() };
  const note = (kind, tick, text) => notes[kind].set(tick, [...(notes[kind].get(tick) ?? []), text]);
  for (const [side, { inputs, events }] of state.outline ? marks.entries() : []) {
    const where = comparing() ? ` in ${SIDES[side]}` : "";
    for (const tick of inputs) note("input", tick, `inputs${where}`);
    for (const [name, ticks] of Object.entries(events))
      for (const tick of ticks) note("event", tick, name + where);
  }
  const mark =
    (kind, y1) =>
    ([tick, texts]) => {
      const go = pressed(() => (tick ? seek(tick - 1, { steps: 1 }) : seek(0))); // the first kept from there on
      const title = svg("title", {}, `Tick ${tick}: ${texts.join(", ")}`);
      return svg("line", { class: kind, x1: along(tick), x2: along(tick), y1, y2: y1 + 6, ...go }, title);
    };
  $("marks").replaceChildren(
    ...[...notes.input].map(mark("input", 0)),
    ...[...notes.event].map(mark("event", 7)),
  );
}

const loadMarks = latest(async () => {
  if (state.outline) marks = (await get("marks")).worlds;
  showMarks();
}, restBesideRun);

$("scrubber").addEventListener("input", (event) => seek(Number(event.target.value)));
$("tick").addEventListener("focus", () => moving() && stop());
$("tick").addEventListener("input", () => (typed = true));
$("tick").addEventListener("change", ({ target }) => {
  const text = target.value.replace(/[\s,]/g, "");
  if (/^\d{1,15}$/.test(text)) seek(Number(text), { named: true });
  target.blur();
});
$("tick").addEventListener("blur", () => {
  typed = false;
  showPosition();
});
$("back").addEventListener("click", () => step(-1));
$("forward").addEventListener("click", () => step(1));
$("play").addEventListener("click", togglePlay);
$("follow").addEventListener("click", () => (state.follow ? stop() : follow()));
watch(["playing"], play);
watch(["revision", "wish", "frame", "playing", "follow"], showPosition);
watch(["era"], () => (marks = []));
watch(["revision", "era"], () => {
  showMarks(); // the timeline has grown under them
  loadMarks();
});
