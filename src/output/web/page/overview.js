// SPDX-License-Identifier: GPL-2.0-or-later
// The top of the page: what was read, and how far it can be trusted.
import { data, tableNamed } from "./data.js";
import { button, choice, chosenOf, html } from "./dom.js";
import { formatAmount, formatCount, formatDuration, formatName } from "./format.js";
import { watchState } from "./state.js";

const GRAVE_NOTES = ["truncated", "damaged", "lost_events", "failed"];
const NOTES_SHOWN = 3;
const THEMES = ["auto", "light", "dark"];

export function isPartMissing() {
  return tableNamed("health")
    .values("kind")
    .some((kind) => GRAVE_NOTES.includes(kind));
}

function sourceFacts() {
  const sources = tableNamed("sources");
  const kernel = tableNamed("properties")
    .rows()
    .find((row) => /^kernel$/i.test(row.property));

  return sources.has("trace")
    ? []
    : sources
        .rows()
        .map((source) =>
          [
            sources.length > 1 && source.path,
            source.format,
            source.dur_ns !== null && formatDuration(source.dur_ns),
            source.events !== null && formatCount(source.events, "event"),
            source.cpus && formatCount(source.cpus, "CPU"),
            source.clock && `clock ${source.clock}`,
            sources.length === 1 && kernel?.value,
          ]
            .filter(Boolean)
            .join(" · "),
        );
}

/** @param {HTMLElement[]} sections */
export function pageHeader(sections) {
  const [, command, subject] = /^(\S+ \S+) (.*)$/.exec(document.title) ?? ["", "", document.title];
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const applyTheme = () => {
    const theme = chosenOf("theme", THEMES);

    document.documentElement.dataset.theme =
      theme === "auto" && prefersDark.matches ? "dark" : theme;
  };

  prefersDark.addEventListener("change", applyTheme);
  watchState(["theme"], applyTheme);
  return html(
    "header",
    "",
    html(
      "div",
      "toolbar",
      html("span", "brand", command),
      html(
        "nav",
        "",
        sections.map((part) =>
          button(part.querySelector("h2")?.textContent, () => part.scrollIntoView(), "link"),
        ),
      ),
      choice("theme", "Colours", THEMES),
    ),
    html("h1", "", subject),
    sourceFacts().map((facts) => html("p", "quiet", facts)),
    data.remark && html("p", "quiet", data.remark),
  );
}

/** @param {import("./data.js").Row} note */
function healthLine(note) {
  const place = [
    !note.detail?.includes(note.trace) && note.trace,
    note.cpu !== null && `CPU ${note.cpu}`,
  ]
    .filter(Boolean)
    .join(", ");

  return html(
    "li",
    "",
    html("span", GRAVE_NOTES.includes(note.kind) ? "tag grave" : "tag", formatName(note.kind)),
    ` ${place}${place && ": "}${note.detail}`,
    note.count !== null && html("span", "quiet", ` (${formatAmount(note.count)})`),
  );
}

export function healthPanel() {
  const failures = tableNamed("traces")
    .rows()
    .filter((trace) => trace.status === "failed")
    .map((trace) => ({
      kind: "failed",
      trace: trace.path,
      cpu: null,
      count: null,
      detail: trace.error,
    }));
  const notes = [...failures, ...tableNamed("health").rows()];
  const grave = notes.filter((note) => GRAVE_NOTES.includes(note.kind));
  const others = notes.filter((note) => !GRAVE_NOTES.includes(note.kind));
  const sorted = [...grave, ...others];
  const rest = sorted.slice(NOTES_SHOWN, 200);

  if (!tableNamed("health").columns.length) return null;
  return html(
    "aside",
    { id: "health", class: grave.length ? "health grave" : "health" },
    html(
      "strong",
      "",
      grave.length
        ? "⚠ Part of the recording is missing."
        : others.some(({ kind }) => kind === "inconsistent")
          ? "Nothing is reported lost, but some events do not fit together."
          : "✓ Nothing is reported lost or damaged.",
    ),
    html("ul", "", sorted.slice(0, NOTES_SHOWN).map(healthLine)),
    rest.length > 0 &&
      html(
        "details",
        "",
        html("summary", "", formatCount(sorted.length - NOTES_SHOWN, "more note")),
        html("ul", "", rest.map(healthLine)),
      ),
  );
}
