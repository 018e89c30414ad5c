// Colours for categories and for quantities, legible on light and dark alike.

const CATEGORIES = [
  "#3d7fd9", "#e8833a", "#3aa66a", "#d9534f", "#9470d0",
  "#26a9b8", "#d670ad", "#b5a02c", "#96705b", "#708299",
];
const STOPS = [[84, 62, 158], [52, 118, 184], [36, 165, 150], [130, 198, 80], [240, 200, 50]];

export const MISSING = "#9aa3b166";
export const ON_CELLS = "#1d2430"; // for plain dots, which must not be taken for the ground
export const ALIKE = "#9aa3b144";
export const DIFFERS = "#e0443e";
export const ONLY = ["#3d7fd9", "#3aa66a"];
export const RAMP = `linear-gradient(to right, ${STOPS.map((stop) => `rgb(${stop})`)})`;
export const category = (place) => CATEGORIES[place % CATEGORIES.length];

const NAMES = ["blue", "orange", "green", "red", "purple", "cyan", "pink", "yellow", "brown", "gray"];

/** Give each name its place among the colours. One called GREEN had better be green. */
export function placed(names) {
  const places = new Map(names.map((name) => [name, NAMES.indexOf(name.toLowerCase())]));
  const taken = new Set(places.values());
  const free = [...names.keys()].filter((place) => !taken.has(place));
  return new Map([...places].map(([name, place]) => [name, place < 0 ? free.shift() : place]));
}

const SHADES = Array.from({ length: 64 }, (_, step) => {
  const place = (step / 64) * (STOPS.length - 1);
  const [low, high] = STOPS.slice(Math.floor(place));
  return `rgb(${low.map((part, i) => Math.round(part + (high[i] - part) * (place % 1)))})`;
});

/** Give the colour of a share from 0 to 1. */
export const shade = (share) => SHADES[Math.round(share * 63)];
