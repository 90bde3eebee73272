// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/suspects.h"

#include <math.h>

#include "analysis/why/critical_path.h"
#include "analysis/why/task_roles.h"
#include "base/map.h"

#define CASES_OF_A_SERIES 24
#define MOST_KEPT 4096 /* cases, of all series together */
#define LEAST_FOR_USUAL 3
#define SPARE_SERIES 12 /* one fault often delays several tasks */
#define LOG_STEPS 8 /* in each doubling */

/* These bound the cost of explaining a series' further cases, which only count its recurrences. */
#define MOST_FURTHER 160
#define MOST_CAUSES 400000 /* any task can be a cause of each delay */
#define MOST_FURTHER_NS (4 * INT64_C(1000000000)) /* of delays, and of reading on for them */

typedef struct {
	uint64_t count, log_sum;
	int64_t bar; /* it has enough cases that are at least this long */
} Series;

typedef struct {
	RsCase delay;
	uint32_t series, rank; /* `rank` is 0 for the longest of its series */
	double worth;
} Kept;

struct RsSuspects {
	const RsContext *context;
	const RsLatencyKinds *kinds;
	RsMap index;
	GArray *series, *kept;
	GArray *firsts; /* for each series, an RsCase that says whose it is */
	double least_worth;
};

double rs_case_weight(const RsCase *found, const RsLatencyKind *kind)
{
	bool is_hang = kind->origin == RS_FROM_SLEEPS && found->status == RS_CASE_UNFINISHED;

	if (rs_prio_is_real_time(found->prio))
		return 32 - 16.0 * found->prio / RS_FIRST_NORMAL_PRIO;
	/* Somebody put a marker round this work because its time matters. */
	if (!rs_kind_is_by_task(kind))
		return 8;
	if (kind->starts_when_due || is_hang)
		return 2;
	/* Ordinary tasks expect to take turns on a CPU, and to wait for a disk. */
	return kind->origin == RS_FROM_WAITS ? 1 : 0.25;
}

double rs_surprise(int64_t length, int64_t usual)
{
	return usual ? CLAMP(log2((double)length / (double)usual), 0.25, 6) : 1.5;
}

RsSuspects *rs_suspects_new(const RsContext *context, const RsLatencyKinds *kinds)
{
	RsSuspects *suspects = g_new(RsSuspects, 1);

	*suspects = (RsSuspects){ .context = context,
				  .kinds = kinds,
				  .series = g_array_new(FALSE, TRUE, sizeof(Series)),
				  .kept = g_array_new(FALSE, FALSE, sizeof(Kept)),
				  .firsts = g_array_new(FALSE, FALSE, sizeof(RsCase)) };
	rs_map_init(&suspects->index);
	return suspects;
}

void rs_suspects_free(RsSuspects *suspects)
{
	if (!suspects)
		return;
	rs_map_clear(&suspects->index);
	g_array_unref(suspects->series);
	g_array_unref(suspects->kept);
	g_array_unref(suspects->firsts);
	g_free(suspects);
}

static int by_series_and_length(const void *a, const void *b)
{
	const Kept *first = a, *second = b;

	return first->series != second->series ?
		       RS_COMPARE(first->series, second->series) :
		       RS_COMPARE(rs_case_length(&second->delay), rs_case_length(&first->delay));
}

static int worthiest_first(const void *a, const void *b)
{
	return RS_COMPARE(((const Kept *)b)->worth, ((const Kept *)a)->worth);
}

/* Ranks the cases within their series, and drops those that it has no room for. */
static void rank_cases(GArray *kept)
{
	Kept *items = (Kept *)(void *)kept->data;
	unsigned int count = 0;

	g_array_sort(kept, by_series_and_length);
	for (unsigned int i = 0; i < kept->len; i++) {
		const Kept *last = count ? &items[count - 1] : NULL;

		items[i].rank = last && last->series == items[i].series ? last->rank + 1 : 0;
		if (items[i].rank < CASES_OF_A_SERIES)
			items[count++] = items[i];
	}
	g_array_set_size(kept, count);
}

static double worth_of(const RsSuspects *suspects, const RsCase *found)
{
	return (double)rs_case_length(found) *
	       rs_case_weight(found, suspects->kinds->items[found->kind]);
}

static void make_room(RsSuspects *suspects)
{
	GArray *kept = suspects->kept;

	rank_cases(kept);
	for (Kept *each = (void *)kept->data; each < &g_array_index(kept, Kept, kept->len);
	     each++) {
		/* A crowd of busy tasks must not push out the longest case of a quiet one. */
		each->worth = worth_of(suspects, &each->delay) / (1 + each->rank * each->rank);
		if (each->rank == CASES_OF_A_SERIES - 1)
			g_array_index(suspects->series, Series, each->series).bar =
				rs_case_length(&each->delay);
	}
	if (kept->len <= MOST_KEPT)
		return;
	g_array_sort(kept, worthiest_first);
	suspects->least_worth = g_array_index(kept, Kept, MOST_KEPT).worth;
	for (unsigned int i = MOST_KEPT; i < kept->len; i++) {
		const Kept *dropped = &g_array_index(kept, Kept, i);
		Series *series = &g_array_index(suspects->series, Series, dropped->series);

		series->bar = MAX(series->bar, rs_case_length(&dropped->delay));
	}
	g_array_set_size(kept, MOST_KEPT);
}

/* The logarithm to base 2 in LOG_STEPS, close enough for a mean and far cheaper than log2(). */
RS_HOT_INLINE unsigned int rough_log(int64_t length)
{
	int zeros = __builtin_clzll((uint64_t)length);

	return (unsigned int)(63 - zeros) * LOG_STEPS + ((uint64_t)length << zeros >> 60 & 7);
}

