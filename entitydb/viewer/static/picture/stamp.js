// Paints a plot's dots pixel by pixel. Without a GPU, a path for each is much slower.

const layer = document.createElement("canvas");
const ink = layer.getContext("2d", { willReadFrequently: true });
const parsed = new Map();
let image = null;

function channels(color) {
  if (!parsed.has(color)) {
    ink.clearRect(0, 0, 1, 1);
    ink.fillStyle = color;
    ink.fillRect(0, 0, 1, 1);
    parsed.set(color, ink.getImageData(0, 0, 1, 1).data);
  }
  return parsed.get(color);
}

function dot({ data, width, height }, x, y, radius, color) {
  const [left, right] = [Math.max(0, Math.floor(x - radius)), Math.min(width, x + radius)];
  for (let row = Math.max(0, Math.floor(y - radius)); row < Math.min(height, y + radius); row++) {
    for (let column = left; column < right; column++) {
      const dx = column + 0.5 - x;
      const dy = row + 0.5 - y;
      const cover = Math.min(1, radius + 0.5 - Math.sqrt(dx * dx + dy * dy)) * color[3];
      if (cover <= 0) continue;
      const at = 4 * (row * width + column);
      const below = data[at + 3] * (1 - cover / 255);
      const share = cover / (cover + below);
      for (let part = 0; part < 3; part++) data[at + part] += (color[part] - data[at + part]) * share;
      data[at + 3] = cover + below;
    }
  }
}

/** Paint circles. `rimmed` ones stand out from a ground of any colour. */
export function stamp(pen, view, circles, rimmed) {
  const { width, height } = pen.canvas;
  if (!width || !height) return;
  if (image?.width !== width || image.height !== height) {
    Object.assign(layer, { width, height });
    image = new ImageData(width, height);
  }
  image.data.fill(0);
  for (const circle of circles) {
    const [x, y] = [view.x + circle[3] * view.scale, view.y + circle[4] * view.scale];
    if (rimmed) dot(image, x, y, circle[5] * view.scale + devicePixelRatio, channels("white"));
    dot(image, x, y, circle[5] * view.scale, channels(circle[2]));
  }
  ink.putImageData(image, 0, 0);
  pen.drawImage(layer, 0, 0);
}
