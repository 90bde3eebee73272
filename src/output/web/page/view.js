// SPDX-License-Identifier: GPL-2.0-or-later
// The time range that the timeline shows.
import { formatTime, parseTime } from "./format.js";
import { getState, setState } from "./state.js";

/** @typedef {{from: number, to: number}} TimeRange */

const SHORTEST_VIEW_NS = 50;

/** @type {TimeRange} Of the whole timeline; empty if there is none. */
export const extent = { from: 0, to: 0 };

/**
 * @param {number} from
 * @param {number} to
 */
function fitView(from, to) {
  const length = Math.min(Math.max(to - from, SHORTEST_VIEW_NS), extent.to - extent.from);
  const start = Math.max(extent.from, Math.min(from, extent.to - length));

  return { from: start, to: start + length };
}

/** @returns {TimeRange} */
export function currentView() {
  const [from, to] = (getState("view") ?? "").split(",").map(parseTime);

  return from < to ? fitView(from, to) : extent;
}

/**
 * Formats a range as --time takes it.
 * @param {number} from
 * @param {number} to
 */
function spellView(from, to) {
  const view = fitView(from, to);

  return view.to - view.from < extent.to - extent.from
    ? `${formatTime(view.from, 9)},${formatTime(view.to, 9)}`
    : "all";
}

/**
 * @param {number} start
 * @param {number} length
 */
export function viewAround(start, length) {
  const margin = Math.max(length / 6, SHORTEST_VIEW_NS);

  return spellView(start - margin, start + length + margin);
}

/**
 * @param {number} from
 * @param {number} to
 */
export function showTime(from, to) {
  setState({ view: spellView(from, to) });
}

/**
 * @param {number} factor Above 1 to see more.
 * @param {number} pivot The share of the width, from the left, that stays in place.
 */
export function zoomView(factor, pivot = 0.5) {
  const { from, to } = currentView();
  const length = Math.max((to - from) * factor, SHORTEST_VIEW_NS);
  const start = from + (to - from - length) * pivot;

  showTime(start, start + length);
}

/** @param {number} widths */
export function panView(widths) {
  const { from, to } = currentView();

  showTime(from + (to - from) * widths, to + (to - from) * widths);
}

/**
 * Lets other sections of the report bring a time range into view.
 * @param {number} start
 * @param {number} length
 */
export function revealTime(start, length) {
  setState({ delay: null, view: viewAround(start, length) });
  document.getElementById("timeline")?.scrollIntoView();
}
