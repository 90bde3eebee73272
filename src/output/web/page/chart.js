// SPDX-License-Identifier: GPL-2.0-or-later
// Small charts: a frame with axes, and the histogram.
import { fill, html, onWidthChange, svg, withTooltip } from "./dom.js";
import { formatAmount, formatDuration, formatRoundDuration, formatShare } from "./format.js";

/**
 * @typedef {object} Axis
 * @property {(value: number) => number} shareOf How far along it a value lies.
 * @property {[number, string][]} ticks
 */

/** @typedef {(value: number) => number} Placer */

const CHART = { height: 200, left: 56, right: 14, top: 10, bottom: 24 };

/**
 * An axis from the power of ten below the values to the one above them.
 * @param {number[]} values
 * @param {(value: number) => string} format
 * @returns {Axis}
 */
export function logAxis(values, format) {
  const powers = values.map((value) => Math.log10(Math.max(value, 1)));
  const low = Math.floor(powers.reduce((a, b) => Math.min(a, b), powers[0] ?? 0));
  const high = Math.max(Math.ceil(powers.reduce((a, b) => Math.max(a, b), 0)), low + 1);

  return {
    shareOf: (value) => (Math.log10(Math.max(value, 1)) - low) / (high - low),
    ticks: Array.from({ length: high - low + 1 }, (_, i) => [
      10 ** (low + i),
      format(10 ** (low + i)),
    ]),
  };
}

/**
 * @param {number} from
 * @param {number} to
 * @param {(value: number) => string} format
 * @returns {Axis}
 */
export function evenAxis(from, to, format, shares = [0, 0.25, 0.5, 0.75, 1]) {
  return {
    shareOf: (value) => (value - from) / (to - from || 1),
    ticks: shares.map((share) => [from + share * (to - from), format(from + share * (to - from))]),
  };
}

/**
 * @param {Axis} across
 * @param {Axis} up
 * @param {number} width
 * @param {(x: Placer, y: Placer, base: number) => import("./dom.js").Children} drawMarks
 */
function drawChart(across, up, width, drawMarks) {
  const base = CHART.height - CHART.bottom;
  /** @type {Placer} */
  const x = (value) => CHART.left + across.shareOf(value) * (width - CHART.left - CHART.right);
  /** @type {Placer} */
  const y = (value) => base - up.shareOf(value) * (base - CHART.top);
  let taken = -Infinity;

  return svg(
    "svg",
    { width, height: CHART.height, role: "img" },
    up.ticks.map(([value, label]) => [
      svg("line", {
        class: "grid",
        x1: CHART.left,
        x2: width - CHART.right,
        y1: y(value),
        y2: y(value),
      }),
      svg("text", { x: CHART.left - 6, y: y(value) + 4, "text-anchor": "end" }, label),
    ]),
    across.ticks.map(([value, label]) => {
      const half = 3.4 * label.length;
      const middle = Math.max(half, Math.min(x(value), width - half));

      if (middle - half < taken) return null;
      taken = middle + half + 10;
      return [
        svg("line", { class: "grid", x1: x(value), x2: x(value), y1: base, y2: base + 5 }),
        svg("text", { x: middle, y: base + 17, "text-anchor": "middle" }, label),
      ];
    }),
    drawMarks(x, y, base),
  );
}

/**
 * @param {string} title
 * @param {Axis} across
 * @param {Axis} up
 * @param {(x: Placer, y: Placer, base: number) => import("./dom.js").Children} drawMarks
 * @param {import("./dom.js").Children} below
 */
export function chart(title, across, up, drawMarks, below = null) {
  const area = html("div", { class: "chart", "aria-label": title });

  onWidthChange(area, () => fill(area, drawChart(across, up, area.clientWidth, drawMarks)));
  return html("figure", "", html("figcaption", "", title), area, below);
}

/**
 * Both axes are logarithmic, since the rare long cases are the point.
 * @param {string} title
 * @param {import("./data.js").Row[]} allBuckets
 * @param {[string, string][]} series Columns and their colours.
 */
export function histogramChart(title, allBuckets, series) {
  // A logarithmic axis has no place for 0.
  const buckets = allBuckets.filter((bucket) => bucket.from_ns);
  const zeros = allBuckets.find((bucket) => !bucket.from_ns);
  const below =
    zeros &&
    html(
      "p",
      "quiet",
      `And of length 0: ${series.map(([name]) => formatAmount(zeros[name])).join(", then ")}.`,
    );
  const across = logAxis(
    buckets.flatMap((bucket) => [bucket.from_ns, bucket.to_ns]),
    formatRoundDuration,
  );
  // The counts are multiplied by ten, so that a count of 1 still has a bar.
  const up = logAxis(
    [1, ...buckets.flatMap((bucket) => series.map(([name]) => 10 * bucket[name]))],
    (value) =>
      value > 1 ? Intl.NumberFormat("en-US", { notation: "compact" }).format(value / 10) : "",
  );

  return chart(
    title,
    across,
    up,
    (x, y, base) =>
      series.map(([name, colour], place) => {
        const all = allBuckets.reduce((sum, bucket) => sum + bucket[name], 0);

        return buckets
          .filter((bucket) => bucket[name])
          .map((bucket) => {
            const width = Math.max(x(bucket.to_ns) - x(bucket.from_ns) - 2, 2) / series.length;

            return withTooltip(
              svg("rect", {
                class: `paint-${colour}`,
                rx: 1.5,
                width,
                x: x(bucket.from_ns) + 1 + place * width,
                y: y(10 * bucket[name]),
                height: base - y(10 * bucket[name]),
              }),
              [
                `${formatDuration(bucket.from_ns)} to ${formatDuration(bucket.to_ns)}`,
                `${name}: ${formatAmount(bucket[name])} (${formatShare(bucket[name] / all)})`,
              ],
            );
          });
      }),
    below,
  );
}
