// Surfaces of equal density, and their picture. It is rasterised here, so that the page needs no WebGL.

import { drawable } from "./shading.js";

/**
 * @import { Cube, Point } from "./data.js"
 *
 * @typedef {object} Mesh
 * @property {number[]} vertices a position and a unit normal each
 * @property {number[]} triangles three vertices each
 *
 * @typedef {{density: number, colour: number[], opacity: number, mesh: Mesh}} Surface
 * @typedef {Point[]} Camera the unit vectors to the right, up and towards the eye
 */

const MOST_CELLS = 64;
const LIGHT = [-0.4, 0.55, 0.73];

/**
 * Returns a cube of log densities whose densities are smoothed by about a voxel, in at most MOST_CELLS.
 * @param {Cube} cube
 * @returns {Cube}
 */
export function smoothed({ cells: given, side, values: logs }) {
  const stride = Math.ceil(given / MOST_CELLS);
  const cells = Math.ceil(given / stride);
  let [values, next] = [new Float32Array(cells ** 3), new Float32Array(cells ** 3)];
  for (let x = 0, index = 0; x < given; x++) {
    for (let y = 0; y < given; y++) {
      const row = (Math.floor(x / stride) * cells + Math.floor(y / stride)) * cells;
      for (let z = 0; z < given; z++)
        values[row + Math.floor(z / stride)] += Math.exp(Math.LN10 * logs[index++]) / stride ** 3;
    }
  }
  for (const step of [1, cells, cells ** 2, 1, cells, cells ** 2]) {
    for (let i = 0; i < values.length; i++) {
      const along = ((i / step) | 0) % cells;
      next[i] = (values[along ? i - step : i] + 2 * values[i] + values[along < cells - 1 ? i + step : i]) / 4;
    }
    [values, next] = [next, values];
  }
  return { cells, side, values: values.map(Math.log10) };
}

/**
 * Returns the vertex of a cell whose corners lie on both sides of zero: the mean of the crossings on its edges.
 * @param {Float32Array} corners
 */
function vertexOf(corners) {
  const [position, gradient] = [
    [0, 0, 0],
    [0, 0, 0],
  ];
  let crossings = 0;
  for (let corner = 0; corner < 8; corner++) {
    for (let axis = 0; axis < 3; axis++) {
      if (corner & (1 << axis)) continue;
      const [from, to] = [corners[corner], corners[corner | (1 << axis)]];
      gradient[axis] += from - to;
      if (from > 0 === to > 0) continue;
      crossings++;
      for (let other = 0; other < 3; other++)
        position[other] += other === axis ? from / (from - to) : (corner >> other) & 1;
    }
  }
  const length = Math.hypot(...gradient) || 1;
  return { offset: position.map((sum) => sum / crossings), normal: gradient.map((slope) => slope / length) };
}

/**
 * Returns the surface net on which a cube has a value. It is closed at the cube's faces.
 * @param {Cube} cube
 * @param {number} value
 * @returns {Mesh}
 */
export function meshAt({ cells, side, values }, value) {
  const n = cells + 2;
  const excess = new Float32Array(n ** 3).fill(-1);
  for (let x = 0, i = 0; x < cells; x++) {
    for (let y = 0; y < cells; y++) {
      for (let z = 0; z < cells; z++) excess[((x + 1) * n + y + 1) * n + z + 1] = values[i++] - value;
    }
  }
  const steps = [n * n, n, 1];
  const offsets = Int32Array.from(
    { length: 8 },
    (_, corner) => (corner & 1) * n * n + ((corner >> 1) & 1) * n + (corner >> 2),
  );
  const [numbers, corners] = [new Int32Array(n ** 3), new Float32Array(8)];
  /** @type {Mesh} */
  const mesh = { vertices: [], triangles: [] };
  // Cells that wrap around an edge of the array hold only padding, and so no surface.
  for (let i = 0; i < n ** 3 - offsets[7]; i++) {
    let inside = 0;
    for (let corner = 0; corner < 8; corner++) if (excess[i + offsets[corner]] > 0) inside++;
    if (inside % 8 === 0) continue;
    for (let corner = 0; corner < 8; corner++) corners[corner] = excess[i + offsets[corner]];
    const { offset, normal } = vertexOf(corners);
    numbers[i] = mesh.vertices.length / 6;
    mesh.vertices.push(
      ...steps.map((step, axis) => side * (((Math.floor(i / step) % n) + offset[axis] - 0.5) / cells - 0.5)),
      ...normal,
    );
    for (let axis = 0; axis < 3; axis++) {
      if (corners[0] > 0 === corners[1 << axis] > 0) continue;
      const [u, v] = [steps[(axis + 1) % 3], steps[(axis + 2) % 3]];
      mesh.triangles.push(
        numbers[i],
        numbers[i - u],
        numbers[i - u - v],
        numbers[i],
        numbers[i - u - v],
        numbers[i - v],
      );
    }
  }
  return mesh;
}

