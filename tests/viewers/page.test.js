// SPDX-License-Identifier: GPL-2.0-or-later
// The HTML pages, used as a reader would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root, scratch, tables, write } from "./browser.js";
import { labelOf, openPage, pointAt, press, timelineOf, tooltipAt } from "./page_tools.js";

const HOG = "samples/hog.dat";
const CALLS = "samples/calls.dat";
const hog = write("html", "report", HOG);

function assertNear(got, wanted, tolerance) {
  assert.ok(Math.abs(got - wanted) <= tolerance, `${got} is not ${wanted}`);
}

const [CPU_1, CPU_1_UNDER_CAUSES] = [104, 134];

test("a click on a delay zooms to it, and shows its causes and its wake-up", async (t) => {
  const page = await openPage(t, hog);
  assert.match(await page.innerText("#health"), /Nothing is reported lost/);
  assert.equal((await timelineOf(page)).arrows, 0);
  await page.getByRole("button", { name: /38\.4 ms/ }).click();
  const view = await timelineOf(page);
  assert.ok(view.from < 11.672328 && view.to > 11.7107 && view.length < 0.06);
  assert.equal(view.arrows, 1);
  assert.deepEqual(view.lanes.slice(0, 5), [
    "Causes",
    "CPU 0",
    "CPU 1",
    "rt-victim:133",
    "rt-hog:134",
  ]);
  assert.match(await page.innerText("#explanation .causes"), /rt-hog:134\s+36\.1 ms\s+93\.9%/);
  assert.match(
    await tooltipAt(page, await pointAt(page, 11.6905, 63)),
    /rt-hog:134\s+behind another task, on CPU 1/,
  );
  assert.match(
    await tooltipAt(page, await pointAt(page, 11.6905, CPU_1_UNDER_CAUSES)),
    /rt-hog:134\s+Running on CPU 1/,
  );
  await press(page, "Next ›");
  assert.match(await page.innerText("#explanation"), /Delay 2 of/);
});

test("a process's explanation lists its critical path", async (t) => {
  const why = ["why", "samples/make.dat", "--kind", "process", "--key", "make"];
  const page = await openPage(t, `${write("html", ...why)}#delay=1`);
  assert.match(await page.innerText("#explanation .path"), /cc-b:.*codegen:.*cc-big:.*link:/s);
});

test("the fragment keeps the view", async (t) => {
  const page = await openPage(t, hog);
  await page.getByRole("button", { name: /38\.4 ms/ }).click();
  await press(page, "Zoom in");
  await press(page, "dark");
  await page.locator("#latency").getByRole("button", { name: "sleep" }).click();
  await page.waitForURL(/kind=sleep/);
  const again = await openPage(t, page.url());
  assert.deepEqual(await timelineOf(again), await timelineOf(page));
  assert.equal(await again.innerText("main"), await page.innerText("main"));
  assert.equal(await again.getAttribute("html", "data-theme"), "dark");
  await again.goto(`${hog}#view=11.6,11.7`);
  await again.waitForSelector("#explanation", { state: "hidden" });
  assert.equal((await timelineOf(again)).from, 11.6);
});

test("a fragment that makes no sense shows the whole trace", async (t) => {
  const whole = await timelineOf(await openPage(t, hog));
  for (const fragment of ["view=9,1&delay=x&kind=__proto__", "view=a&table=%00&sort=-%3C"]) {
    assert.deepEqual(await timelineOf(await openPage(t, `${hog}#${fragment}`)), whole);
  }
});

