// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph, of one tree or of two compared.
import { Brush, keepDrawn } from "./canvas.js";
import { data, tableNamed } from "./data.js";
import {
  button,
  choice,
  chosenOf,
  fill,
  hideTooltip,
  html,
  legend,
  searchBox,
  section,
  showTooltip,
} from "./dom.js";
import { BY_CHANGE, BY_STATE, byModule, statesOf } from "./flame_colours.js";
import {
  LEFT_OUT,
  SUM,
  followPath,
  invertFrames,
  lineageOf,
  loadFrames,
  matchedWeight,
  ownSums,
  spellPath,
} from "./flame_tree.js";
import { formatCount, formatShare, formatWeight } from "./format.js";
import { getState, setState, watchState } from "./state.js";

/** @typedef {import("./flame_tree.js").Frame} Frame */
/** @typedef {{frame: Frame, x: number, width: number, depth: number}} Placed */

const FRAME_HEIGHT = 19;
const MOST_LEVELS = 300;
const LEAST_FRAME_WIDTH = 0.7;
const DIRECTIONS = ["top down", "inverted"];
const WIDTHS = ["after", "before"];

/** @param {number} complete */
function describeCalls(complete, partial = 0) {
  return [
    (complete > 0 || !partial) && formatCount(complete, "complete call"),
    partial > 0 && `${formatCount(partial, "partial call")}, not in the times of the table`,
  ]
    .filter(Boolean)
    .join(" and ");
}

class Flame {
  /** @param {import("./data.js").Table} table */
  constructor(table) {
    this.frames = loadFrames(table);
    this.unit = table.values("unit")[0];
    this.compares = table.has("before");
    /** @type {Record<string, import("./flame_colours.js").Colouring>} */
    this.colourings = {
      ...(this.compares && { "by change": BY_CHANGE }),
      ...(typeof table.values("sleep_ns")[0] === "number" && { "by state": BY_STATE }),
      "by module": byModule(this.frames),
    };
    /** @type {Frame | undefined} */
    this.inverted = undefined;
    /** @type {Placed[]} */
    this.placed = [];
    this.canvas = html("canvas", { tabindex: 0, role: "application" });
    this.input = searchBox("function", "Find a function");
    keepDrawn(this.canvas, ["direction", "colours", "widths", "frame", "function"], () =>
      this.draw(),
    );

    this.canvas.addEventListener("pointermove", (event) => this.hover(event));
    this.canvas.addEventListener("pointerleave", hideTooltip);
    this.canvas.addEventListener("click", (event) => this.zoomTo(this.frameAt(event)));
    this.canvas.addEventListener("keydown", (event) => this.press(event));
  }

  colouring() {
    return this.colourings[chosenOf("colours", Object.keys(this.colourings))];
  }

  weighedBy() {
    return this.compares && chosenOf("widths", WIDTHS) === "before" ? SUM.before : SUM.total;
  }

  /** With --callers, the tree arrives already inverted. */
  isInverted() {
    return data.isInverted || chosenOf("direction", DIRECTIONS) === "inverted";
  }

  focused() {
    const inverts = this.isInverted() && !data.isInverted;

    return followPath(
      inverts ? (this.inverted ??= invertFrames(this.frames)) : this.frames[0],
      getState("frame"),
    );
  }

  /** @returns {((frame: Frame) => boolean) | null} */
  matcher() {
    const needle = getState("function")?.toLowerCase();

    return needle ? ({ name }) => name.toLowerCase().includes(needle) : null;
  }

  /** @param {Frame | null | undefined} frame */
  zoomTo(frame) {
    if (frame) setState({ frame: spellPath(frame) });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const frame = this.focused(),
      siblings = frame.parent?.children() ?? [];
    /** @type {Record<string, Frame | null | undefined>} */
    const targets = {
      ArrowUp: frame.parent,
      ArrowDown: frame.children()[0],
      ArrowLeft: siblings[siblings.indexOf(frame) - 1],
      ArrowRight: siblings[siblings.indexOf(frame) + 1],
      Escape: lineageOf(frame)[0],
    };

    if (event.key === "/") this.input.focus();
    else if (event.key in targets && !event.altKey) this.zoomTo(targets[event.key]);
    else return;
    event.preventDefault();
  }

  /** @param {number} width */
  layOut(width) {
    const index = this.weighedBy(),
      focus = this.focused();
    const scale = width / (focus.sums[index] || 1);
    const line = lineageOf(focus).slice(-MOST_LEVELS / 2);
    const placed = line.map((frame, depth) => ({ frame, x: 0, width, depth }));

    for (let next = placed.length - 1; next < placed.length; next++) {
      const { frame, depth } = placed[next];
      let x = placed[next].x;

      for (const child of depth < MOST_LEVELS ? frame.children() : []) {
        const room = child.sums[index] * scale;

        if (room >= LEAST_FRAME_WIDTH)
          placed.push({ frame: child, x, width: room, depth: depth + 1 });
        x += room;
      }
    }
    return placed;
  }

