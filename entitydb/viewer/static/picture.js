// The picture of the world, and the menus that choose what it shows.

import { Camera } from "./camera.js";
import { $, brief, el } from "./dom.js";
import { TAGS, dots, sizeDots } from "./plot.js";
import { bounds, draw, pick } from "./shapes.js";
import { stamp } from "./stamp.js";
import { set, state, watch } from "./state.js";

const canvas = $("canvas");
const pen = canvas.getContext("2d");
let scene = { shapes: [], box: null };

export const camera = new Camera(canvas, {
  onChange: () => requestAnimationFrame(paint),
  onTap: (x, y) => {
    set({ entity: pick(scene.shapes, x, y, (12 * devicePixelRatio) / camera.view.scale) });
  },
});

const components = () => state.outline.tables.filter((table) => table.role === "component");
const fields = (table) => table.columns.filter((column) => column.field);

function plots() {
  const plotted = components().filter((table) => table.axes.length).map(({ name }) => [name, name]);
  return state.outline.renders ? [["", "the game"], ...plotted] : plotted;
}

function colorings() {
  const names = components().flatMap((table) =>
    fields(table).length ? fields(table).map(({ name }) => `${table.name}.${name}`) : [table.name]);
  const tagged = components().some((table) => !fields(table).length);
  return [["", "none"], ...(tagged ? [[TAGS, "tags"]] : []), ...names.map((name) => [name, name])];
}

/** Guess what tells entities apart: an enum or a flag, else tags, else a state. */
function telling() {
  const tellers = (tables) => tables.flatMap((table) =>
    fields(table)
      .filter(({ kind }) => kind === "enum" || kind === "bool")
      .map(({ name }) => `${table.name}.${name}`));
  const tags = components().filter((table) => !fields(table).length);
  const plain = tellers(components().filter((table) => !table.machine));
  return plain[0] ?? (tags.length > 1 ? TAGS : tellers(components())[0] ?? (tags.length ? TAGS : ""));
}

export const hasPicture = () => plots().length > 0;

/** Give the choices in force: the user's where this save allows them, else the defaults. */
export function choice() {
  const among = (options, value) => options.find(([key]) => key === value)?.[0];
  const plot = among(plots(), state.plot) ?? plots()[0]?.[0];
  return { plot, color: among(colorings(), state.color) ?? telling(), draw: plot === "" };
}

function fillMenus() {
  const chosen = choice();
  for (const [id, options] of [["plot", plots()], ["color", colorings()]]) {
    $(id).replaceChildren(...options.map(([value, name]) => el("option", { value }, name)));
    $(id).value = chosen[id];
  }
  $("coloring").hidden = !chosen.plot;
}

function compose() {
  const { frame } = state;
  if (!frame.points && !frame.shapes) return;
  const { shapes, legend = [] } = frame.points ? dots(frame) : frame;
  const [left, top, width, height] = frame.extent ?? [];
  let box = frame.extent ? [left, top, left + width, top + height] : bounds(shapes);
  if (frame.plot !== scene.plot) camera.moved = false;
  else if (scene.box && !frame.extent) {
    // With no extent the box only grows, so that the picture holds still while it plays.
    box = scene.box.map((edge, side) => (side < 2 ? Math.min : Math.max)(edge, box?.[side] ?? edge));
  }
  scene = { shapes, box, plot: frame.plot, background: frame.extent?.[4], tick: frame.tick };
  $("legend").replaceChildren(...legend);
  const empty = !shapes.length && `There is nothing to draw at tick ${frame.tick}.`;
  const note = frame.error ?? frame.note ?? empty;
  Object.assign($("note"), { textContent: note, hidden: !note, className: frame.error ? "error" : "" });
  paint();
}

function paint() {
  const size = [canvas.clientWidth, canvas.clientHeight].map((n) => Math.round(n * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  pen.clearRect(0, 0, ...size);
  canvas.dataset.tick = scene.tick;
  if (!scene.box) return;
  camera.frame(scene.box, scene.plot ? 36 : 14);
  pen.save();
  if (scene.plot) {
    sizeDots(scene.shapes, scene.box, camera.view.scale);
    paintGrid();
  } else if (scene.background) {
    pen.fillStyle = scene.background;
    pen.beginPath();
    pen.rect(...onScreen(scene.box, 0).map(Math.round));
    pen.fill();
    pen.clip();
  }
  (scene.plot ? stamp : draw)(pen, camera.view, scene.shapes);
  pen.restore();
  paintSelection();
}

function onScreen([left, top, right, bottom], margin) {
  const { x, y, scale } = camera.view;
  const size = [right - left, bottom - top].map((span) => span * scale + 2 * margin);
  return [x + left * scale - margin, y + top * scale - margin, ...size];
}

function paintGrid() {
  const { view } = camera;
  const [unit, style] = [devicePixelRatio, getComputedStyle(canvas)];
  const rough = (80 * unit) / view.scale;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10, 20].find((n) => n * power >= rough);
  pen.font = `${10 * unit}px system-ui, sans-serif`;
  for (const [axis, length] of [["x", canvas.width], ["y", canvas.height]]) {
    const first = Math.ceil(-view[axis] / view.scale / step);
    for (let n = 0; n <= length / (step * view.scale); n++) {
      const at = Math.round(view[axis] + (first + n) * step * view.scale);
      pen.fillStyle = style.getPropertyValue("--line");
      pen.fillRect(...(axis === "x" ? [at, 0, 1, canvas.height] : [0, at, canvas.width, 1]));
      pen.fillStyle = style.getPropertyValue("--quiet");
      const place = axis === "x" ? [at + 3 * unit, 12 * unit] : [3 * unit, at - 3 * unit];
      if (at > 32 * unit) pen.fillText(brief((first + n) * step), ...place);
    }
  }
}

function paintSelection() {
  if (state.entity === null) return;
  const own = scene.shapes.filter((shape) => String(shape[1]) === state.entity);
  // Lines and labels often lie far from the thing itself.
  const box = bounds(own.filter(([kind]) => kind !== "line" && kind !== "text")) ?? bounds(own);
  if (!box) return;
  pen.beginPath();
  pen.roundRect(...onScreen(box, 5 * devicePixelRatio), 7 * devicePixelRatio);
  for (const [color, width] of [["#10141ccc", 4.5], ["#fff", 2]]) {
    Object.assign(pen, { strokeStyle: color, lineWidth: width * devicePixelRatio });
    pen.stroke();
  }
}

$("plot").addEventListener("change", (event) => set({ plot: event.target.value }));
$("color").addEventListener("change", (event) => set({ color: event.target.value }));
$("zoom-in").addEventListener("click", () => camera.zoom(1.5));
$("zoom-out").addEventListener("click", () => camera.zoom(1 / 1.5));
$("fit").addEventListener("click", () => {
  if (!scene.background) scene.box = bounds(scene.shapes);
  camera.reset();
});
new ResizeObserver(paint).observe(canvas);
watch(["catalog", "plot", "color"], fillMenus);
watch(["frame"], compose);
watch(["entity"], paint);
