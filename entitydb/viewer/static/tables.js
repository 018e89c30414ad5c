// Every table's rows at the tick shown, a page at a time.

import { get, latest } from "./api.js";
import { $, byRole, el, grid, grouped, quiet } from "./dom.js";
import { set, state, tableNamed, watch } from "./state.js";

const PAGE = 100;
let offset = 0;

const current = () => tableNamed(state.table) ?? state.outline.tables[0];

function listTables() {
  offset = 0;
  const button = ({ name }) =>
    el("button", { "aria-pressed": name === current().name, onclick: () => set({ table: name }) }, name);
  $("table-names").replaceChildren(...byRole(state.outline.tables, button));
}

const load = latest(async () => {
  if ($("tables").hidden || !state.frame) return;
  const table = current();
  const page = await get("rows", { table: table.name, tick: state.frame.tick, offset });
  const [from, to] = [page.offset + 1, page.offset + page.rows.length].map(grouped);
  const range = page.rows.length ? `, rows ${from} to ${to}` : "";
  $("table-status").textContent = `${table.name} at tick ${page.tick}${range}`;
  $("page-back").disabled = !page.offset;
  $("page-on").disabled = !page.more;
  const empty = table.role === "entities" && !page.offset
    ? "This world has no entities at this tick. They show here as soon as some are spawned."
    : "No rows.";
  $("table-rows").replaceChildren(page.rows.length ? grid(table.columns, page.rows) : quiet(empty, "p"));
}, (took) => Math.min(3 * took, 300));

for (const [id, rows] of [["page-back", -PAGE], ["page-on", PAGE]]) {
  $(id).addEventListener("click", () => {
    offset = Math.max(0, offset + rows);
    load();
  });
}
watch(["catalog", "table"], listTables);
watch(["frame", "table", "tab"], load);
