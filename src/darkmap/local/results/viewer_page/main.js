// Joins the controls, the pictures and the address to the state.

import { unpackMap } from "./data.js";
import { AXES } from "./marks.js";
import { Directory } from "./names.js";
import { Panel, select } from "./panel.js";
import { element, readout } from "./readout.js";
import { clamp, voxelCentre } from "./sampling.js";
import { offerSearch } from "./search.js";
import { Slice } from "./slice.js";
import { Solid } from "./solid.js";
import { fieldTitles, fromAddress, LAYERS, levelFor, targetOf, toAddress, ZOOMS } from "./state.js";

/** @import { State, Target } from "./state.js" */

const PLANES = [
  [0, 1, 2],
  [2, 1, 0],
  [0, 2, 1],
]; // across, up and normal
const DRAG = { leastPixels: 5, degreesPerPixel: 0.5 };
/** @type {Record<string, number[] | undefined>} */
const KEYS = { ArrowLeft: [10, 0], ArrowRight: [-10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] };

const map = await unpackMap(JSON.parse(select("#data", HTMLScriptElement).text));
const directory = new Directory(map);
const titles = fieldTitles(map);
const [cube, field, zoom] = ["#cube", "#field", "#zoom"].map((id) => select(id, HTMLSelectElement));
const boxes = LAYERS.map((layer) => select(`#${layer}`, HTMLInputElement));
const slices = PLANES.map((axes, n) => new Panel(`slice${n}`, new Slice(map, directory, axes)));
const solid = new Panel("solid", new Solid(map, directory));
slices[0].canvas.parentElement?.after(select("#solid", HTMLElement));

let state = fromAddress(location.hash, map, directory);
/** @type {(() => Target | undefined) | undefined} What lies under the mouse, in the pictures as they now are. */
let pointed;
let frame = 0;

function read() {
  select("#readout", HTMLElement).replaceChildren(...readout(map, directory, pointed?.() ?? state.chosen, state.field));
}

function show() {
  const { side, voxel } = state.level;
  [cube.value, field.value, zoom.value] = [`${side}`, state.field, `${state.zoom}`];
  for (const box of boxes) box.checked = state.layers[box.id];
  for (const [n, { slider }] of slices.entries()) {
    const value = state.chosen.at[PLANES[n][2]];
    Object.assign(slider, { min: (voxel - side) / 2, max: (side - voxel) / 2, step: voxel, value });
  }
  for (const panel of [...slices, solid]) panel.show(state);
  read();
}

/**
 * Shows a change that is still under way, at most once a frame.
 * @param {Partial<State>} changes
 */
function preview(changes) {
  state = { ...state, ...changes };
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(show);
}

/**
 * Shows a change, and makes it a step that Back undoes.
 * @param {Partial<State>} changes
 */
function commit(changes) {
  state = { ...state, ...changes };
  const address = toAddress(state, directory);
  if (address !== location.hash) history.pushState(null, "", location.href.split("#")[0] + address);
  show();
}

/** @type {(from: number[], by: number[]) => Partial<State>} */
const turned = (from, by) => ({ turn: [(from[0] + by[0]) % 360, clamp(from[1] + by[1], -90, 90)] });

/** @param {Panel} panel */
function followPointer(panel) {
  const { canvas } = panel;
  /** @type {{start: PointerEvent, turn: number[], moved: boolean} | undefined} */
  let press;
  canvas.addEventListener("pointerdown", (start) => {
    if (start.button) return;
    press = { start, turn: state.turn, moved: false };
    if (panel === solid) canvas.setPointerCapture(start.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    pointed = event.pointerType === "touch" ? undefined : () => panel.under(event, false);
    const by = press ? [press.start.clientX - event.clientX, event.clientY - press.start.clientY] : [0, 0];
    if (press && Math.hypot(...by) > DRAG.leastPixels) press.moved = true;
    if (!press?.moved || panel !== solid) return read();
    pointed = undefined;
    preview(
      turned(
        press.turn,
        by.map((pixels) => pixels * DRAG.degreesPerPixel),
      ),
    );
  });
  canvas.addEventListener("pointerup", (event) => {
    const ended = press;
    press = pointed = undefined;
    if (ended?.moved && panel === solid) return commit({});
    const chosen = ended && panel.under(event, event.pointerType === "touch");
    if (chosen) commit({ chosen });
  });
  // The browser took the gesture for scrolling.
  canvas.addEventListener("pointercancel", () => {
    if (press) preview({ turn: press.turn });
    press = undefined;
  });
  canvas.addEventListener("pointerleave", () => {
    pointed = undefined;
    if (panel !== solid) press = undefined;
    read();
  });
  panel.button.addEventListener("click", () => {
    const shown = panel === solid ? "" : `, ${titles.get(state.field)?.toLowerCase()}`;
    panel.save(state, document.title + shown, map.credit);
  });
}

cube.append(...map.levels.map(({ side }) => new Option(`${side} Mpc/h`, `${side}`)));
field.append(...titles.entries().map(([name, title]) => new Option(title, name)));
zoom.append(...ZOOMS.map((factor) => new Option(`${factor}×`, `${factor}`)));
cube.addEventListener("change", () => {
  const level = map.levels[cube.selectedIndex];
  const inside = state.chosen.at.every((x) => Math.abs(x) <= level.side / 2);
  const chosen = inside ? state.chosen : targetOf(map.observer);
  commit({ level, chosen, centre: chosen.at });
});
field.addEventListener("change", () => commit({ field: field.value }));
zoom.addEventListener("change", () => commit({ zoom: Number(zoom.value), centre: state.chosen.at }));
for (const box of boxes) {
  box.addEventListener("change", () => commit({ layers: { ...state.layers, [box.id]: box.checked } }));
}
for (const [n, bodies] of [map.galaxies, map.groups].entries()) {
  boxes[n].parentElement?.toggleAttribute("hidden", !bodies.length);
}
for (const [n, { slider }] of slices.entries()) {
  const normal = PLANES[n][2];
  const moved = () => {
    const at = voxelCentre([state.level], state.chosen.at).with(normal, slider.valueAsNumber);
    return { chosen: { at } };
  };
  slider.ariaLabel = `${AXES[normal]} of the slice`;
  slider.addEventListener("input", () => preview(moved()));
  slider.addEventListener("change", () => commit(moved()));
}
solid.slider.remove();
solid.canvas.tabIndex = 0;
solid.canvas.addEventListener("keydown", (event) => {
  const by = KEYS[event.key];
  if (!by || event.altKey) return;
  event.preventDefault();
  commit(turned(state.turn, by));
});
for (const panel of [...slices, solid]) followPointer(panel);
offerSearch(directory, (body) => {
  pointed = undefined;
  commit({ chosen: targetOf(body), centre: body.place.at, level: levelFor(map, body.place.at, state.level) });
});

for (const event of ["popstate", "pageshow"]) {
  addEventListener(event, () => {
    state = fromAddress(location.hash, map, directory);
    show();
  });
}
new ResizeObserver(() => preview({})).observe(select("main", HTMLElement));

const notes = [
  map.credit,
  `Distances in Mpc are for h = ${map.h}. The flow is relative to the Milky Way. A galaxy is drawn where the map has its group.`,
  ...map.levels.map(({ side, coverage, averaged }) => {
    const said = [coverage, averaged ? "It is averaged over larger voxels here." : ""].join(" ").trim();
    return said && `Cube of ${side} Mpc/h. ${said}`;
  }),
];
select("footer", HTMLElement).append(...notes.filter(Boolean).map((note) => element("p", note)));
show();
document.body.dataset.ready = "yes";
