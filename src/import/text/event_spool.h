// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The spool holds the events that were parsed at import, so that the text is parsed only once. They
 * are kept in their order of arrival, all but the latest in a temporary file, and each read of the
 * capture sorts and decodes them.
 */
#pragma once

#include "import/ftrace/schema.h"

typedef struct RsEventSpool RsEventSpool;

RsEventSpool *rs_event_spool_new(RsPool *pool, const char *path);

/*
 * Takes an event whose `stream` is a buffer's number, and returns aligned room for its payload. Its
 * kind is SAMPLE or TRACEPOINT_SAMPLE, or else GENERIC for a record that the schema decodes. A
 * SWITCH is its task's own record: the weight is the state that it leaves in, or unknown as it
 * arrives.
 */
void *rs_event_spool_add(RsEventSpool *spool, const RsEvent *event);

uint64_t rs_event_spool_count(const RsEventSpool *spool);

/* Whether they came in the order of their times. */
bool rs_event_spool_is_sorted(const RsEventSpool *spool, int64_t *latest);

/*
 * Puts an RS_EVENT_LOSS after the first `position` events. The streams' statistics count it only if
 * the kernel reported it.
 */
void rs_event_spool_add_loss(RsEventSpool *spool, const RsEvent *loss, uint64_t position,
			     bool is_kernels);

/* Gives a task to those records of a CPU that were added without one. */
void rs_event_spool_name_current(RsEventSpool *spool, unsigned int cpu, int32_t tid);

/* False once the temporary file has failed. */
bool rs_event_spool_is_whole(const RsEventSpool *spool, GError **error);

typedef struct {
	RsStream stream;
	const RsEventSpool *spool;
	const RsSchema *schema;
	unsigned int buffer_number;
	unsigned int first_sample_type; /* SAMPLE and SWITCH events count their types from here */
	bool has_arrivals; /* there are SWITCH events */
	int64_t overwritten; /* before the start, on CPUs that are not known */
} RsEventSpoolStream;

/* Call it after the last event. */
void rs_event_spool_close(RsEventSpool *spool);
uint64_t rs_event_spool_size(const RsEventSpool *spool);

extern const RsStreamClass rs_event_spool_stream_class;
