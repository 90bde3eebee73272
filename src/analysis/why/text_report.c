// SPDX-License-Identifier: GPL-2.0-or-later
/* `why` for a person: each delay as a few small tables that belong together. */
#include "analysis/why/evidence.h"
#include "analysis/why/faults.h"
#include "analysis/why/group_by_comm.h"
#include "analysis/why/path.h"
#include "analysis/why/why.h"
#include "base/text.h"

#define CAUSES_IN_FULL 6
#define CAUSES_IN_REPORT 2
#define MOST_LINKS 8
#define MOST_STACKS 3
#define FRAMES_SHOWN 8
#define LEAST_TOLD_DIVISOR 20
#define LEAST_SCORE_DIVISOR 30
#define WIDEST_TITLE 80

static const RsColumn cause_columns[] = {
	{ NULL, RS_COLUMN_TEXT, "", RS_KEEP },	   { NULL, RS_COLUMN_TEXT, "", RS_KEEP },
	{ NULL, RS_COLUMN_DURATION, "", RS_KEEP }, { NULL, RS_COLUMN_SHARE, "", RS_KEEP },
	{ NULL, RS_COLUMN_BAR, "", RS_KEEP },
};

static const RsColumn remark_columns[] = {
	{ NULL, RS_COLUMN_LABEL, "", RS_KEEP },
	{ NULL, RS_COLUMN_PROSE, "", RS_KEEP },
};

static const RsColumn lane_columns[] = {
	{ NULL, RS_COLUMN_LABEL, "", RS_KEEP },
	{ NULL, RS_COLUMN_LANE, "", RS_KEEP },
};

typedef struct {
	const RsWhy *why;
	RsSink *sink;
	const RsExplanation *explanation;
	GString *text;
	RsTable table;
	GHashTable *remedies; /* those that have been printed, and the advice */
	bool is_open;
	const char *label; /* of the last remark */
} Report;

static void end_part(Report *report)
{
	if (report->is_open)
		report->sink->end(report->sink, 0);
	report->is_open = false;
	report->label = NULL;
}

static void begin_part(Report *report, RsTable table)
{
	end_part(report);
	report->table = table;
	report->table.name = "";
	report->table.fixed_order = true;
	report->table.is_part = !table.title;
	report->sink->begin(report->sink, &report->table);
	report->is_open = true;
}

#define BEGIN_PART(report, columns, ...) \
	begin_part(report, (RsTable){ RS_COLUMNS(columns), __VA_ARGS__ })

static GString *blank_text(const Report *report)
{
	return g_string_truncate(report->text, 0);
}

static void tell_text(const Report *report)
{
	RS_ROW(report->sink, rs_text(report->text->str));
}

static void tell_remark(Report *report, const char *label, const char *text)
{
	if (!report->label)
		BEGIN_PART(report, remark_columns, .is_tight = false);
	RS_ROW(report->sink, rs_text(g_strcmp0(label, report->label) ? label : ""), rs_text(text));
	report->label = label;
}

static void append_who(const Report *report, GString *out, RsCauseKey key)
{
	bool has_detail = key.detail || key.remark;

	if (key.task)
		rs_append_task(out, report->why->context->tasks, key.task);
	if (has_detail)
		rs_why_append_detail(report->why, g_string_append(out, key.task ? ", " : ""), key);
	if (key.remark == RS_REMARK_NO_TIMER)
		g_string_append(out, " (likely)");
}

static void tell_share(const Report *report, const char *cause, int64_t length)
{
	RsCell share = rs_share(length, report->explanation->length);

	RS_ROW(report->sink, rs_text(cause), rs_text(report->text->str), rs_number(length), share,
	       share);
}

static void tell_group(Report *report, const RsCommGroup *group)
{
	RsCauseKey key = group->largest->key;
	const char *name = rs_task_name(report->why->context->tasks, key.task);

	blank_text(report);
	if (key.remark == RS_REMARK_LATE && key.task) {
		g_string_printf(report->text, "fired late, while %s ran", name ? name : "a task");
		key = (RsCauseKey){ .kind = key.kind };
	} else if (group->count > 1) {
		g_string_printf(report->text, "%s, %u tasks%s", name, group->count,
				key.detail || key.remark ? ", " : "");
		key.task = 0;
	}
	append_who(report, report->text, key);
	if (rs_causes[key.kind]->without_detail && !report->text->len)
		g_string_append(report->text, rs_causes[key.kind]->without_detail);
	tell_share(report, rs_causes[key.kind]->name, group->length);
}

/*
 * If there are too many causes, tasks of one name share a row, and the smallest causes share
 * another. The rows still add up to the delay.
 */
