// SPDX-License-Identifier: GPL-2.0-or-later
/* The second look of `why`, which records the history of the chosen delays and explains them. */
#include "analysis/why/critical_path.h"
#include "analysis/why/faults.h"
#include "analysis/why/overrun.h"
#include "analysis/why/rounds.h"
#include "analysis/why/sleep_clues.h"
#include "analysis/why/tracer_history.h"
#include "analysis/why/why_private.h"

void rs_why_add_window(Why *state, const RsCase *found)
{
	rs_windows_add(&state->scope.windows, found->start, found->end);
	/* Such a victim's state at the end of its delay is reported only later. */
	if (found->status == RS_CASE_UNFINISHED ||
	    (!found->finisher && !rs_kind_is_by_task(state->why.kinds.items[found->kind])))
		rs_windows_add(&state->scope.open_ends, found->end, found->end);
}

static int last_ending_first(const void *a, const void *b)
{
	int64_t first = (*(RsDelay *const *)a)->explanation.delay.end;
	int64_t second = (*(RsDelay *const *)b)->explanation.delay.end;

	return RS_COMPARE(second, first);
}

static GPtrArray *sort_by_end(const RsWhy *why)
{
	GPtrArray *delays = g_ptr_array_sized_new(why->n_delays);

	for (unsigned int i = 0; i < why->n_delays; i++)
		g_ptr_array_add(delays, &why->delays[i]);
	g_ptr_array_extend(delays, why->earlier_jobs, NULL, NULL);
	g_ptr_array_sort(delays, last_ending_first);
	return delays;
}

static bool begin_look(void *data, G_GNUC_UNUSED const void *results, const RsWindows **windows)
{
	Why *state = data;
	RsWhy *why = &state->why;
	RsHistoryScope *scope = &state->scope;
	g_autoptr(GPtrArray) delays = NULL;

	g_clear_pointer(&state->recorder, rs_history_recorder_free);
	rs_overrun_add_jobs(why);
	delays = sort_by_end(why);
	for (unsigned int i = delays->len; i-- > 0;)
		rs_why_add_window(state, &((RsDelay *)delays->pdata[i])->explanation.delay);
	if (!scope->windows.count)
		return false;
	/* A tracer measures threads that have yet to run, and writes its stack after the delay. */
	if (rs_reading_has_latency_tracer(why->context->reading))
		rs_windows_add(&scope->open_ends, scope->windows.items[0].from,
			       scope->windows.items[scope->windows.count - 1].to);
	scope->reads_on = scope->open_ends.count || rs_sleep_clues_come_late(why->context->reading);
	rs_history_init(&why->history, why->context);
	why->history.tracer_delays = why->tracer_delays;
	why->history.cpus_used = &why->cpus_used;
	state->recorder = rs_history_recorder_new(why->context, &why->history, scope);
	*windows = scope->reads_on ? NULL : &scope->windows;
	return true;
}

static bool needs(const void *data, const RsReach *reach)
{
	return rs_history_needs(&((const Why *)data)->scope, reach);
}

static void look(void *data, const RsBatch *batch)
{
	rs_history_recorder_consume(((Why *)data)->recorder, batch);
}

typedef struct {
	RsWhy *why;
	GPtrArray *delays;
	unsigned int next;
	RsSortedSpill *summed;
	RsCauseTotals *totals[RS_MAX_KINDS];
} Orders;

/* A job may sleep on timers of its own after the one that released it. */
static int64_t due_until(const RsLatencyKind *kind, const RsCase *delay, bool is_earlier_job)
{
	if (!kind->starts_when_due || delay->overrun)
		return RS_BEFORE_ALL_TIME;
	return is_earlier_job || kind->origin == RS_FROM_JOBS ? delay->start : RS_AFTER_ALL_TIME;
}

static RsWalkOrder order_for(const RsWhy *why, const RsCase *delay, RsExplanation *explanation,
			     RsCauseTotals *shared)
{
	return (RsWalkOrder){
		explanation,
		rs_tracer_delay_with_victim(why->tracer_delays, *delay),
		due_until(why->kinds.items[delay->kind], delay, explanation->is_earlier_job),
		shared,
		.activity = rs_tracer_delay_activity(why->tracer_delays, delay),
		.lineage = why->kinds.items[delay->kind]->is_command ? &why->lineage : NULL
	};
}

static bool next_listed(void *data, RsWalkOrder *order)
{
	Orders *orders = data;
	RsDelay *delay =
		orders->next < orders->delays->len ? orders->delays->pdata[orders->next++] : NULL;

	if (delay)
		*order = order_for(orders->why, &delay->explanation.delay, &delay->explanation,
				   NULL);
	return delay;
}

static bool next_summed(void *data, RsWalkOrder *order)
{
	Orders *orders = data;
	const RsCase *delay = rs_sorted_spill_take(orders->summed);

	if (!delay)
		return false;
	if (!orders->totals[delay->kind])
		orders->totals[delay->kind] = rs_cause_totals_new();
	*order = order_for(orders->why, delay, &orders->why->sums[delay->kind],
			   orders->totals[delay->kind]);
	return true;
}

