// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of `why`. */
#include "analysis/why/cause_sequence.h"
#include "analysis/why/evidence.h"
#include "analysis/why/faults.h"
#include "analysis/why/path.h"
#include "analysis/why/rounds.h"

/* clang-format off */
#define TASK_COLUMNS \
	{ "tid", RS_COLUMN_ID, "TID", RS_KEEP }, \
	{ "pid", RS_COLUMN_ID, NULL, RS_KEEP }, \
	{ "comm", RS_COLUMN_TEXT, "Task", RS_KEEP }

#define CAUSE_COLUMNS \
	{ "cause", RS_COLUMN_TEXT, "Cause", RS_KEEP }, \
	TASK_COLUMNS, \
	{ "detail", RS_COLUMN_TEXT, "Detail", RS_KEEP }, \
	{ "stack", RS_COLUMN_TEXT, "Stack", RS_IF_WIDE }, \
	{ "dur_ns", RS_COLUMN_DURATION, "Time", RS_KEEP }
/* clang-format on */

static const RsColumn delay_columns[] = {
	{ "id", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "kind", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "key", RS_COLUMN_TEXT, NULL, RS_KEEP },
	TASK_COLUMNS,
	{ "prio", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "cpu", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "start_ns", RS_COLUMN_TIME, NULL, RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "finding", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "summary", RS_COLUMN_PROSE, NULL, RS_KEEP },
	{ "unfinished", RS_COLUMN_BOOLEAN, NULL, RS_KEEP },
	{ "certainty", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "blocked_on", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "advice", RS_COLUMN_PROSE, NULL, RS_KEEP },
};

static const RsColumn finding_columns[] = {
	{ "comm", RS_COLUMN_TEXT, "Task", RS_KEEP },
	{ "kind", RS_COLUMN_TEXT, "Kind", RS_KEEP },
	{ "finding", RS_COLUMN_TEXT, "Finding", RS_KEEP },
	{ "cause", RS_COLUMN_TEXT, "Cause", RS_KEEP },
	{ "count", RS_COLUMN_COUNT, "Count", RS_KEEP },
	{ "sum_ns", RS_COLUMN_DURATION, "Total", RS_KEEP },
	{ "max_ns", RS_COLUMN_DURATION, "Max", RS_KEEP },
	{ "delay", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "summary", RS_COLUMN_PROSE, NULL, RS_KEEP },
};

static const RsColumn evidence_columns[] = {
	{ "delay", RS_COLUMN_ID, "Delay", RS_KEEP },
	{ "time_ns", RS_COLUMN_TIME, "Time", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "text", RS_COLUMN_PROSE, "Text", RS_KEEP },
};

static const RsColumn cause_columns[] = {
	{ "delay", RS_COLUMN_ID, "Delay", RS_KEEP },
	CAUSE_COLUMNS,
};

static const RsColumn chain_columns[] = {
	{ "delay", RS_COLUMN_ID, "Delay", RS_KEEP },
	{ "depth", RS_COLUMN_ID, "Depth", RS_IF_ROOM },
	TASK_COLUMNS,
	{ "state", RS_COLUMN_TEXT, "State", RS_IF_ROOM },
	{ "sleeps", RS_COLUMN_COUNT, "Sleeps", RS_IF_ROOM },
	{ "dur_ns", RS_COLUMN_DURATION, "Time", RS_KEEP },
	{ "woken_at_ns", RS_COLUMN_TIME, "Woken at", RS_IF_ROOM },
	{ "woken_by", RS_COLUMN_TEXT, "By", RS_KEEP },
	{ "waker_tid", RS_COLUMN_ID, "Its TID", RS_IF_ROOM },
	{ "waker_pid", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "waker_comm", RS_COLUMN_TEXT, "Waker", RS_KEEP },
	{ "detail", RS_COLUMN_TEXT, "Detail", RS_KEEP },
	{ "stack", RS_COLUMN_TEXT, "Stack", RS_IF_WIDE },
};

static const RsColumn note_columns[] = {
	{ "delay", RS_COLUMN_ID, "Delay", RS_KEEP },
	{ "note", RS_COLUMN_TEXT, "Note", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "tid", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "text", RS_COLUMN_PROSE, "Text", RS_KEEP },
};

static const RsColumn timeline_columns[] = {
	{ "delay", RS_COLUMN_ID, "Delay", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "letters", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "lane", RS_COLUMN_LANE, "Lane", RS_KEEP },
};

