// SPDX-License-Identifier: GPL-2.0-or-later
// The worst delays, and the explanation of the chosen one.
import { data, groupBy, tableNamed } from "./data.js";
import { button, fill, html, legend, section, stackedBar } from "./dom.js";
import {
  formatCount,
  formatDuration,
  formatName,
  formatShare,
  formatTask,
  formatTime,
} from "./format.js";
import { getState, setState, watchState } from "./state.js";
import { viewAround } from "./view.js";

/** @typedef {import("./data.js").Row} Row */
/** @typedef {Row & {causes: Row[], chain: Row[], notes: Row[], course: Row[], evidence: Row[],
 *   path: Row[], fault: Row | undefined}} Delay */

const DELAYS_SHOWN = 3;
const CAUSES_SHOWN = 6;
const STEPS_SHOWN = 12;

/** @type {Delay[]} */
export const delays = [];

export function loadDelays() {
  const parts = ["causes", "chain", "notes", "course", "evidence", "path", "findings"];
  const [causes, chain, notes, course, evidence, path, faults] = parts.map((name) =>
    groupBy(tableNamed(name).rows(), (row) => row.delay),
  );

  if (tableNamed("delays").has("trace")) return;
  for (const row of tableNamed("delays").rows()) {
    delays.push({
      ...row,
      causes: causes.get(row.id) ?? [],
      chain: chain.get(row.id) ?? [],
      notes: notes.get(row.id) ?? [],
      course: course.get(row.id) ?? [],
      evidence: evidence.get(row.id) ?? [],
      path: path.get(row.id) ?? [],
      fault: faults.get(row.id)?.[0],
    });
  }
}

export function chosenDelay() {
  return delays.find((delay) => String(delay.id) === getState("delay"));
}

/** @param {Delay} delay */
export function chooseDelay(delay) {
  setState({ delay: delay.id, view: viewAround(delay.start_ns, delay.dur_ns) });
}

/** @param {number} step */
export function chooseNextDelay(step) {
  const chosen = chosenDelay();

  if (delays.length) {
    chooseDelay(
      delays[chosen ? (delays.indexOf(chosen) + step + delays.length) % delays.length : 0],
    );
  }
}

/** @param {string} name */
function causeNamed(name) {
  return data.causes.find((cause) => cause.name === name) ?? { meaning: name, colour: "unknown" };
}

/** @param {string} name */
export function colourOfCause(name) {
  return causeNamed(name).colour;
}

/** @param {Row} cause */
export function nameCause(cause) {
  return (
    [formatTask(cause.comm, cause.tid), cause.detail].filter(Boolean).join(", ") ||
    meaningOfCause(cause)
  );
}

/** @param {Row} cause */
export function meaningOfCause(cause) {
  return causeNamed(cause.cause).meaning;
}

/** @param {Delay} delay */
function nameFinding(delay) {
  return `${delay.certainty === "likely" ? "likely " : ""}${formatName(delay.finding)}`;
}

/** @param {Delay} delay */
function delayCard(delay) {
  const kinds = [...groupBy(delay.causes, (cause) => cause.cause)];
  const card = button(
    [
      html(
        "span",
        "figure",
        delay.unfinished && html("small", "", "at least "),
        formatDuration(delay.dur_ns),
      ),
      html(
        "span",
        "story",
        delay.unfinished && [html("span", "tag grave", "unfinished"), " "],
        html("span", "tag", nameFinding(delay)),
        " ",
        delay.fault?.summary ?? delay.summary,
      ),
      stackedBar(
        kinds.map(([kind, causes]) => [
          colourOfCause(kind),
          causes.reduce((sum, cause) => sum + cause.dur_ns, 0) / delay.dur_ns,
        ]),
      ),
    ],
    () => {
      chooseDelay(delay);
      document.getElementById("explanation")?.closest("section")?.scrollIntoView();
    },
    "delay",
  );

  watchState(["delay"], () => card.setAttribute("aria-pressed", String(chosenDelay() === delay)));
  return card;
}

/** @param {Delay} delay */
function causeTable(delay) {
  const rest = delay.causes.slice(CAUSES_SHOWN);

  return html(
    "table",
    "causes",
    delay.causes
      .slice(0, CAUSES_SHOWN)
      .flatMap((cause) => [
        html(
          "tr",
          "",
          html("td", "quiet", meaningOfCause(cause)),
          html("td", "", nameCause(cause) !== meaningOfCause(cause) && nameCause(cause)),
          html("td", "number", formatDuration(cause.dur_ns)),
          html("td", "number quiet", formatShare(cause.dur_ns / delay.dur_ns)),
          html("td", "", stackedBar([[colourOfCause(cause.cause), cause.dur_ns / delay.dur_ns]])),
        ),
        cause.stack &&
          html(
            "tr",
            "",
            html(
              "td",
              { colspan: 5 },
              html("div", "stack", cause.stack.split(";").reverse().join(" ‹ ")),
            ),
          ),
      ]),
    rest.length > 0 &&
      html(
        "tr",
        "quiet",
        html("td", { colspan: 2 }, formatCount(rest.length, "smaller cause")),
        html("td", "number", formatDuration(rest.reduce((sum, cause) => sum + cause.dur_ns, 0))),
      ),
  );
}

