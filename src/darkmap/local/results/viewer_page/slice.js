// A plane through the chosen place, with the flow and the galaxies near it.

import { AXES, arrow, Labels, Marks, write } from "./marks.js";
import { fixed } from "./readout.js";
import { clamp, flowAt, reach, voxelCentre } from "./sampling.js";
import { drawColourBar, scaleOf, shade } from "./shading.js";

/**
 * @import { Point, SkyMap } from "./data.js"
 * @import { Pen, Projection } from "./marks.js"
 * @import { Directory } from "./names.js"
 * @import { Probe } from "./panel.js"
 * @import { State } from "./state.js"
 */

const MARGIN = { left: 46, top: 8, right: 12 };
// How far from the plane a mark is still drawn, as a share of the cube's side.
const NEAR = { observer: 1 / 60, galaxy: 1 / 40, group: 1 / 16 };
const ARROWS = 17;

/** @type {(value: number) => number} */
const niceBelow = (value) => {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((factor) => factor * power <= value) ?? 1);
};

/** The square that a slice shows, and where it lies on the canvas. */
class Frame {
  /**
   * @param {number[]} axes across, up and normal
   * @param {State} state
   * @param {number} width of the canvas
   */
  constructor(axes, { level, zoom, centre, chosen }, width) {
    this.axes = axes;
    this.side = level.side / zoom;
    const room = (level.side - this.side) / 2;
    const depth = clamp(chosen.at[axes[2]], -level.side / 2, level.side / 2);
    this.centre = [clamp(centre[axes[0]], -room, room), clamp(centre[axes[1]], -room, room), depth];
    this.size = Math.min(width - MARGIN.left - MARGIN.right, 1.08 * width - 96);
    this.left = MARGIN.left + (width - MARGIN.left - MARGIN.right - this.size) / 2;
    this.top = MARGIN.top;
    this.right = this.left + this.size;
    this.bottom = this.top + this.size;
  }

  /** @type {(across: number, up: number) => number[]} */
  pixel(across, up) {
    const { left, top, size, side, centre } = this;
    return [left + size * (0.5 + (across - centre[0]) / side), top + size * (0.5 - (up - centre[1]) / side)];
  }

  /** @type {(pixel: number[]) => Point} */
  point([x, y]) {
    const { left, top, size, side, centre } = this;
    const along = [
      centre[0] + side * ((x - left) / size - 0.5),
      centre[1] - side * ((y - top) / size - 0.5),
      centre[2],
    ];
    return [0, 1, 2].map((axis) => along[this.axes.indexOf(axis)]);
  }

  /** @type {(pixel: number[]) => boolean} */
  holds([x, y]) {
    return x >= this.left && x <= this.right && y >= this.top && y <= this.bottom;
  }
}

/** @type {(pen: Pen, frame: Frame) => void} */
function drawAxes(pen, frame) {
  const { left, top, bottom, size, side, centre, axes } = frame;
  const step = niceBelow(side / 3.5);
  for (const axis of [0, 1]) {
    for (let n = Math.ceil((centre[axis] - side / 2) / step); n * step <= centre[axis] + side / 2; n++) {
      const [[x, y], text] = [frame.pixel(n * step, n * step), fixed(n * step, step < 1 ? 1 : 0)];
      write(
        pen,
        text,
        axis ? left - 5 : clamp(x, left + 8, frame.right),
        axis ? Math.min(y, bottom - 4) : bottom + 12,
        axis ? "right" : "center",
      );
      pen.fillRect(axis ? left - 3 : x - 0.5, axis ? y - 0.5 : bottom, axis ? 3 : 1, axis ? 1 : 3);
    }
  }
  write(pen, `${AXES[axes[0]]} [Mpc/h]`, left + size / 2, bottom + 28);
  pen.save();
  pen.translate(left - 36, top + size / 2);
  pen.rotate(-Math.PI / 2);
  write(pen, `${AXES[axes[1]]} [Mpc/h]`, 0, 0);
  pen.restore();
}

