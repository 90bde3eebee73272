// SPDX-License-Identifier: GPL-2.0-or-later
// The timeline's text: the tooltip of a segment, and notes on the detail that was left out.
import { tableNamed } from "./data.js";
import { meaningOfCause, nameCause } from "./delays.js";
import {
  formatAmount,
  formatCount,
  formatDuration,
  formatShare,
  formatTask,
  formatTime,
} from "./format.js";
import { lanes } from "./lanes.js";
import { isPartMissing } from "./overview.js";
import { extent } from "./view.js";

const BUSIEST_TASKS = 100;

/** @type {Record<string, string>} */
const STRIP_MEANINGS = {
  hardirq: "Hard interrupt",
  softirq: "Soft interrupt",
  unknown: "Not known: the trace does not say who had this CPU",
  suspended: "The machine was suspended",
  lost: "The recording lost events here, or they cannot be read",
  running: "Running",
  runnable: "Waiting for a CPU",
  sleep: "Asleep",
  blocked: "Blocked",
  marks: "Mark",
  busy: "Busy",
};

/** @type {Record<string, string>} */
const UNFINISHED = {
  busy: "running",
  running: "running",
  runnable: "waiting",
  sleep: "asleep",
  blocked: "blocked",
  marks: "open",
};

/**
 * @param {string} kind
 * @param {import("./data.js").Row} segment
 * @returns {string[]}
 */
function describeCuts(kind, { cut_start: start, cut_end: end, start_ns: from, dur_ns: length }) {
  const isAtEnd = from + length >= extent.to && lanes.reachesEnd && kind in UNFINISHED;

  return [
    start === "window" && "It began before the window of --time.",
    start === "unseen" && "Its start is not in the trace.",
    end === "window" && "It goes on after the window of --time.",
    end === "unseen" &&
      (isAtEnd ? `Still ${UNFINISHED[kind]} when the trace ended.` : "Its end is unknown."),
  ].flatMap((text) => text || []);
}

/**
 * @param {string} kind
 * @param {import("./data.js").Row} segment
 */
function describeLabel(kind, segment) {
  const subject = segment.name ?? formatTask(segment.comm, segment.tid);

  if (kind === "running") return `on CPU ${segment.cpu}`;
  if (kind !== "runnable") return subject;
  if (segment.cpu === null) return subject && `woken by ${subject}`;
  return subject && `woken by ${subject} on CPU ${segment.cpu}`;
}

/**
 * @param {import("./lanes.js").Track} track
 * @param {import("./lanes.js").Strip} strip
 * @param {number} item
 * @returns {(string | false)[]}
 */
export function describeSegment(track, { kind, columns }, item) {
  const segment = Object.fromEntries(
    Object.entries(columns).map(([name, values]) => [name, values[item]]),
  );
  const cuts = segment.count > 1 ? [] : describeCuts(kind, segment);
  const length = `${cuts.length ? "at least " : ""}${formatDuration(segment.dur_ns)}`;
  const when = segment.dur_ns
    ? `${length} from ${formatTime(segment.start_ns)}`
    : `at ${formatTime(segment.start_ns)}`;
  const isMerged = segment.count > 1,
    label = describeLabel(kind, segment);
  const shareOf = (/** @type {number} */ part) => formatShare(part / (segment.dur_ns || 1));

  if (kind === "counter") {
    return [
      `${track.title}: ${formatAmount(segment.last)}`,
      when,
      isMerged &&
        `${formatCount(segment.count, "value")} merged, from ${formatAmount(segment.low)} ` +
          `to ${formatAmount(segment.high)}`,
      segment.known_ns !== null &&
        `Not known after ${formatTime(segment.start_ns + segment.known_ns)}: records are missing.`,
    ];
  }
  if (kind === "causes") {
    return [
      nameCause(segment),
      meaningOfCause(segment) + (segment.cpu === null ? "" : `, on CPU ${segment.cpu}`),
      when,
      isMerged && `${segment.count} pieces merged; at least ${shareOf(segment.cause_ns)} was this`,
    ];
  }
  if (isMerged) {
    return [
      `${STRIP_MEANINGS[kind]}: ${formatAmount(segment.count)} short ones, merged`,
      `${formatDuration(segment.filled_ns)} of ${when}`,
      label && `At least ${formatDuration(segment.labelled_ns)}: ${label}`,
    ];
  }
  if (kind === "busy") return [label, `${STRIP_MEANINGS.running} on ${track.title}`, when, ...cuts];
  return [
    track.type === "task" ? `${track.title}: ${STRIP_MEANINGS[kind]}` : STRIP_MEANINGS[kind],
    label,
    when,
    ...cuts,
  ];
}

/** Describes what the timeline lacks for reasons other than the report's size limit. */
function describeLimits() {
  const hasLane = (/** @type {string} */ kind) => lanes.rows.some((lane) => lane.kind === kind);
  const isShortened = tableNamed("health")
    .values("detail")
    .some((detail) => detail.startsWith("the timeline "));

  return [
    (isPartMissing() || hasLane("lost")) &&
      "Part of the recording is missing, and so are the spans, interrupts, marks and values in it.",
    hasLane("unknown") && "Where a CPU's lane is hatched, the trace does not say who had it.",
    lanes.isWindow && "Only the window of --time is here.",
    isShortened && "Some marks' texts or counters did not fit; see the notes on top.",
  ];
}

/** @param {number} taskCount Of the trace, or 0 if it is not known. */
export function describeDroppedDetail(taskCount) {
  const counts = ["segments", "levels"].flatMap((name) => tableNamed(name).values("count"));
  const merged = counts.reduce((sum, count) => sum + (count > 1 ? count : 0), 0);
  const limits = describeLimits().filter(Boolean);

  return [
    ...limits,
    merged
      ? `Detail was dropped where a lane has a dotted line under it: ${formatAmount(merged)} ` +
        "short stretches are merged into bars that show their share. What the delays involve is " +
        "the last to go. For all of a stretch, write the page again with --time."
      : !limits.length && "Every span, interrupt, mark and value of these lanes is here.",
    lanes.tasks.length >= BUSIEST_TASKS &&
      taskCount > lanes.tasks.length &&
      "The busiest tasks, and those in the delays, can have a lane; --task chooses others.",
  ]
    .filter(Boolean)
    .join(" ");
}
