// SPDX-License-Identifier: GPL-2.0-or-later
// Shows tables that can be sorted and filtered, except those that only feed a chart.
import { data } from "./data.js";
import { button, choice, chosenOf, fill, html, searchBox, section } from "./dom.js";
import {
  formatAmount,
  formatCount,
  formatLength,
  formatName,
  formatTime,
  formatWeight,
} from "./format.js";
import { getState, setState, watchState } from "./state.js";
import { extent, revealTime } from "./view.js";

/** @typedef {import("./data.js").Table} Table */
/** @typedef {import("./data.js").Column} Column */

const ONLY_DRAWN = ["lanes", "segments", "levels", "course", "tree", "tree_changes"];
const FIRST_TABLES = [
  "violations",
  "changes",
  "traces",
  "tasks",
  "functions",
  "cpus",
  "latency",
  "worst",
];
const ROWS_AT_FIRST = 15;

/** @param {Column} column */
function isWordy({ type }) {
  return type === "text" || type === "prose";
}

/**
 * @param {Table} table
 * @param {number} index
 */
function isPartOfMore(table, index) {
  return ["unfinished", "partial"].some((name) => table.values(name)[index] === true);
}

/**
 * The times of `functions` cover complete calls, while the flame graph has the partial ones too.
 * @param {Table} table
 * @param {number} index
 */
function lacksPartialCalls(table, index) {
  return table.name === "functions" && table.values("partial_calls")[index] > 0;
}

/**
 * @param {Table} table
 * @param {Column} column
 * @param {number} index
 */
function formatCell(table, { name, type, values }, index) {
  const value = values[index];

  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number" || type === "id") return String(value ?? "");
  if (type === "time") return formatTime(value);
  if (
    lacksPartialCalls(table, index) &&
    table.values("unit")[index] === "ns" &&
    (type === "weight" || type === "duration") &&
    !["min_ns", "max_ns"].includes(name)
  )
    return table.values("calls")[index] ? `\u2265 ${formatWeight(value, "ns")}` : "unknown";
  if (type === "duration")
    return formatLength(value, name === "dur_ns" && isPartOfMore(table, index));
  if (
    table.values("unit")[index] === "ns" &&
    (type === "weight" || name === "before" || name === "after")
  )
    return formatWeight(value, "ns");
  return formatAmount(value);
}

/**
 * The indexes of the rows that the filter lets through, in the chosen order.
 * @param {Table} table
 */
function selectRows(table) {
  const needle = getState("filter")?.toLowerCase();
  const searched = table.columns.filter((column) => isWordy(column) || column.type === "id");
  const indexes = [...Array(table.length).keys()].filter(
    (index) =>
      !needle ||
      searched.some(({ values }) =>
        String(values[index] ?? "")
          .toLowerCase()
          .includes(needle),
      ),
  );
  const [, minus, name] = /^(-?)(.*)$/s.exec(getState("sort") ?? "") ?? [];
  const values = table.values(name);

  // Unknown values come last in either direction.
  return indexes.sort(
    (a, b) =>
      Number(values[a] === null) - Number(values[b] === null) ||
      (Number(values[a] > values[b]) - Number(values[a] < values[b])) * (minus ? -1 : 1),
  );
}

/** @param {Column} column */
function headerCell(column) {
  const [up, down] = [column.name, `-${column.name}`],
    sort = getState("sort");
  const risesFirst = isWordy(column) || column.type === "id" || column.type === "time";
  const next = sort === up ? down : sort === down || risesFirst ? up : down;

  return html(
    "th",
    {
      class: isWordy(column) ? null : "number",
      scope: "col",
      "aria-sort": sort === up ? "ascending" : sort === down ? "descending" : null,
    },
    button(
      formatName(column.name),
      () => {
        setState({ sort: next });
        /** @type {HTMLElement | null} */ (document.querySelector("[aria-sort] button"))?.focus();
      },
      "link",
    ),
  );
}

/**
 * @param {Table} table
 * @param {Column} column
 * @param {number} index
 */
function bodyCell(table, column, index) {
  const text = formatCell(table, column, index),
    time = column.values[index];
  const length = table.values(column.name === "max_at_ns" ? "max_ns" : "dur_ns")[index];
  const isOnTimeline =
    ["start_ns", "max_at_ns"].includes(column.name) &&
    time !== null &&
    extent.to > extent.from &&
    length > 0;

  return html(
    "td",
    isWordy(column) ? column.type : "number",
    isOnTimeline ? button(text, () => revealTime(time, length), "link") : text,
  );
}

/**
 * @param {HTMLElement} place
 * @param {Table} table
 * @param {number} most
 */
function showRows(place, table, most) {
  const indexes = selectRows(table);
  const columns = table.columns.filter(
    ({ values }) => !table.length || values.some((value) => value !== null),
  );
  const scrolled = place.firstElementChild?.scrollLeft ?? 0;

  fill(
    place,
    html(
      "div",
      "wide",
      html(
        "table",
        "rows",
        html("thead", "", html("tr", "", columns.map(headerCell))),
        html(
          "tbody",
          "",
          indexes.slice(0, most).map((index) =>
            html(
              "tr",
              "",
              columns.map((column) => bodyCell(table, column, index)),
            ),
          ),
        ),
      ),
    ),
    html(
      "div",
      "toolbar quiet",
      indexes.length > most
        ? `${most} of ${formatCount(indexes.length, "row")}.`
        : `${formatCount(indexes.length, "row")}.`,
      table.leftOut > 0 && ` ${formatAmount(table.leftOut)} more are not in this page.`,
      indexes.slice(0, most).some((index) => lacksPartialCalls(table, index)) &&
        " Times cover complete calls; the flame graph has the partial ones too.",
      indexes.length > most && button("Show more", () => showRows(place, table, most + 200)),
    ),
  );
  place.firstElementChild?.scrollTo(scrolled, 0);
}

/** @param {boolean} withDrawn Nothing else has shown those that are meant to be drawn. */
export function tablesSection(withDrawn) {
  const rank = (/** @type {Table} */ { name }) =>
    FIRST_TABLES.includes(name) ? FIRST_TABLES.indexOf(name) : FIRST_TABLES.length;
  const tables = data.tables
    .filter(
      (table) =>
        (table.length || table === data.tables[0]) &&
        (withDrawn || !ONLY_DRAWN.includes(table.name)),
    )
    .sort((a, b) => rank(a) - rank(b));
  const names = tables.map(({ name }) => name),
    place = html("div");

  if (!tables.length) return null;
  watchState(["table", "sort", "filter"], () =>
    showRows(place, tables[names.indexOf(chosenOf("table", names))], ROWS_AT_FIRST),
  );
  return section(
    "tables",
    "Tables",
    choice("table", "Table", names, { sort: null, filter: null }),
    html("div", "toolbar", searchBox("filter", "Filter the rows")),
    place,
  );
}
