// Starts the page: watches the save, fetches the frame to show, and handles tabs and keys.

import { readAddress } from "./address.js";
import { get, latest, sleep } from "./api.js";
import "./console.js";
import { $ } from "./dom.js";
import "./inspector.js";
import "./overview.js";
import { camera, choice, hasPicture } from "./picture.js";
import { seek, set, state, watch } from "./state.js";
import "./tables.js";
import { follow, step, togglePlay } from "./timeline.js";

const TABS = ["picture", "tables", "sql"];

function showTab() {
  const usable = TABS.filter((name) => name !== "picture" || hasPicture());
  const tab = usable.includes(state.tab) ? state.tab : usable[0];
  for (const button of $("tabs").children) {
    const name = button.dataset.tab;
    button.setAttribute("aria-pressed", name === tab);
    button.disabled = !usable.includes(name);
    button.title = button.disabled ? "No component has x and y. To draw this world, give --game." : "";
    $(name).hidden = name !== tab;
  }
}

let frameCost = 0; // in ms

const loadFrame = latest(async () => {
  const started = performance.now();
  const { tick, forward } = state;
  const picture = $("picture").hidden ? {} : choice();
  const frame = await get("frame", { tick: state.follow ? null : tick, forward, ...picture });
  const settled = state.tick === tick && !state.playing;
  if (settled) state.tick = frame.tick; // the nearest that was kept; not `set`, which would reload
  set({ frame });
  frameCost = performance.now() - started;
});

let lost = false;

const loadOutline = latest(async () => {
  const [before, wasLost] = [state.outline, lost];
  lost = true;
  const outline = await get("outline");
  lost = false;
  if (wasLost && before) location.reload(); // the address holds the view
  if (before?.version === outline.version && before.last === outline.last) return;
  state.outline = outline;
  if (!before) {
    const name = outline.label.includes("://") ? outline.label : outline.label.split(/[/\\]/).at(-1);
    Object.assign($("label"), { textContent: name, title: outline.label });
    document.title = `${name} · entitydb`;
    readAddress();
  }
  const tick = state.follow ? outline.last : Math.min(state.tick, outline.last);
  set({ tick, catalog: outline.catalog, revision: state.revision + 1 });
  // Inputs change the present tick without making a new one.
  if (!before || tick >= Math.min(before.last, outline.last) || tick < outline.first) loadFrame();
});

const KEYS = {
  " ": togglePlay,
  ArrowLeft: (event) => step(event.shiftKey ? -10 : -1),
  ArrowRight: (event) => step(event.shiftKey ? 10 : 1),
  Home: () => seek(0),
  End: follow,
  Escape: () => set({ entity: null }),
  "+": () => camera.zoom(1.5),
  "-": () => camera.zoom(1 / 1.5),
  0: () => $("fit").click(),
};

addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=range])");
  const presses = event.key === " " && event.target.matches("button, summary");
  const shortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (typing || presses || shortcut || !state.frame || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key](event);
});
// After a click, Space should play and not press the same button again.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
$("tabs").addEventListener("click", ({ target }) => target.dataset.tab && set({ tab: target.dataset.tab }));
watch(["catalog", "tab"], showTab);
watch(["tick", "tab", "plot", "color"], loadFrame);

for (let quietPolls = 0; ; quietPolls++) {
  const { revision } = state;
  if (!document.hidden || !state.outline) await loadOutline();
  if (state.revision !== revision) quietPolls = 0;
  // Beside a live run the page rests for longer than it works, and skips ticks to keep up.
  const live = state.follow && quietPolls < 20;
  await sleep(live ? Math.min(Math.max(100, 6 * frameCost), 3000) : 500);
}
