// Values between voxels and across levels, by the rules of darkmap.local.query.

/** @import { Cube, Level, Point } from "./data.js" */

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @type {(point: Point) => number} */
export const reach = ([x, y, z]) => Math.max(Math.abs(x), Math.abs(y), Math.abs(z));

/**
 * Returns the voxels on either side of a coordinate, and the second's weight.
 * @param {Cube} cube
 * @param {number} coordinate
 */
export function straddle({ cells, side }, coordinate) {
  const place = clamp((coordinate / side + 0.5) * cells - 0.5, 0, cells - 1);
  const first = Math.floor(place);
  return { first, second: Math.min(first + 1, cells - 1), share: place - first };
}

/**
 * @param {Cube} cube
 * @param {Point} point
 * @param {(stored: number) => number} value
 */
function interpolate(cube, point, value) {
  const around = point.map((coordinate) => straddle(cube, coordinate));
  let sum = 0;
  for (let corner = 0; corner < 8; corner++) {
    let [index, weight] = [0, 1];
    for (const [axis, { first, second, share }] of around.entries()) {
      const beyond = corner & (1 << axis);
      index = index * cube.cells + (beyond ? second : first);
      weight *= beyond ? share : 1 - share;
    }
    sum += weight * value(cube.values[index]);
  }
  return sum;
}

/**
 * Interpolates the finest cube that holds a point. Towards its faces it gives way to the one around it.
 * @param {Cube[]} cubes from the largest
 * @param {Point} point
 * @param {(stored: number) => number} value
 */
function blend(cubes, point, value) {
  let [sum, left] = [0, 1];
  for (let depth = cubes.length - 1; depth >= 0 && left > 0; depth--) {
    const around = cubes[depth - 1];
    const inward = around ? clamp(((cubes[depth].side / 2 - reach(point)) * around.cells) / around.side, 0, 1) : 1;
    const weight = left * inward ** 2 * (3 - 2 * inward);
    if (weight) sum += weight * interpolate(cubes[depth], point, value);
    left -= weight;
  }
  return sum;
}

/** @type {(levels: Level[], field: string, point: Point) => number} */
export const densityAt = (levels, field, point) =>
  blend(
    levels.map((level) => level.fields[field]),
    point,
    (log) => 10 ** log,
  );

/**
 * Returns the velocity relative to the Milky Way, in km/s.
 * @param {Level[]} levels
 * @param {Point} point
 */
export function flowAt(levels, point) {
  const moving = levels.filter((level) => level.flow.length);
  return [0, 1, 2].map((axis) =>
    blend(
      moving.map((level) => level.flow[axis]),
      point,
      Number,
    ),
  );
}

/** @type {(levels: Level[], point: Point) => Level | undefined} */
export const finestLevel = (levels, point) => levels.findLast((level) => reach(point) <= level.side / 2);

/**
 * Returns the centre of the finest voxel that holds a point.
 * @param {Level[]} levels
 * @param {Point} point
 */
export function voxelCentre(levels, point) {
  const { side, voxel } = finestLevel(levels, point) ?? levels[0];
  const last = Math.round(side / voxel) - 1;
  return point.map((x) => (clamp(Math.floor((x + side / 2) / voxel), 0, last) + 0.5) * voxel - side / 2);
}

/**
 * Tells whether one voxel alone answers for a point. Elsewhere, interpolated limits are not those of a query,
 * which interpolates each sample.
 * @param {Level[]} levels
 * @param {Point} point
 */
export function isOneVoxel(levels, point) {
  const level = finestLevel(levels, point) ?? levels[0];
  const blended = levels[levels.indexOf(level) - 1]?.voxel ?? 0;
  const centred = voxelCentre(levels, point).every((x, axis) => Math.abs(x - point[axis]) < level.voxel / 500);
  return centred && !level.averaged && reach(point) <= level.side / 2 - blended;
}