  draw() {
    this.placed = this.layOut(this.canvas.clientWidth);
    const brush = new Brush(
      this.canvas,
      (this.placed[this.placed.length - 1].depth + 1) * FRAME_HEIGHT,
    );
    const { colourOf, splits } = this.colouring(),
      matches = this.matcher();

    for (const { frame, x, width, depth } of this.placed) {
      const y = depth * FRAME_HEIGHT,
        inner = width > 2 ? width - 1 : width;
      const isDim = matches && !matches(frame);
      let stripe = x;

      // Hatching is see-through, and the names are dark in either theme.
      if (colourOf(frame) === "unknown" && !isDim)
        brush.box("label", x, y, inner, FRAME_HEIGHT - 1);
      brush.box(colourOf(frame), x, y, inner, FRAME_HEIGHT - 1, isDim ? 0.22 : 1);
      for (const { colour, weight } of splits && !isDim && width > 8 ? statesOf(frame) : []) {
        const length = (inner * weight) / (frame.sums[SUM.total] || 1);

        brush.box(colour, stripe, y + FRAME_HEIGHT - 4, length, 3);
        stripe += length;
      }
      brush.text(isDim ? "quiet" : "on-light", frame.name, x + 4, y + 8, width - 8);
    }
    this.canvas.setAttribute(
      "aria-label",
      `Flame graph of ${this.focused().name}, over ${this.focused()
        .children()
        .slice(0, 5)
        .map(({ name }) => name)
        .join(", ")}`,
    );
  }

  /** @param {MouseEvent} event */
  frameAt({ offsetX, offsetY }) {
    return this.placed.find(
      ({ x, width, depth }) =>
        depth === Math.floor(offsetY / FRAME_HEIGHT) && offsetX >= x && offsetX < x + width,
    )?.frame;
  }

  /** @param {Frame} frame */
  describe(frame) {
    const { sums } = frame,
      [total, before] = [sums[SUM.total], sums[SUM.before]];
    const weigh = (/** @type {number} */ weight) => formatWeight(weight, this.unit);
    const knowsOwn = !this.isInverted() && frame.name !== LEFT_OUT;

    if (this.compares) {
      return [
        `${weigh(before)} before, ${weigh(total)} after`,
        before && total ? `${(total / before).toPrecision(3)} times as much` : null,
      ];
    }
    return [
      `${weigh(total)}, ${formatShare(total / this.frames[0].sums[SUM.total])} of all`,
      knowsOwn && `${weigh(ownSums(frame)[SUM.total])} its own`,
      frame.calls !== null && describeCalls(frame.calls, frame.partialCalls),
      ...("by state" in this.colourings
        ? statesOf(frame).map(({ meaning, weight }) => weight > 0 && `${meaning}: ${weigh(weight)}`)
        : []),
    ];
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const frame = this.frameAt(event);

    if (frame) showTooltip(event, [frame.name, frame.module, ...this.describe(frame)]);
    else hideTooltip();
  }
}

/** @param {import("./data.js").Table} table */
function describeAbsent(table) {
  const side = chosenOf("widths", WIDTHS);
  const count = table.values(side).filter((weight) => !weight).length;

  return count ? `Not drawn: ${formatCount(count, "frame")} with no weight ${side}. ` : "";
}

export function flameSection() {
  const table = tableNamed("tree_changes").length ? tableNamed("tree_changes") : tableNamed("tree");

  if (!table.length || table.has("trace")) return null;
  const flame = new Flame(table),
    colourings = Object.keys(flame.colourings);
  const matchCount = html("span", { class: "quiet", role: "status" }),
    key = html("div");
  // Sysprof's name for its samples says no more than the unit does.
  const event = table.values("event")[0]?.replace(/^sample$/, ""),
    hidden = html("span"),
    direction = html("span");

  watchState(["colours"], () => fill(key, legend(flame.colouring().key)));
  watchState(["direction"], () => {
    direction.textContent = `Under each function are its ${
      flame.isInverted() ? "callers" : "callees"
    }. `;
  });
  watchState(["function", "widths"], () => {
    const matches = flame.matcher(),
      [root] = flame.frames,
      index = flame.weighedBy();

    matchCount.textContent =
      matches &&
      `in ${formatShare(matchedWeight(root, matches, index) / (root.sums[index] || 1))} of all`;
    hidden.textContent = flame.compares ? describeAbsent(table) : "";
  });
  return section(
    "flame",
    "Flame graph",
    html(
      "div",
      "toolbar",
      flame.input,
      matchCount,
      html("span", "spring"),
      flame.compares && choice("widths", "Widths", WIDTHS),
      !data.isInverted && choice("direction", "Direction", DIRECTIONS, { frame: null }),
      colourings.length > 1 && choice("colours", "Colours", colourings),
      button("Reset", () => setState({ frame: null, function: null })),
    ),
    key,
    html("div", "scroller tall", flame.canvas),
    html(
      "p",
      "quiet",
      `Width is ${flame.unit === "ns" ? "time" : flame.unit}${event ? ` of ${event}` : ""}${
        flame.compares ? " in a mean run" : ""
      }. `,
      direction,
      hidden,
      table.leftOut > 0 &&
        `${formatCount(table.leftOut, "branch").replace(/hs$/, "hes")} left out, ` +
          "for --min, --depth or the size of the page. ",
      html("span", "hint", "Click a frame to zoom; the arrow keys move, and Escape goes back."),
    ),
  );
}
