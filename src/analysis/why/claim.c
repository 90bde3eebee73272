// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/claim.h"

#include "base/paged.h"

static uint32_t by_scope(unsigned int kind, uint32_t cpu, uint32_t task)
{
	RsCauseScope scope = rs_causes[kind]->scope;

	return scope == RS_OF_CPU ? cpu : scope == RS_OF_TASK ? task : 0;
}

static void list_causes(uint8_t *order, RsActivity activity)
{
	for (int last_resorts = 0; last_resorts < 2; last_resorts++)
		for (unsigned int kind = 0; kind < rs_n_causes; kind++)
			if ((rs_causes[kind]->during & activity) &&
			    rs_causes[kind]->is_last_resort == last_resorts)
				*order++ = (uint8_t)kind;
}

void rs_claims_init(RsClaims *claims, unsigned int n_cpus, uint32_t n_tasks)
{
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		claims->intervals[kind] =
			RS_PAGED_NEW(RsHistoryEntry, by_scope(kind, n_cpus, n_tasks) + 1);
	for (unsigned int bit = 0; bit < RS_ACTIVITIES; bit++)
		list_causes(claims->order[bit], 1U << bit);
}

void rs_claims_clear(RsClaims *claims)
{
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		rs_paged_free(claims->intervals[kind]);
}

/* The first slot is for no CPU, and for no task. */
static RsHistoryEntry *slot(const RsClaims *claims, unsigned int kind, uint16_t cpu, RsTaskId task)
{
	return &claims->intervals[kind][by_scope(kind, cpu == RS_NO_CPU ? 0 : cpu + 1U, task)];
}

uint8_t rs_cause_of_entry(const RsHistoryEntry *entry)
{
	uint8_t kind = 0;

	if (entry->type == RS_HISTORY_INTERVAL)
		return entry->cause;
	while (rs_causes[kind]->level != MAX(entry->level, RS_IN_SOFTIRQ))
		kind++;
	return kind;
}

void rs_claims_add(RsClaims *claims, const RsHistoryEntry *interval)
{
	*slot(claims, rs_cause_of_entry(interval), interval->cpu, interval->task) = *interval;
}

RsCauseKey rs_claims_ask(const RsClaims *claims, RsPiece *piece)
{
	if (piece->run)
		piece->from = MAX(piece->from, piece->run->start);
	for (const uint8_t *kind = claims->order[__builtin_ctz(piece->activity)];; kind++) {
		const RsCauseClass *cause = rs_causes[*kind];
		RsCauseKey key = { .kind = *kind };

		if (cause->level && piece->is_in_task)
			continue;
		piece->interval = slot(claims, *kind, piece->entry->cpu, piece->task);
		if (cause->claim(piece, &key))
			return key;
	}
}
