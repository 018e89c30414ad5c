// The SQL console: a query on the tick shown, the schema, and the answer as a table and a chart.

import { latest, post } from "./api.js";
import { Chart } from "./chart.js";
import { category } from "./colors.js";
import { $, byRole, counted, el, grid, grouped, quiet, swatch } from "./dom.js";
import { isNumeric, state, watch } from "./state.js";

const ID = "game_object_id";
const MOST_LINES = 10;
const MOST_LISTED = 500;
const QUICK_SECONDS = 0.3;
const chart = new Chart($("query-chart"), 170);
let asked = null;
let repeats = false; // a quick query runs again as the tick changes

function insert(text) {
  const box = $("query");
  box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
  box.focus();
}

function listSchema() {
  const item = (name, kind) => el("button", { title: name, onclick: () => insert(name) }, name, quiet(kind));
  const entry = ({ name, role, columns }) =>
    el(
      "details",
      {},
      el("summary", {}, name),
      columns.map((column) => item(column.name, column.kind)),
      role !== "event" && role !== "ticks" && item(`${name}_history`, "view"),
    );
  const clock = [["tick", "int"], ["time", "float"], ["dt", "float"]].map(([name, kind]) => ({ name, kind }));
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

/** Make a line of each column of numbers, and of each entity or text that tells rows apart. */
function linesOf({ columns, rows }) {
  const tick = columns.indexOf("tick");
  const timed = rows.filter((row) => typeof row[tick] === "number").sort((a, b) => a[tick] - b[tick]);
  const others = [...columns.keys()].filter((place) => place !== tick);
  const numeric = (place) =>
    columns[place] !== ID && timed.every((row) => typeof (row[place] ?? 0) === "number");
  const repeated = new Set(timed.map((row) => row[tick])).size < timed.length;
  const [values, keys] = [others.filter(numeric), others.filter((i) => repeated && !numeric(i))];
  const lines = new Map();
  for (const row of timed) {
    const key = keys.map((place) => (columns[place] === ID ? `#${row[place]}` : row[place]));
    for (const place of values) {
      const name = [...key, columns[place]].join(" ");
      if (!lines.has(name)) lines.set(name, { name, color: category(lines.size), points: [] });
      lines.get(name).points.push([row[tick], row[place]]);
    }
  }
  return [...lines.values()];
}

function show(answer) {
  const lines = linesOf(answer);
  const drawn = lines.slice(0, MOST_LINES);
  chart.show(drawn);
  $("query-legend").replaceChildren(
    ...drawn.map(({ name, color }) => el("span", {}, swatch(color), name)),
    ...(lines.length > MOST_LINES ? [quiet(`${grouped(lines.length - MOST_LINES)} more not drawn`)] : []),
  );
  const columns = answer.columns.map((name) => ({ name, kind: name === ID ? "entity" : null }));
  $("query-rows").replaceChildren(...(columns.length ? [listed(columns, answer.rows, MOST_LISTED)] : []));
}

function listed(columns, rows, most) {
  const onclick = () => $("query-rows").replaceChildren(listed(columns, rows, Infinity));
  const more = rows.length > most && el("button", { onclick }, `List all ${counted(rows.length, "row")}`);
  return el("div", {}, grid(columns, rows.slice(0, most)), more && el("div", { class: "toolbar" }, more));
}

const ask = latest(async () => {
  try {
    const answer = await post("sql", { sql: asked, tick: state.frame?.tick, entity: state.entity });
    const rows = `${answer.more ? "Only the first " : ""}${counted(answer.rows.length, "row")}`;
    const took = `${grouped(Math.ceil(answer.seconds * 1000))} ms`;
    $("query-status").textContent = `${rows} at tick ${answer.tick}, in ${took}`;
    $("query-error").hidden = true;
    repeats = answer.seconds < QUICK_SECONDS;
    show(answer);
  } catch (error) {
    repeats = false;
    $("query-status").textContent = "";
    Object.assign($("query-error"), { textContent: error.message, hidden: false });
    show({ columns: [], rows: [] });
  }
}, (took) => (repeats ? Math.min(5 * took, 1000) : 0));

function run() {
  asked = $("query").value;
  $("query-status").textContent = "Running…";
  ask();
}

$("run").addEventListener("click", run);
$("query").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
});
watch(["catalog"], listSchema);
watch(["frame", "entity"], () => repeats && !$("sql").hidden && ask());
