// SPDX-License-Identifier: GPL-2.0-or-later
/* A synthetic ftrace recording in memory. events.h fills it, and trace_files.h writes it out. */
#pragma once

#include "support/event_format.h"

#define TRACE_MAX_CPUS 16
#define USUAL_PRIO 120

typedef enum {
	AS_DAT_V6,
	AS_DAT_V7,
	AS_DIRECTORY
} Container;

/* Zero gives version 6 from a little-endian 64-bit kernel with one CPU and 4096-byte pages. */
typedef struct {
	Container container;
	const char *compression; /* of version 7: "none", "zlib" or "zstd" */
	Layout layout;
	unsigned int user_long_size; /* where it differs from the kernel's */
	unsigned int cpus;
	const char *clock;
	const char *more_common_fields; /* declarations that follow the usual four */
	bool omits_chunk_count_from_size; /* as trace-cmd did before 3.2 */
} TraceConfig;

typedef struct {
	const char *name, *clock;
	Ring *rings[TRACE_MAX_CPUS];
} Instance;

typedef struct {
	TraceConfig config;
	GPtrArray *formats; /* EventFormat */
	GPtrArray *instances; /* Instance; the first is the top one */
	Instance *instance; /* takes the records */
	GPtrArray *options; /* GByteArray, each with its id and size */
	GString *kallsyms, *cmdlines, *tgids; /* a test may change these freely */
	GPtrArray *functions; /* names, in the order of their addresses */
	GHashTable *names; /* tid to the name that records carry */
	GHashTable *prios; /* tid to its priority plus one, where that is not the usual */
	int running[TRACE_MAX_CPUS];
	uint8_t flags; /* common_flags of the records to come */
} Trace;

/* It knows the scheduler's and the function tracers' events, as a recent kernel has them. */
Trace *trace_new(const TraceConfig *config);
#define TRACE(...) trace_new(&(TraceConfig){ __VA_ARGS__ })
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* Adds or replaces a format. The fields are those after the common ones. */
void trace_define(Trace *trace, const char *system, const char *name, const char *fields,
		  const char *print_format);
EventFormat *trace_format(const Trace *trace, const char *name);

/* Replaces a part of a format's text, which must be there. */
void trace_edit_format(Trace *trace, const char *name, const char *from, const char *to);

/* Replaces sched_switch's table of states, "{ 1, \"S\" }, ...", and its preempted bit (or 0). */
void trace_define_states(Trace *trace, const char *table, unsigned int preempted);

/* Later records go to the new instance. */
void trace_add_instance(Trace *trace, const char *name, const char *clock);
void trace_add_option(Trace *trace, unsigned int id, const void *data, size_t size);
void trace_add_text_option(Trace *trace, unsigned int id, const char *text);

/* Where a function starts. A new name joins kallsyms, right after the previous new one. */
uint64_t trace_address(Trace *trace, const char *function);

/* A task is called "task" and its tid until it is given a name. */
void trace_set_name(Trace *trace, int tid, const char *name);
const char *trace_name(Trace *trace, int tid);

void trace_set_prio(Trace *trace, int tid, int prio);
int trace_prio(const Trace *trace, int tid);

Ring *trace_ring(const Trace *trace, unsigned int cpu);
void trace_record(Trace *trace, unsigned int cpu, uint64_t time, int common_pid, const char *event,
		  const Value *values);