test("keys, the wheel and drags zoom and pan", async (t) => {
  const page = await openPage(t, `${hog}#view=11.60,11.68`);
  const viewAfter = async (act) => {
    await act();
    return timelineOf(page);
  };
  await page.focus("#timeline canvas");
  assertNear((await viewAfter(() => page.keyboard.press("w"))).length, 0.05, 1e-5);
  assertNear((await viewAfter(() => page.keyboard.press("s"))).from, 11.6, 1e-5);
  assertNear((await viewAfter(() => page.keyboard.press("d"))).from, 11.616, 1e-5);
  const drag = async (from, to) => {
    const end = await pointAt(page, to, CPU_1);
    await page.mouse.move(...(await pointAt(page, from, CPU_1)));
    await page.mouse.down();
    await page.mouse.move(...end, { steps: 3 });
    await page.mouse.up();
  };
  assertNear((await viewAfter(() => drag(11.65, 11.67))).from, 11.596, 3e-4);
  await page.keyboard.down("Shift");
  const selected = await viewAfter(() => drag(11.62, 11.64));
  await page.keyboard.up("Shift");
  assertNear(selected.from, 11.62, 3e-4);
  assertNear(selected.to, 11.64, 3e-4);
  await page.mouse.wheel(0, -300);
  await page.waitForTimeout(200);
  assertNear((await timelineOf(page)).length, 0.02 / Math.E, 3e-4);
  const [{ dur_ns: length }] = tables("info", HOG).sources;
  assertNear((await viewAfter(() => page.keyboard.press("0"))).length, length / 1e9, 1e-5);
});

test("search finds a task's spans and goes to them; lanes come and go", async (t) => {
  const spans = tables("sched", HOG, "--task", "rt-hog", "--table", "spans").spans;
  const page = await openPage(t, `${hog}#tasks=none`);
  await page.getByPlaceholder("Find a task").fill("RT-hog");
  assert.equal(await page.innerText("#timeline [role=status]"), `${spans.length} found`);
  await page.keyboard.press("Enter");
  const { from, to, length } = await timelineOf(page);
  assert.ok(from * 1e9 < spans[0].start_ns && spans[0].start_ns < to * 1e9 && length < 0.2);

  await page.goto(`${hog}#tasks=none&view=11.68,11.70`);
  await page.waitForTimeout(100);
  await page.mouse.click(...(await pointAt(page, 11.69, CPU_1)));
  await page.getByLabel("Add a task's lane").selectOption("rt-victim:133");
  assert.deepEqual((await timelineOf(page)).lanes.slice(2), ["rt-hog:134", "rt-victim:133"]);
  await press(page, "Remove the lane of rt-hog:134");
  assert.deepEqual((await timelineOf(page)).lanes.slice(2), ["rt-victim:133"]);
});

test("loss is on top, and hatched in the timeline", async (t) => {
  const page = await openPage(t, write("html", "report", "samples/wrapped.dat"));
  assert.match(await page.innerText("#health"), /missing[^]*CPU 1.*402 events/);
  const { from, length } = await timelineOf(page);
  assert.match(
    await tooltipAt(page, await pointAt(page, from + length / 50, CPU_1 - 10)),
    /lost events|Not known/,
  );
  const changes = await page.$eval(
    "#timeline canvas",
    (canvas, y) => {
      const { data } = canvas.getContext("2d").getImageData(160, y, 21, 1);
      return data.filter((alpha, i) => i % 4 === 3 && alpha).length;
    },
    CPU_1 - 10,
  );
  assert.equal(changes, 3);
});

test("tables sort, filter and lead to the timeline", async (t) => {
  const page = await openPage(t, hog);
  const names = () => page.locator(".rows td:nth-child(3)").allInnerTexts();
  const { tasks } = tables("sched", HOG, "--sort", "runnable");
  await press(page, "runnable");
  assert.deepEqual(
    (await names()).slice(0, 3),
    tasks.slice(0, 3).map(({ comm }) => comm),
  );
  await page.getByPlaceholder("Filter the rows").fill("rt-");
  assert.deepEqual(await names(), ["rt-victim", "rt-hog"]);
  await press(page, "runnable");
  assert.deepEqual(await names(), ["rt-hog", "rt-victim"]);
  await press(page, "worst");
  await page.locator(".rows").getByRole("button", { name: "11.672328" }).first().click();
  assertNear((await timelineOf(page)).from, 11.672328 - 0.0384 / 6, 1e-4);
});

