// SPDX-License-Identifier: GPL-2.0-or-later
// A page must not show the unknown as known, or a part as the whole.
import assert from "node:assert/strict";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { open, scratch, write } from "./browser.js";
import { openPage, pointAt, press, tooltipAt } from "./page_tools.js";

function traceOf(name, ...lines) {
  const path = join(scratch, name);
  writeFileSync(path, `${lines.join("\n")}\n`);
  return path;
}

const seconds = (ms) => (1 + ms / 1000).toFixed(6);
const event = (ms, task, text) => `${task} [000] d..2. ${seconds(ms)}: ${text}`;
const marker = (ms, text) => event(ms, "ui-7", `tracing_mark_write: ${text}`);
const waking = "sched_waking: comm=ui pid=7 prio=120 target_cpu=000";

function switching(from, state, to) {
  const [[prev, prevPid], [next, nextPid]] = [from, to].map((task) => task.split("-"));
  return (
    `sched_switch: prev_comm=${prev} prev_pid=${prevPid} prev_prio=120 prev_state=${state} ==> ` +
    `next_comm=${next} next_pid=${nextPid} next_prio=120`
  );
}

function graphLine(ms, text, { task = "ui-7", flags = "d..1.", length = 0 } = {}) {
  const duration = length ? `${length * 1000}.000 us` : "";
  return `${seconds(ms)} |   0)  ${task}  |  ${flags} | ${duration.padStart(13)} |  ${text}`;
}

// Of fsync's 100 ms, 20 go to an interrupt, 50 to a sleep, and 5 to the wait after it.
const FSYNC = traceOf(
  "fsync.txt",
  "# tracer: function_graph",
  graphLine(0, `/* ${switching("bg-8", "R", "ui-7")} */`, { task: "bg-8" }),
  graphLine(0, "fsync() {"),
  graphLine(10, "  tick();", { flags: "d.h1.", length: 20 }),
  graphLine(35, "  schedule() {"),
  graphLine(40, `  /* ${switching("ui-7", "S", "bg-8")} */`),
  graphLine(90, `/* ${waking} */`, { task: "bg-8" }),
  graphLine(95, `/* ${switching("bg-8", "R", "ui-7")} */`, { task: "bg-8" }),
  graphLine(95, "  }", { length: 60 }),
  graphLine(100, "}", { length: 100 }),
);

async function frameAt(page, depth, share = 0.01) {
  await page.locator("#flame canvas").scrollIntoViewIfNeeded();
  const { x, y, width } = await page.locator("#flame canvas").boundingBox();
  return tooltipAt(page, [x + width * share, y + 19 * depth + 9]);
}

const STATES = /running: 25\.0 ms\s+waiting for a CPU: 5\.00 ms\s+asleep: 50\.0 ms\s+in int.*: 20/;

test("a frame's interrupts are not its running, from either direction", async (t) => {
  const page = await openPage(t, write("html", "callgraph", FSYNC));
  assert.match(await frameAt(page, 2), /^fsync/);
  assert.match(await frameAt(page, 2), STATES);
  await press(page, "inverted");
  assert.match(await frameAt(page, 0), STATES);
  assert.match(await frameAt(page, 3, 0.99), /^fsync[^]*of all\s+in interrupts: 20\.0 ms$/);
});

test("what --depth or --min cuts off keeps its states", async (t) => {
  for (const cut of [
    ["--depth", "1"],
    ["--min", "70ms"],
  ]) {
    const page = await openPage(t, write("html", "callgraph", FSYNC, ...cut));
    assert.match(await frameAt(page, 3), /^\[left out\][^]*running: 5\.00 ms[^]*asleep: 50\.0 ms/);
  }
});

test("a tree that the command inverted is called so, and has no time of its own", async (t) => {
  for (const view of [["--invert"], ["--callers", "schedule"]]) {
    const page = await openPage(t, write("html", "callgraph", FSYNC, ...view));
    const words = await page.innerText("#flame");
    assert.match(words, /Under each function are its callers/);
    assert.doesNotMatch(words, /top down/);
    assert.match(await frameAt(page, 1), /^schedule[^]*60\.0 ms/);
    assert.doesNotMatch(await frameAt(page, 1), /its own/);
    assert.doesNotMatch(await frameAt(page, 2), /its own|complete call/);
  }
});

test("a partial call is named in its frame, and is not 0 ns in the table", async (t) => {
  const path = traceOf(
    "exit.txt",
    "# tracer: function_graph",
    graphLine(0, "do_exit() {"),
    graphLine(10, "  unmap();", { length: 20 }),
  );
  const page = await openPage(t, write("html", "callgraph", path));
  assert.match(await frameAt(page, 2), /^do_exit[^]*30\.0 ms[^]*1 partial call, not in/);
  assert.match(await page.innerText("#tables"), /do_exit\s+\S+\s+ns\s+unknown\s+unknown\s+0\s+1/);
});