void rs_suspects_add(RsSuspects *suspects, const RsCase *found, int16_t prio)
{
	uint64_t digest = (uint64_t)rs_case_victim(found) << 32 ^ (uint64_t)found->kind << 26 ^
			  (found->key == found->task ? 0 : found->key);
	uint32_t number = rs_map_find(&suspects->index, digest);
	Series *series;
	Kept kept;

	if (G_UNLIKELY(!number)) {
		number = g_array_set_size(suspects->series, suspects->series->len + 1)->len;
		g_array_append_vals(suspects->firsts, found, 1);
		rs_map_add(&suspects->index, digest, number);
	}
	series = &g_array_index(suspects->series, Series, number - 1);
	series->count++;
	series->log_sum += rough_log(rs_case_length(found));
	if (G_LIKELY(rs_case_length(found) <= series->bar))
		return;
	kept = (Kept){ *found, .series = number - 1 };
	kept.delay.prio = prio;
	if (worth_of(suspects, &kept.delay) > suspects->least_worth &&
	    g_array_append_val(suspects->kept, kept)->len == 2 * MOST_KEPT)
		make_room(suspects);
}

/* Joins the series of tasks that have one name, which is known only now. */
static GArray *join_namesakes(RsSuspects *suspects)
{
	const RsTasks *tasks = suspects->context->tasks;
	GArray *joined = g_array_new(FALSE, TRUE, sizeof(Series));
	uint32_t *places = g_new(uint32_t, suspects->series->len);
	RsMap index;

	rs_map_init(&index);
	for (unsigned int i = 0; i < suspects->series->len; i++) {
		const RsCase *first = &g_array_index(suspects->firsts, RsCase, i);
		const Series *series = &g_array_index(suspects->series, Series, i);
		bool by_task = rs_kind_is_by_task(suspects->kinds->items[first->kind]);
		uint64_t digest = rs_digest_add(
			(uint64_t)tasks->items[rs_case_victim(first)].name << 8 | first->kind,
			by_task ? 0 : first->key);

		if (!rs_map_find(&index, digest))
			rs_map_add(&index, digest, g_array_set_size(joined, joined->len + 1)->len);
		places[i] = rs_map_find(&index, digest) - 1;
		g_array_index(joined, Series, places[i]).count += series->count;
		g_array_index(joined, Series, places[i]).log_sum += series->log_sum;
	}
	rs_map_clear(&index);
	for (unsigned int i = 0; i < suspects->kept->len; i++) {
		Kept *kept = &g_array_index(suspects->kept, Kept, i);

		kept->series = places[kept->series];
	}
	g_free(places);
	return joined;
}

static RsSuspect suspect_of(const Kept *kept, const GArray *joined)
{
	const Series *series = &g_array_index(joined, Series, kept->series);
	double mean = ((double)series->log_sum / (double)series->count + 1) / LOG_STEPS;

	return (RsSuspect){ kept->delay,
			    series->count >= LEAST_FOR_USUAL ? (int64_t)exp2(MIN(mean, 62)) : 0 };
}

/* Gives each case the worth of its series. A fault that recurs can be a series' usual state. */
static void weigh_series(const RsSuspects *suspects, const GArray *joined)
{
	double *worths = g_new0(double, joined->len);
	Kept *items = (void *)suspects->kept->data;

	for (unsigned int i = 0; i < suspects->kept->len; i++) {
		const Kept *kept = &items[i];
		double surprise =
			rs_surprise(rs_case_length(&kept->delay), suspect_of(kept, joined).usual);
		double worth = worth_of(suspects, &kept->delay) * MAX(surprise, 2);

		if (rs_task_role(suspects->context->tasks, rs_case_victim(&kept->delay)))
			worth /= 1000;
		worths[kept->series] = MAX(worths[kept->series], worth);
	}
	for (unsigned int i = 0; i < suspects->kept->len; i++)
		items[i].worth = worths[items[i].series];
	g_free(worths);
}

/* Keeps the series that are worth most, and returns the last end of their longest cases. */
static int64_t keep_series(GArray *kept, uint64_t wanted)
{
	int64_t last_end = RS_BEFORE_ALL_TIME;
	uint64_t series = 0;

	for (unsigned int i = 0; i < kept->len; i++) {
		const Kept *each = &g_array_index(kept, Kept, i);

		if (each->rank)
			continue;
		if (++series > SPARE_SERIES && series - SPARE_SERIES > wanted)
			g_array_set_size(kept, i);
		else
			last_end = MAX(last_end, each->delay.end);
	}
	return last_end;
}

GArray *rs_suspects_choose(RsSuspects *suspects, uint64_t wanted)
{
	g_autoptr(GArray) joined = join_namesakes(suspects);
	GArray *chosen = g_array_new(FALSE, FALSE, sizeof(RsSuspect));
	uint64_t room = MIN(MOST_FURTHER, MOST_CAUSES / suspects->context->tasks->count);
	int64_t time_left = MOST_FURTHER_NS, last_end;

	rank_cases(suspects->kept);
	weigh_series(suspects, joined);
	/* The sort is stable, so each series stays together, with its longest case first. */
	g_array_sort(suspects->kept, worthiest_first);
	last_end = keep_series(suspects->kept, wanted);
	for (unsigned int i = 0; i < suspects->kept->len; i++) {
		const Kept *kept = &g_array_index(suspects->kept, Kept, i);
		RsSuspect suspect = suspect_of(kept, joined);

		if (kept->rank && (!room || rs_case_length(&kept->delay) > time_left ||
				   kept->delay.end - MOST_FURTHER_NS > last_end))
			continue;
		if (kept->rank) {
			room--;
			time_left -= rs_case_length(&kept->delay);
		}
		g_array_append_val(chosen, suspect);
	}
	return chosen;
}
