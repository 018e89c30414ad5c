// Cards for components, resources and events, shared by the inspector and the overview.

import { el, grouped, pressed, quiet, shown } from "./dom.js";
import { isNumeric, set, state, tableNamed } from "./state.js";

const line = (...parts) => el("div", { class: "field" }, parts);

export const card = (name, badge, rows, kind = "") =>
  el("div", { class: `card ${kind}`, "data-name": name }, el("h3", {}, name, badge), el("div", {}, rows));

function fieldRow(table, field) {
  const value = shown(field.value, field.kind);
  const was = "before" in field && quiet([shown(field.before, field.kind), " → "]);
  const parts = [el("span", {}, field.name), el("span", {}, was, was ? el("mark", {}, value) : value)];
  if (!isNumeric(field)) return line(...parts);
  const chart = `${table}.${field.name}`;
  const attributes = { class: "field", title: "Chart over time", "aria-pressed": state.chart === chart };
  return el("button", { ...attributes, ...pressed(() => set({ chart })) }, parts);
}

/** Show a component or resource, with what changed since the tick before. */
export function valueCard({ name, change, fields }) {
  const badge = change && el("span", { class: "badge" }, change);
  return card(name, badge, fields.map((field) => fieldRow(name, field)), change ?? "");
}

export function eventCard({ name, count, rows }) {
  const columns = tableNamed(name)?.columns ?? [];
  const describe = ([, to, ...values]) => {
    const parts = columns.slice(2).flatMap((column, place) => [
      quiet(` ${column.name} `),
      shown(values[place], column.kind),
    ]);
    return line(el("span", {}, "to ", to === null ? "all" : shown(to, "entity")), el("span", {}, parts));
  };
  const more = count > rows.length ? `${rows.length} of ${grouped(count)} events` : "event";
  return card(name, el("span", { class: "badge quiet" }, more), rows.map(describe));
}

export function referrersCard(referrers) {
  const links = ({ ids, more }) => [...ids.flatMap((id) => [" ", shown(id, "entity")]), more && " …"];
  const rows = referrers.map((by) => line(el("span", {}, by.name), el("span", {}, links(by))));
  return rows.length ? [card("Referred to by", null, rows)] : [];
}
