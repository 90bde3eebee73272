// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/faults.h"

#include <math.h>

#include "analysis/why/cause_totals.h"
#include "analysis/why/summary.h"
#include "analysis/why/suspects.h"
#include "analysis/why/task_roles.h"
#include "base/text.h"

/* A score is a length in nanoseconds, times its weight and its surprise. */
#define LEAST_NOTABLE_SCORE 1e7
#define SURPRISE_OF_RANKED 12 /* throttling or an inversion is news, however often it comes */
#define LEAST_SURPRISE_OF_SLEEP 2
#define RECURRENCE_DIVISOR 10 /* a delay under this part of the longest is no recurrence */
#define MOST_BYSTANDERS 3

/* A delay, with what decides its fault. */
typedef struct {
	const RsExplanation *explanation;
	const RsCause *cause;
	uint32_t name;
	uint64_t culprit; /* a digest of the main cause, in which tasks of one name are alike */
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
	RsCauseKey key = sentence.largest->key;

	/* It is chance who had the longest turn among equals, or who ran while a timer was late. */
	if (g_str_equal(explanation->finding->name, "cpu_contention") ||
	    key.remark == RS_REMARK_LATE)
		key = (RsCauseKey){ .kind = key.kind };
	return (Judged){ .explanation = explanation,
			 .cause = sentence.largest,
			 .name = tasks[explanation->victim].name,
			 .culprit = rs_digest_add((uint64_t)key.detail << 8 | key.kind,
						  key.task ? tasks[key.task].name + 1 : 0),
			 .score = score_of(why, delay, &sentence) };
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
			  .is_background =
				  is_start_up || rs_task_role(tasks, delay->explanation->victim),
			  .delays = g_array_new(FALSE, FALSE, sizeof(unsigned int)),
			  .bystanders = g_array_new(FALSE, FALSE, sizeof(RsTaskId)) };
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
	return fault->score >= LEAST_NOTABLE_SCORE;
}

static int tier_of(const RsFault *fault)
{
	return 2 * !rs_fault_stands_out(fault) + fault->is_background;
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
	RsCauseKey a = first->cause->key, b = second->cause->key;

	if (finding == second->explanation->finding &&
	    first->explanation->victim == second->explanation->victim)
		return true;
	/* One limit stops a whole group of tasks. */
	if (finding->rank == RS_RANK_POLICY || second->explanation->finding->rank == RS_RANK_POLICY)
		return a.kind == b.kind && a.detail == b.detail;
	return first->culprit == second->culprit || (a.task && a.task == b.task);
}

static bool is_part_of(const Judge *judge, const Judged *delay, const RsFault *fault)
{
	for (unsigned int i = 0; i < fault->delays->len; i++) {
		const Judged *other = member(judge, fault, i);

		if (have_one_source(other, delay) && overlap(other, delay))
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

		if (!is_part_of(judge, delay, row))
			continue;
		if (!fault->is_background)
			add_bystander(judge, row, delay);
		return true;
	}
	return false;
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
		g_string_append_printf(out,
				       " It happened at least %" G_GUINT64_FORMAT " times, for ",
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
