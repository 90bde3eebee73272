// SPDX-License-Identifier: GPL-2.0-or-later
// Elements and controls. Strings only ever become text nodes, or the values of attributes.
import { getState, setState, watchState } from "./state.js";

/** @typedef {Node | string | null | undefined | false | ArrayLike<any>} Children Arrays nest. */
/** @typedef {Record<string, string | number | null>} Attributes */

/**
 * @param {Element} parent
 * @param {Children[]} children
 */
function appendAll(parent, children) {
  for (const child of children) {
    if (Array.isArray(child)) appendAll(parent, child);
    else if (child) parent.append(/** @type {Node | string} */ (child));
  }
}

/**
 * @param {Element} parent
 * @param {Children[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  appendAll(parent, children);
}

/**
 * @template {Element} Made
 * @param {Made} made
 * @param {string | Attributes} attributes A string is the class.
 * @param {Children[]} children
 */
function furnish(made, attributes, children) {
  const all = typeof attributes === "string" ? { class: attributes || null } : attributes;

  for (const [name, value] of Object.entries(all)) {
    if (value !== null) made.setAttribute(name, String(value));
  }
  appendAll(made, children);
  return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes
 * @param {Children[]} children
 */
export function html(tag, attributes = "", ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes
 * @param {Children[]} children
 */
export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Children[]} children
 */
export function section(id, title, ...children) {
  return html("section", { id }, html("h2", "", title), children);
}

/**
 * @param {Children} label
 * @param {() => void} act
 * @param {string | Attributes} attributes
 */
export function button(label, act, attributes = "") {
  const made = html("button", attributes, label);

  made.addEventListener("click", act);
  return made;
}

/**
 * The key's value, if it is one of these; else the first.
 * @param {string} key
 * @param {string[]} values
 */
export function chosenOf(key, values) {
  return values.find((value) => value === getState(key)) ?? values[0];
}

/**
 * A row of buttons, of which one is pressed.
 * @param {string} key
 * @param {string} label
 * @param {string[]} values
 * @param {Record<string, null>} resets Other keys, which a new choice makes meaningless.
 */
export function choice(key, label, values, resets = {}) {
  const buttons = values.map((value, index) =>
    button(value, () => setState({ [key]: index ? value : null, ...resets })),
  );

  watchState([key], () =>
    buttons.forEach((item, index) => {
      item.setAttribute("aria-pressed", String(values[index] === chosenOf(key, values)));
    }),
  );
  return html("div", { class: "choice", role: "group", "aria-label": label }, buttons);
}

/**
 * @param {string} key
 * @param {string} label
 */
export function searchBox(key, label) {
  const input = html("input", { type: "search", placeholder: label, "aria-label": label });

  input.addEventListener("input", () => setState({ [key]: input.value }));
  watchState([key], () => {
    input.value = getState(key) ?? "";
  });
  return input;
}

/** @param {string} colour The name of one in the style. */
function swatch(colour) {
  return html("i", `swatch paint-${colour}`);
}

/** @param {[string, string][]} entries Colours and their meanings. */
export function legend(entries) {
  return html(
    "ul",
    "legend",
    entries.map(([colour, meaning]) => html("li", "", swatch(colour), meaning)),
  );
}

/** @param {[string, number][]} parts Colours and their shares. */
export function stackedBar(parts) {
  return html(
    "span",
    "bar",
    parts.map(([colour, share]) => {
      const part = html("i", `paint-${colour}`);

      part.style.width = `${100 * share}%`;
      return part;
    }),
  );
}

const tooltip = html("div", { id: "tooltip", role: "tooltip", hidden: "" });

export function hideTooltip() {
  tooltip.hidden = true;
}

/**
 * @param {MouseEvent} event
 * @param {(string | null | false)[]} lines The first is the title.
 */
export function showTooltip(event, lines) {
  const gap = 14;

  fill(
    tooltip,
    lines.map((line, index) => line && html(index ? "div" : "strong", "", line)),
  );
  document.body.append(tooltip);
  tooltip.hidden = false;
  tooltip.style.left = "0";
  const below = event.clientY + gap + tooltip.offsetHeight < innerHeight;
  const rightmost = document.documentElement.clientWidth - tooltip.offsetWidth - 4;

  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + gap, rightmost))}px`;
  tooltip.style.top = `${event.clientY + (below ? gap : -gap - tooltip.offsetHeight)}px`;
}

/**
 * @param {SVGElement} target
 * @param {(string | null | false)[]} lines
 */
export function withTooltip(target, lines) {
  target.addEventListener("pointermove", (event) => showTooltip(event, lines));
  target.addEventListener("pointerleave", hideTooltip);
  return target;
}

/**
 * @param {Element} target
 * @param {() => void} draw
 */
export function onWidthChange(target, draw) {
  let width = 0;

  new ResizeObserver(() => {
    if (target.clientWidth === width) return;
    width = target.clientWidth;
    // Drawing changes heights, which is not allowed inside a ResizeObserver.
    requestAnimationFrame(draw);
  }).observe(target);
}

addEventListener("scroll", hideTooltip, true);