test("the latency charts have each bucket, and their worst case leads to its delay", async (t) => {
  const page = await openPage(t, hog);
  const buckets = tables("latency", HOG).histogram.filter(({ count }) => count);
  assert.equal(await page.locator("#latency figure:first-child rect").count(), buckets.length);
  await page.locator("#latency circle").last().click();
  assert.match(await page.innerText("#explanation"), /rt-victim:133.* 38\.4 ms/);
});

test("the flame graph zooms, searches and inverts", async (t) => {
  const { functions, tree } = tables("callgraph", CALLS);
  const page = await openPage(t, write("html", "report", CALLS));
  const canvas = page.locator("#flame canvas");
  await canvas.click({ position: { x: 5, y: 2 * 19 + 9 } });
  assert.ok(
    (await labelOf(page, "flame")).includes(`of ${tree[2].function}, over ${tree[3].function}`),
  );
  await page.keyboard.press("ArrowUp");
  assert.ok((await labelOf(page, "flame")).includes(`of ${tree[1].function},`));

  const { total } = functions.find((row) => row.function === "ext4_da_write_end");
  await page.getByPlaceholder("Find a function").fill("ext4_da_write_end");
  assert.equal(
    await page.innerText("#flame [role=status]"),
    `in ${((100 * total) / tree[0].total).toFixed(1)}% of all`,
  );
  await press(page, "inverted");
  assert.ok(
    (await labelOf(page, "flame")).includes(
      `over ${functions[0].function}, ${functions[1].function},`,
    ),
  );
  assert.match(await page.innerText("#flame .legend"), /\[kernel\]/);
});

test("traced calls are coloured by where their time went, or by module", async (t) => {
  const page = await openPage(t, write("html", "report", "tests/data/naps.dat"));
  assert.match(await page.innerText("#flame .legend"), /running[^]*waiting[^]*blocked/);
  await press(page, "by module");
  assert.match(await page.innerText("#flame .legend"), /\[kernel\]/);
});

test("it fits a phone, and follows the reader's colours", async (t) => {
  for (const [colorScheme, isBright] of [
    ["light", true],
    ["dark", false],
  ]) {
    const page = await openPage(t, `${write("html", "report", "samples/disk.dat")}#delay=1`, {
      viewport: { width: 360, height: 740 },
      colorScheme,
      hasTouch: true,
    });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    const background = await page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
    assert.equal(/\d+/.exec(background)[0] > 128, isBright);
  }
});

async function assertNamesStayText(t, path, names) {
  const page = await openPage(t, `${write("html", "report", path, "--top", "1000")}#delay=1`);
  const options = await page.locator("select option").allTextContents();
  for (const name of names) {
    assert.ok(
      options.some((text) => text.startsWith(name)),
      `${name} is not among ${options}`,
    );
    await page.getByPlaceholder("Filter the rows").fill(name);
    assert.equal(await page.locator(".rows td.text").first().textContent(), name);
  }
  assert.equal(await page.locator("body :is(b, img, script:not([type]))").count(), 0);
}

test("a task's name stays text", async (t) => {
  const path = join(scratch, "named.dat");
  execFileSync(
    "trace-cmd",
    ["convert", "-i", HOG, "-o", path, "--file-version", "6", "--compression", "none"],
    { cwd: root, stdio: "pipe" },
  );
  writeFileSync(
    path,
    readFileSync(path, "latin1")
      .replaceAll("rt-victim\0", "</script>\0")
      .replaceAll("rt-hog\0", "<b>&lt\0"),
    "latin1",
  );
  await assertNamesStayText(t, path, ["</script>", "<b>&lt"]);
});

