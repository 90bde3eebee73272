// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The `why` pass explains the worst delays. This header has its results.
 *
 * The first read chooses the delays (why.c). The trace is then read again, and history.c records
 * what every task and CPU did during them. critical_path.h walks that history backwards along the
 * chain of wakers, and claim.c asks the rules in causes.c whose each piece of time is. The pieces
 * add up to an explanation (cause_totals.c), from which finding.c chooses one word and summary.c
 * writes one sentence. tables.c, text_report.c and ascii_chart.c show the results. For a report,
 * suspects.c chooses the delays, and faults.c groups and ranks them afterwards.
 *
 * To add a cause, write a file like cause_idle.c, and list it in the table in causes.c.
 */
#pragma once

#include "analysis/latency/measure.h"
#include "analysis/why/ascii_chart.h"
#include "analysis/why/cpus_used.h"
#include "analysis/why/finding.h"
#include "analysis/why/history.h"
#include "analysis/why/lineage.h"
#include "analysis/why/switch_time.h"
#include "analysis/why/tracer_delays.h"

typedef struct {
	char *summary;
	char *advice; /* or NULL */
	bool is_sure;
} RsDelayWords;

typedef struct {
	RsExplanation explanation;
	RsDelayWords words; /* without a summary, unless rounds.h has dropped the causes */
	RsAsciiChart timeline;
	int64_t usual; /* its task's usual length for such a case, or 0 if that is not known */
} RsDelay;

typedef struct RsWhy {
	const RsContext *context;
	RsLatencyKinds kinds;
	RsCaseFinder *cases;
	RsCpusUsed cpus_used;
	RsSwitchTime switch_time;
	RsTracerDelays *tracer_delays;
	RsLineage lineage;
	RsHistory history;

	bool lists; /* a table of single delays was asked for, so they are explained */
	RsDelay *delays; /* in the order to show */
	unsigned int n_delays;
	GPtrArray *earlier_jobs; /* more RsDelay items, which overrun.h has explained too */
	bool has_more;
	GArray *faults; /* RsFault items; NULL unless they are wanted */
	RsExplanation sums[RS_MAX_KINDS]; /* for each kind; without causes if it had no delay */
	int64_t sums_over;
} RsWhy;

bool rs_why_sees_interrupts(const RsWhy *why);

/* In summary.c. */
void rs_why_append_summary(const RsWhy *why, GString *out, const RsExplanation *explanation);
/* The finding as text words it. */
const char *rs_why_title(const RsWhy *why, const RsExplanation *explanation);
bool rs_why_is_sure(const RsWhy *why, const RsExplanation *explanation);
void rs_why_append_advice(const RsWhy *why, GString *out, const RsExplanation *explanation);
void rs_why_append_detail(const RsWhy *why, GString *out, RsCauseKey key);
void rs_why_append_waker(const RsWhy *why, GString *out, const RsHistoryEntry *sleep);

/* In notes.c. */
typedef struct {
	const char *kind, *text;
	RsTaskId task;
	uint16_t cpu;
	int64_t length; /* negative if it has none */
	bool is_minor; /* text leaves it out */
	const char *remedy; /* the part of its text that other delays may share, or NULL */
} RsNote;

typedef void RsNoteFunc(void *data, const RsNote *note);
void rs_why_list_notes(const RsWhy *why, const RsExplanation *explanation, RsNoteFunc *take,
		       void *data);

/* What to record so that a cause with this remark is known. NULL if nothing would help. */
const char *rs_why_remedy(const RsWhy *why, RsRemark remark);

/* The other CPU that was idle for longest, preferring one that the task has used. May be NULL. */
const RsShare *rs_why_idle_cpu(const RsWhy *why, const RsExplanation *explanation);

/* In tables.c, and as prose in text_report.c. */
extern const RsTable rs_delays_table, rs_causes_table, rs_chain_table, rs_notes_table;
extern const RsTable rs_ascii_chart_table, rs_cause_sequence_table, rs_summary_table,
	rs_summary_totals_table, rs_evidence_table, rs_findings_table, rs_path_table;

void rs_why_emit(const RsWhy *why, const RsTable *table, RsSink *sink);
void rs_why_tell_delays(const RsWhy *why, RsSink *sink);
void rs_why_tell_faults(const RsWhy *why, RsSink *sink);
void rs_why_tell_sums(const RsWhy *why, RsSink *sink);
