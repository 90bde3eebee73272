// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/faults.h"

#include <math.h>

#include "analysis/why/cause_totals.h"
#include "analysis/why/evidence.h"
#include "analysis/why/overrun.h"
#include "analysis/why/summary.h"
#include "analysis/why/suspects.h"
#include "analysis/why/task_roles.h"
#include "analysis/why/throttling.h"
#include "base/text.h"

/* A score is a length in nanoseconds, times its weight and its surprise. */
#define LEAST_NOTABLE_SCORE 1e7
#define SURPRISE_OF_RANKED 12 /* throttling or an inversion is news, however often it comes */
#define LEAST_SURPRISE_OF_SLEEP 2
#define RECURRENCE_DIVISOR 10 /* a delay under this part of the longest is no recurrence */
#define MOST_BYSTANDERS 3
#define STALL_DIVISOR 4 /* a guess at the machine ranks below a cause that the trace shows */
#define LEAST_BACKGROUND_NS 50000000 /* housekeeping is meant to wait its turn */

/* A delay, with what decides its fault. */
typedef struct {
	const RsExplanation *explanation;
	const RsCause *cause;
	const RsCause *source; /* the same or, for an overrun, the main cause of the long job */
	uint32_t name;
	uint64_t culprit; /* a digest of the source, in which tasks of one name are alike */
	bool is_by_chance; /* it says nothing which task the source names */
	bool may_be_stall;
	double score; /* 0 if it is no fault at all */
} Judged;

typedef struct {
	const RsWhy *why;
	Judged *delays;
} Judge;

static double score_of(const RsWhy *why, const RsDelay *delay, const RsSentence *sentence)
{
	const RsExplanation *explanation = &delay->explanation;
	const RsLatencyKind *kind = why->kinds.items[explanation->delay.kind];
	double weight = rs_case_weight(&explanation->delay, kind);
	double surprise = rs_surprise(explanation->length, delay->usual);
	RsActivity during = rs_causes[sentence->largest->key.kind]->during;
	bool may_be_idle = kind->origin == RS_FROM_SLEEPS && why->context->question->why.triages &&
			   !rs_explanation_is_blocked(explanation);

	if (may_be_idle && rs_task_role(why->context->tasks, explanation->victim))
		return 0;
	if (explanation->finding->rank)
		return (double)sentence->sum * MAX(weight, 2) * SURPRISE_OF_RANKED;
	/* Work that takes about as long as it always does is no fault. */
	if (during == RS_RUNS && sentence->largest->is_victim && surprise < 1)
		return MIN((double)explanation->length, LEAST_NOTABLE_SCORE) / 8;
	if (!may_be_idle)
		return (double)explanation->length * weight * surprise;
	/* A task also sleeps when it has nothing to do. Then its waker sleeps or works as usual. */
	if ((during & RS_SLEEPS) || (during == RS_RUNS && surprise < LEAST_SURPRISE_OF_SLEEP))
		return 0;
	return (double)sentence->sum * weight * surprise / 2;
}

static Judged judge_delay(const RsWhy *why, const RsDelay *delay)
{
	const RsExplanation *explanation = &delay->explanation;
	RsSentence sentence = rs_sentence_of(why, explanation, explanation->finding, NULL);
	const RsTask *tasks = why->context->tasks->items;
	RsExplanation origin = explanation->finding->rank == RS_RANK_OVERRUN ?
				       rs_overrun_job(why, explanation) :
				       *explanation;
	RsSentence source = rs_sentence_of(why, &origin, origin.finding, NULL);
	RsCauseKey key = source.largest->key;
	/* It is chance who had the longest turn among equals, or who ran while a timer was late. */
	bool is_by_chance =
		g_str_equal(source.finding->name, "cpu_contention") || key.remark == RS_REMARK_LATE;
	bool may_be_stall = origin.finding->doubts_machine && !rs_why_is_sure(why, &origin);
	double score = score_of(why, delay, &sentence);

	if (may_be_stall)
		score = MAX(score / STALL_DIVISOR, MIN(score, LEAST_NOTABLE_SCORE));
	/* The recorder's start-up must not speak for the contention that comes after it. */
	if (is_by_chance &&
	    !(key.task && rs_task_role(why->context->tasks, key.task) == RS_RECORDER))
		key = (RsCauseKey){ .kind = key.kind };
	return (Judged){ .explanation = explanation,
			 .cause = sentence.largest,
			 .source = source.largest,
			 .is_by_chance = is_by_chance,
			 .may_be_stall = may_be_stall,
			 .name = tasks[explanation->victim].name,
			 .culprit = rs_digest_add((uint64_t)key.detail << 8 | key.kind,
						  key.task ? tasks[key.task].name + 1 : 0),
			 .score = score };
}

