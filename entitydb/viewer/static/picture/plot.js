// Turns coordinates into coloured cells, links and dots, for a save with no render systems.

import { MISSING, RAMP, category, placed, shade } from "../colors.js";
import { apart, el, quiet, swatch } from "../dom.js";
import { isNumeric, state, tableNamed, tagNames, watch } from "../state.js";

export const TAGS = "*"; // colour by which tags an entity has
const MOST_IN_LEGEND = 10;
const MOST_ARROWS = 1500;
const LINK = "#8892a288";
// What each colouring has met at any tick so far, so that a colour keeps its meaning.
const met = new Map();
watch(["era"], () => met.clear());

/** Colour by a number. Its range only grows, and is kept in `state[key]` for the address. */
function quantities(values, key) {
  const known = state[key]?.split(",").map(Number) ?? [];
  let [low, high] = known.length === 2 && known.every(Number.isFinite) ? known : [Infinity, -Infinity];
  for (const value of values) {
    if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  state[key] = low > high ? null : `${low},${high}`;
  const ends = apart(low, high).map((end) => el("span", {}, end));
  return {
    paint: (value) => shade(high > low ? (value - low) / (high - low) : 0.5),
    legend: low > high ? [] : [ends[0], swatch(RAMP, "ramp"), ends[1]],
  };
}

function categories(values, color, members) {
  if (!met.has(color)) met.set(color, placed(color === TAGS ? tagNames() : members));
  const places = met.get(color);
  for (const value of [...new Set(values)].sort()) {
    if (value !== null && !places.has(value)) places.set(value, places.size);
  }
  const paint = (value) => category(places.get(value));
  const legend = [...places.keys()]
    .slice(0, MOST_IN_LEGEND)
    .map((value) => el("span", {}, swatch(paint(value)), String(value)));
  if (places.size > MOST_IN_LEGEND) legend.push(quiet(`and ${places.size - MOST_IN_LEGEND} more`));
  return { paint, legend };
}

/** Choose one colouring for a layer of every world, so that their colours mean the same. */
export function coloring(layers, key) {
  const color = layers[0]?.color;
  if (!color) return { paint: () => (key === "scale" ? category(0) : MISSING), legend: [] };
  const values = layers.flatMap((layer) => layer.values);
  const [table, field] = color.split(".");
  const column = tableNamed(table)?.columns.find(({ name }) => name === field);
  const numeric = column && isNumeric(column);
  const { paint, legend } = numeric
    ? quantities(values, key)
    : categories(values, color, column?.kind === "enum" ? column.members : []);
  if (values.includes(null)) legend.push(el("span", { class: "quiet" }, swatch(MISSING), "none"));
  return { paint: (value) => (value === null ? MISSING : paint(value)), legend };
}

function unpacked(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Float64Array(bytes.buffer);
}

export function cellShapes({ ids, values, ...layer }, paint) {
  const [x, y] = [layer.x, layer.y].map(unpacked);
  return values.map((value, i) => ["rectangle", ids[i], paint(value), x[i], y[i], 1, 1, 0]);
}

/** Give circles with no radius yet. After it each keeps its true place, as `sizeDots` may move it. */
export function dotShapes({ ids, values, ...layer }, paint) {
  const [x, y] = [layer.x, layer.y].map(unpacked);
  const [under, over] = [[], []];
  values.forEach((value, i) => {
    (value === null ? under : over).push(["circle", ids[i], paint(value), x[i], y[i], 0, x[i], y[i]]);
  });
  return under.concat(over);
}

/** Give a line for each link whose ends are both among some shapes. */
export function linkShapes(kinds, ends) {
  if (!kinds.length) return [];
  const at = new Map(ends.map((shape) => [String(shape[1]), shape]));
  return kinds.flatMap(({ ids, sources, targets, directed }) =>
    ids.flatMap((id, i) => {
      const [from, to] = [at.get(String(sources[i])), at.get(String(targets[i]))];
      const arrow = directed && ids.length <= MOST_ARROWS;
      return from && to ? [["line", id, LINK, from[3], from[4], to[3], to[4], 0, arrow]] : [];
    }),
  );
}

/** Group the dots that stand on one point with others. */
export function stacksOf(dots) {
  const columns = new Map();
  const stacks = [];
  for (const dot of dots) {
    const column = columns.get(dot[6]) ?? columns.set(dot[6], new Map()).get(dot[6]);
    const stack = column.get(dot[7]) ?? column.set(dot[7], []).get(dot[7]);
    if (stack.push(dot) === 2) stacks.push(stack);
  }
  return stacks;
}

/** Choose the dots' radius, in pixels, from how crowded they are. They may all be on one line. */
export function dotRadius(count, [left, top, right, bottom], scale) {
  const [short, long] = [right - left, bottom - top].map((span) => span * scale).sort((a, b) => a - b);
  const room = Math.sqrt(
    (Math.max(short, 120 * devicePixelRatio) * Math.max(long, 120 * devicePixelRatio)) / count,
  );
  return Math.min(6 * devicePixelRatio, Math.max(1.2 * devicePixelRatio, room * 0.4));
}

/** Give dots their radius, and fan each stack out round its point, within its cell if it is on one. */
export function sizeDots(dots, stacks, pixels, scale) {
  for (const dot of dots) dot[5] = pixels / scale;
  for (const stack of stacks) {
    const onCell = Number.isInteger(stack[0][6]) && Number.isInteger(stack[0][7]);
    const reach = Math.min(1.3 * pixels * Math.sqrt(stack.length), onCell ? 0.45 * scale : 4 * pixels);
    const radius = Math.max(
      Math.min(pixels, (0.75 * reach) / Math.sqrt(stack.length)),
      Math.min(pixels, 1.2),
    );
    stack.forEach((dot, n) => {
      const [out, angle] = [(reach * Math.sqrt((n + 0.5) / (stack.length + 1))) / scale, n * 2.39996];
      [dot[3], dot[4], dot[5]] = [
        dot[6] + out * Math.cos(angle),
        dot[7] + out * Math.sin(angle),
        radius / scale,
      ];
    });
  }
}
