// SPDX-License-Identifier: GPL-2.0-or-later
// The tree behind the elements that flame_svg.c wrote, and their layout at any zoom.

/**
 * @typedef {object} Frame
 * @property {SVGElement} element
 * @property {Element} box
 * @property {Element | null} label
 * @property {string[]} details Its name, its figures and maybe its module.
 * @property {number[]} weights One for each side.
 * @property {Frame | null} parent
 * @property {Frame[]} children
 */

/** @typedef {(frame: Frame) => number} Measure */

export const SVG = "http://www.w3.org/2000/svg";
export const MARGIN = 12;
const CHARACTER = 7.25;
const ROW = 18;
const PADDING = 3;
const SHORTEST_LABEL = 3;

/**
 * @param {Element} holder
 * @returns {Frame[]} Parents first.
 */
export function readFrames(holder) {
  /** @type {Frame[]} */
  const path = [];

  return [...holder.querySelectorAll("g")].map((element) => {
    const depth = Number(element.dataset.depth);
    const [title, box, label = null] = element.children;
    /** @type {Frame} */
    const frame = {
      element,
      box,
      label,
      details: String(title.textContent).split("\n"),
      weights: String(element.dataset.weights).split(" ").map(Number),
      parent: path[depth - 1] ?? null,
      children: [],
    };

    frame.parent?.children.push(frame);
    path[depth] = frame;
    return frame;
  });
}

/**
 * @param {string} text
 * @param {number} width
 */
export function fitText(text, width) {
  const room = Math.floor(width / CHARACTER);

  if (room < SHORTEST_LABEL) return "";
  const characters = [...text];

  return characters.length > room ? `${characters.slice(0, room - 1).join("")}…` : text;
}

/**
 * @param {Frame} frame
 * @param {number} x
 * @param {number} width
 */
function placeFrame(frame, x, width) {
  const text = fitText(frame.details[0], width - 2 * PADDING);

  frame.box.setAttribute("x", String(x));
  frame.box.setAttribute("width", String(width - Math.min(1, width / 4)));
  if (text && !frame.label) {
    frame.label = frame.element.appendChild(document.createElementNS(SVG, "text"));
    frame.label.setAttribute("y", String(Number(frame.box.getAttribute("y")) + ROW - 5));
  }
  if (!frame.label) return;
  frame.label.setAttribute("x", String(x + PADDING));
  frame.label.textContent = text;
}

/**
 * Gives one frame and its callers the whole width, and hides what is beside them.
 * @param {Frame[]} frames
 * @param {Frame} zoomed
 * @param {Measure} measure
 * @param {number} width
 */
export function layOut(frames, zoomed, measure, width) {
  const scale = width / measure(zoomed);
  const starts = new Map([[zoomed, MARGIN]]);
  const above = new Set();

  for (let caller = zoomed.parent; caller; caller = caller.parent) above.add(caller);
  for (const frame of frames) {
    let x = measure(frame) > 0 ? starts.get(frame) : undefined;

    frame.element.classList.toggle("above", above.has(frame));
    frame.element.classList.toggle("hidden", x === undefined && !above.has(frame));
    if (above.has(frame)) placeFrame(frame, MARGIN, width);
    if (x === undefined) continue;
    placeFrame(frame, x, scale * measure(frame));
    for (const child of frame.children) {
      starts.set(child, x);
      x += scale * measure(child);
    }
  }
}

/**
 * The weight of the stacks that hold a match, each counted once.
 * @param {Frame} frame
 * @param {(frame: Frame) => boolean} matches
 * @param {number} side
 * @returns {number}
 */
export function matchedWeight(frame, matches, side) {
  return matches(frame)
    ? frame.weights[side]
    : frame.children.reduce((sum, child) => sum + matchedWeight(child, matches, side), 0);
}
