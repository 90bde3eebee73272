// SPDX-License-Identifier: GPL-2.0-or-later
/* Workloads whose delays have a cause that is known in advance. For a virtual machine only. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
#define STORM_TIMERS 2000
#define BULK_WRITERS 3
#define BULK_SIZE (16 << 20)
#define BLOCK_SIZE 4096

static const char *disk;
static long long epoch;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static struct timespec at(long long ns)
{
	return (struct timespec){ ns / (1000 * MS), ns % (1000 * MS) };
}

static void sleep_until(long long ns)
{
	struct timespec time = at(ns);

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void settle(const char *name, int cpu, int fifo_priority)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (prctl(PR_SET_NAME, name) || sched_setaffinity(0, sizeof(cpus), &cpus) ||
	    (fifo_priority &&
	     sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ fifo_priority })))
		err(1, "%s", name);
}

static int open_or_die(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void mark(char letter, const char *rest)
{
	int fd = open_or_die("/sys/kernel/tracing/trace_marker", O_WRONLY);

	dprintf(fd, "%c|%d|%s", letter, getpid(), rest);
	close(fd);
}

/* `control` wakes every 10 ms. Just after its tenth timer, thousands of others expire. */
static void storm(void)
{
	struct itimerspec burst = { .it_value = at(epoch + 100 * MS + 1) };

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * STORM_TIMERS, 2 * STORM_TIMERS });
	settle("control", 1, 50);
	for (int i = 0; i < STORM_TIMERS; i++)
		if (timerfd_settime(timerfd_create(CLOCK_MONOTONIC, 0), TFD_TIMER_ABSTIME, &burst,
				    NULL))
			err(1, "timerfd");
	for (int i = 1; i <= 20; i++)
		sleep_until(epoch + i * 10 * MS);
}

static void *write_in_bulk(void *place)
{
	void *data = memset(aligned_alloc(BLOCK_SIZE, BULK_SIZE), 1, BULK_SIZE);
	int fd = open_or_die(disk, O_WRONLY | O_DIRECT);

	settle("backup", 0, 0);
	sleep_until(epoch + 100 * MS);
	while (now() < epoch + 200 * MS)
		if (pwrite(fd, data, BULK_SIZE, (1 + (long)place) * BULK_SIZE) < 0)
			err(1, "%s", disk);
	return data;
}

/* `logger` commits a block every 20 ms. For a while, three `backup` threads fill the same disk. */
static void disk_behind_writer(void)
{
	void *block = memset(aligned_alloc(BLOCK_SIZE, BLOCK_SIZE), 2, BLOCK_SIZE);
	int fd = open_or_die(disk, O_WRONLY | O_DIRECT);
	pthread_t writers[BULK_WRITERS];

	for (long i = 0; i < BULK_WRITERS; i++)
		pthread_create(&writers[i], NULL, write_in_bulk, (void *)i);
	settle("logger", 1, 0);
	for (int i = 1; i <= 12; i++) {
		sleep_until(epoch + i * 20 * MS);
		mark('B', "commit");
		if (pwrite(fd, block, BLOCK_SIZE, 0) < 0 || fdatasync(fd))
			err(1, "%s", disk);
		mark('E', "");
	}
	for (int i = 0; i < BULK_WRITERS; i++)
		pthread_join(writers[i], NULL);
	free(block);
}

/* Both threads want the process's map lock. */
static void *map_and_unmap(void *name)
{
	settle(name, strcmp(name, "mapper-0") != 0, 0);
	sleep_until(epoch);
	for (int i = 0; i < 40; i++)
		munmap(mmap(NULL, 1 << 18, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
			    -1, 0),
		       1 << 18);
	mark('F', strcmp(name, "mapper-0") ? "mapping|1" : "mapping|0");
	return NULL;
}

/* Two asynchronous markers, which other threads end. */
static void contend(void)
{
	pthread_t threads[2];

	mark('S', "mapping|0");
	mark('S', "mapping|1");
	pthread_create(&threads[0], NULL, map_and_unmap, "mapper-0");
	pthread_create(&threads[1], NULL, map_and_unmap, "mapper-1");
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

int main(int argc, char **argv)
{
	epoch = now() + 500 * MS;
	disk = argc == 3 ? argv[2] : NULL;
	if (argc == 2 && !strcmp(argv[1], "storm"))
		storm();
	else if (argc == 2 && !strcmp(argv[1], "contend"))
		contend();
	else if (argc == 3 && !strcmp(argv[1], "disk"))
		disk_behind_writer();
	else
		errx(2, "usage: delays storm | contend | disk DEVICE_TO_OVERWRITE");
	return 0;
}
