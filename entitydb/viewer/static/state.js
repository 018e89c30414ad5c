// What the page shows. Panels change it with `set` and hear of changes through `watch`.

export const state = {
  outline: null, // the save: its tables, and its first and last tick
  catalog: null, // changes when the tables do
  revision: 0, // counts the times that history was seen to grow or change
  tick: null, // the tick asked for
  forward: false, // whether a tick that was not kept gives way to the next one
  frame: null, // the tick on screen, with its picture
  follow: false,
  playing: false,
  entity: null, // as text, because an id may not fit a double
  chart: null, // "table.field"
  tab: null,
  table: null,
  plot: null, // a component, or "" for the game's render systems
  color: null,
};

const watchers = [];

export function watch(keys, react) {
  watchers.push({ keys, react });
}

export function set(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const { keys, react } of watchers) {
    if (keys.some((key) => changed.includes(key))) react();
  }
}

/** Stop playing and following, and show a tick. */
export function seek(tick, forward = false) {
  const { first, last } = state.outline;
  set({ tick: Math.min(last, Math.max(first, tick)), forward, follow: false, playing: false });
}

export const tableNamed = (name) => state.outline.tables.find((table) => table.name === name);
export const tagNames = () =>
  state.outline.tables
    .filter(({ role, columns }) => role === "component" && !columns.some(({ field }) => field))
    .map(({ name }) => name);
export const isNumeric = (column) => column.kind === "int" || column.kind === "float";
