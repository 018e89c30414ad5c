// A line chart over ticks. It marks the tick shown, and a click on it goes to that tick.

import { brief, grouped, svg } from "../dom.js";
import { seek, state, watch } from "../state.js";

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });

/** Write evenly spaced values with as many digits as tell them apart. */
function labels(values) {
  const size = Math.max(...values.map(Math.abs));
  const digits = 1 + Math.floor(Math.log10(size)) - Math.floor(Math.log10(values[1] - values[0]) + 1e-6);
  if (size >= 1e15 || size < 1e-4) return values.map((value) => value.toExponential(Math.max(1, digits - 1)));
  if (size >= 1e5 && digits <= 4) return values.map(compact.format);
  return values.map((value) =>
    size >= 1e5 && Number.isInteger(value) ? grouped(value) : brief(value, digits + 1),
  );
}

/** Give a few round values that span a range. */
function levels(low, high, whole) {
  if (high - low <= Math.abs(high) * 1e-12) {
    const room = Math.max(1, Math.abs(high) / 10);
    [low, high] = [low === 0 ? 0 : low - room, high + room];
  }
  const rough = high / 4 - low / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(whole ? 1 : 0, power * [1, 2, 5, 10, 20].find((n) => n * power >= rough));
  const first = Math.floor(low / step);
  const length = Math.ceil(high / step) - first + 1;
  return Array.from({ length }, (_, place) => (first + place) * step);
}

/** Trace a line with gaps where a value is missing. A lone point shows as a dot. */
function trace({ points, scattered }, x, y) {
  const parts = points.map(([tick, value], place) => {
    if (value === null) return "";
    const at = `${x(tick).toFixed(1)} ${y(value).toFixed(1)}`;
    return scattered || (points[place - 1]?.[1] ?? null) === null ? `M${at}h0` : `L${at}`;
  });
  return parts.join("");
}

export class Chart {
  lines = [];

  constructor(holder, height) {
    Object.assign(this, { holder, height });
    new ResizeObserver(() => {
      if (holder.clientWidth !== this.width) requestAnimationFrame(() => this.show(this.lines));
    }).observe(holder);
    watch(["era"], () => this.show([]));
    watch(["frame"], () => this.markTick());
  }

  /** Draw lines, each `{color, side, scattered, points: [[tick, value or null], ...]}`. */
  show(lines) {
    this.lines = lines;
    this.width = this.holder.clientWidth;
    const points = lines.flatMap((line) => line.points).filter(([, value]) => value !== null);
    this.holder.replaceChildren(...(points.length && this.width ? [this.build(points)] : []));
    this.markTick();
  }

  build(points) {
    const range = (part) =>
      [Math.min, Math.max].map((best) =>
        points.reduce((found, point) => best(found, point[part]), points[0][part]),
      );
    const [first, last] = range(0);
    const rules = levels(
      ...range(1),
      points.every(([, value]) => Number.isInteger(value)),
    );
    const texts = labels(rules);
    const left = 8 + 6.4 * Math.max(...texts.map(({ length }) => length));
    const [right, bottom] = [this.width - 4, this.height - 18];
    const x = (tick) => left + ((tick - first) / (last - first || 1)) * (right - left);
    const y = (value) => bottom - ((value - rules[0]) / (rules.at(-1) - rules[0])) * (bottom - 8);
    const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
    const onclick = (event) => {
      const across = event.clientX - event.currentTarget.getBoundingClientRect().left;
      seek(Math.round(first + ((across - left) / (right - left)) * (last - first)));
    };
    const kind = ({ scattered, side, points }) =>
      scattered || points.length === 1 ? "scattered" : `side-${side}`;
    this.place = (tick) => (tick >= first && tick <= last ? x(tick) : -10);
    this.now = svg("line", { class: "now", y1: 4, y2: bottom });
    return svg(
      "svg",
      { class: "chart", height: this.height, role: "img", "aria-label": "Chart", onclick },
      rules.map((v) => svg("line", { class: "rule", x1: left, x2: right, y1: y(v), y2: y(v) })),
      rules.map((value, n) => text(left - 6, y(value) + 3, "end", texts[n])),
      text(left, bottom + 14, "start", `tick ${grouped(first)}`),
      last > first && text(right, bottom + 14, "end", grouped(last)),
      this.lines.map((line) => svg("path", { class: kind(line), stroke: line.color, d: trace(line, x, y) })),
      this.now,
    );
  }

  markTick() {
    if (!this.now || !state.frame) return;
    for (const end of ["x1", "x2"]) this.now.setAttribute(end, this.place(state.frame.tick));
  }
}
