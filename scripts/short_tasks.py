# SPDX-License-Identifier: GPL-2.0-or-later
"""Text traces with very many tasks, for the benchmark and the tests. Times are in microseconds."""
from collections.abc import Iterator

HEADER = "# tracer: nop\n#\n"
SECOND = 1_000_000
FIRST_TID, TIDS = 1000, 31_000
Task = tuple[str, int]


def line(time: int, cpu: int, task: Task, text: str) -> str:
    return f"{task[0]}-{task[1]} [{cpu:03}] d..2. {time // SECOND}.{time % SECOND:06}: {text}\n"


def switch(time: int, cpu: int, old: Task, state: str, new: Task) -> str:
    return line(time, cpu, old,
                f"sched_switch: prev_comm={old[0]} prev_pid={old[1]} prev_prio=120 "
                f"prev_state={state} ==> next_comm={new[0]} next_pid={new[1]} next_prio=120")


def wait_of(number: int) -> int:
    return 1 + number * 7919 % 37


def build(tasks: int) -> Iterator[str]:
    """make forks a task every 100 us, which waits for wait_of(its number), runs, and dies."""
    make, idle = ("make", 100), ("swapper/1", 0)
    yield HEADER + switch(SECOND, 0, ("swapper/0", 0), "R", make)
    for number in range(tasks):
        time, tid = SECOND + 100 * (number + 1), FIRST_TID + number % TIDS
        yield (line(time, 0, make,
                    f"sched_process_fork: comm=make pid=100 child_comm=make child_pid={tid}")
               + line(time, 0, make,
                      f"sched_wakeup_new: comm=make pid={tid} prio=120 target_cpu=001")
               + switch(time + wait_of(number), 1, idle, "R", ("cc", tid))
               + switch(time + 60, 1, ("cc", tid), "Z", idle))


def herd(tasks: int) -> Iterator[str]:
    """The tasks are woken 1 us apart. From 1.1 s on, each runs for 20 us in turn."""
    waker = ("worker", FIRST_TID - 1)
    yield HEADER + switch(SECOND, 0, ("swapper/0", 0), "R", waker)
    for number in range(tasks):
        yield line(SECOND + 1 + number, 0, waker,
                   f"sched_waking: comm=worker pid={FIRST_TID + number} prio=120 target_cpu=000")
    for number in range(tasks):
        yield switch(SECOND + 100_000 + 20 * number, 0, ("worker", FIRST_TID + number - 1), "S",
                     ("worker", FIRST_TID + number))
