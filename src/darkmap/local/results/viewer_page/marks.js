// What slices and the 3D view draw over the density: galaxies, rings, the observer and labels.

import { reach } from "./sampling.js";
import { targetOf } from "./state.js";

/**
 * @import { Body, Place, Point, SkyMap } from "./data.js"
 * @import { Directory } from "./names.js"
 * @import { State, Target } from "./state.js"
 *
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {{left: number, top: number, right: number, bottom: number}} Box
 * @typedef {(at: Point, kind: Body["kind"]) => number[] | undefined} Projection pixels, if the point is in view
 */

export const INK = { card: "#131522", text: "#eef0f8", faint: "#a3a9c2", galaxy: "#8fe3ff", chosen: "#7dffb2" };
export const AXES = ["SGX", "SGY", "SGZ"];
const RING = 7;
const LINE = 14;
// Where a label may go, as its side of the mark across and down.
const SIDES = [
  [0, -1],
  [1, 0],
  [-1, 0],
  [0, 1],
  [1, -1],
  [-1, -1],
  [1, 1],
  [-1, 1],
];

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y of its middle
 * @param {CanvasTextAlign} [align]
 * @param {string} [colour]
 */
export function write(pen, text, x, y, align = "center", colour = INK.faint) {
  Object.assign(pen, {
    font: "12px system-ui, sans-serif",
    textAlign: align,
    textBaseline: "middle",
    fillStyle: colour,
  });
  pen.fillText(text, x, y);
}

/**
 * Draws the present path over a dark edge, so that it shows on any density.
 * @param {Pen} pen
 * @param {string} colour
 */
function strokeEdged(pen, colour) {
  Object.assign(pen, { strokeStyle: "#000b", lineWidth: 3.5 }).stroke();
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1.5 }).stroke();
}

/** @type {(a: Box, b: Box) => boolean} */
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** @type {(x: number, y: number, width: number, height: number) => Box} */
const boxAround = (x, y, width, height) => ({
  left: x - width / 2,
  right: x + width / 2,
  top: y - height / 2,
  bottom: y + height / 2,
});

/** @type {(pixel: number[]) => Box} */
const ringBox = ([x, y]) => boxAround(x, y, 2 * RING, 2 * RING);

/** @type {(pen: Pen, pixel: number[], directions: number[][], from: number, to: number) => void} */
function rays(pen, [x, y], directions, from, to) {
  for (const [across, down] of directions) {
    pen.moveTo(x + from * across, y + from * down);
    pen.lineTo(x + to * across, y + to * down);
  }
}

/**
 * Adds an arrow about its middle to the present path.
 * @type {(pen: Pen, x: number, y: number, dx: number, dy: number, longestHead?: number) => void}
 */
export function arrow(pen, x, y, dx, dy, longestHead = 4.5) {
  const head = Math.min(longestHead / Math.hypot(dx, dy), 0.5);
  const [tipX, tipY] = [x + dx / 2, y + dy / 2];
  pen.moveTo(x - dx / 2, y - dy / 2);
  pen.lineTo(tipX, tipY);
  pen.moveTo(tipX - head * (dx + dy / 2), tipY - head * (dy - dx / 2));
  pen.lineTo(tipX, tipY);
  pen.lineTo(tipX - head * (dx - dy / 2), tipY - head * (dy + dx / 2));
}

/** Writes labels where they cover nothing that is taken. */
export class Labels {
  /**
   * @param {Pen} pen
   * @param {Box} frame
   */
  constructor(pen, frame) {
    this.pen = pen;
    this.frame = frame;
    /** @type {Box[]} */
    this.taken = [];
  }

  /** @param {Box} box */
  isFree(box) {
    return !this.taken.some((other) => overlap(box, other));
  }

