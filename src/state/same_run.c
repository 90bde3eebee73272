// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/same_run.h"

#include "base/fail.h"
#include "base/map.h"
#include "base/text.h"
#include "state/coverage.h"

#define MOST_RECENT 1024 /* more switches than a CPU can make in RS_LONGEST_ECHO_NS */

typedef struct {
	int64_t time;
	int32_t prev, next;
	uint32_t source; /* its index plus one */
	bool has_echo; /* another input has it too */
} Switch;

/* What one stream has shown of its CPU since its latest gap. */
typedef struct {
	uint32_t source;
	bool has_switched, is_listed;
	int64_t whole_since; /* each switch since then has named the last one's task as leaving */
	Switch latest;
	Switch missed; /* a later switch that only another input has; no source if none */
} Witness;

typedef struct {
	GArray *recent; /* the switches that another input may still turn out to have */
	GArray *witnesses; /* the indices of their streams */
} Cpu;

struct RsSameRun {
	const RsCapture *capture;
	Witness *witnesses; /* for each stream */
	Cpu *cpus;
	RsMap misses; /* the pairs of inputs of which the first misses a switch */
	RsConflict conflict;
};

RS_SNAPSHOT_KNOWS(sizeof(RsSameRun) + sizeof(Witness) + sizeof(Cpu), 152);

/* A read that has met a conflict is never resumed, so that the next one reports it too. */
static void visit(void *data, RsSnapshot *snapshot)
{
	RsSameRun *run = data;
	unsigned int n_streams = run->capture->streams->len, n_sources = run->capture->sources->len;

	rs_snapshot_expect(snapshot, !run->conflict.one);
	RS_SNAPSHOT_ITEMS(snapshot, run->witnesses, n_streams);
	rs_map_visit(&run->misses, snapshot);
	for (unsigned int i = 0; i < n_streams; i++)
		rs_snapshot_expect(snapshot, run->witnesses[i].source - 1 < n_sources &&
						     run->witnesses[i].missed.source <= n_sources);
	for (Cpu *cpu = run->cpus; cpu < run->cpus + run->capture->n_cpus; cpu++) {
		rs_snapshot_array(snapshot, cpu->witnesses);
		rs_snapshot_array(snapshot, cpu->recent);
		for (unsigned int i = 0; i < cpu->witnesses->len; i++)
			rs_snapshot_expect(snapshot,
					   g_array_index(cpu->witnesses, uint16_t, i) < n_streams);
		for (unsigned int i = 0; i < cpu->recent->len; i++)
			rs_snapshot_expect(snapshot,
					   g_array_index(cpu->recent, Switch, i).source - 1 <
						   n_sources);
	}
}

RsSameRun *rs_same_run_new(RsPool *pool, const RsCapture *capture, RsCarry *carry)
{
	RsSameRun *run = RS_POOL_NEW(pool, RsSameRun, 1);

	*run = (RsSameRun){ .capture = capture,
			    .witnesses = RS_POOL_NEW(pool, Witness, capture->streams->len),
			    .cpus = RS_POOL_NEW(pool, Cpu, capture->n_cpus) };
	rs_map_init(RS_POOL_ADD(pool, &run->misses, rs_map_clear));
	for (unsigned int i = 0; i < capture->streams->len; i++)
		run->witnesses[i].source = rs_capture_stream(capture, i)->buffer->source->index + 1;
	for (unsigned int i = 0; i < capture->n_cpus; i++)
		run->cpus[i] = (Cpu){ RS_POOL_ARRAY(pool, Switch), RS_POOL_ARRAY(pool, uint16_t) };
	rs_carry_add(carry, "same run", 0, visit, run);
	return run;
}

static uint64_t pair_of(uint32_t first, uint32_t second)
{
	return (uint64_t)first << 32 | second;
}

static void note_miss(RsSameRun *run, unsigned int cpu, const Witness *witness,
		      const Switch *missed, bool is_inexcusable)
{
	rs_map_insert(&run->misses, pair_of(witness->source, missed->source));
	if (!run->conflict.one &&
	    (is_inexcusable || rs_map_find(&run->misses, pair_of(missed->source, witness->source))))
		run->conflict = (RsConflict){ rs_capture_source(run->capture, witness->source - 1),
					      rs_capture_source(run->capture, missed->source - 1),
					      cpu, missed->time };
}

