// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the tracker and the passes put into checkpoints, so that a later read can skip.
 *
 * Checkpoints cut a read into stretches of time. Whatever remembers earlier events adds that state
 * as a section. Whatever yields something that reaches out of the present stretch, such as a long
 * wait, notes it. A later read asks its passes which of those they need, and reads only the
 * stretches that yield them.
 */
#pragma once

#include "base/snapshot.h"
#include "model/stream.h"

/* Something that a stretch yields. Both ends belong to it. */
typedef struct {
	int64_t start, end;
	RsTaskId task; /* or 0 */
	uint8_t kind; /* that of its event, or one of the two below */
	uint8_t state, flags; /* as in the event of an interval */
	uint8_t unused;
} RsReach;

/* The stretch itself: its records, and all that lies wholly inside it. */
#define RS_REACH_STRETCH RS_EVENT_GENERIC
/* A case or another interval that a pass has worked out. */
#define RS_REACH_OF_PASS RS_EVENT_KINDS

/* Whether this could change a pass's results. It is asked before the first batch. */
typedef bool RsNeedsFunc(const void *state, const RsReach *reach);

typedef void RsVisitFunc(void *state, RsSnapshot *snapshot);

typedef struct {
	uint64_t id;
	RsVisitFunc *visit;
	void *state;
} RsSection;

typedef struct RsCarry {
	GArray *sections;
	uint64_t plan; /* stands for the records that the read decodes */
	bool samples_gave_pids; /* in the tracker's: a read without samples knows less of the tasks
				 */
	/* These two are set while checkpoints are being taken. */
	int64_t stretch_start;
	GArray *reaches;
} RsCarry;

void rs_carry_init(RsCarry *carry);
void rs_carry_clear(RsCarry *carry);

/*
 * Adds a section, before the read's first batch. It does nothing if `carry` is NULL.
 *
 * Any read that has a section of this name and variant may get its state from any other. So the
 * state may depend only on the trace and on what `variant` stands for: not on the rest of the
 * question, on the selection, or on where batches end. `visit` restores into an earlier state. If
 * it fails to save, or is NULL, the reads that have the section go straight through from there.
 */
void rs_carry_add(RsCarry *carry, const char *name, uint64_t variant, RsVisitFunc *visit,
		  void *state);

/* Whether an interval that ends now began before this stretch, and must be noted. */
RS_HOT_INLINE bool rs_carry_is_before(const RsCarry *carry, int64_t start)
{
	return G_UNLIKELY(start < carry->stretch_start);
}

/*
 * Notes what may begin before this stretch or end after it, whether or not this read wants it. A
 * note by a section's code must be made by every read that has the section. `carry` may be NULL.
 */
void rs_carry_note(RsCarry *carry, RsReach reach);
