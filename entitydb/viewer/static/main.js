// Starts the page: fetches the frame to show, and handles tabs and keys.

import { readAddress } from "./address.js";
import { get, latest } from "./api.js";
import "./panels/compare.js";
import "./panels/console.js";
import { $, el, side } from "./dom.js";
import "./panels/inspector.js";
import { choice, hasPicture } from "./picture/menus.js";
import { start } from "./outline.js";
import "./panels/overview.js";
import { camera } from "./picture/picture.js";
import { comparing, seek, set, state, watch } from "./state.js";
import "./panels/tables.js";
import { follow, step, togglePlay } from "./panels/timeline.js";

const TABS = ["picture", "tables", "sql"];

function showTab() {
  if (!state.outline) return;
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

function showSaves() {
  document.body.classList.toggle("lost", !state.outline);
  if (!state.outline) return;
  const { worlds } = state.outline;
  const short = ({ label }) => (label.includes("://") ? label : label.split(/[/\\]/).at(-1));
  const named = (world, place) =>
    el("span", { title: world.label }, comparing() && side(place), short(world));
  $("label").replaceChildren(...worlds.map(named));
  document.title = `${worlds.map(short).join(" against ")} · entitydb`;
  document.body.classList.toggle("comparing", comparing());
  $("misfit").textContent = worlds.flatMap(({ misfit }) => misfit ?? []).join("\n");
  if (state.era === 1) readAddress();
}

const loadFrame = latest(async () => {
  if (!state.outline) return;
  const { wish, follow, era } = state;
  const place = follow
    ? {}
    : { tick: wish.tick, on: Math.max(0, wish.steps), back: Math.max(0, -wish.steps) };
  const picture = $("picture").hidden ? {} : choice();
  const frame = await get(picture.plot === "" ? "drawing" : "frame", { ...place, ...picture });
  if (picture.plot !== undefined && state.highlight && comparing()) {
    const { worlds, groups } = await get("differing", { tick: frame.tick });
    if (worlds.every(({ tick }, n) => tick === frame.worlds[n].tick)) frame.groups = groups;
  }
  if (state.era !== era) return;
  // Steps are counted from a fixed tick until an answer catches up with them, so none is lost.
  if (wish === state.wish && (follow || wish.steps)) Object.assign(wish, { tick: frame.tick, steps: 0 });
  set({ frame: { ...frame, wish, picture } });
});

/** Inputs change the present tick without making a new one, and `forget` takes old ones away. */
function reloadIfTouched() {
  const { frame, outline } = state;
  if (!outline) return;
  const touched = (world, n) => state.wish.tick >= world.last || world.tick < outline.worlds[n].first;
  if (!frame || state.follow || frame.worlds.some(touched)) loadFrame();
}

const KEYS = {
  " ": togglePlay,
  ArrowLeft: (event) => step(event.shiftKey ? -10 : -1),
  ArrowRight: (event) => step(event.shiftKey ? 10 : 1),
  Home: () => seek(state.outline.first),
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
watch(["era"], showSaves);
watch(["era", "tab"], showTab);
watch(["revision"], reloadIfTouched);
watch(["wish", "follow", "tab", "plot", "color", "cells", "cell_color", "highlight"], loadFrame);
start();
