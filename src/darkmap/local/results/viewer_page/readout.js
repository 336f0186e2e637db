// Says what the map holds at one place. Names come from users' files, so they only ever become text nodes.

import { densityAt, finestLevel, flowAt, isOneVoxel } from "./sampling.js";
import { fieldTitles } from "./state.js";

/**
 * @import { SkyMap } from "./data.js"
 * @import { Directory } from "./names.js"
 * @import { Target } from "./state.js"
 * @typedef {[label: string, text: string]} Row
 */

/**
 * Rounds to three digits, and writes no exponent.
 * @param {number} value
 */
export function rounded(value) {
  return `${Number(value.toPrecision(3))}`;
}

/** @type {(value: number, decimals: number) => string} */
export const fixed = (value, decimals) => (Number(value.toFixed(decimals)) + 0).toFixed(decimals).replace("-", "−");

/**
 * @param {string} tag
 * @param {...(string | Node)} children
 */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * @param {SkyMap} map
 * @param {Target} target
 * @returns {Row[]}
 */
function whereRows({ h }, { at, body }) {
  const distance = Math.hypot(...at);
  const decimals = distance < 10 * h ? 2 : 1;
  const error = body?.place.error ? ` ± ${fixed(body.place.error / h, decimals)}` : "";
  return [
    ["Distance", `${fixed(distance / h, decimals)}${error} Mpc, ${fixed(distance, decimals)} Mpc/h`],
    ["SGX, Y, Z", `${at.map((x) => fixed(x, 2)).join(", ")} Mpc/h`],
  ];
}

/**
 * @param {SkyMap} map
 * @param {Target} target
 * @param {string} field
 * @returns {Row[]}
 */
function densityRows(map, { at, body }, field) {
  const ofPlace = body && "median" in map.limits ? body.place.index : undefined;
  /** @type {(name: string) => number} */
  const value = (name) =>
    ofPlace !== undefined && name in map.limits ? 10 ** map.limits[name][ofPlace] : densityAt(map.levels, name, at);
  const about = ofPlace !== undefined || isOneVoxel(map.levels, at) ? "" : "≈ ";
  /** @type {(level: number) => string} */
  const span = (level) => `${rounded(value(`lower_${level}`))} to ${rounded(value(`upper_${level}`))}`;
  const titles = fieldTitles(map);
  /** @type {Row[]} */
  const rows = [["Mean", `${rounded(value("mean"))} × the cosmic mean`]];
  if (titles.has("median")) rows.push(["Median", about + rounded(value("median"))], ["68% interval", about + span(68)]);
  if (ofPlace !== undefined) rows.push(["95% interval", span(95)]);
  if (field === "uncertainty") {
    rows.push(["Uncertainty", `${about}${fixed(Math.log10(value("upper_68") / value("lower_68")) / 2, 2)} dex`]);
  } else if (field.startsWith("sample")) {
    rows.push([titles.get(field) ?? field, `${Number(value(field).toPrecision(2))}`]);
  }
  return rows;
}

/**
 * @param {SkyMap} map
 * @param {Target} target
 * @returns {Row[]}
 */
function flowRows({ levels }, { at }) {
  const flow = flowAt(levels, at);
  const radial = flow.reduce((sum, speed, axis) => sum + speed * at[axis], 0) / (Math.hypot(...at) || 1);
  return [
    ["Flow", `${flow.map((speed) => fixed(speed, 0)).join(", ")} km/s`],
    ["Radial flow", `${fixed(radial, 0)} km/s`],
  ];
}

/**
 * @param {SkyMap} map
 * @param {Target} target
 */
function remarks(map, { at, body }) {
  const level = finestLevel(map.levels, at);
  const said = [level ? `From the cube of ${level.side} Mpc/h.` : "This lies outside the map."];
  const members = body?.place.galaxies.length ?? 0;
  const group = map.groups.find(({ place }) => place === body?.place);
  if (body?.kind === "galaxy" && members > 1) {
    said.unshift(`At the place of ${group ? `its group, ${group.name},` : "its group,"} with ${members} galaxies.`);
  }
  const [used, all] = map.samples;
  if (level && body && used < all) said.push(`Limits are of the first ${used} of ${all} samples.`);
  return said.join(" ");
}

/**
 * Returns the readout's content.
 * @param {SkyMap} map
 * @param {Directory} directory
 * @param {Target} target
 * @param {string} field
 */
export function readout(map, directory, target, field) {
  const inside = finestLevel(map.levels, target.at);
  const rows = [
    ...whereRows(map, target),
    ...(inside ? [...densityRows(map, target, field), ...flowRows(map, target)] : []),
  ];
  const unnamed = isOneVoxel(map.levels, target.at) ? "Centre of a voxel" : "Position";
  return [
    element("h2", target.body ? directory.titles(target.body).join(" · ") : unnamed),
    element("dl", ...rows.flatMap(([label, text]) => [element("dt", label), element("dd", text)])),
    element("p", remarks(map, target)),
  ];
}
