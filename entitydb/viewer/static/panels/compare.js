// What two worlds have in common: where they first differ, and what only one of them has.

import { get, latest, restBesideRun, sleep } from "../api.js";
import { $, el, grouped, quiet } from "../dom.js";
import { SIDES, comparing, seek, set, state, watch } from "../state.js";
import { along } from "./timeline.js";

let search = null; // the server's last answer

function verdict() {
  if (!search?.finished) {
    return quiet(
      `Looking for the first difference${search ? `: none up to tick ${grouped(search.agreed)}` : ""}…`,
    );
  }
  const { found, compared } = search;
  if (found !== null) {
    const onclick = () => seek(found);
    return el("button", { id: "divergence", onclick }, `First difference: tick ${grouped(found)}`);
  }
  if (compared === null) return el("span", {}, "They recorded no tick in common.");
  return el("span", {}, `They agree at every tick that both recorded, up to ${grouped(compared)}.`);
}

/** Say what each world lacks: types, fields, and the ends of the timeline. */
function lacks(world, side) {
  const other = state.outline.worlds[1 - side];
  const names = state.outline.missing[side];
  const parts = [
    names.length && `has no ${names.join(", ")}`,
    world.first > other.first && `starts at tick ${grouped(world.first)}`,
    world.last < other.last && `ends at tick ${grouped(world.last)}`,
  ].filter(Boolean);
  return parts.length ? `${SIDES[side]} ${parts.join(", and ")}.` : [];
}

function show() {
  $("comparison").hidden = !state.outline || !comparing();
  const found = search?.found ?? null;
  $("parting").hidden = $("comparison").hidden || found === null;
  if ($("comparison").hidden) return;
  const said = verdict();
  if ($("verdict").textContent !== said.textContent) $("verdict").replaceChildren(said);
  $("lacks").textContent = state.outline.worlds.flatMap(lacks).join(" ");
  $("highlight").setAttribute("aria-pressed", Boolean(state.highlight));
  if (found !== null) $("parting").style.left = along(found);
}

const searchOn = latest(async () => {
  while (state.outline && comparing()) {
    const { found = null, worlds = [] } = search ?? {};
    const kept = state.outline.worlds.every(({ first }) => first <= found);
    // A past tick stays as it is, but inputs can still change a present one.
    if (found !== null && kept && worlds.every(({ last }) => found < last)) return;
    search = await get("divergence", { after: search?.agreed });
    show();
    if (search.finished) return;
    await sleep(state.playing ? 250 : 30);
  }
}, restBesideRun);

$("highlight").addEventListener("click", () =>
  set({ highlight: state.highlight ? null : "1", tab: "picture" }),
);
$("parting").addEventListener("click", () => seek(search.found));
watch(["era"], () => (search = null));
watch(["era", "revision", "frame", "highlight"], show);
watch(["revision"], searchOn);
