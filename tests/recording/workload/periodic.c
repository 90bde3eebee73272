// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Periodic loops, one for each argument: control (absolute clock_nanosleep), relative, timerfd,
 * posix, or yield (SCHED_DEADLINE). Each has 24 jobs of 2 ms, 10 ms apart, but its 13th takes 35
 * ms. Each prints its name, its worst lateness in ns, and how many activations it missed.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
#define SECOND (1000 * MS)
#define PERIOD (10 * MS)
#define JOBS 24
#define LONG_JOB 12

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timespec spec(int64_t time)
{
	return (struct timespec){ time / SECOND, time % SECOND };
}

static void work(int64_t length)
{
	for (int64_t end = now() + length; now() < end;)
		continue;
}

static int become_deadline_task(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		uint32_t nice, priority;
		uint64_t runtime, deadline, period;
	} attributes = { sizeof(attributes), SCHED_DEADLINE, 0, 0, 0, 6 * MS, PERIOD, PERIOD };

	return (int)syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static int become_fifo_task(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(1, &cpus);
	return sched_setaffinity(0, sizeof(cpus), &cpus) ||
	       sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 });
}

static int loop(const char *name)
{
	int64_t due, worst = 0, missed = 0;
	struct itimerspec series;
	sigset_t alarms;
	timer_t timer;
	int file = timerfd_create(CLOCK_MONOTONIC, 0);

	sigemptyset(&alarms);
	sigaddset(&alarms, SIGALRM);
	if (prctl(PR_SET_NAME, name) || sigprocmask(SIG_BLOCK, &alarms, NULL) ||
	    timer_create(CLOCK_MONOTONIC, NULL, &timer) ||
	    (strcmp(name, "yield") ? become_fifo_task() : become_deadline_task()))
		return 1;
	work(MS);
	due = now() + PERIOD;
	series = (struct itimerspec){ spec(PERIOD), spec(due) };
	if (!strcmp(name, "timerfd"))
		timerfd_settime(file, TFD_TIMER_ABSTIME, &series, NULL);
	else if (!strcmp(name, "posix"))
		timer_settime(timer, TIMER_ABSTIME, &series, NULL);
	for (int job = 0; job < JOBS; job++) {
		struct timespec until = spec(due);
		uint64_t ticks = 1;
		siginfo_t info;

		if (!strcmp(name, "control")) {
			clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
		} else if (!strcmp(name, "timerfd")) {
			if (read(file, &ticks, sizeof(ticks)) < 0)
				return 1;
		} else if (!strcmp(name, "posix")) {
			sigwaitinfo(&alarms, &info);
			ticks += (uint64_t)info.si_overrun;
		} else if (!strcmp(name, "relative")) {
			due = now() + PERIOD;
			nanosleep(&series.it_interval, NULL);
		} else {
			sched_yield();
			due = now();
		}
		if (now() - due > worst)
			worst = now() - due;
		missed += (int64_t)ticks - 1;
		due += (int64_t)ticks * PERIOD;
		work(job == LONG_JOB ? 35 * MS : 2 * MS);
	}
	printf("%s %lld %lld\n", name, (long long)worst, (long long)missed);
	return 0;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int status;

		if (!fork())
			return loop(argv[i]);
		if (wait(&status) < 0 || status)
			return 1;
	}
	return 0;
}