static const RsColumn sequence_columns[] = {
	{ "delay", RS_COLUMN_ID, "Delay", RS_KEEP },
	{ "start_ns", RS_COLUMN_TIME, "Start", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	{ "count", RS_COLUMN_COUNT, NULL, RS_KEEP },
	{ "cause_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "cause", RS_COLUMN_TEXT, "Cause", RS_KEEP },
	TASK_COLUMNS,
	{ "detail", RS_COLUMN_TEXT, "Detail", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_IF_ROOM },
	{ "waiter_tid", RS_COLUMN_ID, "Waiting", RS_IF_WIDE },
};

static const RsColumn path_columns[] = {
	{ "delay", RS_COLUMN_ID, "Delay", RS_KEEP },
	{ "start_ns", RS_COLUMN_TIME, "Start", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	TASK_COLUMNS,
	{ "own_ns", RS_COLUMN_DURATION, "Its own", RS_IF_ROOM },
	{ "hops", RS_COLUMN_COUNT, "Hops", RS_IF_ROOM },
};

static const RsColumn summary_columns[] = {
	{ "kind", RS_COLUMN_TEXT, NULL, RS_KEEP },
	CAUSE_COLUMNS,
};

static const RsColumn total_columns[] = {
	{ "kind", RS_COLUMN_TEXT, "Kind", RS_KEEP },
	{ "over_ns", RS_COLUMN_DURATION, "Over", RS_KEEP },
	{ "delays", RS_COLUMN_COUNT, "Delays", RS_KEEP },
	{ "cause", RS_COLUMN_TEXT, "Cause", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Time", RS_KEEP },
};

#define TABLE(table, heading, columns) \
	{ \
		.name = (table), .title = (heading), RS_COLUMNS(columns), .fixed_order = true \
	}

const RsTable rs_delays_table = TABLE("delays", "Delays", delay_columns);
const RsTable rs_causes_table = TABLE("causes", "Causes", cause_columns);
const RsTable rs_chain_table = TABLE("chain", "Chains of wakers", chain_columns);
const RsTable rs_notes_table = TABLE("notes", "Notes", note_columns);
const RsTable rs_findings_table = TABLE("findings", "Findings", finding_columns);
const RsTable rs_evidence_table = TABLE("evidence", "Evidence", evidence_columns);
const RsTable rs_ascii_chart_table = TABLE("timeline", "Timelines", timeline_columns);
const RsTable rs_cause_sequence_table = TABLE("course", "Causes in their order", sequence_columns);
const RsTable rs_path_table = TABLE("path", "Critical paths", path_columns);
const RsTable rs_summary_totals_table = TABLE("summary_totals", "Time by cause", total_columns);
const RsTable rs_summary_table = {
	.name = "summary",
	RS_COLUMNS(summary_columns),
	.ranked_by = "dur_ns",
	.limit = RS_LIMIT_ALL,
};

/* The rows of one delay, or of one kind's sum. */
typedef struct {
	const RsWhy *why;
	RsSink *sink;
	RsCell owner; /* the first cell of each */
	const RsExplanation *explanation;
	GString *first, *second; /* scratch space for a row's texts */
} Rows;

#define TASK_CELLS(rows, id) RS_TASK_CELLS((rows)->why->context->tasks, id)

static RsCell stack_cell(const Rows *rows, RsNodeId stack)
{
	if (stack)
		rs_stack_set_append_folded(&rows->why->history.stacks,
					   g_string_truncate(rows->second, 0), stack);
	return rs_text(stack ? rows->second->str : NULL);
}

static void emit_delay(const Rows *rows, const RsDelayWords *words)
{
	const RsExplanation *explanation = rows->explanation;
	const RsCase *delay = &explanation->delay;
	g_auto(RsDelayWords) made = { 0 };

	if (!words->summary) {
		made = rs_delay_words(rows->why, explanation);
		words = &made;
	}
	rs_case_finder_append_key(rows->why->cases, g_string_truncate(rows->first, 0), delay->kind,
				  delay->key);
	RS_ROW(rows->sink, rows->owner, rs_text(rows->why->kinds.items[delay->kind]->name),
	       rs_text(rows->first->str), TASK_CELLS(rows, explanation->victim),
	       rs_prio_cell(explanation->prio), rs_number_if(delay->cpu != RS_NO_CPU, delay->cpu),
	       rs_number(delay->start), rs_number(explanation->length),
	       rs_text(explanation->finding->name), rs_text(words->summary),
	       rs_number(delay->status == RS_CASE_UNFINISHED),
	       rs_text(words->is_sure ? "shown" : "likely"),
	       rs_text(rs_names_get(rows->why->history.details, explanation->blocked_on)),
	       rs_text(words->advice));
}

static void emit_evidence(const Rows *rows)
{
	g_auto(RsEvidence) evidence = { 0 };

	rs_evidence_init(&evidence, rows->why, rows->explanation);
	for (unsigned int i = 0; i < evidence.rows->len; i++) {
		const RsEvidenceRow *row = &g_array_index(evidence.rows, RsEvidenceRow, i);

		RS_ROW(rows->sink, rows->owner, rs_number(row->time),
		       rs_number_if(row->cpu != RS_NO_CPU, row->cpu), rs_text(row->text->str));
	}
}

static void emit_causes(const Rows *rows)
{
	for (unsigned int i = 0; i < rows->explanation->causes->len; i++) {
		const RsCause *cause = rs_explanation_cause(rows->explanation, i);

		rs_why_append_detail(rows->why, g_string_truncate(rows->first, 0), cause->key);
		RS_ROW(rows->sink, rows->owner, rs_text(rs_causes[cause->key.kind]->name),
		       TASK_CELLS(rows, cause->key.task),
		       rs_text(rows->first->len ? rows->first->str : NULL),
		       stack_cell(rows, cause->stack), rs_number(cause->length));
	}
}

static void emit_chain(const Rows *rows)
{
	static const char *const endings[] = { "task", "timer", "interrupt" };

	for (unsigned int i = 0; i < rows->explanation->chain->len; i++) {
		const RsLink *link = &g_array_index(rows->explanation->chain, RsLink, i);
		const RsHistoryEntry *sleep = &link->longest;

		RS_ROW(rows->sink, rows->owner, rs_number(i), TASK_CELLS(rows, sleep->task),
		       rs_text(rs_state_name(sleep->state)),
		       rs_count(link->length ? link->count : 0), rs_number(link->length),
		       rs_number_if(sleep->ending < RS_ENDED_UNRECORDED, sleep->end),
		       rs_text(sleep->ending < G_N_ELEMENTS(endings) ? endings[sleep->ending] :
								       "unknown"),
		       TASK_CELLS(rows, sleep->waker),
		       rs_text(rs_names_get(rows->why->history.details, sleep->detail)),
		       stack_cell(rows, sleep->stack));
	}
}

static void emit_note(void *data, const RsNote *note)
{
	const Rows *rows = data;

	RS_ROW(rows->sink, rows->owner, rs_text(note->kind),
	       rs_number_if(note->cpu != RS_NO_CPU, note->cpu),
	       rs_number_if(note->task, rows->why->context->tasks->items[note->task].tid),
	       rs_number_if(note->length >= 0, note->length), rs_text(note->text));
}

static void emit_timeline(const Rows *rows, const RsAsciiChart *timeline)
{
	GString *letters = g_string_truncate(rows->first, 0);

	for (unsigned int i = 0; i < timeline->n_lettered; i++)
		g_string_append_printf(letters, "%s%c=%d", i ? " " : "", 'a' + i,
				       rows->why->context->tasks->items[timeline->lettered[i]].tid);
	for (unsigned int i = 0; i < timeline->n_lanes; i++)
		RS_ROW(rows->sink, rows->owner, rs_number(timeline->cpus[i]), rs_text(letters->str),
		       rs_text(timeline->lanes[i]));
}

static void emit_sequence(const Rows *rows)
{
	const RsCauseSequence *sequence = rows->explanation->sequence;

	for (uint32_t i = 0; i < sequence->pieces->count; i++) {
		const RsSegment *piece = &sequence->pieces->items[i];
		RsCauseKey cause = rs_cause_sequence_cause(sequence, piece);

		rs_why_append_detail(rows->why, g_string_truncate(rows->first, 0), cause);
		RS_ROW(rows->sink, rows->owner, rs_number(piece->start),
		       rs_number(piece->end - piece->start), rs_number(piece->count),
		       rs_number(piece->labelled), rs_text(rs_causes[cause.kind]->name),
		       TASK_CELLS(rows, cause.task),
		       rs_text(rows->first->len ? rows->first->str : NULL),
		       rs_number_if(piece->label.cpu != RS_NO_CPU, piece->label.cpu),
		       rs_number(rows->why->context->tasks->items[piece->label.task].tid));
	}
}

static void emit_path(const Rows *rows)
{
	const RsPath *path = rows->explanation->path;

	for (unsigned int i = path ? path->steps->len : 0; i-- > 0;) {
		const RsPathStep *step = &g_array_index(path->steps, RsPathStep, i);
		const RsTask *task = &path->tasks->items[step->task];

		RS_ROW(rows->sink, rows->owner, rs_number(step->time.from),
		       rs_number(step->time.to - step->time.from),
		       rs_number_if(step->task, task->tid),
		       rs_number_if(step->task && task->pid != RS_NO_PID, task->pid),
		       rs_text(rs_names_get(path->tasks->names, step->name)),
		       rs_number_if(step->task || step->name, step->own), rs_count(step->hops));
	}
}

static void emit_totals(const Rows *rows)
{
	for (unsigned int kind = 0; kind < rs_n_causes; kind++) {
		int64_t sum = rs_cause_time(rows->explanation, rs_causes[kind]);

		if (sum)
			RS_ROW(rows->sink, rows->owner, rs_number(rows->why->sums_over),
			       rs_count(rows->explanation->count), rs_text(rs_causes[kind]->name),
			       rs_number(sum));
	}
}

static void emit_sums(Rows *rows, const RsTable *table)
{
	for (unsigned int i = 0; i < rows->why->kinds.count; i++) {
		rows->owner = rs_text(rows->why->kinds.items[i]->name);
		rows->explanation = &rows->why->sums[i];
		if (rows->explanation->causes)
			(table == &rs_summary_table ? emit_causes : emit_totals)(rows);
	}
}

static void emit_delays(Rows *rows, const RsTable *table)
{
	for (unsigned int i = 0; i < rows->why->n_delays && !rows->sink->failed; i++) {
		rows->owner = rs_number(i + 1);
		rows->explanation = &rows->why->delays[i].explanation;
		if (table == &rs_delays_table)
			emit_delay(rows, &rows->why->delays[i].words);
		else if (table == &rs_causes_table)
			emit_causes(rows);
		else if (table == &rs_chain_table)
			emit_chain(rows);
		else if (table == &rs_cause_sequence_table)
			emit_sequence(rows);
		else if (table == &rs_path_table)
			emit_path(rows);
		else if (table == &rs_evidence_table)
			emit_evidence(rows);
		else if (table == &rs_notes_table)
			rs_why_list_notes(rows->why, rows->explanation, emit_note, rows);
		else
			emit_timeline(rows, &rows->why->delays[i].timeline);
	}
}

static void emit_faults(const Rows *rows)
{
	const RsWhy *why = rows->why;

	for (unsigned int i = 0; why->faults && i < why->faults->len; i++) {
		const RsFault *fault = &g_array_index(why->faults, RsFault, i);
		const RsExplanation *explanation = &why->delays[fault->delay].explanation;

		rs_why_append_summary(why, g_string_truncate(rows->first, 0), explanation);
		rs_fault_append_reach(why, rows->first, fault);
		RS_ROW(rows->sink, rs_text(rs_task_name(why->context->tasks, explanation->victim)),
		       rs_text(why->kinds.items[explanation->delay.kind]->name),
		       rs_text(explanation->finding->name),
		       rs_text(rs_causes[fault->cause->key.kind]->name), rs_count(fault->count),
		       rs_number(fault->sum), rs_number(fault->max),
		       rs_number_if(!why->context->question->why.findings_stand_alone,
				    fault->delay + 1),
		       rs_text(rows->first->str));
	}
}

void rs_why_emit(const RsWhy *why, const RsTable *table, RsSink *sink)
{
	g_autoptr(GString) first = g_string_new(NULL);
	g_autoptr(GString) second = g_string_new(NULL);
	Rows rows = { why, sink, .first = first, .second = second };

	sink->begin(sink, table);
	if (table == &rs_summary_table || table == &rs_summary_totals_table)
		emit_sums(&rows, table);
	else if (table == &rs_findings_table)
		emit_faults(&rows);
	else
		emit_delays(&rows, table);
	sink->end(sink, 0);
}
