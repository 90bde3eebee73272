# SPDX-License-Identifier: GPL-2.0-or-later
"""A small scheduler that knows what happened, and writes it as ftrace's text or as raw pages."""
import shutil
import struct
from collections import namedtuple

from samples import RAW

NAMES = {100: "audio", 101: "disk", 102: "net", 103: "shell", 104: "cron", 200: "hog"}
AUDIO, HOG = 100, 200
STALL_US = 80_000

Record = namedtuple("Record", "time cpu tid event fields")  # the time is in microseconds
Lost = namedtuple("Lost", "cpu count")


def name_of(tid, cpu):
    return NAMES[tid] if tid else f"swapper/{cpu}"


def as_line(record):
    if isinstance(record, Lost):
        return f"CPU:{record.cpu} [LOST {f'{record.count} ' if record.count else ''}EVENTS]\n"
    time, cpu, tid, event, fields = record
    if event == "sched_switch":
        state, to = fields
        text = (f"prev_comm={name_of(tid, cpu)} prev_pid={tid} prev_prio=120 prev_state={state} "
                f"==> next_comm={name_of(to, cpu)} next_pid={to} next_prio=120")
    elif event.startswith("sched_"):
        text = f"comm={NAMES[fields[0]]} pid={fields[0]} prio=120 target_cpu={fields[1]:03}"
    else:
        text = fields
    return (f"{NAMES.get(tid, '<idle>'):>16}-{tid:<7} [{cpu:03}] d..2. "
            f"{time // 10**6}.{time % 10**6:06}: {event}: {text}\n")


def as_text(records):
    return "# tracer: nop\n#\n" + "".join(map(as_line, records))


def as_payload(record):
    """In the formats of samples/raw."""
    _, cpu, tid, event, fields = record
    if event == "sched_switch":
        state, to = fields
        return struct.pack("<HHi16siiq16sii", 310, 0, tid, name_of(tid, cpu).encode(), tid, 120,
                           {"R": 0, "S": 1, "R+": 256}[state], name_of(to, cpu).encode(), to, 120)
    if event.startswith("sched_"):
        return struct.pack("<HHi16siii", 313 if event == "sched_waking" else 312, 0, tid,
                           NAMES[fields[0]].encode(), fields[0], 120, fields[1])
    return struct.pack("<HHiQ24s", 5, 0, tid, 0, fields.encode() + b"\n")


