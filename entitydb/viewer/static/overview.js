// The world as a whole: entities per component over time, and the tick's resources and events.

import { get, latest } from "./api.js";
import { eventCard, valueCard } from "./cards.js";
import { Chart } from "./chart.js";
import { category, placed } from "./colors.js";
import { $, counted, el, grouped, swatch } from "./dom.js";
import { state, tableNamed, tagNames, watch } from "./state.js";

const ALL = "game_object";
const chart = new Chart($("counts-chart"), 140);
const chosen = new Map(); // the lines that the user turned on or off
let history = { ticks: [], series: {} };
let counts = {};

/** Choose the lines to start with: states and tags that vary, or else components that differ. */
function interesting() {
  const { series } = history;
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
  const names = Object.keys(history.series).filter((name) => chosen.get(name) ?? suggested.includes(name));
  const places = new Map();
  const free = (place) => ![...places.values()].includes(place);
  for (const name of names) {
    const [table, member] = name.split(".");
    const place = placed(member ? (tableNamed(table)?.columns[1].members ?? []) : tagNames()).get(member ?? name);
    if (place >= 0 && free(place)) places.set(name, place);
  }
  for (const name of names) {
    if (!places.has(name)) places.set(name, [...names.keys()].find(free));
  }
  return new Map(names.map((name) => [name, category(places.get(name))]));
}

function showChart() {
  const colors = lineColors();
  const points = (name) => history.ticks.map((tick, place) => [tick, history.series[name][place]]);
  chart.show([...colors].map(([name, color]) => ({ color, points: points(name) })));
  const button = (name) => {
    const on = colors.has(name);
    const onclick = () => {
      chosen.set(name, !on);
      showChart();
    };
    const label = el("span", { class: "name" }, name === ALL ? "all entities" : name);
    const attributes = { "aria-pressed": on, "data-name": name, title: name, onclick };
    return el("button", attributes, swatch(colors.get(name) ?? "gray"), label, el("span"));
  };
  $("counts").replaceChildren(...Object.keys(history.series).map(button));
  showCounts();
}

function showCounts() {
  for (const button of $("counts").children) {
    button.lastChild.textContent = grouped(counts[button.dataset.name] ?? "");
  }
}

// Counting is the costliest thing that the page asks for, so beside a live run it is rare.
const loadHistory = latest(async () => {
  history = await get("counts");
  suggested = interesting();
  const { sampled, ticks } = history;
  $("counts-note").textContent = sampled ? `a sample of ${counted(ticks.length, "tick")}` : "";
  showChart();
}, (took) => Math.max(1000, 20 * took));

const loadTick = latest(async () => {
  const { resources, events, ...found } = await get("overview", { tick: state.frame.tick });
  counts = found.counts;
  showCounts();
  const part = (title, cards) => (cards.length ? [el("h2", {}, title), ...cards] : []);
  $("news").replaceChildren(
    ...part("Resources", resources.map(valueCard)),
    ...part("Events", events.map(eventCard)),
  );
  $("news").hidden = !$("news").firstChild;
}, (took) => Math.min(10 * took, 2000));

watch(["revision"], loadHistory);
watch(["frame", "chart"], () => state.frame && loadTick());
