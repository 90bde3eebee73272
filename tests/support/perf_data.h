// SPDX-License-Identifier: GPL-2.0-or-later
/* A synthetic perf recording. It shares no code with the reader. */
#pragma once

#include <linux/perf_event.h>

#include "model/sample.h"
#include "support/trace.h"

#define PERF_MAX_EVENTS 8
#define PERF_CPUS 2

/* Records that perf itself writes. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
};

#define USUAL_FIELDS \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

typedef enum {
	PERF_AS_FILE,
	PERF_AS_PIPE,
	PERF_AS_DIRECTORY
} PerfForm;

/* Zero gives a finished little-endian file from two CPUs, on perf's default clock. */
typedef struct {
	PerfForm form;
	bool big_endian;
	bool has_short_longs; /* which shows in the bitmap of features */
	unsigned int compression; /* the type of record that holds the zstd stream */
	size_t attr_size;
	uint64_t more_fields, fewer_fields; /* than USUAL_FIELDS and ID, for every event */
	bool has_clock;
	int clock;
	uint64_t wall_ns, clock_ns; /* one moment on both clocks, if wall_ns is not 0 */
	bool is_unfinished;
	bool has_switch_events; /* perf record --switch-events */
} PerfConfig;

typedef struct {
	const char *name;
	uint32_t type;
	uint64_t config;
	uint64_t period; /* 0 if it is sampled by frequency */
	uint64_t fields; /* besides the recording's */
} SampledEvent;

typedef struct {
	PerfConfig config;
	SampledEvent events[PERF_MAX_EVENTS];
	unsigned int n_events;
	Bytes lanes[1 + PERF_CPUS]; /* the data; and in a directory, each CPU's */
	uint64_t counts[PERF_MAX_EVENTS][PERF_CPUS]; /* the sums of the periods so far */
	Bytes build_ids;
	const Trace *formats;
} Recording;

/* Where a record comes from. Time 0 is what perf gives the records that it makes up. */
typedef struct {
	uint64_t time;
	int pid;
	unsigned int cpu;
	int tid; /* 0 for the same as pid */
	unsigned int event;
} Origin;

#define AT(...) (&(Origin){ .time = __VA_ARGS__ })

typedef struct {
	uint64_t period;
	const uint64_t *chain; /* innermost first, with its markers; ends with 0 */
	const void *raw;
	size_t raw_size;
	uint64_t bp, sp, ip; /* x86-64's user registers, if sp is not 0 */
	const uint64_t *stack;
	size_t stack_words;
} SampleContent;

#define CHAIN(...) ((const uint64_t[]){ __VA_ARGS__, 0 })
#define USER(...) CHAIN(PERF_CONTEXT_USER, __VA_ARGS__)
#define KERNEL(...) CHAIN(PERF_CONTEXT_KERNEL, __VA_ARGS__)

Recording *recording_new(const PerfConfig *config);
#define RECORDING(...) recording_new(&(PerfConfig){ __VA_ARGS__ })
void recording_free(Recording *perf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* Returns its index. A recording whose first record finds no event gets cpu-clock. */
unsigned int perf_add_event(Recording *perf, SampledEvent event);
uint64_t perf_fields(const Recording *perf, unsigned int event);
uint64_t perf_event_id(unsigned int event, unsigned int cpu);

void perf_sample_with(Recording *perf, const Origin *at, const SampleContent *content);
void perf_sample(Recording *perf, const Origin *at, uint64_t period, const uint64_t *chain);

/* Adds a trace's records from `from` up to `to`, CPU by CPU. The trace must outlast the saving. */
void perf_take_trace(Recording *perf, const Trace *trace, uint64_t from, uint64_t to);
void perf_take_cpu(Recording *perf, const Trace *trace, unsigned int cpu, uint64_t from,
		   uint64_t to);

/* A kernel record whose body is 64-bit numbers. */
void perf_numbers(Recording *perf, const Origin *at, uint32_t type, const uint64_t *numbers,
		  size_t count);

/* MMAP2 for a process, with the build id if there is one; MMAP for the kernel, whose pid is -1. */
void perf_map(Recording *perf, const Origin *at, uint64_t start, uint64_t length, uint64_t offset,
	      const char *path, const RsBuildId *id);
void perf_comm(Recording *perf, const Origin *at, const char *name, bool is_exec);
void perf_fork(Recording *perf, const Origin *parent, int pid, int tid);
void perf_exit(Recording *perf, const Origin *at);
void perf_lost(Recording *perf, const Origin *at, uint64_t count);
void perf_ksymbol(Recording *perf, const Origin *at, uint64_t start, uint32_t length,
		  const char *name);

/* `other` is the task on the other side for a CPU-wide record, and -1 for a task's own. */
void perf_switch(Recording *perf, const Origin *at, uint16_t misc, int other);

void perf_round(Recording *perf);
void perf_list_build_id(Recording *perf, const char *path, const RsBuildId *id);

/* Begins a record, and fills in its size after padding it. */
size_t perf_begin_record(Bytes *out, uint32_t type, uint16_t misc);
void perf_end_record(Bytes *out, size_t start);

/* The file or the pipe's content; for a directory, its file `data`. */
Bytes perf_bytes(const Recording *perf);

/* Into the scratch directory. Returns the path. */
const char *perf_save(const Recording *perf, const char *name);
