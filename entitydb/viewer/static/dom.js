// Builds elements. Saved text only ever becomes a text node, never markup.

import { set } from "./state.js";

export const $ = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => (child ?? false) !== false));
  return element;
}

export const el = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const quiet = (text, tag = "span") => el(tag, { class: "quiet" }, text);
export const grouped = (number) => number.toLocaleString("en-US");
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

export function swatch(color, kind = "swatch") {
  const dot = el("i", { class: kind });
  dot.style.background = color;
  return dot;
}

/** Shorten a fraction to six digits. Whole numbers stay exact. */
export function brief(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value);
  return String(Number(Math.abs(value) < 1e5 ? value.toPrecision(6) : value.toFixed(1)));
}

/**
 * Attributes that make an element act when pressed. While a world plays, panels are rebuilt between
 * the press and the release, and no click would follow.
 */
export const pressed = (act) => ({
  onpointerdown: (event) => event.pointerType === "mouse" && event.button === 0 && act(),
  onclick: (event) => {
    event.preventDefault();
    act();
  },
});

/** Show a value. An entity is a link that selects it. */
export function shown(value, kind) {
  if (value === null) return quiet("NULL");
  if (kind !== "entity") return el("span", { title: value }, brief(value));
  const select = () => set({ entity: String(value) });
  return el("a", { href: `#entity=${value}`, ...pressed(select) }, `#${value}`);
}

/** Lay out rows under columns, each of which has a name and perhaps a kind. */
export function grid(columns, rows) {
  const right = columns.map((_, place) => rows.some((row) => typeof row[place] === "number"));
  const cell = (tag, place, content) => el(tag, { class: right[place] ? "number" : "" }, content);
  const line = (row) => el("tr", {}, row.map((v, i) => cell("td", i, shown(v, columns[i].kind))));
  return el(
    "table",
    { class: "grid" },
    el("thead", {}, el("tr", {}, columns.map((column, i) => cell("th", i, column.name)))),
    el("tbody", {}, rows.map(line)),
  );
}

const ROLES = { component: "Components", resource: "Resources", event: "Events", entities: "World" };

/** List tables under a heading for each role. */
export const byRole = (tables, item) =>
  tables.flatMap((table, place) => [
    ...(tables[place - 1]?.role === table.role ? [] : [el("h3", {}, ROLES[table.role])]),
    item(table),
  ]);