static void tell_causes(Report *report, uint64_t most, bool is_tight)
{
	const RsExplanation *explanation = report->explanation;
	g_autoptr(GArray) groups = rs_group_by_comm(explanation, report->why->context->tasks);
	bool all_fit = explanation->causes->len - 1 <= most;
	unsigned int count = all_fit ? explanation->causes->len : groups->len;
	unsigned int shown = count - 1 <= most ? count : (unsigned int)most;
	int64_t rest = explanation->length;

	BEGIN_PART(report, cause_columns, .is_tight = is_tight);
	for (unsigned int i = 0; i < shown; i++) {
		const RsCause *cause = rs_explanation_cause(explanation, i);
		RsCommGroup group = all_fit ? (RsCommGroup){ cause, cause->length, 1 } :
					      g_array_index(groups, RsCommGroup, i);

		tell_group(report, &group);
		rest -= group.length;
	}
	if (shown < count) {
		rs_append_count(blank_text(report), count - shown);
		g_string_append(report->text, " smaller causes");
		tell_share(report, "", rest);
	}
}

static void tell_stacks(Report *report)
{
	const RsExplanation *explanation = report->explanation;

	for (unsigned int i = 0, told = 0; i < explanation->causes->len && told < MOST_STACKS;
	     i++) {
		const RsCause *cause = rs_explanation_cause(explanation, i);

		if (!cause->stack || cause->length <= explanation->length / LEAST_TOLD_DIVISOR)
			continue;
		g_string_printf(report->text, "%s ", rs_causes[cause->key.kind]->name);
		append_who(report, report->text, cause->key);
		rs_stack_set_append_brief(&report->why->history.stacks,
					  g_string_append(report->text, " in "), cause->stack,
					  FRAMES_SHOWN);
		tell_remark(report, "Stacks", report->text->str);
		told++;
	}
}

static bool is_told(const RsExplanation *explanation, RsNodeId stack)
{
	for (unsigned int i = 0; i < MIN(explanation->causes->len, MOST_STACKS); i++)
		if (rs_explanation_cause(explanation, i)->stack == stack &&
		    rs_explanation_cause(explanation, i)->length >
			    explanation->length / LEAST_TOLD_DIVISOR)
			return true;
	return false;
}

static void tell_link(Report *report, const RsLink *link)
{
	const RsHistoryEntry *sleep = &link->longest;
	GString *text = blank_text(report);

	rs_append_task(text, report->why->context->tasks, sleep->task);
	if (sleep->ending <= RS_ENDED_BY_INTERRUPT)
		rs_why_append_waker(report->why, g_string_append(text, " was woken by "), sleep);
	else
		g_string_append(text, sleep->ending == RS_NOT_ENDED ? " had not been woken" :
								      " has no recorded waker");
	if (link->length) {
		const char *sort = sleep->state == RS_STATE_BLOCKED ? "D sleep" : "sleep";

		if (link->count > 1)
			g_string_append_printf(
				text, " %" G_GUINT64_FORMAT " times, after %ss that cover ",
				link->count, sort);
		else
			g_string_append_printf(text, ", after a %s that covers ", sort);
		rs_append_duration(text, link->length);
		g_string_append(text, " of the delay");
	}
	if (sleep->stack && !is_told(report->explanation, sleep->stack))
		rs_stack_set_append_brief(&report->why->history.stacks,
					  g_string_append(text, "; it stopped in "), sleep->stack,
					  FRAMES_SHOWN);
	tell_remark(report, "Wakers", text->str);
}

static void tell_chain(Report *report)
{
	const GArray *chain = report->explanation->chain;

	for (unsigned int i = 0; i < chain->len; i++) {
		if (i < MOST_LINKS - 1 || i + 1 == chain->len) {
			tell_link(report, &g_array_index(chain, RsLink, i));
		} else if (i + 2 == chain->len) {
			g_string_printf(report->text, "(%u more; --table chain has them)",
					chain->len - MOST_LINKS);
			tell_remark(report, "Wakers", report->text->str);
		}
	}
}

static void tell_path(Report *report)
{
	rs_path_append_brief(report->explanation->path, blank_text(report));
	tell_remark(report, "Path", report->text->str);
}

static void tell_note(void *data, const RsNote *note)
{
	Report *report = data;

	if (note->is_minor ||
	    (note->remedy && !g_hash_table_add(report->remedies, g_strdup(note->remedy))))
		return;
	tell_remark(report, "Notes", note->text);
}

static void tell_evidence(Report *report)
{
	const RsContext *context = report->why->context;
	g_auto(RsEvidence) evidence = { 0 };

	rs_evidence_init(&evidence, report->why, report->explanation);
	for (unsigned int i = 0; i < evidence.rows->len; i++) {
		const RsEvidenceRow *row = &g_array_index(evidence.rows, RsEvidenceRow, i);

		rs_append_seconds(
			blank_text(report),
			row->time - (context->question->relative ? context->reading->start : 0));
		if (row->cpu != RS_NO_CPU)
			g_string_append_printf(report->text, " CPU %u", row->cpu);
		g_string_append_printf(report->text, ": %s", row->text->str);
		tell_remark(report, "Proof", report->text->str);
	}
}

