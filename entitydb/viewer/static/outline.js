// Follows the saves: what they hold, when they grow, and when they are no longer the same.

import { activity, get, latest, lineOf, sleep, takeSpent, whenOutdated } from "./api.js";
import { set, state } from "./state.js";

// Beside a live run the page rests for this many times as long as it made the server work.
const REST = 20;
const ROLES = ["component", "resource", "event", "entities"];

/** Give the tables of all worlds, each with the columns that it has in any. */
function tablesOf(worlds) {
  const found = new Map();
  for (const table of worlds.flatMap(({ tables }) => tables)) {
    const known = found.get(table.name) ?? table;
    const more = table.columns.filter(({ name }) => !known.columns.some((column) => column.name === name));
    found.set(table.name, { ...known, columns: [...known.columns, ...more] });
  }
  const order = (a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role) || (a.name < b.name ? -1 : 1);
  return [...found.values()].sort(order);
}

const cursors = ({ worlds }) => worlds.map(({ cursor }) => cursor).join();

const refresh = latest(async () => {
  const before = state.outline;
  const [seen0, seen1] = before?.worlds.map(({ last }) => last) ?? [];
  const answer = await get("outline", { seen0, seen1 }).catch((error) => {
    if (before) set({ outline: null, frame: null, playing: false, era: state.era + 1 });
    throw error;
  });
  if (before && cursors(before) === cursors(answer) && lineOf(before) === lineOf(answer)) return;
  const first = Math.min(...answer.worlds.map((world) => world.first));
  const outline = { ...answer, first, tables: tablesOf(answer.worlds) };
  // A backup that is put in a save's place shares its line, but not its later ticks.
  const restored = ({ last, seen_token: now }, side) => {
    const held = before.worlds[side];
    return last < held.last || (now !== null && now !== held.token);
  };
  const goesOn = before && lineOf(before) === lineOf(answer) && !answer.worlds.some(restored);
  set({ outline, revision: state.revision + 1, ...(goesOn ? {} : { frame: null, era: state.era + 1 }) });
});

/** Pay for the frames that follow a run. One who scrubs meanwhile is not kept from its news. */
async function rest() {
  const started = performance.now();
  let owed = 0;
  do {
    await sleep(50);
    owed += REST * takeSpent();
  } while (performance.now() - started < Math.min(owed, state.follow ? 10_000 : 1000));
}

async function followWorld(world) {
  for (;;) {
    const cursor = state.outline?.worlds[world]?.cursor;
    if (document.hidden || !cursor) {
      await sleep(500);
      if (!state.outline && !world) await refresh();
      continue;
    }
    activity.calmSince = Math.min(activity.calmSince, performance.now());
    const { news } = await get("wait", { world, cursor }).catch(() => ({ news: true }));
    if (!news) continue;
    activity.calmSince = Infinity;
    takeSpent(); // what the user asked for while the save was still
    await refresh();
    await rest();
  }
}

export async function start() {
  whenOutdated(refresh);
  await refresh();
  for (const world of [0, 1]) followWorld(world);
}