/* A stream is known to have been recording at a switch only if it shows a later one. */
static void find_who_missed(RsSameRun *run, unsigned int cpu, const Switch *lone)
{
	const GArray *witnesses = run->cpus[cpu].witnesses;

	for (unsigned int i = 0; i < witnesses->len; i++) {
		Witness *witness = &run->witnesses[g_array_index(witnesses, uint16_t, i)];

		if (!witness->has_switched || witness->source == lone->source ||
		    witness->whole_since >= lone->time)
			continue;
		if (witness->latest.time > lone->time)
			note_miss(run, cpu, witness, lone, false);
		else if (!witness->missed.source)
			witness->missed = *lone;
	}
}

/* perf names only the tasks that it follows. */
static bool may_be_same(int32_t tid, int32_t other)
{
	return tid == other || tid == RS_NO_TID || other == RS_NO_TID;
}

/*
 * A virtual CPU can be stopped for a long time between the two records of one switch, but then no
 * other switch comes between them.
 */
static bool find_echo(GArray *recent, const Switch *change)
{
	bool is_found = false;

	for (unsigned int i = 0; i < recent->len; i++) {
		Switch *other = &g_array_index(recent, Switch, i);

		if (other->source != change->source && may_be_same(other->prev, change->prev) &&
		    may_be_same(other->next, change->next) &&
		    (change->time - other->time <= RS_LONGEST_ECHO_NS ||
		     (i + 1 == recent->len && !other->has_echo)))
			is_found = other->has_echo = true;
	}
	return is_found;
}

static void retire(RsSameRun *run, unsigned int cpu, int64_t now)
{
	GArray *recent = run->cpus[cpu].recent;
	unsigned int count;

	for (count = 0; count < recent->len; count++) {
		const Switch *old = &g_array_index(recent, Switch, count);

		if (now - old->time <= RS_LONGEST_ECHO_NS && recent->len - count < MOST_RECENT)
			break;
		if (!old->has_echo)
			find_who_missed(run, cpu, old);
	}
	g_array_remove_range(recent, 0, count);
}

/* A pid filter records a switch from or to idle only for a task that it follows. */
static bool is_followed(const Switch *arrival, const Switch *departure)
{
	return arrival->next > 0 && (!arrival->prev || !departure->next);
}

static void take_switch(RsSameRun *run, const RsEvent *event)
{
	Witness *witness = &run->witnesses[event->stream];
	Cpu *cpu = &run->cpus[event->cpu];
	Switch change = { event->time, event->change.prev_tid, event->change.next_tid,
			  witness->source, false };

	change.has_echo = find_echo(cpu->recent, &change);
	retire(run, event->cpu, event->time);
	g_array_append_val(cpu->recent, change);

	if (!witness->has_switched || change.prev != witness->latest.next ||
	    change.prev == RS_NO_TID)
		witness->whole_since = change.time;
	else if (witness->missed.source)
		note_miss(run, event->cpu, witness, &witness->missed,
			  is_followed(&witness->latest, &change));
	if (!witness->is_listed)
		g_array_append_val(cpu->witnesses, event->stream);
	witness->has_switched = witness->is_listed = true;
	witness->latest = change;
	witness->missed.source = 0;
}

void rs_same_run_consume(RsSameRun *run, const RsBatch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];

		if (event->kind == RS_EVENT_SWITCH)
			take_switch(run, event);
		else if (event->kind == RS_EVENT_LOSS)
			run->witnesses[event->stream].has_switched = false;
	}
}

RsConflict rs_same_run_conflict(const RsSameRun *run)
{
	return run->conflict;
}

bool rs_conflict_fail(const RsConflict *conflict, GError **error)
{
	bool is_in_order = conflict->one->index < conflict->other->index;
	g_autoptr(GString) time = g_string_new(NULL);

	rs_append_seconds(time, conflict->time);
	return rs_fail(error, RS_ERROR_INPUT,
		       "%s and %s are not one run of one machine: they show different tasks on "
		       "CPU %u at %s\n"
		       "Read each alone. 'ringside batch' does so for many traces, also in an "
		       "archive, and 'ringside diff' compares two\n"
		       "If they are one run, their clocks differ: give --offset INPUT=TIME",
		       (is_in_order ? conflict->one : conflict->other)->path,
		       (is_in_order ? conflict->other : conflict->one)->path, conflict->cpu,
		       time->str);
}