test("so do those in names.dat", (t) =>
  assertNamesStayText(t, "tests/data/names.dat", ["</script><b>&", 'say "hi", \\o']),
);

test("batch shows the trend, and the trace that stands out", async (t) => {
  const archive = join(scratch, "archive");
  mkdirSync(archive);
  for (let night = 1; night <= 11; night++) {
    copyFileSync(
      join(root, `tests/data/${night === 9 ? "hogged" : "calm"}.dat`),
      join(archive, `night-${night}.dat`),
    );
  }
  writeFileSync(join(archive, "cut.dat"), readFileSync(join(root, HOG)).subarray(0, 40));
  const page = await openPage(t, write("html", "batch", archive));
  assert.match(await page.innerText("#health"), /failed.*cut\.dat/);
  const outliers = await page.locator("#outliers strong").allInnerTexts();
  assert.deepEqual([...new Set(outliers)], [join(archive, "night-9.dat")]);
  const dots = await page
    .locator("figure", { hasText: "wakeup p99" })
    .locator("circle")
    .evaluateAll((circles) => circles.map((circle) => circle.classList.contains("dot")));
  assert.deepEqual([dots.length, dots.indexOf(true), dots.lastIndexOf(true)], [11, 8, 8]);
  await page.locator("#outliers .delay").first().click();
  assert.match(await page.innerText(".rows tbody tr"), /night-9/);
});

test("diff shows what rose, and both histograms", async (t) => {
  const sides = ["tests/data/calm.dat", "tests/data/hogged.dat"];
  const page = await openPage(t, write("html", "diff", ...sides));
  const rise = tables("diff", ...sides).changes.find(
    (row) => row.significant && row.after > row.before,
  );
  assert.ok((await page.innerText("#changes .delay")).includes(rise.summary));
  for (const colour of ["running", "task"]) {
    assert.ok(await page.locator(`#histograms rect.paint-${colour}`).count());
  }
});

test("diff counts the figures that its page leaves out", async (t) => {
  const sides = ["tests/data/calm.dat", "tests/data/hogged.dat"];
  const page = await openPage(t, write("html", "diff", ...sides, "--top", "2"));
  const { length } = tables("diff", ...sides).changes;
  assert.match(await page.innerText("#changes"), RegExp(`Of ${length} figures, this page holds 2`));
});

test("diff's flame graph has both sides' weights", async (t) => {
  const page = await openPage(t, write("html", "diff", CALLS, CALLS));
  const [{ total }] = tables("callgraph", CALLS).tree;
  const weight = `${(total / 1e6).toPrecision(3)} ms`;
  await page.locator("#flame canvas").scrollIntoViewIfNeeded();
  const { x, y } = await page.locator("#flame canvas").boundingBox();
  assert.ok((await tooltipAt(page, [x + 50, y + 9])).includes(`${weight} before, ${weight} after`));
});

test("diff's flame graph says how many frames only the other side has", async (t) => {
  const page = await openPage(t, write("html", "diff", "tests/data/naps.dat", CALLS));
  await press(page.locator("#flame"), "before");
  assert.match(await page.innerText("#flame"), /Not drawn: \d+ frames with no weight before/);
});

test("every other command's page has its tables", async (t) => {
  for (const [words, wanted] of [
    [["info", HOG], /trace\.dat/],
    [["events", HOG], /sched_/],
    [["sched", HOG], /Timeline[^]*rt-hog/],
    [["latency", HOG], /38\.4 ms/],
    [["why", HOG, "--summary"], /rt-hog/],
    [["callgraph", CALLS], /Flame graph/],
    [["query", "select 9007199254740993 as big, '<b>' as text", HOG], /9007199254740993\s+<b>/],
    [["check", "--budget", "samples/budget.ini", HOG], /rt-victim/],
    [["report", HOG, "--time", "1,2"], /outside the trace/],
  ]) {
    assert.match(await (await openPage(t, write("html", ...words))).innerText("main"), wanted);
  }
});
