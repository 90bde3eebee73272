// SPDX-License-Identifier: GPL-2.0-or-later
// The ways to colour a flame graph.
import { TINTS } from "./canvas.js";
import { data, groupBy } from "./data.js";
import { SUM, ownSums, runningOf } from "./flame_tree.js";

/** @typedef {import("./flame_tree.js").Frame} Frame */

/**
 * @typedef {object} Colouring
 * @property {[string, string][]} key
 * @property {(frame: Frame) => string} colourOf
 * @property {boolean} [splits] Each frame has a stripe of its states.
 */

/** @type {[string, string][]} */
const STATE_KEY = [
  ["running", "running"],
  ["runnable", "waiting for a CPU"],
  ["blocked", "blocked"],
  ["sleep", "asleep"],
  ["softirq", "in interrupts"],
  ["unknown", "unknown"],
];

/**
 * In the order of the key.
 * @param {Frame} frame
 * @returns {{colour: string, meaning: string, weight: number}[]}
 */
export function statesOf({ sums }) {
  const parts = [SUM.runnable, SUM.blocked, SUM.sleep, SUM.irq, SUM.unknown];
  const weights = [runningOf(sums), ...parts.map((index) => sums[index])];

  return STATE_KEY.map(([colour, meaning], index) => ({ colour, meaning, weight: weights[index] }));
}

/** @type {Colouring} */
export const BY_STATE = {
  key: STATE_KEY,
  splits: true,
  colourOf: (frame) => statesOf(frame).reduce((a, b) => (b.weight > a.weight ? b : a)).colour,
};

/** @type {Colouring} */
export const BY_CHANGE = {
  key: [
    ["fell-2", "half or less"],
    ["fell-1", "a tenth less"],
    ["label", "about the same"],
    ["rose-1", "a tenth more"],
    ["rose-2", "twice or more"],
  ],
  colourOf({ sums }) {
    const [after, before] = [sums[SUM.total], sums[SUM.before]];

    if (after > before)
      return after >= 2 * before ? "rose-2" : after >= 1.1 * before ? "rose-1" : "label";
    return 2 * after <= before ? "fell-2" : after <= 0.9 * before ? "fell-1" : "label";
  },
};

/**
 * The heaviest modules have a colour each.
 * @param {Frame[]} frames
 * @returns {Colouring}
 */
export function byModule(frames) {
  const ownWeight = (/** @type {Frame} */ frame) => {
    if (!data.isInverted) return ownSums(frame)[SUM.total];
    return frame.parent === frames[0] ? frame.sums[SUM.total] : 0;
  };
  const modules = [
    ...groupBy(
      frames.filter(({ module }) => module),
      ({ module }) => String(module),
    ),
  ]
    .map(([name, members]) => ({
      name,
      weight: members.reduce((sum, frame) => sum + ownWeight(frame), 0),
    }))
    .sort((a, b) => b.weight - a.weight)
    .slice(0, TINTS)
    .map(({ name }) => name);
  const colours = new Map(modules.map((name, index) => [name, `tint-${index}`]));

  return {
    key: [
      ...modules.map((name) => /** @type {[string, string]} */ ([colours.get(name), name])),
      ["label", "tasks, and the rest"],
    ],
    colourOf: ({ module }) => colours.get(module ?? "") ?? "label",
  };
}