/* Returns whether there is advice that has not been given before. */
static bool word_advice(const Report *report)
{
	rs_why_append_advice(report->why, blank_text(report), report->explanation);
	return report->text->len && g_hash_table_add(report->remedies, g_strdup(report->text->str));
}

static void explain_sign(const Report *report, const RsAsciiChart *timeline, char sign,
			 RsTaskId task, const char *meaning)
{
	bool is_used = false;

	for (unsigned int i = 0; i < timeline->n_lanes; i++)
		is_used |= strchr(timeline->lanes[i], sign) != NULL;
	if (!is_used)
		return;
	g_string_append_printf(report->text, "%s%c=%s", report->text->len ? "  " : "", sign,
			       meaning);
	if (task)
		rs_append_task(report->text, report->why->context->tasks, task);
}

static void tell_timeline(Report *report, const RsAsciiChart *timeline)
{
	g_autofree char *indent = NULL;
	size_t width = 0;

	if (!timeline->n_lanes)
		return;
	BEGIN_PART(report, lane_columns, .is_tight = false);
	for (unsigned int i = 0; i < timeline->n_lanes; i++) {
		g_string_printf(report->text, "CPU %-2u", timeline->cpus[i]);
		width = MAX(width, report->text->len);
		RS_ROW(report->sink, rs_text(report->text->str), rs_text(timeline->lanes[i]));
	}
	blank_text(report);
	explain_sign(report, timeline, RS_SIGN_VICTIM, report->explanation->victim, "");
	for (unsigned int i = 0; i < timeline->n_lettered; i++)
		explain_sign(report, timeline, (char)('a' + i), timeline->lettered[i], "");
	explain_sign(report, timeline, RS_SIGN_OTHER, 0, "others");
	for (unsigned int kind = 0; kind < rs_n_causes; kind++)
		if (rs_causes[kind]->letter)
			explain_sign(report, timeline, rs_causes[kind]->letter, 0,
				     rs_causes[kind]->name);
	BEGIN_PART(report, remark_columns, .is_tight = true);
	indent = g_strnfill(width, ' ');
	RS_ROW(report->sink, rs_text(indent), rs_text(report->text->str));
}

static void append_finding(const Report *report, GString *out)
{
	g_string_append_printf(out, "%s%s",
			       rs_why_is_sure(report->why, report->explanation) ? "" : "likely ",
			       rs_why_title(report->why, report->explanation));
}

static void tell_delay(Report *report, unsigned int index)
{
	const RsDelay *delay = &report->why->delays[index];
	g_autoptr(GString) title = g_string_new(NULL);

	g_string_printf(title, "%u. %s", index + 1,
			delay->explanation.unfinished ? "At least " : "");
	rs_append_duration(title, delay->explanation.length);
	g_string_append_printf(
		title, " %s: ", report->why->kinds.items[delay->explanation.delay.kind]->name);
	append_finding(report, title);
	BEGIN_PART(report, rs_sentence_columns, .title = title->str);
	rs_why_append_summary(report->why, blank_text(report), report->explanation);
	tell_text(report);
	if (delay->explanation.path)
		tell_path(report);
	tell_causes(report, CAUSES_IN_FULL, false);
	tell_stacks(report);
	if (!delay->explanation.path)
		tell_chain(report);
	rs_why_list_notes(report->why, report->explanation, tell_note, report);
	if (!index)
		tell_evidence(report);
	if (word_advice(report))
		tell_remark(report, "Advice", report->text->str);
	tell_timeline(report, &delay->timeline);
	end_part(report);
}

void rs_why_tell_delays(const RsWhy *why, RsSink *sink)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GHashTable) remedies =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Report report = { why, sink, .text = text, .remedies = remedies };

	if (!why->n_delays)
		BEGIN_PART(&report, rs_sentence_columns, .title = "Delays",
			   .when_empty = "No delay is selected.");
	for (unsigned int i = 0; i < why->n_delays && !sink->failed; i++) {
		report.explanation = &why->delays[i].explanation;
		tell_delay(&report, i);
	}
	if (why->has_more) {
		BEGIN_PART(&report, rs_sentence_columns, .is_tight = false);
		g_string_printf(text, "(top %u; --top N shows more)", why->n_delays);
		tell_text(&report);
	}
	end_part(&report);
}

