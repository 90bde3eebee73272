// SPDX-License-Identifier: GPL-2.0-or-later
// Many traces: each figure from one to the next, and the traces that stand out.
import { chart, evenAxis, logAxis } from "./chart.js";
import { groupBy, tableNamed } from "./data.js";
import { button, choice, chosenOf, fill, html, legend, section, svg, withTooltip } from "./dom.js";
import { formatCount, formatLength, formatRoundDuration, formatShare } from "./format.js";
import { setState, watchState } from "./state.js";

/** @typedef {{trace: string, value: number, isUnfinished?: boolean}} Figure */
/** @typedef {Figure & {place: number, isOutlier: boolean}} Point */
/** @typedef {{kind: string, title: string, points: Point[], median: number}} Trend */

const STATISTICS = ["p99", "p50", "max", "mean"];
const LEAST_TRACES = 5;
const LEAST_OUTLIER_RATIO = 2;
/** In standard deviations, as the median absolute deviation estimates them. */
const LEAST_OUTLIER_SCORE = 3.5 * 1.4826;
const OUTLIERS_SHOWN = 20;
const CPU_USE = "CPU use";

/** @param {number[]} values */
function medianOf(values) {
  const sorted = [...values].sort((a, b) => a - b);

  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * @param {string} kind
 * @param {string} title
 * @param {Figure[]} values
 * @param {Map<string, number>} places
 * @returns {Trend}
 */
function makeTrend(kind, title, values, places) {
  const median = medianOf(values.map(({ value }) => value));
  const excess = (/** @type {number} */ value) => Math.log((value || 1e-9) / (median || 1e-9));
  const spread = medianOf(values.map(({ value }) => Math.abs(excess(value))));
  const least = Math.max(LEAST_OUTLIER_SCORE * spread, Math.log(LEAST_OUTLIER_RATIO));

  return {
    kind,
    title,
    median,
    points: values
      .map((figure) => ({
        ...figure,
        place: places.get(figure.trace) ?? 0,
        isOutlier: values.length >= LEAST_TRACES && median > 0 && excess(figure.value) >= least,
      }))
      .sort((a, b) => a.place - b.place),
  };
}

/**
 * @param {import("./data.js").Row} totals
 * @param {string} statistic
 * @returns {Figure}
 */
function figureOf(totals, statistic) {
  const isUnfinished = statistic === "max" && totals.unfinished_max_ns > totals.max_ns;
  const value = isUnfinished ? totals.unfinished_max_ns : totals[`${statistic}_ns`];

  return { trace: totals.trace, value, isUnfinished };
}

/**
 * @param {string[]} traces
 * @param {string} statistic
 */
function makeTrends(traces, statistic) {
  const places = new Map(traces.map((trace, place) => [trace, place]));
  const totals = tableNamed("totals")
    .rows()
    .filter((row) => figureOf(row, statistic).value !== null);
  const trends = [...groupBy(totals, (row) => row.kind)].map(([kind, rows]) =>
    makeTrend(
      kind,
      `${kind} ${statistic}`,
      rows.map((row) => figureOf(row, statistic)),
      places,
    ),
  );
  const use = [...groupBy(tableNamed("cpus").rows(), (row) => row.trace)]
    .map(([trace, cpus]) => {
      const [busy, idle] = ["busy_ns", "idle_ns"].map((name) =>
        cpus.reduce((sum, cpu) => sum + cpu[name], 0),
      );

      return { trace, value: busy / (busy + idle) };
    })
    .filter(({ value }) => value >= 0);

  return use.length ? [...trends, makeTrend(CPU_USE, CPU_USE, use, places)] : trends;
}

/**
 * @param {Trend} trend
 * @param {number} value
 */
function formatFigure({ kind }, value, isUnfinished = false) {
  return kind === CPU_USE ? formatShare(value) : formatLength(value, isUnfinished);
}

/** @param {string} trace */
function showTrace(trace) {
  const hasDelays = tableNamed("delays").values("trace").includes(trace);

  setState({ table: hasDelays ? "delays" : "totals", filter: trace, sort: null });
  document.getElementById("tables")?.scrollIntoView();
}

/**
 * @param {Trend} trend
 * @param {string[]} traces
 */
function trendChart(trend, traces) {
  const { kind, points, median } = trend,
    last = traces.length - 1;
  const across = evenAxis(0, last, (place) => traces[place].replace(/^.+(.{21})$/, "…$1"), [0, 1]);
  const up =
    kind === CPU_USE
      ? evenAxis(0, 1, (share) => `${100 * share}%`)
      : logAxis(
          points.map(({ value }) => value),
          formatRoundDuration,
        );

  return chart(
    `${trend.title}: median ${formatFigure(trend, median)}`,
    across,
    up,
    (x, y) => [
      svg("line", { class: "median", x1: x(0), x2: x(last), y1: y(median), y2: y(median) }),
      svg("polyline", {
        class: "trend",
        points: points.map(({ place, value }) => `${x(place)},${y(value)}`).join(" "),
      }),
      points.map(({ trace, place, value, isOutlier, isUnfinished }) => {
        const dot = svg("circle", {
          class: isOutlier ? "paint-task dot" : "paint-running point",
          cx: x(place),
          cy: y(value),
          r: isOutlier ? 5 : points.length > 200 ? 1.5 : 3,
        });

        dot.addEventListener("click", () => showTrace(trace));
        return withTooltip(dot, [trace, formatFigure(trend, value, isUnfinished)]);
      }),
    ],
  );
}

/**
 * Percentiles omit cases that the trace's end cuts off, so those are judged by their maximum.
 * @param {string[]} traces
 * @returns {Trend[]}
 */
function unfinishedTrends(traces) {
  return makeTrends(traces, "max").map((trend) => ({
    ...trend,
    points: trend.points.filter(({ isUnfinished }) => isUnfinished),
  }));
}

/**
 * @param {Trend[]} trends
 * @param {number} traceCount
 */
function outlierList(trends, traceCount) {
  const stories = groupBy(tableNamed("delays").rows(), (row) => `${row.kind} ${row.trace}`);
  const outliers = trends
    .flatMap((trend) =>
      trend.points
        .filter((point) => point.isOutlier)
        .map((point) => ({ ...point, trend, ratio: point.value / trend.median })),
    )
    .sort((a, b) => b.ratio - a.ratio);

  if (traceCount < LEAST_TRACES) {
    return html("p", "quiet", `It takes ${LEAST_TRACES} traces to tell which stand out.`);
  }
  return [
    html(
      "p",
      "quiet",
      outliers.length
        ? `${formatCount(outliers.length, "figure")} at least twice the median, ` +
            "and far beyond how the traces usually differ."
        : "No trace stands out.",
    ),
    outliers
      .slice(0, OUTLIERS_SHOWN)
      .map(({ trace, value, isUnfinished, trend, ratio }) =>
        button(
          [
            html("span", "figure", `${ratio.toFixed(ratio < 10 ? 1 : 0)}×`),
            html(
              "span",
              "story",
              html("strong", "", trace),
              " ",
              html("span", "tag", trend.title),
              ` ${formatFigure(trend, value, isUnfinished)}, `,
              `against ${formatFigure(trend, trend.median)}. `,
              stories.get(`${trend.kind} ${trace}`)?.[0].summary,
            ),
          ],
          () => showTrace(trace),
          "delay",
        ),
      ),
  ];
}

export function trendSections() {
  const traces = tableNamed("traces")
    .rows()
    .filter(({ status }) => status !== "failed")
    .map(({ path }) => path)
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  const outliers = html("div"),
    charts = html("div", "columns");

  if (!traces.length || !(tableNamed("totals").length || tableNamed("cpus").length)) return [];
  watchState(["statistic"], () => {
    const statistic = chosenOf("statistic", STATISTICS),
      trends = makeTrends(traces, statistic);
    const unfinished = statistic === "max" ? [] : unfinishedTrends(traces);

    fill(outliers, outlierList([...trends, ...unfinished], traces.length));
    fill(
      charts,
      trends.map((trend) => trendChart(trend, traces)),
    );
  });
  return [
    section("outliers", "Outliers", choice("statistic", "Statistic", STATISTICS), outliers),
    section(
      "trends",
      "Trends",
      html("p", "quiet", `${formatCount(traces.length, "trace")}, in the order of their paths.`),
      legend([
        ["running point", "a trace"],
        ["task dot", "an outlier"],
      ]),
      charts,
    ),
  ];
}