/**
 * Returns, for each pixel, how near the nearest triangle is, how well it is lit, and how squarely it faces the eye.
 * @param {Mesh} mesh
 * @param {Camera} camera
 * @param {number} size of the picture
 * @param {number} scale pixels per Mpc/h
 */
function rasterise({ vertices, triangles }, camera, size, scale) {
  const light = [0, 1, 2].map((axis) => LIGHT.reduce((sum, share, n) => sum + share * camera[n][axis], 0));
  /** @type {(direction: Point, first: number, factor?: number, shift?: number) => Float32Array} */
  const along = ([x, y, z], first, factor = 1, shift = 0) =>
    new Float32Array(vertices.length / 6).map((_, n) => {
      const i = 6 * n + first;
      return shift + factor * (x * vertices[i] + y * vertices[i + 1] + z * vertices[i + 2]);
    });
  const [xs, ys] = [along(camera[0], 0, scale, size / 2 - 0.5), along(camera[1], 0, -scale, size / 2 - 0.5)];
  const [depths, lights, facings] = [along(camera[2], 0), along(light, 3), along(camera[2], 3)];
  const [depth, lit, facing] = [0, 0, 0].map(() => new Float32Array(size * size));
  depth.fill(-Infinity);
  for (let t = 0; t < triangles.length; t += 3) {
    const a = triangles[t];
    const b = triangles[t + 1];
    const c = triangles[t + 2];
    const area = (xs[b] - xs[a]) * (ys[c] - ys[a]) - (xs[c] - xs[a]) * (ys[b] - ys[a]);
    const left = Math.max(Math.ceil(Math.min(xs[a], xs[b], xs[c])), 0);
    const right = Math.min(Math.max(xs[a], xs[b], xs[c]), size - 1);
    const bottom = Math.min(Math.max(ys[a], ys[b], ys[c]), size - 1);
    for (let y = Math.max(Math.ceil(Math.min(ys[a], ys[b], ys[c])), 0); y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const u = ((x - xs[a]) * (ys[c] - ys[a]) - (xs[c] - xs[a]) * (y - ys[a])) / area;
        const v = ((xs[b] - xs[a]) * (y - ys[a]) - (x - xs[a]) * (ys[b] - ys[a])) / area;
        const w = 1 - u - v;
        const near = w * depths[a] + u * depths[b] + v * depths[c];
        const pixel = y * size + x;
        if (!(u >= -1e-4 && v >= -1e-4 && w >= -1e-4 && near > depth[pixel])) continue;
        depth[pixel] = near;
        lit[pixel] = w * lights[a] + u * lights[b] + v * lights[c];
        facing[pixel] = w * facings[a] + u * facings[b] + v * facings[c];
      }
    }
  }
  return { depth, lit, facing };
}

/**
 * Returns the picture of nested surfaces, and for each pixel the depth of the densest one that covers it.
 * @param {Surface[]} surfaces from the densest, which the others enclose
 * @param {Camera} camera
 * @param {number} size
 * @param {number} scale
 */
export function render(surfaces, camera, size, scale) {
  const image = new ImageData(size, size);
  const [rgba, depths] = [image.data, new Float32Array(size * size).fill(-Infinity)];
  for (const { mesh, colour, opacity } of surfaces) {
    const { depth, lit, facing } = rasterise(mesh, camera, size, scale);
    for (let pixel = 0; pixel < depth.length; pixel++) {
      if (depth[pixel] === -Infinity) continue;
      if (depths[pixel] === -Infinity) depths[pixel] = depth[pixel];
      // A veil is thicker where it is seen edge on, and what is further away is darker.
      const cover = opacity + (1 - opacity) * 0.6 * (1 - Math.abs(facing[pixel])) ** 2;
      const brightness = (0.52 + 0.6 * Math.max(lit[pixel], 0)) * (0.92 + (0.55 * depth[pixel] * scale) / size);
      const behind = (rgba[4 * pixel + 3] / 255) * (1 - cover);
      for (let channel = 0; channel < 3; channel++) {
        const i = 4 * pixel + channel;
        rgba[i] = (cover * brightness * colour[channel] + behind * rgba[i]) / (cover + behind);
      }
      rgba[4 * pixel + 3] = 255 * (cover + behind);
    }
  }
  return { image: drawable(image), depths };
}
