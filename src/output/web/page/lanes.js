// SPDX-License-Identifier: GPL-2.0-or-later
// The timeline's data: strips of segments, and the rows that they make up.
import { groupBy, tableNamed } from "./data.js";
import { chosenDelay, delays } from "./delays.js";
import { formatTask } from "./format.js";
import { getState } from "./state.js";
import { extent } from "./view.js";

/**
 * Segments in order, which do not overlap.
 * @typedef {object} Strip
 * @property {string} kind
 * @property {number[]} items Indexes into the columns.
 * @property {Record<string, any[]>} columns
 */

/**
 * @typedef {object} Track A row of the timeline.
 * @property {"causes" | "cpu" | "task" | "marks" | "counter"} type
 * @property {string} title
 * @property {number} height
 * @property {Strip[]} strips
 * @property {number} [cpu]
 * @property {number} [task]
 * @property {number} [tid]
 */

export const MARK_HEIGHT = 17;
const MOST_MARK_ROWS = 8;
const TASKS_AT_FIRST = 6;
const CPUS_IN_ORDER = 8;

export const lanes = {
  /** @type {Track[]} */ cpus: [],
  /** @type {Track[]} Busiest first. */ tasks: [],
  /** @type {Track[]} */ others: [],
  /** @type {import("./data.js").Row[]} */ rows: [],
  /** Whether --time has cut the timeline. */ isWindow: false,
  /** Whether it still ends where the trace does. */ reachesEnd: true,
};

/** @param {import("./data.js").Table} table */
function columnsOf(table) {
  return Object.fromEntries(table.columns.map((column) => [column.name, column.values]));
}

/**
 * @param {Strip} strip
 * @param {number} item
 * @returns {number}
 */
export function endOf({ columns }, item) {
  return columns.start_ns[item] + columns.dur_ns[item];
}

export function nameOfWhole() {
  return lanes.isWindow ? "Whole window" : "Whole trace";
}

/**
 * Until when a counter's value is known to hold.
 * @param {Strip} strip
 * @param {number} place In `items`.
 * @returns {number}
 */
export function heldUntil({ items, columns }, place) {
  const known = columns.known_ns[items[place]];
  const next = columns.start_ns[items[place + 1]] ?? extent.to;

  return known === null ? next : Math.min(columns.start_ns[items[place]] + known, next);
}

/**
 * The index in `items` of the first segment that does not end before the time.
 * @param {Strip} strip
 * @param {number} time
 */
