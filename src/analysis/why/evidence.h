// SPDX-License-Identifier: GPL-2.0-or-later
/* The few moments of a trace that prove a finding, so that a reader can look them up. */
#pragma once

#include "analysis/why/why.h"

typedef struct {
	int64_t time;
	uint16_t cpu;
	GString *text;
} RsEvidenceRow;

struct RsEvidence {
	const RsWhy *why;
	const RsExplanation *explanation;
	GArray *rows; /* RsEvidenceRow, in time order once it is complete */
};

/* Keeps the piece as its cause's proof, if it is the longest so far. */
void rs_evidence_keep(RsExplanation *explanation, RsCauseKey key, const RsPiece *piece);

/* NULL if that kind of cause took no time. */
const RsProof *rs_explanation_proof(const RsExplanation *explanation, unsigned int kind);

/* The proof of the kind of the sentence's largest cause. */
const RsProof *rs_sentence_proof(const RsSentence *sentence);

/* Collects the evidence for the explanation's finding. */
void rs_evidence_init(RsEvidence *evidence, const RsWhy *why, const RsExplanation *explanation);
void rs_evidence_clear(RsEvidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsEvidence, rs_evidence_clear)

/* For a cause's `prove`. Adds a row, and returns its text, which starts with the task if any. */
GString *rs_evidence_add(RsEvidence *evidence, int64_t time, uint16_t cpu, RsTaskId task);

/* Adds the rows for the start and end of a task's run, wait or sleep. */
void rs_evidence_add_entry(RsEvidence *evidence, const RsHistoryEntry *entry);
