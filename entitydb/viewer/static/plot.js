// Turns a component's coordinates into coloured dots, for a save with no render systems.

import { MISSING, RAMP, category, placed, shade } from "./colors.js";
import { brief, el, quiet, swatch } from "./dom.js";
import { isNumeric, tableNamed, tagNames } from "./state.js";

export const TAGS = "*"; // colour by which tags an entity has
const MOST_IN_LEGEND = 10;
// What each colouring has met at any tick so far, so that a colour keeps its meaning.
const scales = new Map();

function scaleOf(color) {
  if (!scales.has(color)) {
    const [table, field] = color.split(".");
    const column = tableNamed(table)?.columns.find(({ name }) => name === field);
    const places = placed(color === TAGS ? tagNames() : (column?.members ?? []));
    scales.set(color, { numeric: column && isNumeric(column), low: Infinity, high: -Infinity, places });
  }
  return scales.get(color);
}

function quantities(scale, values) {
  for (const value of values) {
    if (value === null) continue;
    scale.low = Math.min(scale.low, value);
    scale.high = Math.max(scale.high, value);
  }
  const { low, high } = scale;
  const ends = [low, high].map((end) => el("span", {}, brief(end)));
  return {
    paint: (value) => shade(high > low ? (value - low) / (high - low) : 0.5),
    legend: low > high ? [] : [ends[0], swatch(RAMP, "ramp"), ends[1]],
  };
}

function categories({ places }, values) {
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

function unpacked(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Float64Array(bytes.buffer);
}

/** Give a frame's points as circles with no radius yet, and the legend of their colours. */
export function dots({ points, color }) {
  const { ids, values } = points;
  const [x, y] = [points.x, points.y].map(unpacked);
  const scale = scaleOf(color);
  const { paint, legend } = (scale.numeric ? quantities : categories)(scale, values);
  const [under, over] = [[], []];
  const plain = color ? MISSING : category(0);
  values.forEach((value, i) => {
    (value === null ? under : over).push(["circle", ids[i], value === null ? plain : paint(value), x[i], y[i], 0]);
  });
  if (color && under.length) legend.push(el("span", { class: "quiet" }, swatch(MISSING), "none"));
  return { shapes: under.concat(over), legend };
}

/** Choose the dots' radius, in the world's units, from how crowded they are. */
export function sizeDots(shapes, [left, top, right, bottom], scale) {
  const room = Math.sqrt(((right - left) * (bottom - top)) / shapes.length) * scale;
  const pixels = Math.min(6 * devicePixelRatio, Math.max(1.2 * devicePixelRatio, room * 0.4));
  for (const shape of shapes) shape[5] = pixels / scale;
}
