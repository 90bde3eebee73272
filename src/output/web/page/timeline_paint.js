// SPDX-License-Identifier: GPL-2.0-or-later
// Draws the timeline. Segments too thin to see add up, in each pixel, to a bar of their share.
import { tintOf } from "./canvas.js";
import { chosenDelay, colourOfCause, delays, nameCause } from "./delays.js";
import { formatAmount, formatDuration, formatTime, onTraceClock } from "./format.js";
import { MARK_HEIGHT, endOf, firstFrom, heldUntil, lanes, nameOfWhole } from "./lanes.js";
import { extent } from "./view.js";

/** @typedef {import("./lanes.js").Strip} Strip */
/** @typedef {import("./lanes.js").Track} Track */
/** @typedef {{top: number, height: number}} Band */

/**
 * @typedef {object} Scene
 * @property {import("./canvas.js").Brush} brush
 * @property {import("./view.js").TimeRange} view
 * @property {number} left Where the titles end.
 * @property {Map<Track, number>} tops Of all rows, in sight or not.
 * @property {Uint8Array | null} matches For each segment, during a search.
 */

export const MAP_HEIGHT = 22;
export const HEAD_HEIGHT = 48;
const LEAST_OWN_WIDTH = 3;
const LEAST_BAR_HEIGHT = 3;
const DIMMED = 0.18;
const LEAST_ARROW_GAP = 10;
const CUT_WIDTH = 5;
const POINT_SIZE = 4;
const DARK_COLOURS = ["hardirq"];
const STRIP_ORDER = ["lost", "unknown", "sleep", "busy", "running", "runnable", "blocked"];

/**
 * @param {Scene} scene
 * @param {number} time
 */
function xOfTime({ brush, view, left }, time) {
  return left + ((time - view.from) * (brush.width - left)) / (view.to - view.from);
}

/**
 * Where a strip lies in its row.
 * @param {Track} track
 * @param {Strip} strip
 * @returns {Band}
 */
export function bandOf(track, strip) {
  const hasInterrupts = track.type === "cpu" && track.height > 30;

  if (strip.kind === "marks") {
    return { top: 3 + track.strips.indexOf(strip) * MARK_HEIGHT, height: MARK_HEIGHT - 1 };
  }
  if (strip.kind.endsWith("irq")) return { top: 3, height: 7 };
  if (strip.kind === "busy" && hasInterrupts) return { top: 11, height: track.height - 14 };
  return { top: 3, height: track.height - 6 };
}

/**
 * @param {Strip} strip
 * @param {number} item
 * @returns {string}
 */
function colourOf({ kind, columns }, item) {
  if (kind === "busy") return tintOf(columns.comm[item] ?? "");
  if (kind === "marks") return tintOf(columns.name[item] ?? "");
  if (kind === "causes") return colourOfCause(columns.cause[item]);
  if (kind === "suspended") return "label";
  return kind === "lost" ? "unknown" : kind;
}

/**
 * @param {Strip} strip
 * @param {number} item
 * @returns {string | null}
 */
function captionOf({ kind, columns }, item) {
  switch (kind) {
    case "busy":
      return columns.comm[item] ?? `tid ${columns.tid[item]}`;
    case "marks":
      return columns.name[item];
    case "running":
      return `on CPU ${columns.cpu[item]}`;
    case "runnable":
      return "waiting for a CPU";
    case "blocked":
    case "suspended":
      return kind;
    case "lost":
      return "events lost";
    case "causes":
      return nameCause({
        cause: columns.cause[item],
        comm: columns.comm[item],
        tid: columns.tid[item],
        detail: columns.detail[item],
      });
    default:
      return null;
  }
}

/**
 * @param {Scene} scene
 * @param {Strip} strip
 * @param {number} item
 */
function opacityOf({ matches }, strip, item) {
  return matches && strip.kind !== "causes" && !matches[item] && colourOf(strip, item) !== "unknown"
    ? DIMMED
    : 1;
}