/** @param {Row} link */
function describeWaker(link) {
  const waker =
    link.woken_by === "task"
      ? formatTask(link.waker_comm, link.waker_tid)
      : ({ timer: "a timer", interrupt: "an interrupt" }[String(link.woken_by)] ??
        "something unknown");

  return `${formatTask(link.comm, link.tid)} was woken by ${waker}${
    link.detail ? ` (${link.detail})` : ""
  }.`;
}

/** @param {Delay} delay */
function evidenceList(delay) {
  const rows = delay.evidence.map(({ time_ns, cpu, text }) =>
    html("li", "", `${formatTime(time_ns)}${cpu === null ? "" : ` CPU ${cpu}`}: ${text}`),
  );

  return html("details", "evidence", html("summary", "", "Evidence"), html("ul", "quiet", rows));
}

/** @param {Row} step */
function describeStep(step) {
  const name = formatTask(step.comm, step.tid);
  const length = formatDuration(step.dur_ns);

  if (step.own_ns >= 0.75 * step.dur_ns) return `${name} ${length}`;
  return `${formatCount(step.hops, "short hop")} ${length}${name ? ` (mostly ${name})` : ""}`;
}

/** The longest steps of a process's critical path, in time order. @param {Delay} delay */
function pathList(delay) {
  const byLength = [...delay.path].sort((a, b) => b.dur_ns - a.dur_ns);
  const longest = new Set(byLength.slice(0, STEPS_SHOWN));
  const rest = byLength.slice(STEPS_SHOWN);
  const steps = delay.path
    .filter((step) => longest.has(step))
    .map((step) => `${describeStep(step)}, from ${formatTime(step.start_ns)}`);

  return [
    html("strong", "", "Critical path"),
    html(
      "ol",
      "path",
      steps.map((text) => html("li", "", text)),
    ),
    rest.length > 0 &&
      html(
        "p",
        "quiet",
        `${formatDuration(rest.reduce((sum, step) => sum + step.dur_ns, 0))} in `,
        formatCount(rest.length, "shorter step"),
      ),
  ];
}

export function explanationPanel() {
  const panel = html("div", { id: "explanation", "aria-live": "polite" });

  watchState(["delay"], () => {
    const delay = chosenDelay();

    panel.hidden = !delay;
    fill(
      panel,
      delay && [
        html(
          "div",
          "toolbar",
          html("strong", "", `Delay ${delay.id} of ${delays.length}: ${nameFinding(delay)}`),
          button("‹ Previous", () => chooseNextDelay(-1)),
          button("Next ›", () => chooseNextDelay(1)),
          button("Close", () => setState({ delay: null })),
        ),
        html(
          "div",
          "columns",
          html(
            "div",
            "",
            html("p", "", delay.summary),
            delay.unfinished && html("p", "quiet", "The causes are those up to the trace's end."),
            html(
              "ul",
              "quiet",
              [...delay.chain.map(describeWaker), ...delay.notes.map((note) => note.text)].map(
                (text) => html("li", "", text),
              ),
            ),
            delay.path.length > 0 && pathList(delay),
            delay.advice && html("p", "advice", html("strong", "", "What to do: "), delay.advice),
            evidenceList(delay),
          ),
          causeTable(delay),
        ),
      ],
    );
  });
  return panel;
}

/** @param {boolean} explains Whether the explanation goes here, for want of a timeline. */
export function findingsSection(explains) {
  const cards = delays.map(delayCard);
  const present = new Set(delays.flatMap((delay) => delay.causes.map((cause) => cause.cause)));

  return cards.length
    ? section(
        "findings",
        delays.every((delay) => delay.fault) ? "Findings" : "Worst delays",
        cards.slice(0, DELAYS_SHOWN),
        cards.length > DELAYS_SHOWN &&
          html(
            "details",
            "",
            html("summary", "", formatCount(cards.length - DELAYS_SHOWN, "more delay")),
            cards.slice(DELAYS_SHOWN),
          ),
        legend(
          data.causes
            .filter((cause) => present.has(cause.name))
            .sort((a, b) => a.order - b.order)
            .map((cause) => [cause.colour, cause.meaning]),
        ),
        explains && explanationPanel(),
      )
    : null;
}
