// The pictures of the worlds, side by side, with one camera, one legend and one selection.

import { ALIKE, DIFFERS, ONLY, ON_CELLS } from "../colors.js";
import { $, el, grouped, quiet, swatch } from "../dom.js";
import { comparing, set, state, watch } from "../state.js";
import { Camera } from "./camera.js";
import { Pane } from "./pane.js";
import { cellShapes, coloring, dotRadius, dotShapes, linkShapes, stacksOf } from "./plot.js";
import { bounds, pick } from "./shapes.js";

const panes = [new Pane(0), new Pane(1)];
let box = null; // what the camera keeps in sight
let boxed = null; // the plot that it is of

/** Select what is on top. Each further click on a stack selects the next one in it. */
function onTap(place, x, y) {
  const { layers } = panes[place];
  const within = (12 * devicePixelRatio) / camera.view.scale;
  const near = (shapes, share) => pick(shapes, x, y, share * within);
  const over = [
    near(layers.drawn, 1),
    near(layers.dots, layers.cells.length ? 0.2 : 1),
    near(layers.links, 0.4),
  ];
  const top = over.find((ids) => ids.length) ?? [];
  const piled = panes[place].stacks.find((dots) => dots.some((dot) => String(dot[1]) === top[0])) ?? [];
  const stack = [...new Set([...top, ...piled.map((dot) => String(dot[1])), ...near(layers.cells, 0)])];
  const again = String(stack) === String(state.stack) && stack.includes(state.entity);
  set({ stack, entity: stack[again ? (stack.indexOf(state.entity) + 1) % stack.length : 0] ?? null });
}

export const camera = new Camera(
  panes.map(({ canvas }) => canvas),
  onTap,
);

/** Give each world's layers of a plot, and their legend. */
function plotted({ worlds, picture }) {
  const asCells = picture.plot === picture.cells;
  const [ground, figures] = [
    ["cells", "cell_scale"],
    ["dots", "scale"],
  ].map(([layer, key]) =>
    coloring(layer === "dots" && asCells ? [] : worlds.flatMap((world) => world[layer] ?? []), key),
  );
  const layers = worlds.map((world) => {
    const cells = world.cells ? cellShapes(world.cells, ground.paint) : [];
    const paint = cells.length && !picture.color ? () => ON_CELLS : figures.paint;
    const dots = world.dots && !asCells ? dotShapes(world.dots, paint) : [];
    return { cells, dots, links: linkShapes(world.links ?? [], asCells ? cells : dots) };
  });
  const titled = ({ legend }, title) => (legend.length && picture.cells ? [quiet(title), ...legend] : legend);
  return { layers, legend: [...titled(figures, "dots"), ...titled(ground, "cells")] };
}

/** Paint entities by how the worlds differ, and give the legend of that. */
function highlight(layers, groups) {
  if (!groups) return [quiet("Nothing is highlighted: the two do not both have this tick.")];
  const colors = [...ONLY, DIFFERS];
  const painted = new Map(groups.flatMap(({ ids }, n) => ids.map((id) => [String(id), colors[n]])));
  for (const [name, shapes] of layers.flatMap(Object.entries)) {
    for (const shape of shapes) {
      if (shape[1] !== null) shape[2] = painted.get(String(shape[1])) ?? ALIKE;
    }
    if (name === "dots") shapes.sort((a, b) => (a[2] !== ALIKE) - (b[2] !== ALIKE));
  }
  const entry = (words, n) => {
    const { count, ids } = groups[n];
    const cut = ids.length < count ? `, the first ${grouped(ids.length)} shown` : "";
    return el("span", {}, swatch(colors[n]), `${grouped(count)} ${words}${cut}`);
  };
  return [...["only in A", "only in B", "differ"].map(entry), el("span", {}, swatch(ALIKE), "alike")];
}

function extentOf({ world, shapes }) {
  const [left, top, width, height] = world?.extent ?? [];
  return world?.extent ? [left, top, left + width, top + height] : bounds(shapes);
}

const union = (boxes) =>
  boxes
    .filter(Boolean)
    .reduce((all, one) => one.map((edge, n) => (n < 2 ? Math.min : Math.max)(edge, all?.[n] ?? edge)), null);

function compose() {
  const { frame } = state;
  panes[1].element.hidden = !state.outline || !comparing();
  const plot = frame?.picture.plot;
  const drawn = () => ({ layers: frame.worlds.map(({ shapes = [] }) => ({ drawn: shapes })), legend: [] });
  let { layers, legend } = plot === undefined ? { layers: [], legend: [] } : plot ? plotted(frame) : drawn();
  if (layers.length && state.highlight && comparing()) legend = highlight(layers, frame.groups);
  panes.forEach((pane, n) =>
    pane.show(layers[n] && frame.worlds[n], layers[n], stacksOf(layers[n]?.dots ?? [])),
  );
  $("legend").replaceChildren(...legend);
  if (plot !== undefined) {
    // With no extent the box only grows, so that the picture holds still while it plays.
    const grows = plot === boxed && !frame.worlds.some(({ extent }) => extent);
    [box, boxed] = [union([grows && box, ...panes.map(extentOf)]), plot];
  }
  paint();
}

function paint() {
  for (const pane of panes) pane.clear();
  if (!box) return;
  camera.frame(box, boxed ? 36 : 14);
  const { view } = camera;
  const count = Math.max(...panes.map(({ layers }) => layers.dots.length));
  const onCells = panes.some(({ layers }) => layers.cells.length);
  const radius = Math.min(
    dotRadius(count, box, view.scale),
    onCells ? Math.max(1.2, 0.36 * view.scale) : Infinity,
  );
  for (const pane of panes) pane.paint(view, radius);
}

$("stage").append(...panes.map(({ element }) => element));
$("zoom-in").addEventListener("click", () => camera.zoom(1.5));
$("zoom-out").addEventListener("click", () => camera.zoom(1 / 1.5));
$("fit").addEventListener("click", () => {
  set({ camera: null });
  box = union(panes.map(extentOf));
  paint();
});
new ResizeObserver(paint).observe($("stage"));
watch(["era"], () => {
  box = null;
  if (state.era > 1) Object.assign(state, { scale: null, cell_scale: null, stack: [] });
});
watch(["era", "frame"], compose);
watch(["entity"], paint);
watch(["camera"], () => requestAnimationFrame(paint));
