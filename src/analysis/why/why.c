// SPDX-License-Identifier: GPL-2.0-or-later
/* The pass behind `why`. The first read picks the delays, and a second look explains them. */
#include "analysis/why/why_private.h"

#include "analysis/latency/distribution.h"
#include "analysis/why/cause_sequence.h"
#include "analysis/why/critical_path.h"
#include "analysis/why/faults.h"
#include "analysis/why/path.h"
#include "analysis/why/rounds.h"
#include "analysis/why/suspects.h"
#include "base/fail.h"
#include "base/sorted_spill.h"

#define DEFAULT_KINDS "wakeup,preempt,timer,marker,sleep," RS_TRACER_KINDS
#define DEFAULT_SUMS_OVER_NS 1000000
#define PIECES_IN_ALL 50000 /* in the table `course` */
#define LEAST_PIECES 64
#define MOST_STEPS 1000 /* in the path of one command */
/* Times are printed in whole microseconds, so one that is pasted may fall just before its delay. */
#define AT_SLACK_NS 999

#define TABLES(...) ((const RsTable *const[]){ __VA_ARGS__, NULL })
#define LIST_TABLES \
	&rs_delays_table, &rs_causes_table, &rs_chain_table, &rs_notes_table, \
		&rs_ascii_chart_table, &rs_cause_sequence_table, &rs_evidence_table, \
		&rs_findings_table, &rs_path_table
#define SUM_TABLES &rs_summary_table, &rs_summary_totals_table

static bool wants_any(const RsQuestion *question, const RsTable *const *tables)
{
	for (; *tables; tables++)
		if (rs_question_wants(question, *tables))
			return true;
	return false;
}

static bool choose_kinds(RsLatencyKinds *kinds, const RsQuestion *question, GError **error)
{
	if (!rs_kinds_choose(kinds, question, DEFAULT_KINDS, error))
		return false;
	kinds->has_only_hangs = !question->latency.kinds && !question->latency.pair &&
				(!question->names_tasks || question->why.triages);
	kinds->has_stalls = kinds->has_only_hangs && question->why.triages;
	return true;
}

static bool needs(const void *why, const RsReach *reach)
{
	return rs_case_finder_needs(((const RsWhy *)why)->cases, reach);
}

static bool settle_guess(void *data)
{
	Why *state = data;
	bool was_right = rs_task_guess_settle(state->guess, &state->worst);

	g_clear_pointer(&state->guess, rs_task_guess_free);
	return was_right;
}

/* Only a plain list can be checked afterwards. A read of some time skips more if it knows the
 * tasks. */
static bool may_guess_tasks(const RsQuestion *question, const RsLatencyKinds *kinds)
{
	for (unsigned int i = 0; i < kinds->count; i++)
		if (kinds->items[i]->is_command)
			return false;
	return !question->why.triages && !question->why.worst_of_each && !question->why.has_at &&
	       !question->names_times && !wants_any(question, TABLES(SUM_TABLES));
}

static bool subscribe(const RsQuestion *question, RsSubscription *subscription, GError **error)
{
	g_auto(RsLatencyKinds) kinds = { 0 };

	if (!choose_kinds(&kinds, question, error))
		return false;
	rs_case_finder_subscribe(&kinds, question, true, subscription);
	rs_tracer_delays_subscribe(subscription);
	subscription->kinds |= RS_KINDS_DERIVED_FOR_HISTORY;
	subscription->kinds |=
		RS_KIND(RS_EVENT_SPAN) | RS_KIND(RS_EVENT_FREQUENCY) | RS_KIND(RS_EVENT_WAIT);
	subscription->needs = needs;
	subscription->settle_guess = may_guess_tasks(question, &kinds) ? settle_guess : NULL;
	return true;
}

static bool can_answer(const RsQuestion *question, const RsReading *reading, GError **error)
{
	g_auto(RsLatencyKinds) kinds = { 0 };

	if (!reading->clock_is_time)
		return rs_fail(
			error, RS_ERROR_MISSING,
			"%s: the clock %s does not count nanoseconds, so no delay has a length\n"
			"Record with: trace-cmd record -C mono",
			reading->reference->source->path, reading->reference->clock);
	if (!choose_kinds(&kinds, question, error))
		return false;
	/* Markers alone still give delays, whose causes are unknown. */
	if (question->why.triages || (!question->latency.kinds && !question->latency.pair &&
				      !rs_kinds_are_answered(&kinds, question, reading, NULL)))
		return rs_need_is_met(&rs_need_why, reading, error);
	return rs_kinds_are_answered(&kinds, question, reading, error);
}

RS_HOT_INLINE bool is_candidate(const RsCase *found)
{
	return found->status != RS_CASE_EXCLUDED && !found->is_timed && found->end > found->start &&
	       rs_case_victim(found);
}

static void add_to_sums(Why *state, const RsCase *found)
{
	rs_sorted_spill_add(state->summed, found);
	rs_why_add_window(state, found);
}

static void keep_longest(GArray *longest, const RsCase *found)
{
	RsCase *kept = &g_array_index(g_array_set_size(longest, MAX(longest->len, found->key + 1)),
				      RsCase, found->key);

	if (rs_case_length(found) > rs_case_length(kept))
		*kept = *found;
}