static int highest_score_first(const void *a, const void *b, void *data)
{
	const Judged *delays = data;

	return RS_COMPARE(delays[*(const unsigned int *)b].score,
			  delays[*(const unsigned int *)a].score);
}

static bool overlap(const Judged *first, const Judged *second)
{
	const RsCase *a = &first->explanation->delay, *b = &second->explanation->delay;

	return a->start < b->end && b->start < a->end;
}

static const Judged *member(const Judge *judge, const RsFault *fault, unsigned int index)
{
	return &judge->delays[g_array_index(fault->delays, unsigned int, index)];
}

/* A wait inside a marker is the same delay as that marker, and must not count twice. */
static bool is_counted(const Judge *judge, const RsFault *fault, const Judged *delay)
{
	for (unsigned int i = 0; i < fault->delays->len; i++) {
		const Judged *other = member(judge, fault, i);

		if (other->explanation->victim == delay->explanation->victim &&
		    overlap(other, delay))
			return true;
	}
	return false;
}

static void clear_fault(void *data)
{
	RsFault *fault = data;

	g_array_unref(fault->delays);
	g_array_unref(fault->bystanders);
}

static RsFault begin_fault(const Judge *judge, unsigned int index)
{
	const Judged *delay = &judge->delays[index];
	const RsTasks *tasks = judge->why->context->tasks;
	RsTaskId culprit = delay->cause->key.task;
	bool is_start_up = culprit && rs_task_role(tasks, culprit) == RS_RECORDER &&
			   !rs_prio_is_real_time(delay->explanation->delay.prio);

	return (RsFault){ .delay = index,
			  .cause = delay->cause,
			  .may_be_stall = delay->may_be_stall,
			  .is_background =
				  is_start_up || rs_task_role(tasks, delay->explanation->victim),
			  .delays = g_array_new(FALSE, FALSE, sizeof(unsigned int)),
			  .bystanders = g_array_new(FALSE, FALSE, sizeof(RsTaskId)) };
}

/* Each cgroup has a period timer of its own. Slack and a deadline's runtime belong to one task. */
static uint64_t limit_of(const Judged *delay)
{
	const RsCauseClass *kind = rs_causes[delay->cause->key.kind];
	const RsProof *proof = rs_explanation_proof(delay->explanation, delay->cause->key.kind);
	RsThrottle throttle;

	if (kind == rs_cause_named("slack"))
		return delay->cause->key.task;
	if (kind != rs_cause_named("throttled") || !proof->interval.type)
		return 0;
	throttle = rs_throttle_of(&proof->interval);
	if (throttle.limit == RS_LIMIT_DEADLINE)
		return delay->cause->key.task;
	return throttle.sign == RS_SIGN_CFS_PERIOD ? throttle.timer : 0;
}

static void add_delay(const Judge *judge, RsFault *fault, unsigned int index)
{
	const Judged *delay = &judge->delays[index];
	int64_t length = delay->explanation->length;

	if (length >= fault->max / RECURRENCE_DIVISOR && !is_counted(judge, fault, delay)) {
		fault->count++;
		fault->max = MAX(fault->max, length);
		rs_accumulate(&fault->sum, length);
		fault->score =
			judge->delays[fault->delay].score * (1 + log2((double)fault->count) / 2);
	}
	if (!fault->limit)
		fault->limit = limit_of(delay);
	g_array_append_val(fault->delays, index);
}