/**
 * An arrowhead at each edge beyond which the interval went on. Returns the first one's width.
 * @param {Scene} scene
 * @param {Strip} strip
 * @param {number} item
 * @param {number} middle
 * @param {[number, number]} sides
 */
function paintCuts({ brush, view }, strip, item, middle, [x, right]) {
  const { cut_start: starts, cut_end: ends, start_ns: times } = strip.columns;
  const hasStart = starts?.[item] && times[item] >= view.from;

  if (right - x < 3 * CUT_WIDTH || colourOf(strip, item) === "unknown") return 0;
  if (hasStart) brush.arrowhead("text", x, middle, CUT_WIDTH);
  if (ends?.[item] && endOf(strip, item) <= view.to)
    brush.arrowhead("text", right, middle, -CUT_WIDTH);
  return hasStart ? CUT_WIDTH : 0;
}

/**
 * @param {Scene} scene
 * @param {Strip} strip
 * @param {number} item
 * @param {Band} band
 * @param {[number, number]} sides
 */
function paintSegment(scene, strip, item, { top, height }, [x, right]) {
  const colour = colourOf(strip, item),
    caption = captionOf(strip, item);
  const opacity = opacityOf(scene, strip, item);
  const ink =
    colour === "unknown" || opacity < 1
      ? "text"
      : DARK_COLOURS.includes(colour)
        ? "on-dark"
        : "on-light";

  scene.brush.box(colour, x, top, right - x - 0.5, height, opacity);
  const left = x + 4 + paintCuts(scene, strip, item, top + height / 2, [x, right]);

  if (caption) scene.brush.text(ink, caption, left, top + height / 2, right - left - 4);
}

/**
 * Calls `whole` for wide segments. For thin ones, returns each pixel's share and main segment.
 * @param {Scene} scene
 * @param {Strip} strip
 * @param {((item: number, sides: [number, number]) => void) | null} whole
 */
function sumPixels(scene, strip, whole) {
  const {
    brush: { width },
    view,
    left,
    matches,
  } = scene;
  const { start_ns: starts, dur_ns: lengths, filled_ns: filled, count: counts } = strip.columns;
  const scale = (width - left) / (view.to - view.from);
  const shares = new Float32Array(width + 1),
    largest = new Float32Array(width + 1);
  const main = new Int32Array(width + 1).fill(-1);
  const merged = new Uint8Array(width + 1);

  for (let place = firstFrom(strip, view.from); place < strip.items.length; place++) {
    const item = strip.items[place];

    if (starts[item] > view.to) break;
    const x = left + Math.max(starts[item] - view.from, 0) * scale;
    const right = left + (Math.min(starts[item] + lengths[item], view.to) - view.from) * scale;
    const density = filled?.[item] ?? null;

    if (whole && density === null && right - x >= LEAST_OWN_WIDTH) {
      whole(item, [x, right]);
      continue;
    }
    for (let pixel = Math.floor(x); pixel === Math.floor(x) || pixel < right; pixel++) {
      const share =
        (Math.min(right, pixel + 1) - Math.max(x, pixel)) *
        (density === null ? 1 : density / (lengths[item] || 1));
      const claim = share + (matches?.[item] ?? 0);

      shares[pixel] += share;
      if (counts[item] > 1) merged[pixel] = 1;
      if (claim >= largest[pixel]) {
        largest[pixel] = claim;
        main[pixel] = item;
      }
    }
  }
  return { shares, main, merged };
}

/**
 * @param {Scene} scene
 * @param {Strip} strip
 * @param {Band} place
 * @param {Float32Array | null} taken How much of each pixel other strips' bars have, if they stack.
 */