/**
 * Draws the flow in the plane less its mean, which would hide where matter converges.
 * @type {(pen: Pen, frame: Frame, map: SkyMap) => void}
 */
function drawFlow(pen, frame, { levels }) {
  const spacing = frame.size / ARROWS;
  const arrows = Array.from({ length: ARROWS ** 2 }, (_, n) => {
    const pixel = [frame.left + ((n % ARROWS) + 0.5) * spacing, frame.top + (Math.floor(n / ARROWS) + 0.5) * spacing];
    const flow = flowAt(levels, frame.point(pixel));
    return { pixel, flow: [flow[frame.axes[0]], -flow[frame.axes[1]]] };
  });
  const mean = [0, 1].map((axis) => arrows.reduce((sum, { flow }) => sum + flow[axis], 0) / arrows.length);
  for (const one of arrows) one.flow = one.flow.map((speed, axis) => speed - mean[axis]);
  const speeds = Float32Array.from(arrows, ({ flow }) => Math.hypot(...flow)).sort();
  const fast = Math.max(speeds[Math.floor(0.9 * speeds.length)], 1);
  const [key, length] = [niceBelow(1.3 * fast), (0.85 * spacing) / fast];
  pen.beginPath();
  for (const { pixel, flow } of arrows) arrow(pen, pixel[0], pixel[1], length * flow[0], length * flow[1]);
  arrow(pen, frame.right - 72 - (length * key) / 2, frame.bottom + 63, length * key, 0);
  Object.assign(pen, { strokeStyle: "#ffffff8c", lineWidth: 0.9 }).stroke();
  write(pen, "Flow less its mean", frame.right, frame.bottom + 46, "right");
  write(pen, `${key} km/s`, frame.right, frame.bottom + 63, "right");
}

export class Slice {
  /**
   * @param {SkyMap} map
   * @param {Directory} directory
   * @param {number[]} axes across, up and normal
   */
  constructor(map, directory, axes) {
    this.map = map;
    this.directory = directory;
    this.axes = axes;
  }

  /** @param {State} state */
  title(state) {
    return `${AXES[this.axes[2]]} = ${fixed(new Frame(this.axes, state, 0).centre[2], 2)} Mpc/h`;
  }

  /**
   * Returns all that the picture depends on, apart from the chosen place and the layers.
   * @param {State} state
   */
  key({ level, field, zoom, centre }) {
    return [level.side, field, zoom, centre].join();
  }

  /** @type {(pen: Pen, width: number, state: State) => Probe} */
  draw(pen, width, state) {
    const { map, axes } = this;
    const { level, field } = state;
    const [frame, scale] = [new Frame(axes, state, width), scaleOf(map, level, field)];
    const image = shade(level.fields[field], scale, axes, frame.centre, frame.side);
    pen.drawImage(image, frame.left, frame.top, frame.size, frame.size);
    drawAxes(pen, frame);
    drawColourBar(pen, scale, frame.left, frame.bottom + 40, Math.min(frame.size - 125, 240));
    if (state.layers.flow) drawFlow(pen, frame, map);

    /** @type {Projection} */
    const project = (at, kind) => {
      if (Math.abs(at[axes[2]] - frame.centre[2]) > NEAR[kind] * level.side || reach(at) > level.side / 2) return;
      const pixel = frame.pixel(at[axes[0]], at[axes[1]]);
      return frame.holds(pixel) ? pixel : undefined;
    };
    const marks = new Marks(map, this.directory, state, project);
    marks.drawGalaxies(pen, marks.dots.length > 600 ? 0.6 : 1.1);
    marks.drawNames(pen, new Labels(pen, frame));
    return (pixel, slack) =>
      marks.under(pixel, slack) ??
      (frame.holds(pixel) ? { at: voxelCentre(map.levels, frame.point(pixel)) } : undefined);
  }
}
