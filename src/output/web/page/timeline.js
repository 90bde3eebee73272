// SPDX-License-Identifier: GPL-2.0-or-later
// The timeline's section: its controls, and what is under the pointer.
import { Brush, keepDrawn } from "./canvas.js";
import { tableNamed } from "./data.js";
import { explanationPanel } from "./delays.js";
import { button, fill, hideTooltip, html, legend, searchBox, section, showTooltip } from "./dom.js";
import { formatAmount, formatDuration, formatTime } from "./format.js";
import {
  endOf,
  firstFrom,
  heldUntil,
  lanes,
  nameOfWhole,
  pinnedTasks,
  shownTracks,
} from "./lanes.js";
import { getState, setState, watchState } from "./state.js";
import { listenToTimeline, timeAt } from "./timeline_input.js";
import {
  HEAD_HEIGHT,
  bandOf,
  paintArrow,
  paintHighlight,
  paintTimeline,
} from "./timeline_paint.js";
import { searchTimeline, showNextMatch } from "./timeline_search.js";
import { describeDroppedDetail, describeSegment } from "./timeline_words.js";
import { currentView, zoomView } from "./view.js";

/** @typedef {import("./lanes.js").Track} Track */
/** @typedef {{track: Track, strip: import("./lanes.js").Strip, item: number}} Hit */

const REACH_PIXELS = 3;
/** @type {Record<string, string>} Of the lanes that have none of their own. */
const COLOURS = { lost: "unknown", counter: "unknown", suspended: "label" };

/** @param {Track[]} tracks */
function pinTasks(tracks) {
  setState({ tasks: [...new Set(tracks)].map(({ task }) => task).join(",") || "none" });
}

function taskChooser() {
  const list = html(
    "select",
    { "aria-label": "Add a task's lane" },
    html("option", "", "Add a task…"),
    lanes.tasks.map(({ title }) => html("option", "", title)),
  );
  const chips = html("div", "chips");

  list.addEventListener("change", () => {
    if (list.selectedIndex) pinTasks([...pinnedTasks(), lanes.tasks[list.selectedIndex - 1]]);
    list.selectedIndex = 0;
  });
  watchState(["tasks", "delay"], () =>
    fill(
      chips,
      pinnedTasks().map((track) =>
        button(
          `${track.title} ×`,
          () => pinTasks(pinnedTasks().filter((other) => other !== track)),
          { "aria-label": `Remove the lane of ${track.title}` },
        ),
      ),
      list,
    ),
  );
  return chips;
}