RS_HOT_INLINE void admit(Why *state, const RsCase *found)
{
	if (!is_candidate(found))
		return;
	if (state->suspects)
		rs_suspects_add(state->suspects, found,
				found->prio != RS_NO_PRIO ?
					found->prio :
					rs_cpus_used_prio(&state->why.cpus_used, found->task));
	else if (state->longest)
		keep_longest(state->longest, found);
	else if (state->why.lists)
		rs_worst_add(&state->worst, found);
	if (state->sums && rs_case_length(found) > state->why.sums_over)
		add_to_sums(state, found);
}

static void take_tracer_delay(void *state, const RsCase *found)
{
	admit(state, found);
}

static void take_cases(void *data, const RsCase *cases, size_t count)
{
	Why *state = data;

	for (const RsCase *found = cases; found < cases + count; found++) {
		bool is_of_tracer = state->why.kinds.items[found->kind]->is_of_tracer;

		if (G_UNLIKELY(state->guess) && (is_of_tracer || is_candidate(found)) &&
		    !rs_task_guess_admits(state->guess, found, !is_of_tracer))
			continue;
		if (G_UNLIKELY(is_of_tracer))
			rs_tracer_delays_add(state->why.tracer_delays, state->why.cases, found);
		else
			admit(state, found);
	}
	if (!state->sums)
		rs_case_finder_raise_bar(state->why.cases, state->worst.to_beat);
}

static void limit_to_moment(RsCaseFinder *cases, const RsContext *context)
{
	const RsWhyOptions *options = &context->question->why;
	int64_t at = options->at + (options->at_is_relative ? context->reading->start : 0);

	rs_case_finder_limit(cases,
			     (RsWindow){ at, MIN(at, INT64_MAX - AT_SLACK_NS) + AT_SLACK_NS });
}

static void *begin(const RsContext *context)
{
	const RsQuestion *question = context->question;
	Why *state = g_new0(Why, 1);
	RsWhy *why = &state->why;

	why->context = context;
	choose_kinds(&why->kinds, question, NULL);
	why->cases = rs_case_finder_new(context, &why->kinds, true, take_cases, state);
	if (question->why.has_at)
		limit_to_moment(why->cases, context);
	why->tracer_delays = rs_tracer_delays_new(context, &why->kinds, &why->switch_time,
						  take_tracer_delay, state);
	why->sums_over = question->latency.has_over ? question->latency.over : DEFAULT_SUMS_OVER_NS;
	rs_cpus_used_init(&why->cpus_used, context->carry);
	rs_switch_time_add_section(&why->switch_time, context->carry);
	rs_lineage_add_section(&why->lineage, context->carry);
	state->recorder = rs_history_follow(context);
	state->why.lists = wants_any(question, TABLES(LIST_TABLES));
	state->sums = wants_any(question, TABLES(SUM_TABLES));
	/* Keeping one more than is wanted shows whether there are more. */
	rs_worst_init(&state->worst,
		      MAX(rs_why_delays_wanted(question), rs_why_delays_wanted(question) + 1));
	if (question->why.triages)
		state->suspects = rs_suspects_new(context, &why->kinds);
	if (context->guessed_tasks)
		state->guess = rs_task_guess_new(context);
	if (question->why.worst_of_each)
		state->longest = g_array_new(FALSE, TRUE, sizeof(RsCase));
	state->summed = rs_sorted_spill_new(sizeof(RsCase), offsetof(RsCase, end));
	if (!state->why.lists)
		rs_case_finder_raise_bar(why->cases, why->sums_over);
	return state;
}

static void destroy(void *data)
{
	Why *state = data;
	RsWhy *why = &state->why;

	rs_history_recorder_free(state->recorder);
	rs_windows_clear(&state->scope.windows);
	rs_windows_clear(&state->scope.open_ends);
	rs_sorted_spill_free(state->summed);
	rs_suspects_free(state->suspects);
	rs_task_guess_free(state->guess);
	g_clear_pointer(&why->faults, g_array_unref);
	rs_worst_clear(&state->worst);
	g_clear_pointer(&state->longest, g_array_unref);
	for (unsigned int i = 0; i < why->n_delays; i++) {
		rs_explanation_clear(&why->delays[i].explanation);
		rs_delay_words_clear(&why->delays[i].words);
	}
	for (unsigned int i = 0; i < why->kinds.count; i++)
		rs_explanation_clear(&why->sums[i]);
	g_free(why->delays);
	g_clear_pointer(&why->earlier_jobs, g_ptr_array_unref);
	rs_history_clear(&why->history);
	rs_lineage_clear(&why->lineage);
	rs_cpus_used_clear(&why->cpus_used);
	rs_tracer_delays_free(why->tracer_delays);
	rs_case_finder_free(why->cases);
	rs_kinds_clear(&why->kinds);
	g_free(state);
}

static void find_cases(RsWhy *why, const RsBatch *batch)
{
	rs_cpus_used_consume(&why->cpus_used, batch);
	rs_case_finder_consume(why->cases, batch);
}