function paintStrip(scene, strip, place, taken) {
  const band = strip.kind === "sleep" ? { top: place.top + place.height / 2, height: 1.5 } : place;
  const isTick = !["busy", "running", "runnable", "blocked"].includes(strip.kind);
  const { shares, main, merged } = sumPixels(scene, strip, (item, sides) =>
    paintSegment(scene, strip, item, band, sides),
  );

  main.forEach((item, pixel) => {
    if (item < 0) return;
    const below = isTick ? 0 : (taken?.[pixel] ?? 0);
    const height = isTick
      ? band.height
      : Math.min(band.height - below, Math.max(LEAST_BAR_HEIGHT, shares[pixel] * band.height));
    const strength = strip.kind.endsWith("irq") ? Math.min(1, 0.3 + 2 * shares[pixel]) : 1;

    scene.brush.box(
      colourOf(strip, item),
      pixel,
      band.top + band.height - below - height,
      1,
      height,
      opacityOf(scene, strip, item) * strength,
    );
    if (taken && !isTick) taken[pixel] += height;
  });
  return merged;
}

/**
 * @param {Scene} scene
 * @param {Strip} strip
 * @param {Band} band
 */
function paintCounter(scene, strip, { top, height }) {
  const { brush, view, left } = scene;
  const { start_ns: starts, known_ns: known, low, high, last } = strip.columns;
  const first = Math.max(firstFrom(strip, view.from) - 1, 0);
  const items = strip.items.slice(first, firstFrom(strip, view.to) + 1);
  const least = items.reduce((sum, item) => Math.min(sum, low[item] ?? last[item]), 0);
  const most = items.reduce((sum, item) => Math.max(sum, high[item] ?? last[item]), -Infinity);
  const yOf = (/** @type {number} */ value) =>
    top + height - 1 - ((height - 1) * (value - least)) / (most - least || 1);
  const xOf = (/** @type {number} */ time) =>
    Math.min(Math.max(xOfTime(scene, time), left), brush.width);
  const hatch = (/** @type {number} */ x, /** @type {number} */ until) =>
    brush.box("unknown", x, top, Math.max(xOf(until) - x, 0), height);

  hatch(left, starts[items[0]] ?? view.to);
  items.forEach((item, place) => {
    const until = heldUntil(strip, first + place);
    const [x, right] = [xOf(starts[item]), xOf(until)];
    const [upper, lower] = [yOf(high[item] ?? last[item]), yOf(low[item] ?? last[item])];

    hatch(right, starts[items[place + 1]] ?? view.to);
    if (until < view.from || starts[item] > view.to) return;
    brush.box("running", x, yOf(last[item]), right - x, top + height - yOf(last[item]), 0.3);
    brush.box("running", x, yOf(last[item]), Math.max(right - x, 1), 1.5);
    // A value that a gap puts in doubt at once was still recorded, and must show on the hatching.
    if (known[item] !== null && right - x < POINT_SIZE) {
      const half = POINT_SIZE / 2;

      brush.box("accent", x - half, yOf(last[item]) - half, POINT_SIZE, POINT_SIZE);
    }
    if (high[item] !== null) {
      brush.box(
        "running",
        x,
        upper,
        Math.max(xOfTime(scene, endOf(strip, item)) - x, 0),
        lower - upper,
        0.5,
      );
    }
  });
  if (items.length) brush.text("text", `up to ${formatAmount(most)}`, left + 4, top + 6, 200);
}

/**
 * @param {Scene} scene
 * @param {Track} track
 * @param {number} top
 */
function paintTrack(scene, track, top) {
  const { brush, left } = scene;
  const taken = track.type === "task" ? new Float32Array(brush.width + 1) : null;
  const merged = new Uint8Array(brush.width + 1);
  const rank = (/** @type {Strip} */ strip) => STRIP_ORDER.indexOf(strip.kind);

  for (const strip of [...track.strips].sort((a, b) => rank(a) - rank(b))) {
    const band = bandOf(track, strip);

    band.top += top;
    if (strip.kind === "counter") paintCounter(scene, strip, band);
    else paintStrip(scene, strip, band, taken).forEach((flag, pixel) => (merged[pixel] |= flag));
  }
  merged.forEach((flag, pixel) => {
    if (flag && pixel % 4 < 2) brush.box("quiet", pixel, top + track.height - 2, 1, 1.5);
  });
  brush.box("line", 0, top + track.height - 0.5, brush.width, 0.5);
  brush.text("text", track.title, 8, top + Math.min(track.height / 2, 17), left - 14);
}