def as_pages(records, cpu):
    """A gap starts a page with the kernel's flag for lost events."""
    pages, lost, last = [], None, 0
    for record in (record for record in records if record.cpu == cpu):
        if isinstance(record, Lost):
            lost = record
            continue
        if lost or not pages or len(pages[-1][2]) > 2000 or record.time - last > 100_000:
            pages.append((record.time, lost, bytearray()))
            lost, last = None, record.time
        payload = as_payload(record)
        pages[-1][2].extend(struct.pack("<I", (record.time - last) * 1000 << 5 | len(payload) // 4)
                            + payload)
        last = record.time
    if lost:
        pages.append((last, lost, b""))
    return [(struct.pack("<QQ", time * 1000,
                         len(data) | (0 if not lost else 3 << 30 if lost.count else 1 << 31))
             + data + struct.pack("<Q", lost.count if lost else 0)).ljust(8192, b"\0")
            for time, lost, data in pages]


def write_raw(directory, records, n_cpus):
    shutil.copytree(RAW / "events", directory / "events")
    (directory / "saved_cmdlines").write_text("".join(f"{tid} {NAMES[tid]}\n" for tid in NAMES))
    for cpu in range(n_cpus):
        (directory / f"per_cpu/cpu{cpu}").mkdir(parents=True)
        (directory / f"per_cpu/cpu{cpu}/trace_pipe_raw").write_bytes(
            b"".join(as_pages(records, cpu)))


class Run:
    """Tasks wake, wait, move between CPUs, run and sleep. No wait is longer than 10 ms."""

    def __init__(self, random):
        self.random = random
        self.n_cpus = random.randint(1, 3)
        self.has_wakeups = random.random() < 0.7
        self.now = 10**6
        self.records = []
        self.planted = []  # the places in `records` of the stall's start and end
        self.intervals = set()  # (kind, tid, start, end); a span's kind is its CPU
        self.open = {(cpu, 0): self.now for cpu in range(self.n_cpus)}
        self.running = [0] * self.n_cpus
        self.queues = [[] for _ in range(self.n_cpus)]
        self.last_cpus = {}
        self.asleep = [tid for tid in NAMES if tid != HOG]
        self.held_cpu = None

    def write(self, cpu, event, fields):
        self.now += self.random.randint(1, 9)
        self.records.append(Record(self.now, cpu, self.running[cpu], event, fields))

    def end(self, tid, *kinds):
        for kind in kinds:
            if (kind, tid) in self.open:
                self.intervals.add((kind, tid, self.open.pop((kind, tid)), self.now))

    def switch(self, cpu, state, to):
        prev = self.running[cpu]
        self.write(cpu, "sched_switch", (state if prev else "R", to))
        self.end(prev, cpu)
        self.end(to, "wakeup", "preempt")
        self.running[cpu], self.last_cpus[to], self.open[cpu, to] = to, cpu, self.now
        if prev:
            self.open["sleep" if state == "S" else "preempt", prev] = self.now
        if prev and prev != HOG:
            (self.asleep if state == "S" else self.queues[cpu]).append(prev)

    def wake(self, cpu, tid, target):
        self.write(cpu, "sched_waking", (tid, self.last_cpus.get(tid, target)))
        self.end(tid, "sleep")
        self.open["wakeup", tid] = self.now
        if self.has_wakeups:
            self.write(self.random.choice((cpu, target)), "sched_wakeup", (tid, target))
        if tid != HOG:
            self.asleep.remove(tid)
            self.queues[target].append(tid)

    def mark(self, cpu):
        tid = self.running[cpu]
        is_open = ("marker", tid) in self.open
        self.write(cpu, "tracing_mark_write", f"E|{tid}" if is_open else f"B|{tid}|frame")
        self.end(tid, "marker")
        if not is_open:
            self.open["marker", tid] = self.now

    def schedule(self, cpu):
        """The next task comes from the CPU's own queue, or is pulled from a busy CPU's."""
        queues = [queue for other, queue in enumerate(self.queues)
                  if queue and other != self.held_cpu and (other == cpu or self.running[other])]
        queue = self.queues[cpu] or (self.random.choice(queues) if queues else [0])
        to = queue.pop(0)
        self.switch(cpu, self.random.choice(("S", "S", "R+")) if to else "S", to)

    def step(self):
        free = [cpu for cpu in range(self.n_cpus) if cpu != self.held_cpu]
        if not free:
            return
        cpu, draw = self.random.choice(free), self.random.random()
        self.now += self.random.randint(1, 60)
        if self.asleep and (draw < 0.35 or not self.running[cpu]):
            self.wake(cpu, self.random.choice(self.asleep), self.random.choice(free))
        elif self.running[cpu] and draw < 0.5:
            self.mark(cpu)
        elif self.running[cpu]:
            self.schedule(cpu)
        for idle in free:
            if not self.running[idle] and self.queues[idle]:
                self.schedule(idle)

    def drain(self):
        """Lets every task close its marker and go to sleep."""
        for cpu in range(self.n_cpus):
            while cpu != self.held_cpu and (self.running[cpu] or self.queues[cpu]):
                if ("marker", self.running[cpu]) in self.open:
                    self.mark(cpu)
                self.switch(cpu, "S", self.queues[cpu].pop(0) if self.queues[cpu] else 0)

    def calm(self, steps):
        for _ in range(steps):
            self.step()
        self.drain()

    def give_cpu_to(self, cpu, tid, state):
        self.wake(cpu, tid, cpu)
        self.queues[cpu].clear()
        self.switch(cpu, state, tid)

    def stall(self, kind, ends):
        """Keeps audio off its CPU for STALL_US, in a case of this kind."""
        cpu = self.random.randrange(self.n_cpus)
        if kind != "wakeup":
            self.give_cpu_to(cpu, AUDIO, "R")
        if kind == "marker":
            if ("marker", AUDIO) in self.open:
                self.mark(cpu)
            self.mark(cpu)
            self.planted.append(len(self.records) - 1)
        self.give_cpu_to(cpu, HOG, "R+")
        if kind == "wakeup":
            self.wake(cpu, AUDIO, cpu)
        self.planted.append(len(self.records) - 1 - (kind == "wakeup" and self.has_wakeups))
        self.held_cpu, until = cpu, self.now + STALL_US
        while self.now < until:
            self.calm(4)
            self.now += 3000
            self.write(cpu, "tracing_mark_write", "tick")
        self.held_cpu = None
        if ends:
            self.planted.append(len(self.records))
            self.drain()

    def finish(self):
        for kind, tid in list(self.open):
            self.end(tid, kind)
        return self
