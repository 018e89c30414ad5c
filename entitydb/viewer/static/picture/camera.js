// Pan and zoom, by mouse, wheel and touch. One camera serves all canvases, which have one size.

import { set, state } from "../state.js";

const DRAG_PIXELS = 4;

export class Camera {
  view = { x: 0, y: 0, scale: 1 };

  constructor(canvases, onTap) {
    [this.canvas] = canvases;
    canvases.forEach((canvas, place) => this.listen(canvas, (x, y) => onTap(place, x, y)));
  }

  listen(canvas, onTap) {
    const fingers = new Map();
    let travelled = 0;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      travelled = fingers.size ? Infinity : 0;
      fingers.set(event.pointerId, this.pixel(event));
    });
    canvas.addEventListener("pointermove", (event) => {
      const [from, to] = [fingers.get(event.pointerId), this.pixel(event)];
      if (!from) return;
      const other = [...fingers.values()].find((finger) => finger !== from);
      const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
      fingers.set(event.pointerId, to);
      travelled += gap(from, to);
      if (other) this.zoom(gap(to, other) / gap(from, other), other);
      else if (travelled > DRAG_PIXELS * devicePixelRatio) this.pan(to[0] - from[0], to[1] - from[1]);
    });
    canvas.addEventListener("pointerup", (event) => {
      const tapped = fingers.delete(event.pointerId) && travelled <= DRAG_PIXELS * devicePixelRatio;
      if (tapped && event.button === 0) onTap(...this.inWorld(this.pixel(event)));
    });
    canvas.addEventListener("pointercancel", (event) => fingers.delete(event.pointerId));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), this.pixel(event));
    }, { passive: false });
  }

  pixel(event) {
    return [event.offsetX * devicePixelRatio, event.offsetY * devicePixelRatio];
  }

  inWorld([x, y]) {
    return [(x - this.view.x) / this.view.scale, (y - this.view.y) / this.view.scale];
  }

  pan(dx, dy) {
    this.view.x += dx;
    this.view.y += dy;
    const centre = this.inWorld([this.canvas.width / 2, this.canvas.height / 2]);
    set({ camera: [...centre, this.view.scale / devicePixelRatio].map((n) => Number(n.toPrecision(12))).join() });
  }

  zoom(factor, [x, y] = [this.canvas.width / 2, this.canvas.height / 2]) {
    if (!(factor > 0 && Number.isFinite(factor * this.view.scale))) return;
    this.view.scale *= factor;
    this.pan((this.view.x - x) * (factor - 1), (this.view.y - y) * (factor - 1));
  }

  /** Look where the user has put the camera, or else at a box, with a margin in CSS pixels. */
  frame([left, top, right, bottom], margin) {
    const { width, height } = this.canvas;
    const fit = (pixels, span) => Math.max(1, pixels - 2 * margin * devicePixelRatio) / span;
    const tightest = Math.min(fit(width, right - left), fit(height, bottom - top));
    const [x, y, zoom] = state.camera?.split(",").map(Number) ?? [];
    const moved = Number.isFinite(x + y + zoom) && zoom > 0;
    const scale = moved ? zoom * devicePixelRatio : Number.isFinite(tightest) ? tightest : 20;
    const centre = moved ? [x, y] : [(left + right) / 2, (top + bottom) / 2];
    this.view = { x: width / 2 - centre[0] * scale, y: height / 2 - centre[1] * scale, scale };
  }
}
