// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/evidence.h"

#include "analysis/why/sleep_words.h"
#include "base/text.h"

static RsProof *find_proof(const RsExplanation *explanation, unsigned int kind)
{
	for (unsigned int i = 0; explanation->proofs && i < explanation->proofs->len; i++)
		if (g_array_index(explanation->proofs, RsProof, i).key.kind == kind)
			return &g_array_index(explanation->proofs, RsProof, i);
	return NULL;
}

const RsProof *rs_explanation_proof(const RsExplanation *explanation, unsigned int kind)
{
	return find_proof(explanation, kind);
}

/* Of two pieces of one stretch, the one with the longer run on its CPU says more. */
static bool proves_more(const RsProof *kept, RsWindow time, const RsPiece *piece)
{
	if (kept->from == time.from && kept->to == time.to && piece->run)
		return piece->run->end - piece->run->start > kept->run.end - kept->run.start;
	return time.to - time.from > kept->to - kept->from;
}

const RsProof *rs_sentence_proof(const RsSentence *sentence)
{
	return find_proof(sentence->explanation, sentence->largest->key.kind);
}

void rs_evidence_keep(RsExplanation *explanation, RsCauseKey key, const RsPiece *piece)
{
	RsProof *kept = find_proof(explanation, key.kind);
	RsWindow time = piece->stretch.from < piece->stretch.to ?
				piece->stretch :
				(RsWindow){ piece->from, piece->to };
	RsProof proof;

	if (kept && !proves_more(kept, time, piece))
		return;
	proof = (RsProof){ key, time.from, time.to, .entry = *piece->entry };
	proof.may_be_throttled = piece->may_be_throttled;
	if (piece->run)
		proof.run = *piece->run;
	if (rs_entry_covers(piece->interval, piece->to))
		proof.interval = *piece->interval;
	if (!explanation->proofs)
		explanation->proofs = g_array_new(FALSE, FALSE, sizeof(RsProof));
	if (kept)
		*kept = proof;
	else
		g_array_append_val(explanation->proofs, proof);
}

GString *rs_evidence_add(RsEvidence *evidence, int64_t time, uint16_t cpu, RsTaskId task)
{
	RsEvidenceRow row = { time, cpu, g_string_new(NULL) };

	if (task)
		rs_append_task(row.text, evidence->why->context->tasks, task);
	g_array_append_val(evidence->rows, row);
	return row.text;
}

static void add_wake(RsEvidence *evidence, int64_t time, uint16_t cpu, const RsHistoryEntry *entry)
{
	GString *text = rs_evidence_add(evidence, time, cpu, entry->task);

	rs_why_append_waker(evidence->why, g_string_append(text, " is woken by "), entry);
}

static void add_span(RsEvidence *evidence, const RsHistoryEntry *entry, uint16_t cpu,
		     const char *verb)
{
	GString *text = rs_evidence_add(evidence, entry->start, cpu, entry->task);

	g_string_append_printf(text, " %s for the next ", verb);
	rs_append_duration(text, entry->end - entry->start);
	if (entry->type == RS_HISTORY_SLEEP)
		rs_append_sleep_site(evidence->why, text, entry);
}

void rs_evidence_add_entry(RsEvidence *evidence, const RsHistoryEntry *entry)
{
	bool is_woken = entry->ending <= RS_ENDED_BY_INTERRUPT;

	if (entry->type == RS_HISTORY_RUN) {
		add_span(evidence, entry, entry->cpu, "holds the CPU");
	} else if (entry->type == RS_HISTORY_WAIT) {
		if (is_woken)
			add_wake(evidence, entry->start, RS_NO_CPU, entry);
		add_span(evidence, entry, entry->cpu,
			 entry->ending >= RS_MEASURED ? "is held up" : "is runnable");
	} else if (entry->type == RS_HISTORY_SLEEP) {
		add_span(evidence, entry, RS_NO_CPU,
			 entry->state == RS_STATE_BLOCKED ? "is in a D sleep" : "sleeps");
		if (is_woken)
			add_wake(evidence, entry->end, entry->cpu, entry);
	}
}

static void add_usual(RsEvidence *evidence, const RsProof *proof)
{
	const RsHistoryEntry *interval = &proof->interval;

	rs_evidence_add_entry(evidence, &proof->entry);
	if (interval->type && interval->detail == proof->key.detail) {
		GString *text = rs_evidence_add(evidence, interval->start, interval->cpu, 0);

		g_string_append(text, rs_causes[proof->key.kind]->name);
		if (interval->detail)
			rs_why_append_detail(evidence->why, g_string_append_c(text, ' '),
					     (RsCauseKey){ .detail = interval->detail });
		rs_append_duration(g_string_append(text, " begins, and takes "),
				   interval->end - interval->start);
	} else if (proof->run.task != proof->entry.task) {
		rs_evidence_add_entry(evidence, &proof->run);
	}
}

static int earliest_first(const void *a, const void *b)
{
	return RS_COMPARE(((const RsEvidenceRow *)a)->time, ((const RsEvidenceRow *)b)->time);
}

static void clear_row(void *row)
{
	g_string_free(((RsEvidenceRow *)row)->text, TRUE);
}

void rs_evidence_init(RsEvidence *evidence, const RsWhy *why, const RsExplanation *explanation)
{
	RsSentence sentence = rs_sentence_of(why, explanation, explanation->finding, NULL);
	unsigned int kind = sentence.largest->key.kind;
	const RsProof *proof = find_proof(explanation, kind);

	*evidence =
		(RsEvidence){ why, explanation, g_array_new(FALSE, FALSE, sizeof(RsEvidenceRow)) };
	g_array_set_clear_func(evidence->rows, clear_row);
	if (explanation->finding->prove) {
		explanation->finding->prove(evidence);
		g_array_sort(evidence->rows, earliest_first);
		return;
	}
	if (explanation->chain->len && proof->entry.task != explanation->victim)
		rs_evidence_add_entry(evidence,
				      &g_array_index(explanation->chain, RsLink, 0).longest);
	(rs_causes[kind]->prove ? rs_causes[kind]->prove : add_usual)(evidence, proof);
	g_array_sort(evidence->rows, earliest_first);
}

void rs_evidence_clear(RsEvidence *evidence)
{
	g_clear_pointer(&evidence->rows, g_array_unref);
}
