// The colours of a slice, and their key.

import { write } from "./marks.js";
import { clamp, straddle } from "./sampling.js";

/**
 * @import { Cube, Level, SkyMap } from "./data.js"
 * @import { Pen } from "./marks.js"
 * @typedef {{colours: number[][], least: number, most: number, ticks: [number, string][], title: string}} Scale
 */

const PIXELS = 384; // along a side, whatever the screen: the browser smooths the rest

/**
 * Returns one scale for all densities, so that levels and samples can be compared.
 * @param {SkyMap} map
 * @param {Level} level
 * @param {string} field
 * @returns {Scale}
 */
export function scaleOf({ colours }, level, field) {
  if (field !== "uncertainty") {
    const ticks = [-1, 0, 1, 2].map((log) => /** @type {[number, string]} */ ([log, `${10 ** log}`]));
    return { colours: colours.density, least: -1.2, most: 2.5, ticks, title: "Density / cosmic mean" };
  }
  const some = level.fields.uncertainty.values.filter((_, index) => index % 101 === 0).sort();
  const most = Math.max(Math.ceil(5 * some[Math.floor(0.995 * some.length)]) / 5, 0.2);
  const ticks = [0, most / 2, most].map((dex) => /** @type {[number, string]} */ ([dex, dex.toFixed(1)]));
  return { colours: colours.uncertainty, least: 0, most, ticks, title: "68% half-width, dex" };
}

/**
 * Returns the four voxels around each pixel of a row, and their Catmull-Rom weights.
 * @param {Cube} cube
 * @param {number} from
 * @param {number} to
 */
function cubicTaps(cube, from, to) {
  const [voxels, weights] = [new Int32Array(4 * PIXELS), new Float32Array(4 * PIXELS)];
  for (let pixel = 0; pixel < PIXELS; pixel++) {
    const { first, share: t } = straddle(cube, from + ((pixel + 0.5) / PIXELS) * (to - from));
    const s = 1 - t;
    voxels.set(
      [-1, 0, 1, 2].map((offset) => clamp(first + offset, 0, cube.cells - 1)),
      4 * pixel,
    );
    weights.set([-0.5 * t * s * s, s + t * s * (1 - 1.5 * t), t + t * s * (1 - 1.5 * s), -0.5 * s * t * t], 4 * pixel);
  }
  return { voxels, weights };
}

/**
 * Returns the picture of a square in a plane through a cube.
 * @param {Cube} cube
 * @param {Scale} scale
 * @param {number[]} axes across, up and normal
 * @param {number[]} centre along each of them
 * @param {number} side
 */
export function shade(cube, { colours, least, most }, axes, centre, side) {
  const { cells, values } = cube;
  const [across, up, normal] = axes.map((axis) => cells ** (2 - axis));
  const { first, second, share } = straddle(cube, centre[2]);
  const columns = cubicTaps(cube, centre[0] - side / 2, centre[0] + side / 2);
  const rows = cubicTaps(cube, centre[1] + side / 2, centre[1] - side / 2);
  const [image, line] = [new ImageData(PIXELS, PIXELS), new Float32Array(cells)];
  const rgba = new Uint32Array(Uint8Array.from(colours.flatMap((rgb) => [...rgb, 255])).buffer);
  const pixels = new Uint32Array(image.data.buffer);
  for (let row = 0; row < PIXELS; row++) {
    line.fill(0);
    for (let tap = 4 * row; tap < 4 * row + 4; tap++) {
      for (let cell = 0; cell < cells; cell++) {
        const base = cell * across + rows.voxels[tap] * up;
        line[cell] +=
          rows.weights[tap] * ((1 - share) * values[base + first * normal] + share * values[base + second * normal]);
      }
    }
    for (let column = 0; column < PIXELS; column++) {
      let value = 0;
      for (let tap = 4 * column; tap < 4 * column + 4; tap++) value += columns.weights[tap] * line[columns.voxels[tap]];
      pixels[row * PIXELS + column] = rgba[clamp(Math.floor((256 * (value - least)) / (most - least)), 0, 255)];
    }
  }
  return drawable(image);
}

/** @param {ImageData} image */
export function drawable(image) {
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/**
 * @param {Pen} pen
 * @param {Scale} scale
 * @param {number} left
 * @param {number} top
 * @param {number} width
 */
export function drawColourBar(pen, { colours, least, most, ticks, title }, left, top, width) {
  const gradient = pen.createLinearGradient(left, 0, left + width, 0);
  for (let index = 0; index < 256; index += 15) gradient.addColorStop(index / 255, `rgb(${colours[index]})`);
  write(pen, title, left, top + 6, "left");
  Object.assign(pen, { fillStyle: gradient }).fillRect(left, top + 15, width, 8);
  for (const [value, text] of ticks) write(pen, text, left + (width * (value - least)) / (most - least), top + 32);
}
