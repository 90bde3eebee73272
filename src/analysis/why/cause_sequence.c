// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/cause_sequence.h"

RsCauseSequence *rs_cause_sequence_new(uint32_t most_pieces)
{
	RsCauseSequence *sequence = g_new0(RsCauseSequence, 1);

	sequence->downsampler.budget = most_pieces;
	sequence->pieces = rs_downsampler_add_strip(&sequence->downsampler, false);
	sequence->causes = g_array_new(FALSE, FALSE, sizeof(RsCauseKey));
	rs_map_init(&sequence->index);
	return sequence;
}

void rs_cause_sequence_free(RsCauseSequence *sequence)
{
	rs_downsampler_clear(&sequence->downsampler);
	g_array_unref(sequence->causes);
	rs_map_clear(&sequence->index);
	g_free(sequence);
}

static uint32_t number_cause(RsCauseSequence *sequence, RsCauseKey cause)
{
	uint64_t key = rs_digest_add((uint64_t)cause.task << 32 | cause.detail,
				     (uint32_t)cause.kind << 8 | cause.remark);

	if (!rs_map_find(&sequence->index, key))
		rs_map_add(&sequence->index, key, g_array_append_val(sequence->causes, cause)->len);
	return rs_map_find(&sequence->index, key);
}

static void flush(RsCauseSequence *sequence)
{
	if (sequence->pending.from < sequence->pending.to)
		rs_downsampler_add(&sequence->downsampler, sequence->pieces, 0, sequence->pending,
				   sequence->pending_label, (RsCuts){ 0 });
}

void rs_cause_sequence_add(RsCauseSequence *sequence, RsWindow time, RsCauseKey cause,
			   RsTaskId waiter, uint16_t cpu)
{
	RsSegmentLabel label = { waiter, number_cause(sequence, cause), cpu };

	if (time.from == time.to)
		return;
	if (!rs_same_label(label, sequence->pending_label)) {
		flush(sequence);
		sequence->pending.to = time.to;
		sequence->pending_label = label;
	}
	sequence->pending.from = time.from;
}

void rs_cause_sequence_finish(RsCauseSequence *sequence)
{
	flush(sequence);
	rs_downsampler_finish(&sequence->downsampler);
}
