// SPDX-License-Identifier: GPL-2.0-or-later
// Adds the controls to a flame graph that is already drawn, and listens to the reader.
import { MARGIN, SVG, fitText, readFrames } from "./frames.js";
import { Graph, MEASURES } from "./graph.js";

const XHTML = "http://www.w3.org/1999/xhtml";
const KEYS = "Click or Enter: zoom · Arrows: move · /: search · Esc: back";
const CONTROLS = { y: 54, height: 26 };
const DETAILS_Y = 93;

const picture = document.documentElement;

/** @param {string} id */
function byId(id) {
  return /** @type {Element} */ (document.getElementById(id));
}

/**
 * @param {Element} parent
 * @param {string} namespace
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function addElement(parent, namespace, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS(namespace, tag));

  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 */
function addControl(parent, tag, attributes, text = "") {
  return /** @type {HTMLElementTagNameMap[Tag]} */ (
    addElement(parent, XHTML, tag, attributes, text)
  );
}

/**
 * @param {Element} bar
 * @param {Graph} graph
 */
function addSearch(bar, graph) {
  const input = addControl(bar, "input", { placeholder: "Search", "aria-label": "Search" });
  const result = addControl(bar, "output", { id: "matched" });
  // Frames that are not drawn may match too.
  const lead = document.getElementById("omission") ? "Matched at least" : "Matched";

  input.addEventListener("input", () => {
    const shares = graph.search(input.value).map((share) => `${(100 * share).toFixed(1)}%`);

    if (!input.value) result.value = "";
    else if (graph.compares) result.value = `${lead} ${shares[0]} before, ${shares[1]} after`;
    else result.value = `${lead} ${shares[0]}`;
  });
  return input;
}

/**
 * @param {Element} bar
 * @param {Graph} graph
 */
function addWidths(bar, graph) {
  const select = addControl(bar, "select", { "aria-label": "Widths" });
  const note = byId("widths");
  const usualNote = note.textContent;

  for (const value of Object.keys(MEASURES))
    addControl(select, "option", { value }, `Widths: ${value}`);
  select.addEventListener("change", () => {
    graph.measure = MEASURES[select.value];
    const absent = graph.frames.filter((frame) => !graph.measure(frame)).length;
    const fate = select.value === "after" ? "gone" : "new";

    note.textContent =
      select.value === "both"
        ? usualNote
        : `Width is ${select.value}. Hidden, since they are ${fate}: ${absent} of the frames.`;
    graph.zoomTo(graph.zoomed);
  });
}

/** @param {Element} bar */
function addTheme(bar) {
  let isDark = matchMedia("(prefers-color-scheme: dark)").matches;

  addControl(bar, "button", { id: "theme" }, "Light or dark").addEventListener("click", () => {
    isDark = !isDark;
    picture.style.colorScheme = isDark ? "dark" : "light";
  });
}

/** @param {Graph} graph */
function followPointer(graph) {
  const holder = byId("frames");
  const frameOf = new Map(graph.frames.map((frame) => [/** @type {unknown} */ (frame.box), frame]));

  // Not mouseover, which a scroll by the keyboard would set off.
  holder.addEventListener("mousemove", ({ target }) => graph.point(frameOf.get(target) ?? null));
  holder.addEventListener("mouseleave", () => graph.point(null));
  holder.addEventListener("click", ({ target }) => graph.zoomTo(frameOf.get(target) ?? graph.root));
}

/** @param {Element} box */
function bringIntoView(box) {
  const { top, bottom } = box.getBoundingClientRect();
  const covered = byId("header").getBoundingClientRect().height;

  scrollBy(0, Math.min(top - covered, 0) + Math.max(bottom - innerHeight, 0));
}

/**
 * @param {Graph} graph
 * @param {HTMLInputElement} input
 */
function followKeys(graph, input) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;

    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "Escape" && (input.value || target === input)) {
      input.value = "";
      input.dispatchEvent(new Event("input"));
      input.blur();
    } else if (key === "Escape") {
      graph.zoomTo(graph.root);
    } else if (target === input || target instanceof HTMLSelectElement) {
      return;
    } else if (key === "/") {
      input.focus();
    } else if (key.startsWith("Arrow")) {
      const frame = graph.neighbour(key);

      // Drop the focus, so that Enter acts on the frame.
      if (target instanceof HTMLElement) target.blur();
      graph.point(frame);
      bringIntoView(frame.box);
    } else if (key === "Enter" && graph.current && !(target instanceof HTMLButtonElement)) {
      graph.zoomTo(graph.current);
    } else {
      return;
    }
    event.preventDefault();
  });
}

/** @param {import("./frames.js").Frame[]} frames */
function enliven(frames) {
  const [header, tools] = ["header", "tools"].map(byId);
  const area = addElement(tools, SVG, "foreignObject", { x: MARGIN - 2, ...CONTROLS });
  const bar = addControl(area, "div", { id: "controls" });
  const reset = addControl(bar, "button", { id: "reset" }, "Reset zoom");
  const details = addElement(tools, SVG, "text", {
    id: "details",
    x: MARGIN,
    y: DETAILS_Y,
    "aria-live": "polite",
  });
  const graph = new Graph(frames, () => {
    const [name = "", ...rest] = graph.current?.details ?? [];
    const figures = rest.map((part) => ` · ${part}`).join("");

    reset.disabled = graph.zoomed === graph.root;
    details.textContent = fitText(name, picture.clientWidth / 2) + figures;
  });

  function fitWindow() {
    area.setAttribute("width", String(Math.max(picture.clientWidth - 2 * MARGIN + 4, 0)));
    graph.zoomTo(graph.zoomed);
  }

  picture.classList.add("live");
  picture.removeAttribute("viewBox");
  picture.setAttribute("width", "100%");
  reset.addEventListener("click", () => graph.zoomTo(graph.root));
  addTheme(bar);
  if (graph.compares) addWidths(bar, graph);
  followKeys(graph, addSearch(bar, graph));
  addControl(bar, "span", { id: "keys" }, KEYS);
  followPointer(graph);
  addEventListener("resize", fitWindow);
  addEventListener("scroll", () => header.setAttribute("transform", `translate(0 ${scrollY})`));
  fitWindow();
}

// If the SVG is pasted into an HTML page, it gets no controls.
if (picture instanceof SVGSVGElement && byId("frames").firstElementChild)
  enliven(readFrames(byId("frames")));
