// The menus that choose what the picture shows, and their defaults.

import { $, el } from "../dom.js";
import { components, fieldsOf, isNumeric, set, state, tableNamed, tagNames, watch } from "../state.js";
import { TAGS } from "./plot.js";

const same = (name) => [name, name];
const grids = () => components().filter(({ grid }) => grid);
const held = (table) => (table?.companions?.length ? table.companions.map(tableNamed) : components());
const ownFields = (table) => fieldsOf(table).filter(({ name }) => !table.axes.includes(name));

function plots() {
  const placed = components().filter(({ axes }) => axes.length);
  // What moves about comes before the ground that it stands on, which says more than where it is.
  const rank = (table) => (table.grid ? 1 + Math.sign(ownFields(table).length) : 0);
  const names = placed.sort((a, b) => rank(a) - rank(b)).map(({ name }) => same(name));
  const networks = components().filter(({ link, axes }) => link && !axes.length);
  const game = state.outline.worlds.some(({ renders }) => renders) ? [["", "the game"]] : [];
  return [...game, ...names, ...networks.map(({ name }) => [name, `network of ${name}`])];
}

function colorings() {
  const names = components().flatMap((table) =>
    fieldsOf(table).length ? fieldsOf(table).map(({ name }) => `${table.name}.${name}`) : [table.name],
  );
  return [["", "none"], ...(tagNames().length ? [[TAGS, "tags"]] : []), ...names.map(same)];
}

const fieldNames = (tables, test) =>
  tables.flatMap((table) =>
    ownFields(table)
      .filter(test)
      .map(({ name }) => `${table.name}.${name}`),
  );
const isKind = ({ kind }) => kind === "enum" || kind === "bool";

/** Guess what tells entities apart: an enum or a flag, else tags, else a state. */
function telling(tables) {
  const [plain] = fieldNames(
    tables.filter(({ machine }) => !machine),
    isKind,
  );
  const tags = tagNames().length;
  return plain ?? (tags > 1 ? TAGS : (fieldNames(tables, isKind)[0] ?? (tags ? TAGS : "")));
}

function cellColor(grid) {
  const tables = [grid, ...held(grid)];
  return fieldNames(tables, isKind)[0] ?? fieldNames(tables, isNumeric)[0] ?? telling([]);
}

export const hasPicture = () => plots().length > 0;

/** Give the choices in force: the user's where these saves allow them, else the defaults. */
export function choice() {
  const among = (options, value) => options.find(([key]) => key === value)?.[0];
  const plot = among(plots(), state.plot) ?? plots()[0]?.[0];
  if (!plot) return { plot };
  const table = tableNamed(plot);
  const usual = grids().find((grid) => grid !== table) ?? (table.grid ? table : null);
  const cells = table.axes.length ? (among(groundings(), state.cells) ?? usual?.name ?? "") : "";
  const cell_color = cells ? (among(colorings(), state.cell_color) ?? cellColor(tableNamed(cells))) : "";
  const others = held(table).filter(({ name, link }) => name !== cells && !link);
  return { plot, color: among(colorings(), state.color) ?? telling(others), cells, cell_color };
}

const groundings = () => [["", "none"], ...grids().map(({ name }) => same(name))];

function fill() {
  if (!state.outline) return;
  const chosen = choice();
  const menus = { plot: plots(), color: colorings(), cells: groundings(), cell_color: colorings() };
  const usable = {
    plot: true,
    color: chosen.plot && chosen.plot !== chosen.cells,
    cells: chosen.plot && tableNamed(chosen.plot).axes.length && grids().length,
    cell_color: chosen.cells,
  };
  for (const [id, options] of Object.entries(menus)) {
    $(id).replaceChildren(...options.map(([value, name]) => el("option", { value }, name)));
    $(id).value = chosen[id];
    $(id).parentElement.hidden = !usable[id];
  }
}

// What was measured of one choice says nothing of the next.
const VOIDED = { plot: "camera", color: "scale", cells: "cell_scale", cell_color: "cell_scale" };
for (const [id, voided] of Object.entries(VOIDED)) {
  $(id).addEventListener("change", ({ target }) => set({ [id]: target.value, [voided]: null }));
}
watch(["era", ...Object.keys(VOIDED)], fill);
