// Every table's rows at the tick shown, a page at a time.

import { get, latestOfFrame, sleep } from "../api.js";
import { $, answerPanel, byRole, el, grid, grouped, quiet, refill } from "../dom.js";
import { set, state, tableNamed, watch } from "../state.js";

const PAGE = 100;
let offset = 0;

const current = () => tableNamed(state.table) ?? state.outline.tables[0];

function listTables() {
  offset = 0;
  $("table-rows").replaceChildren();
  if (!state.outline) return;
  const button = ({ name }) =>
    el("button", { "aria-pressed": name === current().name, onclick: () => set({ table: name }) }, name);
  refill($("table-names"), byRole(state.outline.tables, button));
}

function panel(page, side, worlds) {
  if (page.error) return answerPanel(worlds, side);
  const [from, to] = [page.offset + 1, page.offset + page.rows.length].map(grouped);
  const status = `${page.name} at tick ${grouped(page.tick)}${page.rows.length ? `, rows ${from} to ${to}` : ""}`;
  const empty =
    page.name === "game_object"
      ? "This world has no entities at this tick. They show here as soon as some are spawned."
      : "No rows.";
  return answerPanel(
    worlds,
    side,
    status,
    page.rows.length ? grid(page.columns, page.rows) : quiet(empty, "p"),
  );
}

const load = latestOfFrame(
  async () => {
    if ($("tables").hidden) return;
    const asked = offset;
    const { worlds } = await get("rows", { table: current().name, tick: state.frame.tick, offset });
    if (offset === asked) offset = Math.max(...worlds.map((page) => page.offset ?? 0)); // a table may have shrunk
    $("page-back").disabled = !offset;
    $("page-on").disabled = !worlds.some(({ more }) => more);
    refill($("table-rows"), worlds.map(panel));
  },
  (took) => sleep(Math.min(3 * took, 300)),
);

for (const [id, rows] of [
  ["page-back", -PAGE],
  ["page-on", PAGE],
]) {
  $(id).addEventListener("click", () => {
    offset = Math.max(0, offset + rows);
    load();
  });
}
watch(["era", "table"], listTables);
watch(["frame", "table", "tab"], load);
