// Draws and picks the shapes that viewer/canvas.py records: [kind, entity, color, x, y, ...].
// A view maps the world to the canvas's pixels: pixel = view.x + x * view.scale.

const TURN = 2 * Math.PI;

function turned(pen, view, x, y, rotation, draw) {
  pen.translate(view.x + x * view.scale, view.y + y * view.scale);
  pen.rotate(rotation);
  draw();
  pen.resetTransform();
}

function outline(corners, scale) {
  const path = new Path2D();
  for (let i = 0; i < corners.length; i += 2) path.lineTo(corners[i] * scale, corners[i + 1] * scale);
  return path;
}

const DRAW = {
  circle(pen, view, [, , , x, y, radius]) {
    pen.beginPath();
    pen.arc(view.x + x * view.scale, view.y + y * view.scale, Math.abs(radius) * view.scale, 0, TURN);
    pen.fill();
  },
  rectangle(pen, view, [, , , x, y, width, height, rotation]) {
    const [w, h] = [width * view.scale, height * view.scale];
    if (rotation || Math.min(w, h) < 1) {
      turned(pen, view, x, y, rotation, () => pen.fillRect(-w / 2, -h / 2, w, h));
      return;
    }
    // On whole pixels, so that the cells of a grid meet without seams.
    const edge = (origin, at) => Math.round(origin + at * view.scale + 1e-6);
    const [left, top] = [edge(view.x, x - width / 2), edge(view.y, y - height / 2)];
    pen.fillRect(left, top, edge(view.x, x + width / 2) - left, edge(view.y, y + height / 2) - top);
  },
  line(pen, view, [, , color, x1, y1, x2, y2, width]) {
    if (width <= 0) return;
    pen.strokeStyle = color;
    pen.lineWidth = width * view.scale;
    pen.beginPath();
    pen.moveTo(view.x + x1 * view.scale, view.y + y1 * view.scale);
    pen.lineTo(view.x + x2 * view.scale, view.y + y2 * view.scale);
    pen.stroke();
  },
  polygon(pen, view, [, , , x, y, rotation, ...corners]) {
    turned(pen, view, x, y, rotation, () => pen.fill(outline(corners, view.scale)));
  },
  text(pen, view, [, , , x, y, size, rotation, text]) {
    pen.font = `${size * view.scale * 0.9}px system-ui, sans-serif`;
    turned(pen, view, x, y, rotation, () => pen.fillText(text, 0, 0));
  },
};

export function draw(pen, view, shapes) {
  let color = null;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  for (const shape of shapes) {
    if (shape[2] !== color) pen.fillStyle = color = shape[2];
    DRAW[shape[0]](pen, view, shape);
  }
}

/** Draw a plot's links as hairlines. An arrow stops short of its end's dot, of `gap` pixels. */
export function drawLinks(pen, view, lines, gap) {
  pen.lineWidth = 1; // a wider line takes many times as long
  for (const [, , color, x1, y1, x2, y2, , arrow] of lines) {
    const [x, y] = [view.x + x2 * view.scale, view.y + y2 * view.scale];
    pen.strokeStyle = color;
    pen.beginPath();
    pen.moveTo(view.x + x1 * view.scale, view.y + y1 * view.scale);
    pen.lineTo(x, y);
    if (arrow) {
      const angle = Math.atan2(y1 - y2, x1 - x2);
      const point = (out, turn) => [x + out * Math.cos(angle + turn), y + out * Math.sin(angle + turn)];
      const barb = gap + 6 * devicePixelRatio;
      pen.moveTo(...point(barb, 0.3));
      pen.lineTo(...point(gap, 0));
      pen.lineTo(...point(barb, -0.3));
    }
    pen.stroke();
  }
}

/** Give the corners of a shape with straight sides, about its own centre, and its rotation. */
function cornersOf([kind, , , x, y, ...rest]) {
  if (kind === "polygon") return [rest.slice(1), rest[0]];
  if (kind === "line") return [[0, 0, rest[0] - x, rest[1] - y], 0];
  const text = kind === "text";
  const [w, h] = text ? [(rest[0] * rest[2].length) / 4, rest[0] / 2] : [rest[0] / 2, rest[1] / 2];
  return [[-w, -h, w, -h, w, h, -w, h], rest[text ? 1 : 2]];
}

/** Give the box round some shapes, as [left, top, right, bottom], or null if there are none. */
export function bounds(shapes) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  const hold = (x, y, radius) => {
    box[0] = Math.min(box[0], x - radius);
    box[1] = Math.min(box[1], y - radius);
    box[2] = Math.max(box[2], x + radius);
    box[3] = Math.max(box[3], y + radius);
  };
  for (const shape of shapes) {
    if (shape[0] === "circle") {
      hold(shape[3], shape[4], Math.abs(shape[5]));
      continue;
    }
    const [corners, rotation] = cornersOf(shape);
    const [cos, sin] = [Math.cos(rotation), Math.sin(rotation)];
    for (let i = 0; i < corners.length; i += 2) {
      const [u, v] = [corners[i], corners[i + 1]];
      hold(shape[3] + u * cos - v * sin, shape[4] + u * sin + v * cos, 0);
    }
  }
  return box[0] <= box[2] ? box : null;
}

function toSegment(px, py, x1, y1, x2, y2) {
  const [dx, dy] = [x2 - x1, y2 - y1];
  const along = Math.min(1, Math.max(0, ((px - x1) * dx + (py - y1) * dy) / (dx * dx + dy * dy || 1)));
  return Math.hypot(px - x1 - along * dx, py - y1 - along * dy);
}

function toPolygon(u, v, corners) {
  let [inside, least] = [false, Infinity];
  for (let i = 0; i < corners.length; i += 2) {
    const [x1, y1, x2, y2] = [corners.at(i - 2), corners.at(i - 1), corners[i], corners[i + 1]];
    if (y1 > v !== y2 > v && u < x1 + ((v - y1) / (y2 - y1)) * (x2 - x1)) inside = !inside;
    least = Math.min(least, toSegment(u, v, x1, y1, x2, y2));
  }
  return inside ? 0 : least;
}

/** Give how far a point is outside a shape; 0 or less if it is inside. */
function distance(shape, px, py) {
  const [kind, , , x, y] = shape;
  if (kind === "circle") return Math.hypot(px - x, py - y) - shape[5];
  if (kind === "line") return toSegment(px, py, x, y, shape[5], shape[6]) - shape[7] / 2;
  const [corners, rotation] = cornersOf(shape);
  const [cos, sin] = [Math.cos(rotation), Math.sin(rotation)];
  return toPolygon((px - x) * cos + (py - y) * sin, (py - y) * cos - (px - x) * sin, corners);
}

/** List the entities at a point, the top one first, or else those nearest within a distance. */
export function pick(shapes, x, y, within) {
  let found = [];
  for (const shape of shapes) {
    const gap = shape[1] === null ? Infinity : Math.max(0, distance(shape, x, y));
    if (gap < within) [found, within] = [[], gap];
    if (gap === within) found.push(String(shape[1]));
  }
  return found.reverse();
}