  /**
   * Writes a label beside a pixel, if it finds room, and tells whether it did.
   * @param {string} text
   * @param {number[]} pixel
   * @param {string} colour
   * @param {{sides?: number[][], spared?: Box[]}} [options] for lack of room, the last spared are covered first
   */
  add(text, [x, y], colour, { sides = SIDES, spared = [] } = {}) {
    const { pen, frame } = this;
    const font = "500 12.5px system-ui, sans-serif";
    Object.assign(pen, { font, textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    const width = pen.measureText(text).width + 4;
    const free = sides
      .map(([across, down]) =>
        boxAround(x + across * (width / 2 + RING + 2), y + down * (LINE / 2 + RING + 2), width, LINE),
      )
      .filter(({ left, right }) => left >= frame.left && right <= frame.right)
      .filter((box) => box.top >= frame.top && box.bottom <= frame.bottom && this.isFree(box));
    const firstCovered = (/** @type {Box} */ box) => [...spared, box].findIndex((other) => overlap(box, other));
    const [box] = free.sort((a, b) => firstCovered(b) - firstCovered(a));
    if (!box) return false;
    this.taken.push(box);
    Object.assign(pen, { strokeStyle: "#000c", lineWidth: 3.5, fillStyle: colour });
    pen.strokeText(text, box.left + width / 2, box.top + LINE / 2);
    pen.fillText(text, box.left + width / 2, box.top + LINE / 2);
    return true;
  }
}

/** The marks of one picture, which know what lies under a pointer. */
export class Marks {
  /**
   * @param {SkyMap} map
   * @param {Directory} directory
   * @param {State} state
   * @param {Projection} project
   */
  constructor(map, directory, { layers, chosen }, project) {
    this.directory = directory;
    this.chosen = { ...chosen, pixel: project(chosen.at, "observer") };
    const main = (map.levels.find((level) => level.main) ?? map.levels[0]).side;
    /** @type {(body: Body) => number} The chosen one, the observer, far clusters, and then the better known. */
    const rank = (body) =>
      [body === chosen.body, body === map.observer, reach(body.place.at) > main / 2, true].indexOf(true);
    const bodies = [map.observer, ...(layers.groups ? map.groups : [])].sort((a, b) => rank(a) - rank(b));
    this.rings = bodies.flatMap((body) => {
      const pixel = project(body.place.at, body.kind);
      return pixel ? [{ body, pixel }] : [];
    });
    /** @type {{place: Place, pixel: number[]}[]} */
    this.dots = [];
    for (const place of layers.galaxies ? map.places : []) {
      const pixel = place.galaxies.length ? project(place.at, "galaxy") : undefined;
      if (pixel) this.dots.push({ place, pixel });
    }
  }

  /**
   * @param {Pen} pen
   * @param {number} radius of a lone galaxy
   */
  drawGalaxies(pen, radius) {
    // The more there are the fainter each is, so that the density shows through.
    Object.assign(pen, { fillStyle: INK.galaxy, globalAlpha: Math.min(25 / Math.sqrt(this.dots.length), 1) });
    for (const { place, pixel } of this.dots) {
      const size = radius * Math.min(place.galaxies.length ** 0.25, 2.2);
      if (size < 1) {
        pen.fillRect(pixel[0] - size, pixel[1] - size, 2 * size, 2 * size); // many times quicker than a disc
      } else {
        pen.beginPath();
        pen.arc(pixel[0], pixel[1], size, 0, 2 * Math.PI);
        pen.fill();
      }
    }
    pen.globalAlpha = 1;
  }

  /**
   * @param {Pen} pen
   * @param {Labels} labels
   */
  drawNames(pen, labels) {
    const { body: meant, pixel: chosen } = this.chosen;
    const spared = this.rings.map(({ pixel }) => ringBox(pixel));
    if (chosen && meant) labels.add(this.directory.titles(meant)[0], chosen, INK.chosen, { spared });
    // Where groups crowd together, only those that come first keep their rings, so that each ring has its name.
    this.rings = this.rings.filter(({ body, pixel }) => {
      const box = ringBox(pixel);
      const kept = body === meant || (labels.isFree(box) && labels.add(body.name, pixel, INK.text, { spared }));
      if (kept) labels.taken.push(box);
      return kept;
    });
    for (const { body, pixel } of this.rings) {
      pen.beginPath();
      if (body.kind === "group") pen.arc(pixel[0], pixel[1], RING, 0, 2 * Math.PI);
      else rays(pen, pixel, SIDES.slice(4), 0, 4.5);
      strokeEdged(pen, body === meant ? INK.chosen : INK.text);
    }
    if (chosen && !this.rings.some(({ body }) => body === meant)) {
      pen.beginPath();
      rays(pen, chosen, SIDES.slice(0, 4), 3, 9);
      strokeEdged(pen, INK.chosen);
    }
  }

  /**
   * Returns the nearest ring that holds a pixel, however many galaxies lie in it, or else a galaxy within `slack`.
   * @param {number[]} pixel
   * @param {number} slack
   * @returns {Target | undefined}
   */
  under([x, y], slack) {
    /** @type {<T extends {pixel: number[]}>(marks: T[], limit: number) => T | undefined} */
    const nearest = (marks, limit) => {
      const apart = (/** @type {{pixel: number[]}} */ { pixel }) => Math.hypot(pixel[0] - x, pixel[1] - y);
      return marks.filter((mark) => apart(mark) <= limit).sort((a, b) => apart(a) - apart(b))[0];
    };
    const [ring, dot] = [nearest(this.rings, RING + slack), nearest(this.dots, slack)];
    const body = ring?.body ?? (dot && this.directory.representative(dot.place));
    return body && targetOf(body);
  }
}
