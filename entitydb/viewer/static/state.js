// What the page shows. Panels change it with `set` and hear of changes through `watch`.

export const state = {
  outline: null, // the saves: each of their `worlds`, and the tables and ticks of all together
  era: 0, // counts the times that a save was rewound, migrated or replaced. All that is held is then void.
  revision: 0, // counts the times that a save was seen to change at all
  wish: { tick: 0, steps: 0 }, // where to go: a tick, and how many recorded ticks on from it
  frame: null, // the answer on screen: its tick, the wish that it met, and each world's picture
  follow: false,
  playing: false,
  entity: null, // as text, because an id may not fit a double
  stack: [], // all the entities under the last click
  chart: null, // "table.field"
  tab: null,
  table: null,
  sql: null,
  plot: null, // a component, or "" for the game's render systems
  color: null,
  scale: null, // "low,high", if the colour is of a number
  cells: null, // a grid to draw under the plot, or "" for none
  cell_color: null,
  cell_scale: null,
  camera: null, // "x,y,zoom", once the user has moved it
  highlight: null, // "1" to colour entities by how two worlds differ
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

/** Stop playing and following, and go to a tick. A `named` one is not changed without a word. */
export function seek(tick, { steps = 0, named = false } = {}) {
  set({ wish: { tick: Math.max(0, tick), steps, named }, follow: false, playing: false });
}

export const SIDES = ["A", "B"];
export const comparing = () => state.outline.worlds.length > 1;
/** Give the last tick that any answer has told of. */
export const lastTick = () =>
  Math.max(...[...state.outline.worlds, ...(state.frame?.worlds ?? [])].map(({ last }) => last));
export const tableNamed = (name) => state.outline.tables.find((table) => table.name === name);
export const components = () => state.outline.tables.filter(({ role }) => role === "component");
export const fieldsOf = (table) => table.columns.filter((column) => column.field);
export const tagNames = () => components().filter((table) => !fieldsOf(table).length).map(({ name }) => name);
export const isNumeric = (column) => column.kind === "int" || column.kind === "float";
