// All that the page shows follows from one state, which the address holds.

import { clamp } from "./sampling.js";

/**
 * @import { Body, Level, Point, SkyMap } from "./data.js"
 * @import { Directory } from "./names.js"
 *
 * @typedef {{at: Point, body?: Body}} Target a position, and the galaxy or group that was meant
 *
 * @typedef {object} State
 * @property {Level} level
 * @property {string} field
 * @property {Target} chosen through which the slices pass
 * @property {number} zoom
 * @property {Point} centre of zoomed slices
 * @property {number[]} turn the azimuth and the elevation of the 3D view, in degrees
 * @property {Record<string, boolean>} layers
 */

export const ZOOMS = [1, 2, 4, 8];
export const LAYERS = ["galaxies", "groups", "flow"];
const TURN = [-25, 22];
const TITLES = {
  mean: "Mean",
  median: "Median",
  lower_68: "Lower 68%",
  upper_68: "Upper 68%",
  uncertainty: "Uncertainty",
  sample_1: "Sample 1",
  sample_2: "Sample 2",
  sample_3: "Sample 3",
};

/**
 * Returns the titles of the fields that every level has.
 * @param {SkyMap} map
 */
export function fieldTitles({ levels }) {
  return new Map(Object.entries(TITLES).filter(([field]) => levels.every((level) => field in level.fields)));
}

/** @type {(body: Body) => Target} */
export const targetOf = (body) => ({ at: body.place.at, body });

/**
 * Reads an address. What it lacks or garbles takes its default.
 * @param {string} hash
 * @param {SkyMap} map
 * @param {Directory} directory
 * @returns {State}
 */
export function fromAddress(hash, map, directory) {
  const given = new URLSearchParams(hash.slice(1));
  /** @type {(key: string, count: number) => number[] | undefined} */
  const numbers = (key, count) => {
    const values = given.get(key)?.split(",").map(Number);
    return values?.length === count && values.every(Number.isFinite) ? values : undefined;
  };
  const [field, zoom, at] = [given.get("show") ?? "", Number(given.get("zoom")), numbers("at", 3)];
  const unnamed = map.places[Number(given.get("galaxy") ?? -1)]?.galaxies[0];
  const body = directory.find(given.get("name") ?? "") ?? unnamed;
  const chosen = at && !body ? { at } : targetOf(body ?? map.observer);
  const [azimuth, elevation] = numbers("turn", 2) ?? TURN;
  const hidden = given.get("hide")?.split(",") ?? [];
  return {
    level: map.levels.find(({ side }) => side === Number(given.get("cube"))) ?? levelFor(map, chosen.at),
    field: fieldTitles(map).has(field) ? field : "mean",
    chosen,
    zoom: ZOOMS.includes(zoom) ? zoom : 1,
    centre: numbers("centre", 3) ?? chosen.at,
    turn: [azimuth, clamp(elevation, -90, 90)],
    layers: Object.fromEntries(LAYERS.map((layer) => [layer, !hidden.includes(layer)])),
  };
}

/**
 * @param {State} state
 * @param {Directory} directory
 */
export function toAddress({ level, field, chosen: { at, body }, zoom, centre, turn, layers }, directory) {
  /** @type {(values: number[]) => string} */
  const listed = (values) => values.map((value) => Number(value.toFixed(5))).join();
  const name = body && directory.address(body);
  const hide = LAYERS.filter((layer) => !layers[layer]).join();
  const entries = {
    cube: `${level.side}`,
    show: field,
    ...(name ? { name } : body ? { galaxy: `${body.place.index}` } : { at: listed(at) }),
    ...(zoom > 1 && { zoom: `${zoom}`, centre: listed(centre) }),
    ...(listed(turn) !== listed(TURN) && { turn: listed(turn) }),
    ...(hide && { hide }),
  };
  return `#${new URLSearchParams(entries)}`.replaceAll("%2C", ",");
}

/**
 * Returns the level in which to show a position: the first that holds it of a present inner level, the main one and the largest.
 * @param {SkyMap} map
 * @param {Point} at
 * @param {Level} [present]
 */
export function levelFor({ levels }, at, present) {
  const holds = (/** @type {Level | undefined} */ level) => level && at.every((x) => Math.abs(x) <= level.side / 2);
  const finer = present && levels.indexOf(present) > levels.findIndex(({ main }) => main) ? present : undefined;
  return [finer, levels.find(({ main }) => main)].find(holds) ?? levels[0];
}