static GArray *group_delays(const Judge *judge)
{
	g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(unsigned int));
	GArray *faults = g_array_new(FALSE, FALSE, sizeof(RsFault));
	RsMap index;

	rs_map_init(&index);
	for (unsigned int i = 0; i < judge->why->n_delays; i++)
		if (judge->delays[i].score > 0)
			g_array_append_val(order, i);
	g_array_sort_with_data(order, highest_score_first, judge->delays);
	for (unsigned int i = 0; i < order->len; i++) {
		unsigned int at = g_array_index(order, unsigned int, i);
		const Judged *delay = &judge->delays[at];
		uint64_t digest = rs_digest_add(rs_digest_add(delay->culprit, delay->name),
						g_str_hash(delay->explanation->finding->name));

		if (!rs_map_find(&index, digest)) {
			RsFault fault = begin_fault(judge, at);

			rs_map_add(&index, digest, g_array_append_val(faults, fault)->len);
		}
		add_delay(judge, &g_array_index(faults, RsFault, rs_map_find(&index, digest) - 1),
			  at);
	}
	rs_map_clear(&index);
	return faults;
}

bool rs_fault_stands_out(const RsFault *fault)
{
	return fault->score >= LEAST_NOTABLE_SCORE && !fault->is_played_down;
}

static int tier_of(const RsFault *fault)
{
	int level = fault->score < LEAST_NOTABLE_SCORE ? 2 : fault->is_played_down;

	return 2 * level + fault->is_background;
}

static int most_important_first(const void *a, const void *b)
{
	const RsFault *first = a, *second = b;

	return tier_of(first) != tier_of(second) ? RS_COMPARE(tier_of(first), tier_of(second)) :
						   RS_COMPARE(second->score, first->score);
}

static bool have_one_source(const Judged *first, const Judged *second)
{
	const RsFinding *finding = first->explanation->finding;
	RsCauseKey a = first->source->key, b = second->source->key;

	if (finding == second->explanation->finding &&
	    first->explanation->victim == second->explanation->victim)
		return true;
	/* One limit stops a whole group of tasks. */
	if (finding->rank == RS_RANK_POLICY || second->explanation->finding->rank == RS_RANK_POLICY)
		return a.kind == b.kind && a.detail == b.detail;
	if (a.task && a.task == b.task)
		return true;
	/* A loop that is catching up keeps other tasks off its CPU. */
	if (finding->rank == RS_RANK_OVERRUN && b.task == first->explanation->victim)
		return true;
	return first->culprit == second->culprit &&
	       (!first->is_by_chance || first->source->cpu == second->source->cpu);
}

/* An overrun begins with the long job. */
static bool coincide(const Judged *first, const Judged *second)
{
	const RsExplanation *job = first->explanation->earlier_job;
	const RsCase *other = &second->explanation->delay;

	return overlap(first, second) ||
	       (job && job->delay.start < other->end && other->start < job->delay.end);
}

static bool is_part_of(const Judge *judge, const Judged *delay, const RsFault *fault)
{
	for (unsigned int i = 0; i < fault->delays->len; i++) {
		const Judged *other = member(judge, fault, i);

		if (have_one_source(other, delay) && coincide(other, delay))
			return true;
	}
	return false;
}

static void add_bystander(const Judge *judge, RsFault *fault, const Judged *delay)
{
	bool is_named = delay->name == judge->delays[fault->delay].name ||
			delay->explanation->victim == fault->cause->key.task;

	for (unsigned int i = 0; i < fault->bystanders->len; i++)
		is_named |= judge->why->context->tasks
				    ->items[g_array_index(fault->bystanders, RsTaskId, i)]
				    .name == delay->name;
	if (!is_named)
		g_array_append_val(fault->bystanders, delay->explanation->victim);
}

/* One fault is one row, however many tasks it delays. */
static bool joins_earlier(const Judge *judge, GArray *rows, const RsFault *fault)
{
	const Judged *delay = &judge->delays[fault->delay];

	for (unsigned int i = 0; i < rows->len; i++) {
		RsFault *row = &g_array_index(rows, RsFault, i);

		if ((row->limit && fault->limit && row->limit != fault->limit) ||
		    !is_part_of(judge, delay, row))
			continue;
		if (!fault->is_background)
			add_bystander(judge, row, delay);
		return true;
	}
	return false;
}

