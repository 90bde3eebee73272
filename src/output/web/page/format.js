// SPDX-License-Identifier: GPL-2.0-or-later
// Numbers and names, for people.
import { data } from "./data.js";

/** @type {[number, string][]} */
const TIME_UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
];
const AMOUNTS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });

/**
 * Three significant digits.
 * @param {number} ns
 */
export function formatDuration(ns) {
  const [size, unit] = TIME_UNITS.find(([least]) => Math.abs(ns) >= least * 0.9995) ?? [1, "ns"];
  const amount = ns / size;

  return `${
    size === 1 || Math.abs(amount) >= 99.95 ? Math.round(amount) : amount.toPrecision(3)
  } ${unit}`;
}

/**
 * @param {number} ns
 * @param {boolean | undefined} isUnfinished The trace ended first.
 */
export function formatLength(ns, isUnfinished) {
  return `${isUnfinished ? "at least " : ""}${formatDuration(ns)}`;
}

/**
 * For an axis: without the zeros at its end.
 * @param {number} ns
 */
export function formatRoundDuration(ns) {
  return formatDuration(ns)
    .replace(/(\.\d*?)0+ /, "$1 ")
    .replace(". ", " ");
}

/** @param {number} amount */
export function formatAmount(amount) {
  return amount && Math.abs(amount) < 0.001 ? amount.toExponential(1) : AMOUNTS.format(amount);
}

/**
 * @param {number} weight
 * @param {string | null} unit
 */
export function formatWeight(weight, unit) {
  return unit === "ns" ? formatDuration(weight) : `${formatAmount(weight)} ${unit ?? ""}`.trim();
}

/** @param {number} share */
export function formatShare(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/** @param {number} time */
export function onTraceClock(time) {
  return data.origin + BigInt(Math.round(time));
}

/**
 * Seconds, as the kernel prints them.
 * @param {number} time
 */
export function formatTime(time, decimals = 6) {
  const ns = onTraceClock(time);
  const digits = String(ns < 0n ? -ns : ns).padStart(10, "0");

  return `${ns < 0n ? "-" : ""}${digits.slice(0, -9)}${decimals ? "." : ""}${digits
    .slice(-9)
    .slice(0, decimals)}`;
}

/**
 * The opposite of formatTime(). NaN for anything else.
 * @param {string} text
 */
export function parseTime(text) {
  const parts = /^(-?)(\d+)(?:\.(\d{0,9}))?$/.exec(text);

  return parts
    ? Number(BigInt(parts[1] + parts[2] + (parts[3] ?? "").padEnd(9, "0")) - data.origin)
    : NaN;
}

/**
 * @param {string | null} comm
 * @param {number | null} tid
 */
export function formatTask(comm, tid) {
  return tid === null ? (comm ?? "") : `${comm ?? "?"}:${tid}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${formatAmount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A column's or a finding's name.
 * @param {string} name
 */
export function formatName(name) {
  return name.replace(/_ns$/, "").replaceAll("_", " ").replace("p999", "p99.9");
}