test("a suspend is called so", async (t) => {
  const step = (ms, edge) => event(ms, "ui-7", `suspend_resume: machine_suspend[3] ${edge}`);
  const path = traceOf(
    "suspend.txt",
    event(0, "bg-8", switching("bg-8", "S", "ui-7")),
    step(10, "begin"),
    step(90, "end"),
    event(100, "ui-7", switching("ui-7", "S", "bg-8")),
  );
  const page = await openPage(t, write("html", "sched", path));
  assert.match(await tooltipAt(page, await pointAt(page, 1.05, 48 + 12)), /suspended\s+80\.0 ms/);
  assert.doesNotMatch(await page.innerText("#timeline"), /lost|missing|hatched/);
});

test("a counter is not drawn across lost events", async (t) => {
  const lines = [marker(0, "C|7|queue|9"), marker(20, "C|7|queue|9"), "CPU:0 [LOST 3 EVENTS]"];
  const path = traceOf("lost.txt", ...lines, marker(80, "C|7|queue|9"), marker(100, "C|7|queue|9"));
  const page = await openPage(t, write("html", "report", path));
  const y = 48 + 26 + 25;
  assert.match(await tooltipAt(page, await pointAt(page, 1.01, y)), /queue \(pid 7\): 9/);
  assert.match(await tooltipAt(page, await pointAt(page, 1.05, y)), /\(pid 7\): not known/);
  // A level fills all pixels under it, and hatching one in seven.
  const painted = await page.$eval(
    "#timeline canvas",
    (canvas, row) => {
      const { data } = canvas.getContext("2d").getImageData(0, row, canvas.width, 1);
      const alphas = data.filter((_, i) => i % 4 === 3);
      return [200, 600].map((x) => alphas.slice(x, x + 21).filter(Boolean).length);
    },
    y,
  );
  assert.deepEqual(painted, [21, 3]);
  assert.match(await page.innerText("#detail"), /^Part of the recording is missing/);
  assert.doesNotMatch(await page.innerText("#detail"), /Every/);
});

test("a wait that --time cuts is at least as long, and the options are named", async (t) => {
  const options = ["--time", "11.68,11.69", "--task", "rt-victim", "--offset", "0"];
  const page = await openPage(t, write("html", "sched", "samples/hog.dat", ...options));
  const { height } = await page.locator("#timeline canvas").boundingBox();
  assert.match(
    await tooltipAt(page, await pointAt(page, 11.685, height - 12)),
    /Waiting for a CPU[^]*at least 10\.0 ms[^]*began before[^]*goes on after/,
  );
  assert.ok((await page.innerText("h1")).endsWith(options.join(" ")));
});

// ui is woken ten times, and waits 1 ms. If it starves, the trace ends 5 s into one more wait.
function wakeUps(name, starves) {
  const lines = [event(0, "ui-7", switching("ui-7", "S", "bg-8"))];
  for (let ms = 10; ms <= 100; ms += 10) {
    lines.push(event(ms, "bg-8", waking), event(ms + 1, "bg-8", switching("bg-8", "R", "ui-7")));
    lines.push(event(ms + 2, "ui-7", switching("ui-7", "S", "bg-8")));
  }
  if (starves) lines.push(event(200, "bg-8", waking), event(5200, "bg-8", "tracing_mark_write: x"));
  return traceOf(name, ...lines);
}

test("a wait that the trace's end cuts off is at least so long, wherever it shows", async (t) => {
  const page = await openPage(t, write("html", "report", wakeUps("starved.txt", true)));
  assert.match(await page.innerText("#findings .delay"), /^at least\s+5\.00 s\s+unfinished/);
  assert.match(await page.innerText("#latency .figures"), /of those\s+at least 5\.00 s/);
  assert.match(
    await tooltipAt(page, await pointAt(page, 3, 48 + 26 + 12)),
    /ui:7: Waiting[^]*at least 5\.00 s[^]*Still waiting when the trace ended/,
  );
  await press(page, "delays");
  assert.match(await page.innerText(".rows tbody tr"), /1\.200000\s+at least 5\.00 s/);
});

test("such a wait makes its trace an outlier in batch", async (t) => {
  const paths = [0, 1, 2, 3, 4].map((run) => wakeUps(`run-${run}.txt`, run === 3));
  // Traces of the same content would be one.
  paths.forEach((path, run) => appendFileSync(path, `# run ${run}\n`));
  const page = await openPage(t, write("html", "batch", ...paths));
  assert.match(await page.innerText("#outliers"), /run-3\.txt\s+wakeup max\s+at least 5\.00 s/);
});

test("a picture's notices lie above its controls and its frames", async (t) => {
  const hit = (ms) => event(ms, "ui-7", "0xffffffff81000010 <-main");
  const path = traceOf("hits.txt", hit(0), "CPU:0 [LOST 3 EVENTS]", hit(1));
  const page = await open(t, write("svg", "callgraph", path));
  let above = 0;
  for (const id of ["heading", "losses", "remark", "summary", "legend", "controls", "frames"]) {
    const { y, height } = await page.locator(`#${id}`).boundingBox();
    assert.ok(y >= above - 1, id);
    above = y + height;
  }
});
