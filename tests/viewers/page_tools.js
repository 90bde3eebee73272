// SPDX-License-Identifier: GPL-2.0-or-later
// Finding things on a page's canvases.
import { open } from "./browser.js";

const TITLE_WIDTH = 156;

export async function openPage(t, url, options) {
  const page = await open(t, url, options);
  await page.waitForSelector("body[data-ready]");
  return page;
}

export async function labelOf(page, id) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  return page.getAttribute(`#${id} canvas`, "aria-label");
}

export async function timelineOf(page) {
  const [, from, to, arrows, lanes] = /from (\S+) to (\S+); (\d+) .*lanes: (.*)/.exec(
    await labelOf(page, "timeline"),
  );
  return { from: +from, to: +to, length: to - from, arrows: +arrows, lanes: lanes.split(", ") };
}

// The place on the screen of a time, `y` pixels below the top of the timeline.
export async function pointAt(page, seconds, y) {
  await page.locator("#timeline canvas").scrollIntoViewIfNeeded();
  const { from, length } = await timelineOf(page);
  const box = await page.locator("#timeline canvas").boundingBox();
  return [box.x + TITLE_WIDTH + ((box.width - TITLE_WIDTH) * (seconds - from)) / length, box.y + y];
}

export async function tooltipAt(page, [x, y]) {
  await page.waitForTimeout(100);
  await page.mouse.move(x, y);
  return page.innerText("#tooltip");
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}
