// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which stream owns each CPU's scheduler events and calls (model/owner.h), and where records are
 * missing.
 *
 * A gap matters only in a buffer that holds the kind of record in question. Gaps are announced as
 * they begin, so an interval touches one if the latest gap ends after it starts.
 */
#pragma once

#include "model/owner.h"
#include "model/scan.h"

#define RS_KINDS_OWNED (RS_KINDS_SCHEDULER | RS_KINDS_CALL)

/* Two buffers stamp one event at slightly different times. */
#define RS_LONGEST_ECHO_NS 1000000

typedef struct {
	RsKindSet accepted;
	unsigned int buffer;
	int64_t gap_end;
	int64_t refused, last_refused;
	RsOwner refused_for;
} RsStreamCoverage;

typedef struct {
	RsOwner owners[RS_EVENT_CALL_ENTRY + 1];
	int64_t released_at; /* when an owner's buffer last ended */
	int64_t scheduler_gap_end;
} RsCpuCoverage;

typedef struct {
	const RsReading *reading;
	RsStreamCoverage *streams;
	RsCpuCoverage *cpus;
	RsKindSet *buffer_kinds; /* the kinds that each buffer has owned */
	bool *buffer_ended;
	int64_t scheduler_gap_end, call_gap_end; /* on any CPU */
	bool follows_tasks; /* some switches come from a recording of only certain tasks */
	int64_t seams; /* buffers that end before the next starts */
} RsCoverage;

void rs_coverage_init(RsPool *pool, RsCoverage *coverage, const RsReading *reading);

bool rs_coverage_claim(RsCoverage *coverage, const RsEvent *event);

/* False if another stream has this event's kind on this CPU. */
RS_HOT_INLINE bool rs_coverage_accepts(RsCoverage *coverage, const RsEvent *event)
{
	return G_LIKELY(coverage->streams[event->stream].accepted & RS_KIND(event->kind)) ||
	       rs_coverage_claim(coverage, event);
}

static inline bool rs_coverage_owns(const RsCoverage *coverage, unsigned int stream,
				    RsEventKind kind)
{
	return coverage->streams[stream].accepted & RS_KIND(kind);
}

/* Returns the time since when the event's stream has recorded its CPU without a gap. */
int64_t rs_coverage_whole_since(const RsCoverage *coverage, const RsEvent *event);

void rs_coverage_note_loss(RsCoverage *coverage, const RsEvent *loss);

/* Lets other buffers take over. If none has begun, the time until one does is a gap. */
void rs_coverage_end_buffer(RsCoverage *coverage, unsigned int buffer, int64_t time);

void rs_coverage_add_health(const RsCoverage *coverage, RsHealth *health);

void rs_coverage_visit(RsCoverage *coverage, RsSnapshot *snapshot);
