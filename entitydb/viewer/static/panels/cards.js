// Cards for components, resources and events, shared by the inspector and the overview.
// One world's values are marked where they changed in this tick, and two worlds' where they differ.

import { apart, el, grouped, pressed, quiet, shown, side } from "../dom.js";
import { SIDES, isNumeric, set, state } from "../state.js";

const LONG = 80; // characters of a text that is cut short until it is asked for
const opened = new Set();

const line = (...parts) => el("div", { class: "field" }, parts);
const badge = (text, kind = "") => text && el("span", { class: `badge ${kind}` }, text);
const card = (name, note, rows, kind = "") =>
  el("div", { class: `card ${kind}`, "data-name": name }, el("h3", {}, name, note), el("div", {}, rows));

export const atOneTick = (worlds) => worlds.every(({ tick }) => tick === worlds[0].tick);

/** Say which tick, or ticks, the parts of an answer are from. */
export function ticksOf(worlds) {
  if (!worlds.length) return "";
  if (atOneTick(worlds)) return `at tick ${grouped(worlds[0].tick)}`;
  return worlds.map(({ tick }, n) => `${SIDES[n]} at tick ${grouped(tick)}`).join(", ");
}

/** Put each world's value in a column. Values of different ticks are never marked as differing. */
export function sideBySide(worlds, values, differ) {
  if (worlds.length < 2) return el("span", {}, values);
  const marked = differ && atOneTick(worlds);
  return el(
    "span",
    { class: "pair" },
    values.map((value) => el("span", {}, marked ? el("mark", {}, value) : value)),
  );
}

export const headings = (worlds) =>
  worlds.length > 1 ? [line(el("span"), sideBySide(worlds, [side(0), side(1)], false))] : [];

function text(field, value, words, key) {
  const whole = shown(value, field.kind, words);
  if (String(value).length <= LONG) return whole;
  const toggle = pressed(() => {
    if (!opened.delete(key)) opened.add(key);
    whole.className = opened.has(key) ? "" : "long";
  });
  whole.className = opened.has(key) ? "" : "long";
  return el(
    "span",
    {},
    whole,
    el("button", { class: "more", "data-key": `${key}…`, ...toggle }, "more or less"),
  );
}

function overTime(field, key) {
  if (!("before" in field)) return el("span", {}, text(field, field.value, undefined, key));
  const [old, now] = apart(field.before, field.value);
  const was = quiet([text(field, field.before, old, `${key} before`), " → "]);
  return el("span", {}, was, el("mark", {}, text(field, field.value, now, key)));
}

function betweenWorlds(worlds, fields, key, held) {
  const words = apart(...fields.map((field) => field?.value));
  const values = fields.map((field, n) =>
    field ? text(field, field.value, words[n], key) : quiet(held[n] ? "—" : "absent"),
  );
  const [a, b] = fields;
  const differ =
    a && b
      ? String(a.value) !== String(b.value) ||
        (a.value === null) !== (b.value === null) ||
        a.digest !== b.digest
      : !held.every(Boolean);
  return sideBySide(worlds, values, differ);
}

function fieldRow(table, field, value) {
  const parts = [el("span", {}, field.name), value];
  if (!isNumeric(field)) return line(...parts);
  const chart = `${table}.${field.column}`;
  const attributes = {
    class: "field",
    title: "Chart over time",
    "aria-pressed": state.chart === chart,
    "data-key": chart,
  };
  return el("button", { ...attributes, ...pressed(() => set({ chart })) }, parts);
}

const namesIn = (lists) => [...new Set(lists.flat().map(({ name }) => name))];
const named = (lists, name) => lists.map((list) => list.find((item) => item.name === name));

/** Show each component or resource that the worlds list under a key. */
export function valueCards(worlds, key) {
  if (worlds.length < 2) {
    return (worlds[0]?.[key] ?? []).map(({ name, change, fields }) => {
      const rows = fields.map((field) => fieldRow(name, field, overTime(field, `${name}.${field.name}`)));
      return card(name, badge(change), rows, change ?? "");
    });
  }
  const lists = worlds.map((world) => world[key].filter(({ change }) => change !== "removed"));
  return namesIn(lists)
    .sort()
    .map((table) => {
      const held = named(lists, table);
      const fields = held.map((one) => one?.fields ?? []);
      const row = (name) => {
        const both = named(fields, name);
        return fieldRow(table, both[0] ?? both[1], betweenWorlds(worlds, both, `${table}.${name}`, held));
      };
      const only = !held.every(Boolean) && `only in ${SIDES[held.findIndex(Boolean)]}`;
      return card(table, badge(only), namesIn(fields).map(row));
    });
}

const inWorld = (worlds, place) => (worlds.length > 1 ? ` in ${SIDES[place]}` : "");

export function eventCards(worlds, key) {
  const eventCard =
    (place) =>
    ({ name, count, columns, rows }) => {
      const describe = ([tick, to, ...values]) => {
        const parts = columns
          .slice(2)
          .flatMap((column, n) => [quiet(` ${column.name} `), shown(values[n], column.kind)]);
        const due = key === "waiting" && `tick ${grouped(tick)}, `;
        return line(
          el("span", {}, due, "to ", to === null ? "all" : shown(to, "entity")),
          el("span", { class: "long" }, parts),
        );
      };
      const kind = key === "waiting" ? "delayed event" : "event";
      const more = count > rows.length ? `${rows.length} of ${grouped(count)} ${kind}s` : kind;
      return card(name, badge(more + inWorld(worlds, place), "quiet"), rows.map(describe));
    };
  return worlds.flatMap((world, place) => (world[key] ?? []).map(eventCard(place)));
}

const links = (ids, more) =>
  el("span", {}, [...ids.flatMap((id) => [" ", shown(id, "entity")]), more && " …"]);

export function referrersCards(worlds) {
  const row = (by) => line(el("span", {}, by.name), links(by.ids, by.more));
  return worlds.flatMap(({ referrers }, place) =>
    referrers.length ? card(`Referred to${inWorld(worlds, place)} by`, null, referrers.map(row)) : [],
  );
}

export const stackCard = (ids) =>
  card("Also clicked", null, [line(el("span"), links(ids.slice(0, 30), ids.length > 30))]);
