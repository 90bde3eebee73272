// SPDX-License-Identifier: GPL-2.0-or-later
// Drawing in the style's colours, sharply on any screen.
import { onWidthChange } from "./dom.js";
import { watchState } from "./state.js";

const LEAST_LETTERS = 5;

export class Brush {
  /**
   * Sizes and clears the canvas.
   * @param {HTMLCanvasElement} canvas
   * @param {number} height
   */
  constructor(canvas, height) {
    this.width = canvas.clientWidth;
    this.height = height;
    this.style = getComputedStyle(canvas);
    /** @type {Map<string, string | CanvasPattern>} */
    this.paints = new Map();
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = `11.5px ${this.style.fontFamily}`;
    this.context.textBaseline = "middle";
  }

  /** @returns {CanvasPattern} */
  hatching() {
    const tile = new OffscreenCanvas(7, 7);
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));

    context.fillStyle = this.paint("faint");
    for (let i = 0; i < tile.width; i++) context.fillRect(i, tile.height - 1 - i, 1, 1);
    return /** @type {CanvasPattern} */ (this.context.createPattern(tile, "repeat"));
  }

  /**
   * @param {string} colour
   * @returns {string | CanvasPattern}
   */
  paint(colour) {
    const paint =
      this.paints.get(colour) ??
      (colour === "unknown" ? this.hatching() : this.style.getPropertyValue(`--${colour}`));

    this.paints.set(colour, paint);
    return paint;
  }

  /**
   * @param {string} colour
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  box(colour, x, y, width, height, opacity = 1) {
    this.context.fillStyle = this.paint(colour);
    this.context.globalAlpha = opacity;
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  /**
   * @param {string} colour
   * @param {number} x Of its tip.
   * @param {number} y
   * @param {number} length From there to its base; negative if it points to the right.
   */
  arrowhead(colour, x, y, length) {
    this.context.fillStyle = this.paint(colour);
    this.context.beginPath();
    this.context.moveTo(x, y);
    this.context.lineTo(x + length, y - length);
    this.context.lineTo(x + length, y + length);
    this.context.fill();
  }

  /**
   * Draws as much of the text as fits.
   * @param {string} colour
   * @param {string} text
   * @param {number} x
   * @param {number} y Its middle.
   * @param {number} room
   */
  text(colour, text, x, y, room) {
    if (room < 10) return;
    const needed = this.context.measureText(text).width;
    const letters = Math.floor((text.length * room) / needed);

    if (needed > room && letters < LEAST_LETTERS) return;
    this.context.fillStyle = this.paint(colour);
    this.context.fillText(
      needed <= room ? text : `${text.slice(0, letters - 1)}…`,
      x,
      y + 0.5,
      room,
    );
  }
}

/**
 * Draws once a frame at most: whenever one of the keys, the width or the colours change.
 * @param {HTMLCanvasElement} canvas
 * @param {string[]} keys
 * @param {() => void} draw
 * @returns {() => void} Asks for another drawing.
 */
export function keepDrawn(canvas, keys, draw) {
  let isDue = false;

  function request() {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      if (canvas.clientWidth) draw();
    });
  }
  onWidthChange(canvas, request);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", request);
  watchState([...keys, "theme"], request);
  return request;
}

export const TINTS = 8;

/**
 * A colour that only tells neighbours apart. A name always gets the same one.
 * @param {string} name
 */
export function tintOf(name) {
  let hash = 7;

  for (let i = 0; i < name.length; i++) hash = Math.imul(hash, 33) ^ name.charCodeAt(i);
  return `tint-${(Math.imul(hash, 0x9e3779b1) >>> 8) % TINTS}`;
}
