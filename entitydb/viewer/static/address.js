// Keeps the view in the URL, so that a reload, a link and Back each show the same thing.

import { set, state, watch } from "./state.js";

const PLACES = ["entity", "tab", "table"]; // going to another of these is a step that Back undoes
const KEYS = [
  ...PLACES, "chart", "plot", "color", "scale", "cells", "cell_color", "cell_scale", "camera", "highlight", "sql",
];

/** Give the address of the tick on screen, with some changes to the view. */
export function address(changes = {}) {
  const view = { ...state, ...changes };
  const pairs = KEYS.filter((key) => view[key] !== null).map((key) => [key, view[key]]);
  return `#${new URLSearchParams([["tick", state.frame?.tick ?? state.wish.tick], ...pairs])}`;
}

let written = null; // the places in the address

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const view = Object.fromEntries(KEYS.map((key) => [key, given.get(key)]));
  const follow = given.has("follow") || !/^\d+$/.test(given.get("tick"));
  const tick = follow ? 0 : Math.min(Number(given.get("tick")), Number.MAX_SAFE_INTEGER);
  written = Object.fromEntries(PLACES.map((key) => [key, view[key]]));
  set({ ...view, wish: { tick, steps: 0, named: !follow }, follow, playing: false });
}

const withFollow = (text) => (state.follow ? `${text}&follow=1` : text);
let waiting = false;

function write() {
  waiting = false;
  if (state.frame) history.replaceState(null, "", withFollow(address(written)));
}

watch(PLACES, () => {
  if (!written || PLACES.every((key) => state[key] === written[key])) return;
  write();
  written = Object.fromEntries(PLACES.map((key) => [key, state[key]]));
  history.pushState(null, "", withFollow(address()));
});
watch([...KEYS, "follow", "frame"], () => {
  // Browsers refuse to change the address many times a second.
  if (!waiting) setTimeout(write, 350);
  waiting = true;
});
addEventListener("hashchange", readAddress);