static bool draw_charts(RsWhy *why, GError **error)
{
	g_autoptr(GPtrArray) delays = sort_by_end(why);
	g_autofree RsAsciiChart **charts = g_new(RsAsciiChart *, delays->len);

	for (unsigned int i = 0; i < delays->len; i++) {
		RsDelay *delay = delays->pdata[i];
		const RsShare *idle = rs_why_idle_cpu(why, &delay->explanation);

		rs_ascii_chart_plan(
			&delay->timeline, &delay->explanation,
			idle && rs_cpus_used_find(&why->cpus_used, idle->task, idle->place) ?
				(uint16_t)idle->place :
				RS_NO_CPU);
		charts[i] = &delay->timeline;
	}
	return rs_ascii_charts_draw(charts, delays->len, &why->history,
				    why->context->capture->n_cpus, error);
}

static bool walk_listed(RsWhy *why, GPtrArray *delays, GError **error)
{
	g_ptr_array_sort(delays, last_ending_first);
	return rs_walk(why->context, &why->history, next_listed,
		       &(Orders){ .why = why, .delays = delays }, error);
}

static bool explain_listed(RsWhy *why, GError **error)
{
	const RsQuestion *question = why->context->question;
	g_autoptr(GPtrArray) delays = sort_by_end(why);
	bool draws = rs_question_wants(question, &rs_ascii_chart_table) ||
		     question->why.form == RS_WHY_PROSE;

	if (question->why.only_words)
		return rs_explain_in_rounds(why, walk_listed, error);
	if (!walk_listed(why, delays, error))
		return false;
	for (unsigned int i = 0; i < why->n_delays; i++)
		why->delays[i].explanation.finding =
			rs_finding_choose(why, &why->delays[i].explanation);
	if (question->why.triages || rs_question_wants(question, &rs_findings_table))
		why->faults = rs_faults_find(why);
	if (question->why.triages)
		rs_faults_keep_first(why, rs_why_delays_wanted(question));
	return !draws || draw_charts(why, error);
}

static bool explain_summed(Why *state, GError **error)
{
	RsWhy *why = &state->why;
	Orders orders = { .why = why, .summed = state->summed };
	bool done = rs_walk(why->context, &why->history, next_summed, &orders, error) &&
		    rs_sorted_spill_is_whole(state->summed, error);

	for (unsigned int i = 0; i < why->kinds.count; i++)
		if (orders.totals[i])
			rs_cause_totals_finish(orders.totals[i], &why->history.stacks,
					       &why->sums[i]);
	return done;
}

static void find_remedies(const RsWhy *why, const RsExplanation *explanation, GPtrArray *remedies)
{
	for (unsigned int i = 0; explanation->causes && i < explanation->causes->len; i++) {
		const char *remedy =
			rs_why_remedy(why, rs_explanation_cause(explanation, i)->key.remark);

		if (remedy && !g_ptr_array_find(remedies, remedy, NULL))
			g_ptr_array_add(remedies, (void *)remedy);
	}
}

bool rs_why_sees_interrupts(const RsWhy *why)
{
	return rs_reading_has_types(
		why->context->reading,
		"irq:*_exit irq_vectors:*_exit osnoise:irq_noise ftrace:funcgraph_exit", false);
}

static void note_what_to_record(const RsWhy *why)
{
	const RsContext *context = why->context;
	g_autoptr(GPtrArray) remedies = g_ptr_array_new();

	for (unsigned int i = 0; i < why->n_delays; i++)
		find_remedies(why, &why->delays[i].explanation, remedies);
	for (unsigned int i = 0; i < why->kinds.count; i++)
		find_remedies(why, &why->sums[i], remedies);
	for (unsigned int i = 0; i < remedies->len; i++)
		rs_health_add(context->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, RS_NO_COUNT,
			      "some time is not explained: %s", (const char *)remedies->pdata[i]);
	if (!rs_why_sees_interrupts(why) &&
	    (why->cpus_used.count || !rs_reading_has_latency_tracer(context->reading)))
		rs_health_add(
			context->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, RS_NO_COUNT,
			"without interrupt events, an interrupt's time counts for the task that it "
			"landed on%s",
			rs_find_flawed_source(context->reading->capture) ?
				"" :
				"; record with: " RS_RECORD_WHY);
}

static bool finish_look(void *data, GError **error)
{
	Why *state = data;

	g_clear_pointer(&state->recorder, rs_history_recorder_free);
	/* The rest of a report is still worth having. */
	if (state->why.history.entries.error && state->why.context->question->why.triages) {
		rs_health_add(state->why.context->health, RS_HEALTH_UNSUPPORTED, RS_ANY_CPU,
			      RS_NO_COUNT, "no delay is explained: %s",
			      state->why.history.entries.error->message);
		state->why.n_delays = 0;
		return true;
	}
	if (!rs_spill_is_whole(&state->why.history.entries, error) ||
	    (state->why.lists && !explain_listed(&state->why, error)) ||
	    (state->sums && !explain_summed(state, error)))
		return false;
	/* A report gives this advice in its table `next`. */
	if (!state->why.context->question->why.triages || !state->why.n_delays)
		note_what_to_record(&state->why);
	return true;
}

const RsSecondLook rs_why_second_look = {
	.subscribe = rs_history_subscribe,
	.begin = begin_look,
	.consume = look,
	.finish = finish_look,
	.needs = needs,
};