/**
 * Round times on the trace's clock, far enough apart for their labels.
 * @param {Scene} scene
 * @returns {[number, string][]}
 */
function axisTicks({ brush, view, left }) {
  const room = 8 * formatTime(view.to, view.to - view.from < 1e5 ? 9 : 6).length + 24;
  const least = Math.max(((view.to - view.from) * room) / (brush.width - left), 1);
  const power = Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((lead) => lead * 10 ** power).find((size) => size >= least) ?? 1;
  const decimals = Math.max(0, 9 - Math.floor(Math.log10(step) + 0.01));
  const first = Math.round(view.from) - Number(onTraceClock(view.from) % BigInt(step));

  return Array.from(
    { length: Math.floor((view.to - first) / step) + 1 },
    (_, i) => first + i * step,
  )
    .filter((time) => time >= view.from)
    .map((time) => [time, formatTime(time, decimals)]);
}

/**
 * For each pixel, the share of all CPUs that is in strips of this kind.
 * @param {Scene} scene
 * @param {string} kind
 */
function sumCpus(scene, kind) {
  const sums = new Float32Array(scene.brush.width);

  for (const strip of lanes.cpus.flatMap((track) => track.strips)) {
    if (strip.kind !== kind) continue;
    sumPixels(scene, strip, null).shares.forEach((share, pixel) => {
      sums[pixel] += share / lanes.cpus.length;
    });
  }
  return sums;
}

/** @type {{busy: Float32Array, unknown: Float32Array}} */
const overall = { busy: new Float32Array(0), unknown: new Float32Array(0) };

/**
 * The whole trace in small: the CPUs' use, the delays, and the part in view.
 * @param {Scene} scene
 */
function paintMap(scene) {
  const { brush, view, left } = scene;
  const whole = { ...scene, view: extent, matches: null };
  const [x, right] = [xOfTime(whole, view.from), xOfTime(whole, view.to)];

  if (overall.busy.length !== brush.width) {
    overall.busy = sumCpus(whole, "busy");
    overall.unknown = sumCpus(whole, "unknown");
  }
  brush.text("quiet", nameOfWhole(), 8, MAP_HEIGHT / 2, left - 14);
  brush.box("well", left, 0, brush.width - left, MAP_HEIGHT);
  overall.busy.forEach((use, pixel) => {
    brush.box("faint", pixel, MAP_HEIGHT * (1 - use), 1, MAP_HEIGHT * use, 0.7);
    brush.box("unknown", pixel, 0, 1, MAP_HEIGHT * overall.unknown[pixel]);
  });
  for (const delay of delays) {
    const start = xOfTime(whole, delay.start_ns);

    brush.box(
      "task",
      start,
      0,
      Math.max(xOfTime(whole, delay.start_ns + delay.dur_ns) - start, 2),
      4,
    );
  }
  brush.box(
    "accent",
    x,
    0,
    right - x,
    MAP_HEIGHT,
    view.to - view.from >= extent.to - extent.from ? 0 : 0.2,
  );
  for (const edge of [x, right - 1.5]) brush.box("accent", edge, 0, 1.5, MAP_HEIGHT);
}

/**
 * @param {Scene} scene
 * @param {[number, string][]} ticks
 */
function paintHead(scene, ticks) {
  const { brush, view, left } = scene;

  brush.box("card", 0, 0, brush.width, HEAD_HEIGHT);
  paintMap(scene);
  brush.text("quiet", `${formatDuration(view.to - view.from)} in view`, 8, 35, left - 14);
  for (const [time, label] of ticks) {
    const x = xOfTime(scene, time);

    brush.box("faint", x, 30, 1, HEAD_HEIGHT - 30);
    if (x + 4 + brush.context.measureText(label).width < brush.width) {
      brush.text("quiet", label, x + 4, 36, 200);
    }
  }
  brush.box("line", 0, HEAD_HEIGHT - 1, brush.width, 1);
}

