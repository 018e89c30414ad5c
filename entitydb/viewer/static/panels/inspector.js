// The selected entity at the tick shown, and the chart of one field over time.

import { get, latest, latestOfFrame, restBesideRun, sleep } from "../api.js";
import { category } from "../colors.js";
import { $, counted, el, grouped, pressed, quiet, refill } from "../dom.js";
import { SIDES, isNumeric, seek, set, state, tableNamed, watch } from "../state.js";
import { eventCards, headings, referrersCards, stackCard, ticksOf, valueCards } from "./cards.js";
import { Chart } from "./chart.js";

const chart = new Chart($("field-chart"), 120);
let shownWorlds = []; // the parts of the answer on screen

/** Say why an entity has nothing to show, if it has not. */
function remark({ id, tick, absence, components }, side, worlds) {
  const who = `${worlds.length > 1 ? `In ${SIDES[side]}, entity` : "Entity"} ${id}`;
  if (!absence)
    return components.length ? [] : quiet(`${who} has no components at tick ${grouped(tick)}.`, "p");
  const { why, seen } = absence;
  const words = {
    gone: "has been despawned",
    coming: "has not been spawned yet",
    never: "has never existed",
  };
  const go =
    seen !== null &&
    el("a", { href: `#tick=${seen}&entity=${id}`, ...pressed(() => seek(seen)) }, `tick ${grouped(seen)}`);
  return quiet(
    [
      `${who} ${words[why]}.`,
      ...(go ? [` It is ${why === "gone" ? "last" : "first"} seen at `, go, "."] : []),
    ],
    "p",
  );
}

function showEntity() {
  const { entity, stack } = state;
  const worlds = shownWorlds;
  $("deselect").hidden = entity === null;
  $("entity-tick").textContent = ticksOf(worlds);
  const error = worlds.find((world) => world.error)?.error;
  if (error || !worlds.length) {
    const words = error ?? (entity === null ? "Click an entity, or type its id." : "");
    $("entity-details").replaceChildren(el("p", { class: error ? "error" : "quiet" }, words));
    return;
  }
  const cards = valueCards(worlds, "components");
  const others = stack.includes(entity) ? stack.filter((id) => id !== entity) : [];
  refill($("entity-details"), [
    ...worlds.flatMap(remark),
    ...(cards.length ? [...headings(worlds), ...cards] : []),
    ...referrersCards(worlds),
    ...eventCards(worlds, "events"),
    ...eventCards(worlds, "waiting"),
    ...(others.length ? [stackCard(others)] : []),
  ]);
}

const loadEntity = latestOfFrame(
  async () => {
    const { entity, frame } = state;
    if (entity === null) return;
    const { worlds } = await get("entity", { entity, tick: frame.tick });
    if (entity !== state.entity) return;
    shownWorlds = worlds;
    showEntity();
    suggestChart(worlds.flatMap(({ components = [] }) => components));
  },
  (took) => sleep(Math.min(3 * took, 300)),
);

/** Unless the user chose a field that is still in sight, chart one that is changing. */
function suggestChart(components) {
  const numbers = components.flatMap(({ name, fields }) =>
    fields.filter(isNumeric).map((field) => ({ key: `${name}.${field.column}`, ...field })),
  );
  const resource = tableNamed(state.chart?.split(".")[0])?.role === "resource";
  if (!numbers.length || resource || numbers.some(({ key }) => key === state.chart)) return;
  set({ chart: (numbers.find((field) => "before" in field) ?? numbers[0]).key });
}

/** Give what to ask for to chart the chosen field, if it can be charted. */
function charted() {
  const [table, field] = state.chart?.split(".") ?? [];
  const described = state.outline && tableNamed(table);
  const entity = described?.role === "component" ? state.entity : null;
  const known = described?.columns.some((c) => c.field && c.name === field && isNumeric(c));
  return known && (described.role === "resource" || entity !== null) ? { table, field, entity } : null;
}

const loadChart = latest(async () => {
  const asked = charted();
  $("charted").hidden = !asked;
  if (!asked) return;
  const { worlds } = await get("series", asked);
  if (JSON.stringify(asked) !== JSON.stringify(charted())) return;
  const found = worlds.filter(({ error }) => !error);
  $("charted").hidden = !found.length;
  $("charted-name").textContent = found[0]?.name;
  const { ticks } = found.find(({ sampled }) => sampled) ?? {};
  const none = found.every(({ values }) => values.every((value) => value === null)) ? "no values" : "";
  $("charted-note").textContent = ticks ? `a sample of ${counted(ticks.length, "tick")}` : none;
  const line = ({ ticks = [], values }, side) => ({
    color: category(side),
    side,
    points: ticks.map((tick, n) => [tick, values[n]]),
  });
  chart.show(worlds.map(line));
});

$("entity").addEventListener("change", ({ target }) => {
  target.blur();
  set({ entity: target.value.trim().replace(/^#?0*(?=\d)/, "") || null });
});
$("deselect").addEventListener("click", () => set({ entity: null }));
watch(["entity", "era"], () => {
  $("entity").value = state.entity ?? "";
  shownWorlds = [];
  showEntity();
});
watch(["chart", "stack"], showEntity);
watch(["entity", "frame"], loadEntity);
watch(["entity", "chart"], () => {
  if (charted()?.entity !== null) chart.show([]);
  loadChart();
});
watch(["revision"], latest(loadChart, restBesideRun));
