// Keeps the view in the URL, so that a reload or a link shows the same thing.

import { set, state, watch } from "./state.js";

const KEYS = ["tick", "entity", "tab", "table", "chart", "plot", "color"];

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const whole = (key) => (/^\d{1,19}$/.test(given.get(key)) ? given.get(key) : null);
  const follow = given.has("follow") || whole("tick") === null;
  const { last } = state.outline;
  set({
    ...Object.fromEntries(KEYS.map((key) => [key, given.get(key)])),
    tick: follow ? last : Math.min(last, Number(whole("tick"))),
    entity: whole("entity"),
    follow,
    forward: false,
    playing: false,
  });
}

let waiting = false;

function write() {
  waiting = false;
  const pairs = KEYS.filter((key) => state[key] !== null).map((key) => [key, state[key]]);
  if (state.follow) pairs.push(["follow", 1]);
  history.replaceState(null, "", `#${new URLSearchParams(pairs)}`);
}

watch([...KEYS, "follow", "frame"], () => {
  // Browsers refuse to change the address many times a second.
  if (!waiting) setTimeout(write, 350);
  waiting = true;
});
addEventListener("hashchange", readAddress);
