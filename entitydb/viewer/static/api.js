// Calls to the server, and their pacing. An answer from a history that is gone never gets past here.

import { $ } from "./dom.js";
import { state } from "./state.js";

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** An answer was from another world or line of history than the page holds. */
export class Outdated extends Error {}

export const lineOf = ({ worlds }) => worlds.map(({ line }) => line).join();
let onOutdated = () => {};
export const whenOutdated = (react) => (onOutdated = react);

let spent = 0; // ms of the server's time, on what is asked for each frame

/** Give the server's time since this was last called. */
export function takeSpent() {
  const taken = spent;
  spent = 0;
  return taken;
}

const OF_ALL_HISTORY = ["counts", "marks", "series", "divergence"]; // these set their own pace

async function answer(name, query, options) {
  const response = await fetch(`api/${name}${query}`, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("The viewer has stopped. Start entitydb view again, and this page carries on.");
  });
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.error ?? "The viewer failed. Its terminal says why.");
  if (!OF_ALL_HISTORY.includes(name)) spent += 1000 * (body.cost ?? 0);
  if (body.worlds && name !== "outline" && (!state.outline || lineOf(body) !== lineOf(state.outline))) {
    onOutdated();
    throw new Outdated();
  }
  return body;
}

export function get(name, asked = {}) {
  const given = Object.entries(asked).filter(([, value]) => (value ?? false) !== false);
  return answer(name, `?${new URLSearchParams(given)}`);
}

export function post(name, asked, signal) {
  const headers = { "Content-Type": "application/json" };
  return answer(name, "", { method: "POST", headers, body: JSON.stringify(asked), signal });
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
 * pile up. After each run it waits for `rest(ms that the run took)`.
 */
export function latest(task, rest = () => {}) {
  let running = null;
  let wanted = false;
  const run = async () => {
    await null; // let the other watchers of this change run first
    while (wanted) {
      wanted = false;
      const started = performance.now();
      await task().then(() => report(task), (error) => report(task, error.message));
      await rest(performance.now() - started);
    }
    running = null;
  };
  return () => {
    wanted = true;
    return (running ??= run());
  };
}

/** Like `latest`, for a task that needs a frame on screen. With none, it has nothing to report. */
export const latestOfFrame = (task, rest) => latest(async () => state.frame && (await task()), rest);

export const activity = { calmSince: 0 }; // when the page began to wait for news that has not come

/** Beside a live run, rest for far longer than a costly task took, or until the run stops. */
export async function restBesideRun(took) {
  const [until, { era }] = [performance.now() + Math.max(1000, 100 * took), state];
  const running = () => performance.now() - activity.calmSince < 700;
  while (performance.now() < until && running() && state.era === era) await sleep(100);
}
