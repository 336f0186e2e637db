// One picture on the page: its canvas, its title, the pointer over it, and saving it.

import { INK, write } from "./marks.js";

/**
 * @import { Pen } from "./marks.js"
 * @import { State, Target } from "./state.js"
 *
 * @typedef {(pixel: number[], slack: number) => Target | undefined} Probe what lies at a pixel of a picture
 *
 * @typedef {object} View
 * @property {(state: State) => string} title
 * @property {(state: State) => string} key
 * @property {(pen: Pen, width: number, state: State) => Probe} draw
 */

const ASPECT = 1.08; // as in style.css
const SAVED = { width: 640, ratio: 2.5, line: 16 };

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [parent]
 */
export function select(selector, kind, parent = document) {
  const found = parent.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`The page lacks ${selector}`);
  return found;
}

/**
 * Sizes and clears a canvas, and returns a pen that counts in CSS pixels.
 * @type {(canvas: HTMLCanvasElement, width: number, height: number, ratio: number) => Pen}
 */
function blank(canvas, width, height, ratio) {
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.scale(ratio, ratio);
  Object.assign(pen, { fillStyle: INK.card }).fillRect(0, 0, width + 1, height + 1);
  return pen;
}

export class Panel {
  /**
   * @param {string} id
   * @param {View} view
   */
  constructor(id, view) {
    const content = document.importNode(select("#panel", HTMLTemplateElement).content, true);
    const section = Object.assign(select("section", HTMLElement, content), { id });
    select("main", HTMLElement).append(section);
    this.view = view;
    this.heading = select("h2", HTMLElement, section);
    this.slider = select("input", HTMLInputElement, section);
    this.button = select("button", HTMLButtonElement, section);
    this.canvas = select("canvas", HTMLCanvasElement, section);
    this.drawn = "";
    /** @type {Probe} */
    this.probe = () => undefined;
  }

  /** @param {State} state */
  show(state) {
    const { canvas, view } = this;
    const { at, body } = state.chosen;
    const width = canvas.clientWidth;
    const key = JSON.stringify([view.key(state), at, body?.name, body?.pgc, state.layers, width, devicePixelRatio]);
    if (key === this.drawn || !width) return;
    this.drawn = key;
    this.heading.textContent = canvas.ariaLabel = view.title(state);
    this.probe = view.draw(blank(canvas, width, ASPECT * width, devicePixelRatio), width, state);
  }

  /**
   * @param {MouseEvent} event
   * @param {boolean} byFinger
   */
  under(event, byFinger) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return this.probe([event.clientX - left, event.clientY - top], byFinger ? 6 : 3);
  }

  /**
   * Downloads the picture, at one size on every screen, under a heading and over its credit.
   * @param {State} state
   * @param {string} heading
   * @param {string} credit
   */
  save(state, heading, credit) {
    const { width, ratio, line } = SAVED;
    const lines = credit.match(/\S.{0,85}(?=\s|$)|\S{86}/g) ?? [];
    const canvas = document.createElement("canvas");
    const pen = blank(canvas, width, ASPECT * width + line * (lines.length + 3), ratio);
    write(pen, `${heading}: ${this.view.title(state)}`, 14, line + 2, "left", INK.text);
    pen.translate(0, 2 * line);
    this.view.draw(pen, width, state);
    for (const [n, text] of lines.entries()) write(pen, text, 14, ASPECT * width + line * (n + 0.5), "left");
    const download = `darkmap-${state.level.side}-${state.field}-${this.canvas.parentElement?.id}.png`;
    canvas.toBlob((blob) => {
      if (blob) Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download }).click();
    });
  }
}
