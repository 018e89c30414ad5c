// The world as a whole: entities per component over time, and the tick's resources and events.

import { get, latest, latestOfFrame, restBesideRun, sleep } from "../api.js";
import { category, placed } from "../colors.js";
import { $, counted, el, grouped, refill, side, swatch } from "../dom.js";
import { state, tableNamed, tagNames, watch } from "../state.js";
import { eventCards, headings, sideBySide, ticksOf, valueCards } from "./cards.js";
import { Chart } from "./chart.js";

const ALL = "game_object";
const chart = new Chart($("counts-chart"), 140);
const chosen = new Map(); // the lines that the user turned on or off
let histories = []; // for each world, its counts over time
let present = []; // and at the tick shown

const allNames = () => [...new Set(histories.flatMap(({ series }) => Object.keys(series)))];

/** Choose the lines to start with: states and tags that vary, or else components that differ. */
function interesting() {
  const joined = (name) => histories.flatMap(({ ticks, series }) => series[name] ?? ticks.map(() => 0));
  const series = Object.fromEntries(allNames().map((name) => [name, joined(name)]));
  const swing = (name) => Math.max(...series[name]) - Math.min(...series[name]);
  const varying = Object.keys(series).filter((name) => name !== ALL && swing(name));
  varying.sort((a, b) => swing(b) - swing(a));
  const kinds = varying.filter((name) => name.includes(".") || tagNames().includes(name));
  if (kinds.length > 1) return kinds.slice(0, 4);
  const apart = (a, b) => series[a].some((count, i) => Math.abs(count - series[b][i]) > swing(a) / 4);
  const names = [];
  for (const name of varying) {
    if (names.every((other) => apart(other, name))) names.push(name);
  }
  return names.length ? names.slice(0, 4) : [ALL];
}

let suggested = [];

/** Give each line its own colour. A tag or a state gets the one that it has in a plot, if free. */
function lineColors() {
  const names = allNames().filter((name) => chosen.get(name) ?? suggested.includes(name));
  const places = new Map();
  const free = (place) => ![...places.values()].includes(place);
  for (const name of names) {
    const [table, member] = name.split(".");
    const place = placed(member ? (tableNamed(table)?.columns[1].members ?? []) : tagNames()).get(
      member ?? name,
    );
    if (place >= 0 && free(place)) places.set(name, place);
  }
  for (const name of names) {
    if (!places.has(name)) places.set(name, [...names.keys()].find(free));
  }
  return new Map(names.map((name) => [name, category(places.get(name))]));
}

function showChart() {
  const colors = lineColors();
  const lines = ({ ticks, series }, place) =>
    [...colors].map(([name, color]) => ({
      color,
      side: place,
      points: ticks.map((tick, n) => [tick, series[name]?.[n] ?? 0]),
    }));
  chart.show(histories.flatMap(lines));
  const button = (name) => {
    const on = colors.has(name);
    const onclick = () => {
      chosen.set(name, !on);
      showChart();
    };
    const label = el("span", { class: "name" }, name === ALL ? "all entities" : name);
    const attributes = { "aria-pressed": on, "data-name": name, "data-key": name, title: name, onclick };
    return el("button", attributes, swatch(colors.get(name) ?? "gray"), label, el("span"));
  };
  refill($("counts"), allNames().map(button));
  showCounts();
}

function showCounts() {
  $("counts-tick").replaceChildren(
    ticksOf(present),
    ...(present.length > 1 ? [sideBySide(present, [side(0), side(1)])] : []),
  );
  for (const button of $("counts").children) {
    const counts = present.map((world) => grouped(world.counts[button.dataset.name] ?? 0));
    button.lastChild.replaceWith(sideBySide(present, counts, counts[0] !== counts[1]));
  }
}

// Counting is the costliest thing that the page asks for, so beside a live run it is rare.
const loadHistory = latest(async () => {
  if (!state.outline) return;
  histories = (await get("counts")).worlds;
  suggested = interesting();
  const { ticks } = histories.find(({ sampled }) => sampled) ?? {};
  $("counts-note").textContent = ticks ? `a sample of ${counted(ticks.length, "tick")}` : "";
  showChart();
}, restBesideRun);

function showTick() {
  showCounts();
  const heading = (title) =>
    el("div", { class: "heading" }, el("h2", {}, title), el("span", { class: "quiet" }, ticksOf(present)));
  const part = (title, cards) => (cards.length ? [heading(title), ...cards] : []);
  const resources = valueCards(present, "resources");
  refill($("news"), [
    ...part("Resources", resources.length ? [...headings(present), ...resources] : []),
    ...part("Events", eventCards(present, "events")),
    ...part("Delayed events, still waiting", eventCards(present, "waiting")),
  ]);
  $("news").hidden = !$("news").firstChild;
}

const loadTick = latestOfFrame(
  async () => {
    present = (await get("overview", { tick: state.frame.tick })).worlds;
    showTick();
  },
  (took) => sleep(Math.min(10 * took, 2000)),
);

watch(["era"], () => {
  [histories, present] = [[], []];
  showChart();
  showTick();
});
watch(["revision"], loadHistory);
watch(["chart"], showTick);
watch(["frame"], loadTick);
