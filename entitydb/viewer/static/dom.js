// Builds elements. Saved text only ever becomes a text node, never markup.

import { address } from "./address.js";
import { SIDES, set } from "./state.js";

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

/** Name one of two worlds. Its lines in charts are drawn as it is underlined. */
export const side = (place) => el("b", { class: `side side-${place}` }, SIDES[place]);

/** Shorten a fraction to some digits. Whole numbers stay exact. */
export function brief(value, digits = 6) {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value);
  const whole = Math.abs(value) < 1e5 ? 0 : Math.trunc(Math.abs(value)).toString().length;
  return String(Number(value.toPrecision(Math.max(digits, whole + 1))));
}

/** Shorten values, but no further than tells those apart that differ. */
export function apart(...values) {
  let digits = 6;
  const texts = () => values.map((value) => brief(value, digits));
  while (digits < 17 && new Set(texts()).size < new Set(values.map(String)).size) digits++;
  return texts();
}

/** Replace an element's children, but keep the keyboard's focus and how far each part is scrolled. */
export function refill(holder, children) {
  const stops = () => [...holder.querySelectorAll("a, button")];
  const [place, key] = [stops().indexOf(document.activeElement), document.activeElement?.dataset.key];
  const scrolled = [...holder.querySelectorAll(".scroll")].map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]);
  holder.replaceChildren(...children);
  holder.querySelectorAll(".scroll").forEach((part, n) => scrolled[n]?.some(Boolean) && part.scrollTo(...scrolled[n]));
  if (place < 0) return;
  const heir = stops().find((stop) => key && stop.dataset.key === key) ?? stops()[place] ?? stops().at(-1);
  heir?.focus({ preventScroll: true });
}

const isPlain = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.button);

/**
 * Attributes that make an element act when pressed. While a world plays, panels are rebuilt between
 * the press and the release, and no click would follow.
 */
export const pressed = (act) => ({
  onpointerdown: (event) => event.pointerType === "mouse" && isPlain(event) && act(),
  onclick: (event) => {
    if (!isPlain(event)) return;
    event.preventDefault();
    if (event.pointerType !== "mouse") act();
  },
});

/** Show a value, or `text` for it. An entity is a link that selects it. */
export function shown(value, kind, text = brief(value)) {
  if (value === null) return quiet("NULL");
  if (kind !== "entity") return el("span", { title: value }, text);
  const entity = String(value);
  return el("a", { href: address({ entity }), ...pressed(() => set({ entity })) }, `#${value}`);
}

/** Lay out rows under columns, each of which has a name and perhaps a kind. */
export function grid(columns, rows) {
  const right = columns.map((_, place) => rows.some((row) => typeof row[place] === "number" || columns[place].numeric));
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

/** Show one world's rows under a line that says what they are, or else its error. */
export function answerPanel(worlds, place, status, content) {
  const { error, tick } = worlds[place];
  const [who, when] = [worlds.length > 1 && side(place), `At tick ${grouped(tick)}: `];
  if (error) return el("div", { class: "answer" }, el("p", { class: "error", role: "alert" }, who, when, error));
  const line = el("p", { class: "status quiet" }, who, status);
  return el("div", { class: "answer" }, line, el("div", { class: "scroll" }, content));
}