/* A task that is behind preempts others as it catches up. What held it back is the fault. */
static void rank_below_origin(const Judge *judge, const GArray *rows, RsFault *row)
{
	const Judged *delay = &judge->delays[row->delay];

	if (!g_str_equal(delay->explanation->finding->name, "preempted"))
		return;
	for (unsigned int i = 0; i < rows->len; i++) {
		const RsFault *other = &g_array_index(rows, RsFault, i);
		const RsExplanation *origin = judge->delays[other->delay].explanation;

		if (origin->finding->rank && origin->victim == delay->source->key.task &&
		    rs_fault_stands_out(other) && other->max >= row->max / RECURRENCE_DIVISOR)
			row->is_played_down = true;
	}
}

/* A machine that stalls does so in many guises. One row says so, and smaller delays are noise. */
static void play_down(const Judge *judge, GArray *rows)
{
	int64_t stall = 0;

	for (unsigned int i = 0; i < rows->len; i++) {
		RsFault *row = &g_array_index(rows, RsFault, i);
		const RsExplanation *worst = judge->delays[row->delay].explanation;
		bool is_routine = row->is_background && row->max < LEAST_BACKGROUND_NS &&
				  !rs_prio_is_real_time(worst->prio);

		if (is_routine || (stall && row->may_be_stall) ||
		    (row->max < stall / 2 && !worst->finding->rank))
			row->is_played_down = true;
		if (!stall && row->may_be_stall)
			stall = row->max;
		rank_below_origin(judge, rows, row);
	}
	g_array_sort(rows, most_important_first);
}

GArray *rs_faults_find(const RsWhy *why)
{
	g_autofree Judged *delays = g_new(Judged, why->n_delays);
	Judge judge = { why, delays };
	g_autoptr(GArray) groups = NULL;
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(RsFault));

	for (unsigned int i = 0; i < why->n_delays; i++)
		delays[i] = judge_delay(why, &why->delays[i]);
	groups = group_delays(&judge);
	g_array_sort(groups, most_important_first);
	g_array_set_clear_func(rows, clear_fault);
	for (unsigned int i = 0; i < groups->len; i++) {
		RsFault *fault = &g_array_index(groups, RsFault, i);

		if (joins_earlier(&judge, rows, fault))
			clear_fault(fault);
		else
			g_array_append_vals(rows, fault, 1);
	}
	play_down(&judge, rows);
	return rows;
}

void rs_faults_keep_first(RsWhy *why, uint64_t wanted)
{
	unsigned int count = (unsigned int)MIN(why->faults->len, wanted);
	RsDelay *kept = g_new(RsDelay, count);

	g_array_set_size(why->faults, count);
	for (unsigned int i = 0; i < count; i++) {
		RsFault *fault = &g_array_index(why->faults, RsFault, i);

		kept[i] = why->delays[fault->delay];
		why->delays[fault->delay] = (RsDelay){ 0 };
		fault->delay = i;
		g_array_set_size(fault->delays, 0);
	}
	for (unsigned int i = 0; i < why->n_delays; i++)
		rs_explanation_clear(&why->delays[i].explanation);
	g_free(why->delays);
	why->delays = kept;
	why->n_delays = count;
}

void rs_fault_append_reach(const RsWhy *why, GString *out, const RsFault *fault)
{
	unsigned int count = fault->bystanders->len, named = MIN(count, MOST_BYSTANDERS);

	if (fault->count > 1) {
		g_string_append(out, " It happened at least ");
		if (fault->count == 2)
			g_string_append(out, "twice, for ");
		else
			g_string_append_printf(out, "%" G_GUINT64_FORMAT " times, for ",
					       fault->count);
		rs_append_duration(out, fault->sum);
		g_string_append(out, " in all.");
	}
	for (unsigned int i = 0; i < named; i++) {
		g_string_append(out, !i ? " It also delayed " : i + 1 == count ? " and " : ", ");
		rs_append_task(out, why->context->tasks,
			       g_array_index(fault->bystanders, RsTaskId, i));
	}
	if (count)
		g_string_append(out, count > named ? " and others." : ".");
}
