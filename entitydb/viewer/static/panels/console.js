// The SQL console: a query on the tick shown, the schema, and the answer as a table and a chart.

import { Outdated, latestOfFrame, post, sleep } from "../api.js";
import { category } from "../colors.js";
import { $, answerPanel, byRole, counted, el, grid, grouped, quiet, refill, swatch } from "../dom.js";
import { set, state, watch } from "../state.js";
import { Chart } from "./chart.js";
import { ID, linesOf } from "./lines.js";

const MOST_LINES = 10;
const MOST_LISTED = 500;
const QUICK_MS = 1000;
const chart = new Chart($("query-chart"), 170);
// Only a query that this tab has run is run again after a reload. One from a link waits for Run.
let asked = null;
let repeats = false; // a quick query runs again as the tick changes, even if it failed at this one
let running = null;

function insert(text) {
  const box = $("query");
  box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
  box.focus();
}

function listSchema() {
  if (!state.outline) return;
  const item = (name, kind) => el("button", { title: name, onclick: () => insert(name) }, name, quiet(kind));
  const entry = ({ name, role, columns }) =>
    el(
      "details",
      {},
      el("summary", {}, name),
      columns.map((column) => item(column.name, column.kind)),
      role !== "event" && role !== "ticks" && item(`${name}_history`, "view"),
    );
  const clock = [
    ["tick", "int"],
    ["time", "float"],
    ["dt", "float"],
  ].map(([name, kind]) => ({ name, kind }));
  const ticks = entry({ name: "tick_history", role: "ticks", columns: clock });
  $("schema").replaceChildren(...byRole(state.outline.tables, entry), ticks);
  $("query").value ||= example();
}

function example() {
  const table = state.outline.tables.find(({ axes }) => axes.length);
  const recent = "WHERE tick BETWEEN :tick - 20 AND :tick\nGROUP BY tick ORDER BY tick";
  if (!table) return `SELECT tick, count(*) AS entities\nFROM game_object_history\n${recent}`;
  const means = table.axes.map((axis) => `avg(${axis}) AS mean_${axis}`).join(", ");
  return `SELECT tick, ${means}\nFROM ${table.name}_history\n${recent}`;
}

function showChart(worlds) {
  const lines = linesOf(worlds);
  const names = [...new Set(lines.map(({ name }) => name))];
  const colors = new Map(names.slice(0, MOST_LINES).map((name, place) => [name, category(place)]));
  chart.show(
    lines.filter(({ name }) => colors.has(name)).map((line) => ({ ...line, color: colors.get(line.name) })),
  );
  const notes = [
    names.length > MOST_LINES && `${grouped(names.length - MOST_LINES)} more not drawn`,
    lines.some(({ scattered }) => scattered) && "Drawn as points: no column tells a tick's rows apart.",
    lines.length && worlds.some(({ more }) => more) && "Only the first rows are drawn.",
  ];
  const entries = [...colors].map(([name, color]) => el("span", { title: name }, swatch(color), name));
  $("query-legend").replaceChildren(...entries, ...notes.filter(Boolean).map((note) => quiet(note, "p")));
}

function listed(columns, rows, most) {
  const onclick = ({ target }) => target.closest(".scroll").replaceChildren(listed(columns, rows, Infinity));
  const more = rows.length > most && el("button", { onclick }, `List all ${counted(rows.length, "row")}`);
  return el("div", {}, grid(columns, rows.slice(0, most)), more && el("div", { class: "toolbar" }, more));
}

function panel(world, side, worlds) {
  if (world.error) return answerPanel(worlds, side);
  const { columns, numeric, rows, more, tick, seconds } = world;
  const described = columns.map((name, n) => ({
    name,
    kind: name === ID ? "entity" : null,
    numeric: numeric[n],
  }));
  const took = `${grouped(Math.ceil(seconds * 1000))} ms`;
  const status = `${more ? "Only the first " : ""}${counted(rows.length, "row")} at tick ${grouped(tick)}, in ${took}`;
  return answerPanel(worlds, side, status, listed(described, rows, MOST_LISTED));
}

function show(worlds, status = "") {
  showChart(worlds);
  refill($("query-rows"), worlds.map(panel));
  $("query-status").textContent = status;
}

const ask = latestOfFrame(
  async () => {
    running = new AbortController();
    const slow = setTimeout(() => ($("cancel").hidden = false), 200);
    try {
      const { worlds, cost } = await post(
        "sql",
        { sql: asked, tick: state.frame.tick, entity: state.entity },
        running.signal,
      );
      const took = worlds.some(({ error }) => error)
        ? cost
        : Math.max(...worlds.map(({ seconds }) => seconds));
      repeats = 1000 * took < QUICK_MS;
      show(
        worlds,
        repeats || worlds.every(({ error }) => error)
          ? ""
          : "It is too slow to follow the tick. Run it again for another.",
      );
    } catch (error) {
      if (error instanceof Outdated) return;
      if (error.name === "AbortError") repeats = false;
      show([], error.name === "AbortError" ? "Cancelled." : error.message);
    } finally {
      clearTimeout(slow);
      $("cancel").hidden = true;
    }
  },
  (took) => repeats && sleep(Math.min(5 * took, 1000)),
);

function run() {
  running?.abort();
  [asked, repeats] = [$("query").value, true];
  sessionStorage.setItem("ran", asked);
  set({ sql: asked });
  $("query-status").textContent = "Running…";
  ask();
}

$("run").addEventListener("click", run);
$("cancel").addEventListener("click", () => running.abort());
$("query").addEventListener("input", ({ target }) => set({ sql: target.value }));
$("query").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
});
watch(["sql"], () => {
  if (state.sql === null || state.sql === $("query").value) return;
  $("query").value = state.sql;
  if (state.sql === sessionStorage.getItem("ran")) [asked, repeats] = [state.sql, true];
});
watch(["era"], () => {
  listSchema();
  if (asked !== null) show([], repeats ? "" : "The save's history has changed. Run the query again.");
});
watch(["frame", "entity", "revision"], () => repeats && !$("sql").hidden && ask());
