// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/claim.h"

#include "base/paged.h"

static uint32_t by_scope(unsigned int kind, uint32_t cpu, uint32_t task)
{
	RsCauseScope scope = rs_causes[kind]->scope;

	return scope == RS_OF_CPU ? cpu : scope == RS_OF_TASK ? task : 0;
}

void rs_claims_init(RsClaims *claims, unsigned int n_cpus, uint32_t n_tasks)
{
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		claims->intervals[kind] =
			RS_PAGED_NEW(RsHistoryEntry, by_scope(kind, n_cpus, n_tasks) + 1);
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

static bool ask(const RsClaims *claims, RsPiece *piece, bool last_resorts, RsCauseKey *key)
{
	for (unsigned int kind = 0; kind < rs_n_causes; kind++) {
		const RsCauseClass *cause = rs_causes[kind];

		if (!(cause->during & piece->activity) || cause->is_last_resort != last_resorts ||
		    (cause->level && piece->is_in_task))
			continue;
		*key = (RsCauseKey){ .kind = (uint8_t)kind };
		piece->interval = slot(claims, kind, piece->entry->cpu, piece->task);
		if (cause->claim(piece, key))
			return true;
	}
	return false;
}

RsCauseKey rs_claims_ask(const RsClaims *claims, RsPiece *piece)
{
	RsCauseKey key = { 0 };

	if (piece->run)
		piece->from = MAX(piece->from, piece->run->start);
	if (!ask(claims, piece, false, &key))
		ask(claims, piece, true, &key);
	return key;
}