static void tell_fault(Report *report, const RsFault *fault, unsigned int index)
{
	const char *name = rs_task_name(report->why->context->tasks, report->explanation->victim);
	g_autoptr(GString) title = g_string_new(NULL);

	g_string_printf(title, "%u. %s: ", index + 1,
			name ? name :
			       report->why->kinds.items[report->explanation->delay.kind]->name);
	append_finding(report, title);
	g_string_append(title, report->explanation->unfinished ? ", at least " :
			       fault->count > 1		       ? ", up to " :
								 ", ");
	rs_append_duration(title, fault->max);
	BEGIN_PART(report, rs_sentence_columns, .title = title->str);
	rs_why_append_summary(report->why, blank_text(report), report->explanation);
	rs_fault_append_reach(report->why, report->text, fault);
	tell_text(report);
	if (!index)
		tell_causes(report, CAUSES_IN_REPORT, true);
}

/* On the first screen, a fault that is small beside the first takes no place of its own. */
static unsigned int count_shown(const RsWhy *why)
{
	unsigned int count = why->faults ? why->faults->len : 0;

	for (unsigned int i = 1; why->context->question->why.form == RS_WHY_BRIEF && i < count;
	     i++) {
		const RsFault *first = &g_array_index(why->faults, RsFault, 0), *fault = first + i;

		if (!rs_fault_stands_out(fault) ||
		    fault->score < first->score / LEAST_SCORE_DIVISOR ||
		    (fault->is_background && fault->max < 2 * first->max))
			return i;
	}
	return count;
}

void rs_why_tell_faults(const RsWhy *why, RsSink *sink)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GHashTable) given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Report report = { why, sink, .text = text, .remedies = given };
	unsigned int count = count_shown(why);

	if (!count || !rs_fault_stands_out(&g_array_index(why->faults, RsFault, 0))) {
		BEGIN_PART(&report, rs_sentence_columns, .title = "Findings");
		RS_ROW(sink, rs_text(count ? "No delay stands out. This one comes nearest." :
					     "No delay was found."));
	}
	for (unsigned int i = 0; i < count; i++) {
		const RsFault *fault = &g_array_index(why->faults, RsFault, i);

		report.explanation = &why->delays[fault->delay].explanation;
		tell_fault(&report, fault, i);
	}
	for (unsigned int i = 0; i < count; i++) {
		const RsFault *fault = &g_array_index(why->faults, RsFault, i);
		g_autofree char *number = g_strdup_printf("%u.", i + 1);

		report.explanation = &why->delays[fault->delay].explanation;
		if (!rs_fault_stands_out(fault) || !word_advice(&report))
			continue;
		if (g_hash_table_size(given) == 1)
			BEGIN_PART(&report, remark_columns, .title = "What to do");
		RS_ROW(sink, rs_text(number), rs_text(text->str));
	}
	end_part(&report);
}

static void tell_sum(Report *report, const RsLatencyKind *kind)
{
	const RsExplanation *sum = report->explanation;
	g_autoptr(GString) title = g_string_new(NULL);

	g_string_printf(title, "%s: ", kind->title);
	rs_append_count(title, (int64_t)sum->count);
	g_string_append_printf(title, " delay%s over ", rs_plural(sum->count));
	rs_append_duration(title, report->why->sums_over);
	if (sum->unfinished)
		g_string_append_printf(title, " (%" G_GUINT64_FORMAT " unfinished)",
				       sum->unfinished);
	rs_append_duration(g_string_append(title, sum->unfinished ? ", at least " : ", "),
			   sum->length);
	g_string_append(title, " in all");
	/* A title that does not fit loses its middle, which is the count. A sentence is wrapped. */
	BEGIN_PART(report, rs_sentence_columns,
		   .title = title->len > WIDEST_TITLE ? kind->title : title->str);
	if (title->len > WIDEST_TITLE)
		RS_ROW(report->sink, rs_text(title->str + strlen(kind->title) + strlen(": ")));
	blank_text(report);
	for (unsigned int cause = 0; cause < rs_n_causes; cause++) {
		int64_t length = rs_cause_time(sum, rs_causes[cause]);

		if (!length)
			continue;
		g_string_append_printf(report->text, "%s%s ", report->text->len ? ", " : "",
				       rs_causes[cause]->name);
		rs_append_part(report->text, length, sum->length);
	}
	tell_text(report);
	tell_causes(report, report->why->context->question->why.delays, false);
	tell_stacks(report);
	end_part(report);
}

void rs_why_tell_sums(const RsWhy *why, RsSink *sink)
{
	g_autoptr(GString) text = g_string_new("No selected delay is longer than ");
	Report report = { why, sink, .text = text };

	for (unsigned int i = 0; i < why->kinds.count; i++) {
		if (why->sums[i].causes) {
			report.explanation = &why->sums[i];
			tell_sum(&report, why->kinds.items[i]);
		}
	}
	if (report.explanation)
		return;
	rs_append_duration(text, why->sums_over);
	BEGIN_PART(&report, rs_sentence_columns, .title = "Delays",
		   .when_empty = g_string_append(text, "; --over sets that.")->str);
	end_part(&report);
}
