// SPDX-License-Identifier: GPL-2.0-or-later
// Moving about the timeline, by pointer, wheel and keyboard.
import { chooseNextDelay } from "./delays.js";
import { hideTooltip } from "./dom.js";
import { setState } from "./state.js";
import { MAP_HEIGHT } from "./timeline_paint.js";
import { currentView, extent, panView, showTime, zoomView } from "./view.js";

/**
 * @typedef {object} Surface
 * @property {HTMLCanvasElement} canvas
 * @property {() => number} left
 * @property {(event: MouseEvent) => void} hover
 * @property {(event: MouseEvent) => void} click
 * @property {(range: import("./view.js").TimeRange | null) => void} select
 * @property {() => void} search
 */

const LEAST_DRAG = 4;
const ZOOM_STEP = 1.6;
const PAN_STEP = 0.2;

/**
 * @param {Surface} surface
 * @param {number} x
 */
function shareAt({ canvas, left }, x) {
  return (x - left()) / (canvas.clientWidth - left());
}

/**
 * @param {Surface} surface
 * @param {number} x
 */
export function timeAt(surface, x, view = currentView()) {
  return view.from + shareAt(surface, x) * (view.to - view.from);
}

/**
 * @param {Surface} surface
 * @param {number} x
 */
function centreOnMap(surface, x) {
  const { from, to } = currentView(),
    time = timeAt(surface, x, extent);

  showTime(time - (to - from) / 2, time + (to - from) / 2);
}

/** @param {Surface} surface */
function listenToPointers(surface) {
  const { canvas } = surface;
  /** @type {Map<number, number>} Where each one that is down was last. */
  const down = new Map();
  let gesture = "",
    startX = 0,
    hasMoved = false;
  const selection = (/** @type {number} */ x) => ({
    from: timeAt(surface, Math.min(x, startX)),
    to: timeAt(surface, Math.max(x, startX)),
  });

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    down.set(event.pointerId, (startX = event.offsetX));
    gesture = event.offsetY < MAP_HEIGHT ? "map" : event.shiftKey ? "select" : "pan";
    hasMoved = down.size > 1;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const x = event.offsetX,
      last = down.get(event.pointerId);
    const other = [...down].find(([id]) => id !== event.pointerId)?.[1];

    if (last === undefined) return surface.hover(event);
    hasMoved ||= Math.abs(x - startX) >= LEAST_DRAG;
    if (!hasMoved) return;
    hideTooltip();
    down.set(event.pointerId, x);
    if (other !== undefined) {
      zoomView((Math.abs(last - other) + 1) / (Math.abs(x - other) + 1), shareAt(surface, other));
    } else if (gesture === "map") centreOnMap(surface, x);
    else if (gesture === "select") surface.select(selection(x));
    else panView(shareAt(surface, last) - shareAt(surface, x));
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!down.delete(event.pointerId)) return;
    const { from, to } = selection(event.offsetX);

    surface.select(null);
    if (gesture === "map") centreOnMap(surface, event.offsetX);
    else if (!hasMoved) surface.click(event);
    else if (gesture === "select") showTime(from, to);
  });
  canvas.addEventListener("pointercancel", (event) => down.delete(event.pointerId));
}

/**
 * @param {Surface} surface
 * @param {WheelEvent} event
 */
function turnWheel(surface, event) {
  const pixels = event.deltaMode ? 30 : 1;

  if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    panView((event.deltaX * pixels) / surface.canvas.clientWidth);
  } else if (
    event.offsetX > surface.left() &&
    (event.ctrlKey || event.metaKey || document.activeElement === surface.canvas)
  ) {
    zoomView(Math.exp((event.deltaY * pixels) / 300), shareAt(surface, event.offsetX));
  } else {
    // Leave the wheel alone, so that the reader can scroll past the timeline.
    return;
  }
  event.preventDefault();
}

/** @param {Surface} surface */
export function listenToTimeline(surface) {
  /** @type {[string[], () => void][]} */
  const keys = [
    [["w", "+", "="], () => zoomView(1 / ZOOM_STEP)],
    [["s", "-"], () => zoomView(ZOOM_STEP)],
    [["a", "ArrowLeft"], () => panView(-PAN_STEP)],
    [["d", "ArrowRight"], () => panView(PAN_STEP)],
    [["0", "Home"], () => setState({ view: "all" })],
    [["n"], () => chooseNextDelay(1)],
    [["p"], () => chooseNextDelay(-1)],
    [["Escape"], () => setState({ delay: null, find: null })],
    [["/"], surface.search],
  ];

  listenToPointers(surface);
  surface.canvas.addEventListener("wheel", (event) => turnWheel(surface, event), {
    passive: false,
  });
  surface.canvas.addEventListener("dblclick", (event) =>
    zoomView(1 / 3, shareAt(surface, event.offsetX)),
  );
  surface.canvas.addEventListener("keydown", (event) => {
    const act = keys.find(([names]) => names.includes(event.key))?.[1];

    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}