/* A marker takes its task's latest priority, so a later change of that must wait its turn. */
static void find_cases_between_changes(RsWhy *why, const RsBatch *batch)
{
	RsBatch part;

	rs_batch_empty(&part);
	for (size_t i = 0; i < batch->count; i++) {
		RsEvent *event = batch->events[i];
		bool changes = event->kind == RS_EVENT_SPAN &&
			       event->end_prio != rs_cpus_used_prio(&why->cpus_used, event->task);

		if (changes && part.count) {
			find_cases(why, &part);
			rs_batch_empty(&part);
		}
		rs_batch_append(&part, event, event->kind);
		if (changes || i + 1 == batch->count) {
			find_cases(why, &part);
			rs_batch_empty(&part);
		}
	}
}

static void consume(void *data, const RsBatch *batch)
{
	Why *state = data;
	RsWhy *why = &state->why;

	if (state->recorder)
		rs_history_recorder_consume(state->recorder, batch);
	rs_switch_time_consume(&why->switch_time, batch);
	rs_tracer_delays_consume(why->tracer_delays, batch);
	rs_lineage_consume(&why->lineage, batch);
	if (state->suspects)
		rs_suspects_consume(state->suspects, batch);
	if (state->suspects && (batch->kinds & RS_KIND(RS_EVENT_MARK_INTERVAL)))
		find_cases_between_changes(why, batch);
	else
		find_cases(why, batch);
}

static void take_suspects(Why *state, uint64_t wanted)
{
	g_autoptr(GArray) suspects = rs_suspects_choose(state->suspects, wanted);
	RsWhy *why = &state->why;

	g_clear_pointer(&state->suspects, rs_suspects_free);
	why->n_delays = suspects->len;
	why->delays = g_new0(RsDelay, why->n_delays);
	for (unsigned int i = 0; i < why->n_delays; i++) {
		why->delays[i].explanation.delay = g_array_index(suspects, RsSuspect, i).delay;
		why->delays[i].usual = g_array_index(suspects, RsSuspect, i).usual;
	}
}

static void take_worst(Why *state, uint64_t wanted)
{
	RsWhy *why = &state->why;
	GArray *chosen = state->worst.cases;

	for (unsigned int key = 0; state->longest && key < state->longest->len; key++)
		if (g_array_index(state->longest, RsCase, key).key)
			rs_worst_add(&state->worst, &g_array_index(state->longest, RsCase, key));
	rs_worst_sort(&state->worst);
	rs_case_finder_add_health(why->cases, why->context->health);
	why->has_more = chosen->len > wanted;
	why->n_delays = (unsigned int)MIN(chosen->len, wanted);
	why->delays = g_new0(RsDelay, why->n_delays);
	for (unsigned int i = 0; i < why->n_delays; i++)
		why->delays[i].explanation.delay = rs_tracer_delay_with_victim(
			why->tracer_delays, g_array_index(chosen, RsCase, i));
}

static void finish(void *data)
{
	Why *state = data;
	RsWhy *why = &state->why;
	const RsContext *context = why->context;
	uint64_t wanted = rs_why_delays_wanted(context->question);
	bool has_course = rs_question_wants(context->question, &rs_cause_sequence_table);

	rs_case_finder_finish(why->cases);
	rs_tracer_delays_finish(why->tracer_delays, why->cases);
	(state->suspects ? take_suspects : take_worst)(state, wanted);
	for (unsigned int i = 0; has_course && i < why->n_delays; i++)
		why->delays[i].explanation.sequence = rs_cause_sequence_new(
			MAX(PIECES_IN_ALL / MIN(why->n_delays, wanted), LEAST_PIECES));
	rs_lineage_finish(&why->lineage, context->tasks->count);
	for (unsigned int i = 0; i < why->n_delays; i++) {
		RsExplanation *explanation = &why->delays[i].explanation;

		if (why->kinds.items[explanation->delay.kind]->is_command)
			explanation->path = rs_path_new(
				context->tasks, rs_case_length(&explanation->delay) / MOST_STEPS);
	}
	if (why->n_delays || state->scope.windows.count)
		return;
	rs_case_finder_note_none(why->cases);
	if (context->question->why.has_at)
		rs_health_add(context->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      "no selected delay is under way at that time; --at takes the trace's "
			      "own seconds, or +1.5s from the start");
}

static void emit(void *data, const RsTable *table, RsSink *sink)
{
	const RsWhy *why = data;
	bool is_text = why->context->question->why.form != RS_WHY_ROWS;

	if (table == &rs_delays_table && is_text)
		rs_why_tell_delays(why, sink);
	else if (table == &rs_findings_table && is_text)
		rs_why_tell_faults(why, sink);
	else if (table == &rs_summary_table && is_text)
		rs_why_tell_sums(why, sink);
	else
		rs_why_emit(why, table, sink);
}

const RsPassClass rs_why_pass = {
	.tables = TABLES(LIST_TABLES, SUM_TABLES),
	.subscribe = subscribe,
	.can_answer = can_answer,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.second_look = &rs_why_second_look,
	.emit = emit,
	.destroy = destroy,
};
