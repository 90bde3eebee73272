// SPDX-License-Identifier: GPL-2.0-or-later
// A call tree, and the same upside down.
import { data, groupBy } from "./data.js";

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string | null} module
 * @property {number[]} sums By the indexes in SUM.
 * @property {number | null} calls
 * @property {number} [partialCalls]
 * @property {Frame | null} parent
 * @property {() => Frame[]} children
 */

export const SUM = { total: 0, before: 1, runnable: 2, sleep: 3, blocked: 4, irq: 5, unknown: 6 };
export const LEFT_OUT = "[left out]";

const INTERRUPT = "[interrupt]";
const PARTS = ["runnable_ns", "sleep_ns", "blocked_ns", "irq_ns", "unknown_ns"];

/** @param {(number | null | undefined)[]} weights */
function toSums(weights) {
  return weights.map((weight) => Number(weight) || 0);
}

/** @param {number[]} sums */
export function runningOf(sums) {
  const parts = sums.slice(SUM.runnable).reduce((sum, part) => sum + part);

  return Math.max(sums[SUM.total] - parts, 0);
}

/**
 * @param {number[]} sums
 * @param {number[]} more
 */
function addSums(sums, more, sign = 1) {
  return sums.map((sum, index) => sum + sign * more[index]);
}

/**
 * @param {import("./data.js").Table} table `tree` or `tree_changes`.
 * @returns {Frame[]} Parents first.
 */
export function loadFrames(table) {
  /** @type {Frame[]} */
  const frames = [];
  /** @type {Map<number, Frame>} */
  const byId = new Map();

  /** @param {Omit<Frame, "children">} fields */
  function add(fields) {
    /** @type {Frame[]} */
    const children = [];
    const frame = { ...fields, children: () => children };

    frame.parent?.children().push(frame);
    frames.push(frame);
    return frame;
  }

  const rows = table.rows();

  for (const row of rows) {
    byId.set(
      row.id,
      add({
        name: row.function,
        module: row.module,
        // Under --callers, every row counts the calls of the function on top.
        calls: data.isInverted && row.depth > 1 ? null : (row.calls ?? null),
        partialCalls: row.partial_calls ?? 0,
        parent: byId.get(row.parent) ?? null,
        sums: toSums([row.total ?? row.after, row.before, ...PARTS.map((part) => row[part])]),
      }),
    );
  }
  // Pruned weight gets a frame, or it would count as its caller's self weight.
  for (const row of rows.filter(({ pruned }) => pruned)) {
    add({
      name: LEFT_OUT,
      module: null,
      calls: null,
      parent: byId.get(row.id) ?? null,
      sums: toSums([row.pruned, 0, ...PARTS.map((part) => row[`pruned_${part}`])]),
    });
  }
  return frames;
}

/** @param {Frame} frame */
export function ownSums(frame) {
  return frame.children().reduce((sums, child) => addSums(sums, child.sums, -1), frame.sums);
}

/**
 * An interrupt handler's running time counts as interrupt time in the interrupted frames.
 * @param {number[]} sums
 */
function asInterrupt(sums) {
  return sums.map((sum, index) => (index === SUM.irq ? sum + runningOf(sums) : sum));
}

/**
 * Its frames are made as they are looked at, since there are many more of them.
 * @param {Frame} model
 * @param {Frame | null} parent
 * @param {{sums: number[], next: Frame | null}[]} stacks Each with its frame that comes next.
 * @returns {Frame}
 */
function invertedFrame({ name, module }, parent, stacks) {
  /** @type {Frame[] | undefined} */
  let children;
  const sums = stacks.reduce(
    (sum, stack) => addSums(sum, stack.sums),
    Object.values(SUM).map(() => 0),
  );
  const makeChildren = () =>
    [
      ...groupBy(
        stacks.filter(({ next }) => next?.parent),
        ({ next }) => `${next?.name}\0${next?.module}`,
      ).values(),
    ]
      .map((group) =>
        invertedFrame(
          /** @type {Frame} */ (group[0].next),
          frame,
          group.map((stack) => ({
            sums: stack.next?.name === INTERRUPT ? asInterrupt(stack.sums) : stack.sums,
            next: stack.next?.parent ?? null,
          })),
        ),
      )
      .sort((a, b) => b.sums[SUM.total] - a.sums[SUM.total]);
  /** @type {Frame} */
  const frame = {
    name,
    module,
    sums,
    calls: null,
    parent,
    children: () => (children ??= makeChildren()),
  };

  return frame;
}

/** @param {Frame[]} frames */
export function invertFrames(frames) {
  const root = invertedFrame(
    frames[0],
    null,
    frames
      .map((frame) => ({ sums: ownSums(frame), next: frame }))
      .filter(({ sums }) => sums[SUM.total] > 0 || sums[SUM.before] > 0),
  );

  root.sums = frames[0].sums;
  return root;
}

/**
 * @param {Frame} frame
 * @returns {Frame[]} From the root down to it.
 */
export function lineageOf(frame) {
  const line = [];

  for (let above = /** @type {Frame | null} */ (frame); above; above = above.parent)
    line.push(above);
  return line.reverse();
}

/**
 * The path from the root to a frame, as the index of each child.
 * @param {Frame} frame
 */
export function spellPath(frame) {
  return lineageOf(frame)
    .slice(1)
    .map((step) => step.parent?.children().indexOf(step))
    .join(".");
}

/**
 * @param {Frame} root
 * @param {string | null} path
 */
export function followPath(root, path) {
  return (path?.split(".") ?? []).reduce(
    (frame, step) => frame.children()[Number(step)] ?? frame,
    root,
  );
}

/**
 * The weight of the stacks that hold a match, each counted once.
 * @param {Frame} frame
 * @param {(frame: Frame) => boolean} matches
 * @param {number} index
 * @returns {number}
 */
export function matchedWeight(frame, matches, index) {
  return matches(frame)
    ? frame.sums[index]
    : frame.children().reduce((sum, child) => sum + matchedWeight(child, matches, index), 0);
}