export function firstFrom(strip, time) {
  let [low, high] = [0, strip.items.length];

  while (low < high) {
    const middle = (low + high) >> 1;

    if (endOf(strip, strip.items[middle]) < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Marks nest and overlap. Each goes into the first row where it fits, or else the last.
 * @param {Strip} strip
 */
function stackMarks(strip) {
  /** @type {Strip[]} */
  const rows = [];

  for (const item of strip.items) {
    const row =
      rows.find(
        ({ items }) => endOf(strip, items[items.length - 1]) <= strip.columns.start_ns[item],
      ) ?? rows[MOST_MARK_ROWS - 1];

    if (row) row.items.push(item);
    else rows.push({ ...strip, items: [item] });
  }
  return rows;
}

/** @param {Track} track */
function busyTime(track) {
  return track.strips
    .filter(({ kind }) => kind === "running")
    .flatMap(({ items, columns }) =>
      items.map((item) => columns.filled_ns[item] ?? columns.dur_ns[item]),
    )
    .reduce((sum, length) => sum + length, 0);
}

function loadStrips() {
  const [segments, levels] = ["segments", "levels"].map((name) => columnsOf(tableNamed(name)));
  /** @type {Strip[]} */
  const strips = lanes.rows.map(({ kind }) => ({
    kind,
    items: [],
    columns: kind === "counter" ? levels : segments,
  }));

  for (const columns of [segments, levels]) {
    columns.lane?.forEach((id, item) => strips[id - 1].items.push(item));
  }
  return strips;
}

export function loadLanes() {
  lanes.rows = tableNamed("lanes").has("trace") ? [] : tableNamed("lanes").rows();
  if (!lanes.rows.length) return;
  const strips = loadStrips();
  const stripsOf = (/** @type {typeof lanes.rows} */ rows) => rows.map(({ id }) => strips[id - 1]);
  const isNamed = (/** @type {string} */ kind) => kind === "marks" || kind === "counter";
  const whole = strips.find(({ kind }) => kind === "extent");

  if (!whole?.items.length) return;
  extent.from = whole.columns.start_ns[whole.items[0]];
  extent.to = endOf(whole, whole.items[0]);
  lanes.reachesEnd = !whole.columns.cut_end[whole.items[0]];
  lanes.isWindow = !lanes.reachesEnd || Boolean(whole.columns.cut_start[whole.items[0]]);
  for (const [cpu, rows] of groupBy(lanes.rows, (row) => row.cpu)) {
    if (cpu === null) continue;
    lanes.cpus[cpu] = {
      type: "cpu",
      title: `CPU ${cpu}`,
      cpu,
      strips: stripsOf(rows),
      height: rows.some(({ kind }) => kind.endsWith("irq")) ? 34 : 26,
    };
  }
  lanes.cpus = lanes.cpus.filter(Boolean);
  for (const [task, rows] of groupBy(lanes.rows, (row) => (isNamed(row.kind) ? null : row.task))) {
    if (task === null) continue;
    lanes.tasks.push({
      type: "task",
      title: formatTask(rows[0].comm, rows[0].tid),
      task,
      tid: rows[0].tid,
      strips: stripsOf(rows),
      height: 24,
    });
  }
  const busy = new Map(lanes.tasks.map((track) => [track, busyTime(track)]));

  lanes.tasks.sort((a, b) => Number(busy.get(b)) - Number(busy.get(a)));
  for (const row of lanes.rows.filter(({ kind }) => kind === "marks")) {
    const rows = stackMarks(strips[row.id - 1]);

    lanes.others.push({
      type: "marks",
      strips: rows,
      height: rows.length * MARK_HEIGHT + 6,
      title: [row.name ?? "Other marks", formatTask(row.comm, row.tid)].join(" ").trim(),
    });
  }
  for (const row of lanes.rows.filter(({ kind }) => kind === "counter")) {
    lanes.others.push({ type: "counter", title: row.name, strips: stripsOf([row]), height: 34 });
  }
}

/**
 * A tid may have been used by several tasks: this is the one that had it then.
 * @param {number} tid
 * @param {number} time
 */
function trackOfTid(tid, time) {
  const namesakes = lanes.tasks.filter((track) => track.tid === tid);
  const lastEnd = (/** @type {Track} */ track) =>
    Math.max(...track.strips.map((strip) => endOf(strip, strip.items[strip.items.length - 1])));

  namesakes.sort((a, b) => lastEnd(a) - lastEnd(b));
  return namesakes.find((track) => lastEnd(track) >= time) ?? namesakes.at(-1);
}

/** @param {import("./delays.js").Delay} delay */
function involvedTasks(delay) {
  return [
    ...new Set(
      [
        delay.tid,
        ...delay.chain.slice(0, 6).map((link) => link.waker_tid),
        ...delay.causes.slice(0, 4).map((cause) => cause.tid),
      ].flatMap((tid) => trackOfTid(tid, delay.start_ns) ?? []),
    ),
  ];
}

/** The tasks that the reader has pinned. By default, those in the delays and the busiest. */
export function pinnedTasks() {
  const chosen = getState("tasks")?.split(","),
    delay = chosenDelay();
  const victims = delays.slice(0, 3).flatMap(({ tid, start_ns: at }) => trackOfTid(tid, at) ?? []);

  if (chosen) return chosen.flatMap((id) => lanes.tasks.find(({ task }) => `${task}` === id) ?? []);
  return delay
    ? involvedTasks(delay)
    : [...new Set([...victims, ...lanes.tasks])].slice(0, TASKS_AT_FIRST);
}

/**
 * @param {import("./delays.js").Delay} delay
 * @returns {Track}
 */
function causesTrack({ course }) {
  const columns = Object.fromEntries(
    Object.keys(course[0] ?? {}).map((name) => [name, course.map((piece) => piece[name])]),
  );

  return {
    type: "causes",
    title: "Causes",
    height: 30,
    strips: [{ kind: "causes", items: [...course.keys()], columns }],
  };
}

/** @returns {Track[]} From the top down. */
export function shownTracks() {
  const delay = chosenDelay();

  if (!delay) return [...lanes.cpus, ...pinnedTasks(), ...lanes.others];
  const cpus = new Set(delay.course.map((piece) => piece.cpu));
  const first = lanes.cpus.filter(({ cpu }) => lanes.cpus.length <= CPUS_IN_ORDER || cpus.has(cpu));

  return [
    ...new Set([
      causesTrack(delay),
      ...first,
      ...involvedTasks(delay),
      ...pinnedTasks(),
      ...lanes.cpus,
      ...lanes.others,
    ]),
  ];
}
