// SPDX-License-Identifier: GPL-2.0-or-later
// Each kind of latency: its figures, its histogram, and how it moved through the trace.
import { chart, evenAxis, histogramChart, logAxis } from "./chart.js";
import { tableNamed } from "./data.js";
import { chooseDelay, delays } from "./delays.js";
import { choice, chosenOf, fill, html, legend, section, svg, withTooltip } from "./dom.js";
import {
  formatAmount,
  formatCount,
  formatDuration,
  formatLength,
  formatName,
  formatRoundDuration,
  formatTime,
} from "./format.js";
import { watchState } from "./state.js";
import { extent, revealTime } from "./view.js";

/** @typedef {import("./data.js").Row} Row */

/**
 * @param {string} name
 * @param {string} kind
 */
function rowsOfKind(name, kind) {
  return tableNamed(name)
    .rows()
    .filter((row) => row.kind === kind);
}

/** @param {Row} totals */
function latencyFigures(totals) {
  const figure = (/** @type {string} */ name, /** @type {string} */ value) =>
    html("div", "", html("dt", "", name), html("dd", "", value));

  return html(
    "dl",
    "figures",
    figure("cases", formatAmount(totals.count)),
    ["p50_ns", "p90_ns", "p99_ns", "p999_ns", "max_ns"].map(
      (name) => totals[name] !== null && figure(formatName(name), formatDuration(totals[name])),
    ),
    totals.unfinished > 0 && figure("cut off by the trace's end", formatAmount(totals.unfinished)),
    totals.unfinished_max_ns > 0 &&
      figure("the longest of those", formatLength(totals.unfinished_max_ns, true)),
    totals.excluded > 0 && figure("left out", formatAmount(totals.excluded)),
  );
}

/** @param {Row} worst */
function revealCase(worst) {
  const delay = delays.find(
    ({ kind, start_ns: start, key }) =>
      kind === worst.kind && start === worst.start_ns && key === worst.key,
  );

  revealTime(worst.start_ns, worst.dur_ns);
  if (delay) chooseDelay(delay);
}

/**
 * @param {Row[]} periods
 * @param {Row[]} worst
 */
function overTimeChart(periods, worst) {
  const [from, to] = [periods[0].from_ns, periods[periods.length - 1].to_ns];
  const decimals = Math.min(9, Math.max(0, 11 - Math.floor(Math.log10(to - from + 1))));
  const filled = periods.filter((period) => period.count);
  const up = logAxis(
    filled.flatMap((period) => [period.p50_ns, period.max_ns]),
    formatRoundDuration,
  );
  const floor = up.ticks[0][0];

  return chart(
    "Over time",
    evenAxis(from, to, (time) => formatTime(time, decimals)),
    up,
    (x, y) => [
      filled.map((period) => {
        const [left, width] = [
          x(period.from_ns),
          Math.max(x(period.to_ns) - x(period.from_ns) - 1, 1),
        ];
        const box = (
          /** @type {string} */ look,
          /** @type {number} */ top,
          /** @type {number} */ end,
        ) => svg("rect", { class: look, x: left, width, y: top, height: end - top });

        return withTooltip(
          svg(
            "g",
            "",
            box("paint-well", y(period.max_ns), y(period.p50_ns)),
            box("paint-band", y(period.p99_ns), y(period.p50_ns)),
            box("paint-accent", y(period.p50_ns) - 1, y(period.p50_ns) + 1),
          ),
          [
            `${formatCount(period.count, "case")} from ${formatTime(period.from_ns)}`,
            ...["p50_ns", "p99_ns", "max_ns"].map(
              (name) => `${formatName(name)} ${formatDuration(period[name])}`,
            ),
          ],
        );
      }),
      worst
        .filter((one) => one.dur_ns >= floor)
        .reverse()
        .map((one) => {
          const dot = svg("circle", {
            class: "paint-task dot",
            cx: x(one.start_ns),
            cy: y(one.dur_ns),
            r: 3.5,
          });

          if (extent.to > extent.from) dot.addEventListener("click", () => revealCase(one));
          return withTooltip(dot, [
            formatDuration(one.dur_ns),
            one.key,
            `from ${formatTime(one.start_ns)}`,
          ]);
        }),
    ],
    legend([
      ["accent", "median"],
      ["band", "up to p99"],
      ["well", "up to the longest"],
      ["task dot", `the ${formatCount(worst.length, "worst case")}`],
    ]),
  );
}

export function latencySection() {
  const all = tableNamed("totals")
    .rows()
    .filter((totals) => (totals.count && totals.max_ns !== null) || totals.unfinished_max_ns);
  const kinds = all.map(({ kind }) => kind);
  const body = html("div");

  if (!all.length || tableNamed("totals").has("trace")) return null;
  watchState(["kind"], () => {
    const kind = chosenOf("kind", kinds);
    const [buckets, periods, worst] = ["histogram", "over_time", "worst"].map((name) =>
      rowsOfKind(name, kind),
    );

    fill(
      body,
      latencyFigures(all[kinds.indexOf(kind)]),
      html(
        "div",
        "columns",
        buckets.length > 0 && histogramChart("Cases by length", buckets, [["count", "running"]]),
        periods.some((period) => period.count) && overTimeChart(periods, worst),
      ),
    );
  });
  return section("latency", "Latency", choice("kind", "Kind of latency", kinds), body);
}
