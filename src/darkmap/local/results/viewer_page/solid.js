// The 3D view: two surfaces of equal density in the cube, which the user turns.

import { AXES, arrow, INK, Labels, Marks, write } from "./marks.js";
import { reach, voxelCentre } from "./sampling.js";
import { fieldTitles } from "./state.js";
import { meshAt, render, smoothed } from "./surfaces.js";

/**
 * @import { Level, Point, SkyMap } from "./data.js"
 * @import { Pen } from "./marks.js"
 * @import { Directory } from "./names.js"
 * @import { Probe } from "./panel.js"
 * @import { State } from "./state.js"
 * @import { Camera, Surface } from "./surfaces.js"
 */

// Each surface encloses about this share of the mean map's volume, so that every level shows its web.
const STYLES = [
  { share: 0.008, colour: [255, 214, 120], opacity: 1 },
  { share: 0.06, colour: [214, 96, 214], opacity: 0.24 },
];
const MOST_PIXELS = 900;

/** @type {(a: Point, b: Point) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(turn: number[]) => Camera} */
function cameraAt(turn) {
  const [[cosA, sinA], [cosE, sinE]] = turn.map((degrees) =>
    [Math.cos, Math.sin].map((f) => f((degrees * Math.PI) / 180)),
  );
  return [
    [cosA, sinA, 0],
    [-sinA * sinE, cosA * sinE, cosE],
    [sinA * cosE, -cosA * cosE, sinE],
  ];
}

/** @type {(state: State) => string} The uncertainty has no surfaces of its own. */
const fieldOf = ({ field }) => (field === "uncertainty" ? "mean" : field);

/**
 * Draws the cube's edges, and marks each axis on an outer one.
 * @type {(pen: Pen, labels: Labels, half: number, pixel: (at: Point) => number[]) => void}
 */
function drawCube(pen, labels, half, pixel) {
  const corners = Array.from({ length: 8 }, (_, n) => [0, 1, 2].map((axis) => (n & (1 << axis) ? half : -half)));
  const middle = pixel([0, 0, 0]);
  for (const axis of [0, 1, 2]) {
    const edges = corners
      .filter((corner) => corner[axis] < 0)
      .map((from) => [pixel(from), pixel(from.with(axis, half))]);
    pen.beginPath();
    for (const [from, to] of edges) {
      pen.moveTo(from[0], from[1]);
      pen.lineTo(to[0], to[1]);
    }
    Object.assign(pen, { strokeStyle: "#4a5074", lineWidth: 1 }).stroke();
    const outward = (/** @type {number[][]} */ [from, to]) => (axis === 2 ? -from[0] - to[0] : from[1] + to[1]);
    const [from, to] = edges.sort((a, b) => outward(b) - outward(a))[0];
    const at = from.map((x, n) => (x + to[n]) / 2);
    pen.beginPath();
    arrow(pen, at[0], at[1], to[0] - from[0], to[1] - from[1], 8);
    Object.assign(pen, { strokeStyle: INK.faint }).stroke();
    const away = axis === 2 ? [Math.sign(at[0] - middle[0]), 0] : [Math.sign(at[0] - middle[0]), 1];
    labels.add(AXES[axis], at, INK.faint, { sides: [away, away.map((side) => -side)] });
  }
}

export class Solid {
  /**
   * @param {SkyMap} map
   * @param {Directory} directory
   */
  constructor(map, directory) {
    this.map = map;
    this.directory = directory;
    /** @type {Map<string, Surface[]>} */
    this.made = new Map();
    /** @type {{key: string, picture: ReturnType<typeof render>} | undefined} */
    this.last = undefined;
  }

  /** @param {State} state */
  title(state) {
    return `${fieldTitles(this.map).get(fieldOf(state))}, in 3D`;
  }

  /** @param {State} state */
  key(state) {
    return [state.level.side, fieldOf(state), state.turn].join();
  }

  /** @type {(level: Level, field: string) => Surface[]} */
  surfaces(level, field) {
    const key = `${level.side} ${field}`;
    let surfaces = this.made.get(key);
    if (!surfaces) {
      const cube = smoothed(level.fields[field]);
      const some = cube.values.filter((_, index) => index % 7 === 0).sort();
      const densities =
        field === "mean"
          ? STYLES.map(({ share }) => Number((10 ** some[Math.floor((1 - share) * some.length)]).toPrecision(2)))
          : this.surfaces(level, "mean").map(({ density }) => density);
      surfaces = densities.map((density, n) => ({ ...STYLES[n], density, mesh: meshAt(cube, Math.log10(density)) }));
      this.made.set(key, surfaces);
    }
    return surfaces;
  }

  /** @type {(pen: Pen, width: number, state: State) => Probe} */
  draw(pen, width, state) {
    const [camera, half] = [cameraAt(state.turn), state.level.side / 2];
    const scale = width / (3.15 * half);
    const size = Math.min(Math.round(width * Math.max(pen.getTransform().a, 1.5)), MOST_PIXELS);
    /** @type {(at: Point) => number[]} */
    const pixel = (at) => [width / 2 + scale * dot(at, camera[0]), width / 2 - scale * dot(at, camera[1])];
    const surfaces = this.surfaces(state.level, fieldOf(state));
    const key = `${this.key(state)} ${size}`;
    if (this.last?.key !== key) this.last = { key, picture: render(surfaces, camera, size, (scale * size) / width) };
    const { image, depths } = this.last.picture;

    const labels = new Labels(pen, { left: 0, top: 0, right: width, bottom: 1.08 * width - 42 });
    const marks = new Marks(this.map, this.directory, state, (at) => (reach(at) <= half ? pixel(at) : undefined));
    drawCube(pen, labels, half, pixel);
    marks.drawGalaxies(pen, 0.6);
    pen.drawImage(image, 0, 0, width, width);
    marks.drawNames(pen, labels);
    this.drawLegend(pen, 1.08 * width, surfaces, state.level);

    return ([x, y], slack) => {
      const depth = depths[Math.floor((y * size) / width) * size + Math.floor((x * size) / width)] ?? -Infinity;
      const along = [(x - width / 2) / scale, (width / 2 - y) / scale, depth];
      const mark = marks.under([x, y], slack);
      // Galaxies are drawn behind the surfaces.
      if (depth === -Infinity || (mark && mark.body?.kind !== "galaxy")) return mark;
      const at = [0, 1, 2].map((axis) =>
        dot(
          along,
          camera.map((direction) => direction[axis]),
        ),
      );
      return { at: voxelCentre(this.map.levels, at) };
    };
  }

  /** @type {(pen: Pen, height: number, surfaces: Surface[], level: Level) => void} */
  drawLegend(pen, height, surfaces, { side }) {
    for (const [n, { colour, density }] of surfaces.toReversed().entries()) {
      Object.assign(pen, { fillStyle: `rgb(${colour})` }).fillRect(14 + 155 * n, height - 39, 12, 12);
      write(pen, `${density} × cosmic mean`, 32 + 155 * n, height - 32, "left", INK.text);
    }
    write(pen, `Smoothed by a voxel, in the cube of ${side} Mpc/h`, 14, height - 14, "left");
  }
}
