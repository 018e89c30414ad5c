// Turns the rows of a query with a `tick` column into the lines of a chart.

export const ID = "game_object_id";

/** Tell whether some columns, with the tick, are enough to tell all rows apart. */
const suffice = (rows, places) =>
  new Set(rows.map((row) => JSON.stringify(places.map((n) => row[n])))).size === rows.length;

/** Choose the columns that say which line a row is on: ids, text, what it groups by, or a whole number. */
function keysOf({ columns, numeric, grouped }, tick, rowsOf) {
  const enough = (keys) => rowsOf.every((rows) => suffice(rows, [tick, ...keys]));
  const others = [...columns.keys()].filter((n) => n !== tick);
  const naming = others.filter((n) => !numeric[n] || columns[n] === ID || grouped.includes(n));
  const measures = others.filter((n) => !naming.includes(n));
  if (enough(naming.filter((n) => numeric[n]))) return { keys: naming.filter((n) => numeric[n]), measures };
  if (enough(naming)) return { keys: naming, measures };
  // A number names lines only if it has no more values than a tick has rows.
  const rows = rowsOf.flat();
  const perTick = (some) =>
    Math.max(
      ...some.reduce((seen, row) => seen.set(row[tick], (seen.get(row[tick]) ?? 0) + 1), new Map()).values(),
    );
  const most = Math.max(...rowsOf.map(perTick));
  const names = (n) =>
    rows.every((row) => Number.isInteger(row[n])) && new Set(rows.map((row) => row[n])).size <= most;
  const key = measures.length > 1 ? measures.find((n) => names(n) && enough([...naming, n])) : undefined;
  if (key === undefined) return { keys: naming, measures, scattered: true };
  return { keys: [...naming, key], measures: measures.filter((n) => n !== key) };
}

/** Give a line for each world, each column of numbers, and each value of the columns that name lines. */
export function linesOf(worlds) {
  const first = worlds.find(({ columns }) => columns?.includes("tick"));
  if (!first) return [];
  const { columns } = first;
  const tick = columns.indexOf("tick");
  const alike = (world) => String(world.columns) === String(columns);
  // With * two worlds may give different columns, and then each is charted by itself.
  const unlike = worlds.map((world) => (alike(world) ? {} : world));
  const timed = (world) =>
    world.rows.filter((row) => typeof row[tick] === "number").sort((a, b) => a[tick] - b[tick]);
  const rowsOf = worlds.map((world) => (alike(world) ? timed(world) : []));
  const numeric = columns.map((name, n) => worlds.filter(alike).every((world) => world.numeric[n]));
  const { keys, measures, scattered } = keysOf({ ...first, numeric }, tick, rowsOf);
  const repeated = (n) => columns.indexOf(columns[n]) !== columns.lastIndexOf(columns[n]);
  const title = (n) => (repeated(n) ? `${columns[n]} (column ${n + 1})` : columns[n]);
  const keyText = (row, n) =>
    columns[n] === ID ? `#${row[n]}` : numeric[n] ? `${columns[n]}=${row[n]}` : String(row[n]);
  const lines = new Map();
  rowsOf.forEach((rows, side) => {
    for (const row of rows) {
      for (const n of measures.filter((place) => columns[place] !== "tick")) {
        const id = JSON.stringify([side, n, keys.map((key) => row[key])]);
        const name = [...keys.map((key) => keyText(row, key)), title(n)].join(" ");
        if (!lines.has(id)) lines.set(id, { name, side, scattered, points: [] });
        const value = Number(row[n] ?? NaN); // an integer past 2**53 comes as its digits
        lines.get(id).points.push([row[tick], Number.isFinite(value) ? value : null]);
      }
    }
  });
  return [...lines.values(), ...linesOf(unlike)];
}