/**
 * From the waker's row, or its CPU's, to that of the woken task. False if it has nowhere to start.
 * @param {Scene} scene
 * @param {Track} track
 * @param {Strip} strip
 * @param {number} item A wait.
 */
export function paintArrow(scene, track, { columns }, item) {
  const {
    brush: { context },
    tops,
  } = scene;
  const shown = [...tops.keys()];
  const waker =
    shown.find(({ task }) => task === columns.task[item]) ??
    shown.find(({ cpu }) => cpu === columns.cpu[item]);
  const x = xOfTime(scene, columns.start_ns[item]);

  if (!waker || columns.count[item] > 1 || columns.cut_start[item]) return false;
  if (x < scene.left || x > scene.brush.width) return false;
  const [from, middle] = [waker, track].map((row) => Number(tops.get(row)) + row.height / 2);
  const way = middle > from ? 1 : -1,
    to = middle - 3 * way;

  context.beginPath();
  context.arc(x, from, 2.5, 0, 2 * Math.PI);
  context.moveTo(x, from);
  context.lineTo(x, to);
  context.lineTo(x - 3.5, to - 8 * way);
  context.lineTo(x + 3.5, to - 8 * way);
  context.lineTo(x, to);
  context.lineJoin = "round";
  for (const [colour, width] of /** @type {const} */ ([
    ["card", 4],
    ["text", 1.3],
  ])) {
    context.strokeStyle = context.fillStyle = scene.brush.paint(colour);
    context.lineWidth = width;
    context.stroke();
    context.fill();
  }
  return true;
}

/**
 * The wake-ups of the victim and of those that it waited for, as far as there is room.
 * @param {Scene} scene
 * @param {import("./delays.js").Delay} delay
 */
function paintArrows(scene, delay) {
  const waiters = new Set(delay.course.map((piece) => piece.waiter_tid));
  let count = 0;

  for (const track of scene.tops.keys()) {
    const waits = track.strips.find(({ kind }) => kind === "runnable");
    let taken = -Infinity;

    if (!waits || !waiters.has(track.tid)) continue;
    for (const item of waits.items.slice(firstFrom(waits, delay.start_ns))) {
      const time = waits.columns.start_ns[item];

      if (time > delay.start_ns + delay.dur_ns) break;
      if (time < delay.start_ns || xOfTime(scene, time) < taken) continue;
      if (!paintArrow(scene, track, waits, item)) continue;
      taken = xOfTime(scene, time) + LEAST_ARROW_GAP;
      count++;
    }
  }
  return count;
}

/**
 * @param {Scene} scene
 * @param {number} from
 * @param {number} to
 * @param {number} opacity
 */
export function paintHighlight(scene, from, to, opacity) {
  const { brush, left } = scene;
  const [x, right] = [xOfTime(scene, from), xOfTime(scene, to)];

  brush.box(
    "accent",
    Math.max(x, left),
    HEAD_HEIGHT,
    Math.max(Math.min(right, brush.width) - Math.max(x, left), 0),
    brush.height,
    opacity,
  );
  for (const edge of [x, right].filter((at) => at >= left)) {
    brush.box("accent", edge - 0.5, HEAD_HEIGHT, 1, brush.height);
  }
}

/**
 * @param {Scene} scene
 * @returns {number} How many wake-up arrows it drew.
 */
export function paintTimeline(scene) {
  const { brush, tops } = scene;
  const delay = chosenDelay(),
    ticks = axisTicks(scene);
  for (const [time] of ticks) brush.box("line", xOfTime(scene, time), 0, 0.5, brush.height);
  if (delay) paintHighlight(scene, delay.start_ns, delay.start_ns + delay.dur_ns, 0.07);
  for (const [track, top] of tops) {
    if (top + track.height > HEAD_HEIGHT && top < brush.height) paintTrack(scene, track, top);
  }
  const arrows = delay ? paintArrows(scene, delay) : 0;

  paintHead(scene, ticks);
  return arrows;
}
