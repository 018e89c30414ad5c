// One world's picture: its canvas, and the words over it.

import { brief, el, grouped, side } from "../dom.js";
import { state } from "../state.js";
import { sizeDots } from "./plot.js";
import { bounds, draw, drawLinks } from "./shapes.js";
import { stamp } from "./stamp.js";

/** Say which tick a world shows, and why if that is not the timeline's. */
export function tickLabel({ tick, first, last }, wanted) {
  const why =
    wanted > last ? "its last" : wanted < first ? "its first" : `as ${grouped(wanted)} was not kept`;
  return `tick ${grouped(tick)}${tick === wanted ? "" : `, ${why}`}`;
}

export class Pane {
  // In the order of painting. Render systems' shapes are `drawn`; a plot has the other three.
  layers = { drawn: [], cells: [], links: [], dots: [] };
  stacks = [];

  constructor(place) {
    const suffix = place ? "-b" : "";
    this.canvas = el("canvas", {
      id: `canvas${suffix}`,
      role: "img",
      "aria-label": "The world at the tick shown",
    });
    this.when = el("span", { id: `when${suffix}` });
    this.note = el("p", { id: `note${suffix}`, role: "status", hidden: "" });
    const caption = el("p", { class: "caption" }, side(place), this.when);
    this.element = el("div", { class: "pane" }, this.canvas, caption, this.note);
    this.pen = this.canvas.getContext("2d");
  }

  get shapes() {
    return Object.values(this.layers).flat();
  }

  /** Take a world's part of a frame, or with none, show nothing. */
  show(world, layers = {}, stacks = []) {
    Object.assign(this, { world, stacks, layers: { drawn: [], cells: [], links: [], dots: [], ...layers } });
    const empty = world && !this.shapes.length && `There is nothing to draw at tick ${world.tick}.`;
    const note = world?.error ?? world?.note ?? empty;
    Object.assign(this.note, {
      textContent: note,
      hidden: !note,
      className: world?.error ? "note error" : "note",
    });
    this.when.textContent = world ? tickLabel(world, state.frame.tick) : "";
    this.element.classList.toggle("elsewhen", Boolean(world) && world.tick !== state.frame.tick);
  }

  clear() {
    const { canvas } = this;
    const size = [canvas.clientWidth, canvas.clientHeight].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    this.pen.clearRect(0, 0, ...size);
    canvas.dataset.tick = this.world?.tick ?? "";
  }

  paint(view, radius) {
    const { pen, world, layers } = this;
    if (!world) return;
    this.view = view;
    pen.save();
    if (world.extent) {
      const [left, top, width, height, color] = world.extent;
      pen.fillStyle = color;
      pen.beginPath();
      pen.rect(...this.onScreen([left, top, left + width, top + height], 0).map(Math.round));
      pen.fill();
      pen.clip();
    } else if (!world.shapes && !world.dots?.laid_out) this.paintAxes();
    draw(pen, view, layers.drawn);
    draw(pen, view, layers.cells);
    drawLinks(pen, view, layers.links, radius);
    sizeDots(layers.dots, this.stacks, radius, view.scale);
    if (layers.dots.length) stamp(pen, view, layers.dots, layers.cells.length > 0);
    pen.restore();
    this.paintSelection();
  }

  onScreen([left, top, right, bottom], margin) {
    const { x, y, scale } = this.view;
    const size = [right - left, bottom - top].map((span) => span * scale + 2 * margin);
    return [x + left * scale - margin, y + top * scale - margin, ...size];
  }

  paintAxes() {
    const { view, canvas, pen } = this;
    const [unit, style] = [devicePixelRatio, getComputedStyle(canvas)];
    const rough = (80 * unit) / view.scale;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10, 20].find((n) => n * power >= rough);
    pen.font = `${10 * unit}px system-ui, sans-serif`;
    for (const [axis, length] of [
      ["x", canvas.width],
      ["y", canvas.height],
    ]) {
      const first = Math.ceil(-view[axis] / view.scale / step);
      for (let n = 0; n <= length / (step * view.scale); n++) {
        const at = Math.round(view[axis] + (first + n) * step * view.scale);
        pen.fillStyle = style.getPropertyValue("--line");
        pen.fillRect(...(axis === "x" ? [at, 0, 1, canvas.height] : [0, at, canvas.width, 1]));
        pen.fillStyle = style.getPropertyValue("--quiet");
        const place = axis === "x" ? [at + 3 * unit, 12 * unit] : [3 * unit, at - 3 * unit];
        if (at > 32 * unit) pen.fillText(brief((first + n) * step, 14), ...place);
      }
    }
  }

  paintSelection() {
    if (state.entity === null) return;
    const own = this.shapes.filter((shape) => String(shape[1]) === state.entity);
    // Lines and labels often lie far from the thing itself.
    const box = bounds(own.filter(([kind]) => kind !== "line" && kind !== "text")) ?? bounds(own);
    if (!box) return;
    this.pen.beginPath();
    this.pen.roundRect(...this.onScreen(box, 5 * devicePixelRatio), 7 * devicePixelRatio);
    for (const [color, width] of [
      ["#10141ccc", 4.5],
      ["#fff", 2],
    ]) {
      Object.assign(this.pen, { strokeStyle: color, lineWidth: width * devicePixelRatio });
      this.pen.stroke();
    }
  }
}