class Timeline {
  constructor() {
    this.canvas = html("canvas", { tabindex: 0, role: "application" });
    this.content = html("div", "", this.canvas);
    this.scroller = html("div", "scroller", this.content);
    this.input = searchBox("find", "Find a task, interrupt or mark");
    this.matchCount = html("span", { class: "quiet", role: "status" });
    /** @type {Track[]} */
    this.tracks = [];
    /** @type {Map<Track, number>} */
    this.tops = new Map();
    /** @type {import("./timeline_search.js").Found | null} */
    this.found = null;
    this.match = -1;
    /** @type {import("./view.js").TimeRange | null} */
    this.selection = null;
    /** @type {Hit | null} A wait under the pointer, whose waker is shown. */
    this.wait = null;
    this.redraw = keepDrawn(this.canvas, ["view", "delay", "tasks", "find"], () => this.draw());

    watchState(["delay", "tasks"], () => {
      this.tracks = shownTracks();
      this.wait = null;
    });
    watchState(["delay"], () => this.scroller.scrollTo(0, 0));
    watchState(["find"], () => this.find(getState("find")));
    this.scroller.addEventListener("scroll", this.redraw);
    this.canvas.addEventListener("pointerleave", (event) => {
      if (event.pointerType === "mouse") hideTooltip();
    });
    this.input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !this.found) return;
      this.match = showNextMatch(this.found, this.match, event.shiftKey ? -1 : 1);
      this.showMatchCount();
    });
    listenToTimeline(this);
  }

  left = () => (this.canvas.clientWidth < 560 ? 92 : 156);

  search = () => this.input.focus();

  /** @param {import("./view.js").TimeRange | null} range */
  select(range) {
    this.selection = range;
    this.redraw();
  }

  /** @param {string | null} query */
  find(query) {
    this.found = query ? searchTimeline(query) : null;
    this.match = -1;
    this.showMatchCount();
  }

  showMatchCount() {
    const count = formatAmount(this.found?.places.length ?? 0);

    this.matchCount.textContent = !this.found
      ? ""
      : this.match < 0
        ? `${count} found`
        : `${formatAmount(this.match + 1)} of ${count}`;
  }

  draw() {
    const height = this.tracks.reduce((sum, track) => sum + track.height, HEAD_HEIGHT);
    const brush = new Brush(this.canvas, Math.min(height, Math.max(innerHeight * 0.7, 300)));
    const view = currentView();
    let top = HEAD_HEIGHT - this.scroller.scrollTop;

    this.content.style.height = `${height}px`;
    this.scroller.style.height = `${brush.height}px`;
    this.tops = new Map(this.tracks.map((track) => [track, (top += track.height) - track.height]));
    const scene = {
      brush,
      view,
      left: this.left(),
      tops: this.tops,
      matches: this.found?.matches ?? null,
    };
    const arrows = paintTimeline(scene);

    if (this.wait) paintArrow(scene, this.wait.track, this.wait.strip, this.wait.item);
    if (this.selection) {
      const { from, to } = this.selection;

      paintHighlight(scene, from, to, 0.2);
      brush.box("card", 0, 26, scene.left, 18);
      brush.text("accent", formatDuration(to - from), 8, 35, scene.left);
    }
    this.canvas.setAttribute(
      "aria-label",
      `Timeline from ${formatTime(view.from)} to ${formatTime(
        view.to,
      )}; ${arrows} wake-up arrows; lanes: ${this.tracks.map(({ title }) => title).join(", ")}`,
    );
  }

  /** @param {MouseEvent} event */
  trackAt({ offsetY: y }) {
    return y < HEAD_HEIGHT
      ? undefined
      : [...this.tops].find(([track, top]) => y >= top && y < top + track.height);
  }

  /**
   * The nearest segment within reach, and of those that the pointer is on, the shortest.
   * @param {MouseEvent} event
   * @returns {Hit | undefined}
   */
  hitAt(event) {
    const [track, top] = this.trackAt(event) ?? [null, 0];
    const time = timeAt(this, event.offsetX),
      y = event.offsetY - top;
    const reach = timeAt(this, event.offsetX + REACH_PIXELS) - time;

    if (!track || event.offsetX < this.left()) return undefined;
    return track.strips
      .flatMap((strip) => {
        const band = bandOf(track, strip),
          place = firstFrom(strip, time),
          first = Math.max(place - 1, 0);

        if (y < band.top - 1 || y > band.top + band.height + 1) return [];
        return strip.items.slice(first, place + 1).map((item, step) => {
          const start = strip.columns.start_ns[item];
          const end =
            strip.kind === "counter" ? heldUntil(strip, first + step) : endOf(strip, item);

          return {
            track,
            strip,
            item,
            length: end - start,
            distance: Math.max(start - time, time - end, 0),
          };
        });
      })
      .filter(({ distance }) => distance <= reach)
      .sort((a, b) => a.distance - b.distance || a.length - b.length)[0];
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const hit = this.hitAt(event),
      track = this.trackAt(event)?.[0],
      title = track?.title;
    const wait = hit?.strip.kind === "runnable" ? hit : null;

    if (hit) showTooltip(event, describeSegment(hit.track, hit.strip, hit.item));
    else if (title && event.offsetX < this.left()) showTooltip(event, [title]);
    else if (track?.type === "counter") showTooltip(event, [`${title}: not known here`]);
    else hideTooltip();
    if (wait?.item !== this.wait?.item) this.redraw();
    this.wait = wait;
  }

  /** @param {MouseEvent} event */
  click(event) {
    const hit = this.hitAt(event);
    const task =
      hit?.strip.kind === "busy" &&
      lanes.tasks.find((track) => track.task === hit.strip.columns.task[hit.item]);

    this.hover(event);
    if (task) pinTasks([...pinnedTasks(), task]);
  }
}

function timelineLegend() {
  /** @type {[string, string][]} */
  const entries = [
    ["running", "running"],
    ["runnable", "waiting for a CPU"],
    ["blocked", "blocked"],
    ["sleep", "asleep"],
    ["hardirq", "hard interrupt"],
    ["softirq", "soft interrupt"],
    ["label", "suspended"],
    ["unknown", "unknown or lost"],
  ];

  return legend(
    entries.filter(([colour]) => lanes.rows.some(({ kind }) => (COLOURS[kind] ?? kind) === colour)),
  );
}

export function timelineSection() {
  if (!lanes.cpus.length && !lanes.others.length) return null;
  const timeline = new Timeline();

  return section(
    "timeline",
    "Timeline",
    explanationPanel(),
    html(
      "div",
      "toolbar",
      timeline.input,
      timeline.matchCount,
      html("span", "spring"),
      button("+", () => zoomView(1 / 2), { "aria-label": "Zoom in" }),
      button("−", () => zoomView(2), { "aria-label": "Zoom out" }),
      button(nameOfWhole(), () => setState({ view: "all" })),
    ),
    timeline.scroller,
    timelineLegend(),
    lanes.tasks.length > 0 && taskChooser(),
    html("p", { id: "detail", class: "quiet" }, describeDroppedDetail(tableNamed("tasks").length)),
    html(
      "p",
      "quiet hint",
      "Drag to pan, Shift-drag to measure and zoom, click a span for its task's lane. After a " +
        "click, the wheel and W S zoom, A D pan, N P step through the delays, " +
        "0 shows all, and / searches.",
    ),
  );
}
