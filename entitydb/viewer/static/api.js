// Calls to the server, and their pacing.

import { $ } from "./dom.js";

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

async function answer(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The viewer has stopped. Start entitydb view again, and this page carries on.");
  });
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.error ?? "The viewer failed. Its terminal says why.");
  return body;
}

export function get(name, asked = {}) {
  const given = Object.entries(asked).filter(([, value]) => (value ?? false) !== false);
  return answer(`api/${name}?${new URLSearchParams(given)}`);
}

export function post(name, asked) {
  const headers = { "Content-Type": "application/json" };
  return answer(`api/${name}`, { method: "POST", headers, body: JSON.stringify(asked) });
}

const troubles = new Map();

function report(task, message) {
  if (message) troubles.set(task, message);
  else troubles.delete(task);
  $("trouble").textContent = [...new Set(troubles.values())].join("\n");
  $("trouble").hidden = !troubles.size;
}

/**
 * Give a function that starts a task, or has it run once more if it is running: requests never
 * pile up. After each run it rests for `rest(ms that the run took)`.
 */
export function latest(task, rest = () => 0) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    await null; // let the other watchers of this change run first
    while (wanted) {
      wanted = false;
      const started = performance.now();
      await task().then(() => report(task), (error) => report(task, error.message));
      const pause = rest(performance.now() - started);
      if (pause) await sleep(pause);
    }
    running = false;
  };
}
