// SPDX-License-Identifier: GPL-2.0-or-later
/* A delay's causes in the order of time, in a bounded number of pieces. */
#pragma once

#include "analysis/downsample.h"
#include "analysis/why/explanation.h"

/* A segment's label holds the last task of the chain, its CPU, and the cause. */
typedef struct RsCauseSequence {
	RsDownsampler downsampler;
	RsTrack *pieces;
	GArray *causes; /* RsCauseKey items, by a label's `text` */
	RsMap index;
	RsWindow pending;
	RsSegmentLabel pending_label;
} RsCauseSequence;

RsCauseSequence *rs_cause_sequence_new(uint32_t most_pieces);
void rs_cause_sequence_free(RsCauseSequence *sequence);

/* Each piece ends where the one before it started. */
void rs_cause_sequence_add(RsCauseSequence *sequence, RsWindow time, RsCauseKey cause,
			   RsTaskId waiter, uint16_t cpu);
void rs_cause_sequence_finish(RsCauseSequence *sequence);

static inline RsCauseKey rs_cause_sequence_cause(const RsCauseSequence *sequence,
						 const RsSegment *piece)
{
	return g_array_index(sequence->causes, RsCauseKey, piece->label.text - 1);
}
