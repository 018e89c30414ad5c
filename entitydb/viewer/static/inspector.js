// The selected entity at the tick shown, and the chart of one field over time.

import { get, latest } from "./api.js";
import { eventCard, referrersCard, valueCard } from "./cards.js";
import { Chart } from "./chart.js";
import { category } from "./colors.js";
import { $, counted, quiet } from "./dom.js";
import { isNumeric, set, state, tableNamed, watch } from "./state.js";

const chart = new Chart($("field-chart"), 120);

const loadEntity = latest(async () => {
  const { entity, frame } = state;
  $("deselect").hidden = entity === null;
  if (document.activeElement !== $("entity")) $("entity").value = entity ?? "";
  if (entity === null || !frame) {
    $("entity-details").replaceChildren(quiet("Click an entity, or type its id.", "p"));
    return;
  }
  const found = await get("entity", { entity, tick: frame.tick });
  const bare = found.alive ? "has no components" : "does not exist";
  const remark = !found.alive || !found.components.length;
  $("entity-details").replaceChildren(
    ...(remark ? [quiet(`Entity ${entity} ${bare} at tick ${found.tick}.`, "p")] : []),
    ...found.components.map(valueCard),
    ...referrersCard(found.referrers),
    ...found.events.map(eventCard),
  );
  if (entity === state.entity) suggestChart(found.components);
}, (took) => Math.min(3 * took, 300));

/** Unless the user chose a field that is still in sight, chart one that is changing. */
function suggestChart(components) {
  const numbers = components.flatMap(({ name, fields }) =>
    fields.filter(isNumeric).map((field) => ({ key: `${name}.${field.name}`, ...field })));
  const resource = tableNamed(state.chart?.split(".")[0])?.role === "resource";
  if (!numbers.length || resource || numbers.some(({ key }) => key === state.chart)) return;
  set({ chart: (numbers.find((field) => "before" in field) ?? numbers[0]).key });
}

const loadChart = latest(async () => {
  const [table, field] = state.chart?.split(".") ?? [];
  const described = tableNamed(table);
  const entity = described?.role === "component" ? state.entity : null;
  const known = described?.columns.some((c) => c.field && c.name === field && isNumeric(c));
  $("charted").hidden = !known || (described.role !== "resource" && entity === null);
  if ($("charted").hidden) return;
  const { ticks, values, sampled } = await get("series", { table, field, entity });
  $("charted-name").textContent = `${table}.${field}`;
  const none = values.every((value) => value === null) ? "no values" : "";
  $("charted-note").textContent = sampled ? `a sample of ${counted(ticks.length, "tick")}` : none;
  chart.show([{ color: category(0), points: ticks.map((tick, place) => [tick, values[place]]) }]);
});

$("entity").addEventListener("change", ({ target }) => {
  const [, id = null] = target.value.match(/^\s*#?0*(\d{1,19})\s*$/) ?? [];
  target.blur();
  set({ entity: id });
  loadEntity();
});
$("deselect").addEventListener("click", () => set({ entity: null }));
watch(["entity", "frame", "chart"], loadEntity);
watch(["entity", "chart"], loadChart);
watch(["revision"], latest(loadChart, (took) => Math.max(1000, 20 * took)));
