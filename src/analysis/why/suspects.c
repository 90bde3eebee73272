// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/suspects.h"

#include <math.h>

#include "analysis/why/critical_path.h"
#include "analysis/why/task_roles.h"
#include "base/paged.h"
#include "base/task_map.h"

#define CASES_OF_A_SERIES 24
#define MOST_KEPT 4096 /* cases, of all series together */
#define LEAST_FOR_USUAL 3
#define SPARE_SERIES 12 /* one fault often delays several tasks */
#define LOG_STEPS 8 /* in each doubling */

/* These bound the cost of explaining a series' further cases, which only count its recurrences. */
#define MOST_FURTHER 160
#define MOST_CAUSES 400000 /* any task can be a cause of each delay */
#define MOST_FURTHER_NS (4 * INT64_C(1000000000)) /* of all those delays */

/*
 * The second look reads a stretch of the trace for each delay that lies apart from the others.
 * Where checkpoints lie may change no result, so parts of about that size stand in for stretches.
 */
#define SPANS_OF_A_PART 32768
#define PARTS_FOR_EACH_READ 12 /* further cases may bring the look up to one part in this many */
#define FEWEST_PARTS_READ 10
#define FEWEST_FURTHER_PARTS 2

typedef struct {
	uint64_t count, log_sum;
	int64_t bar; /* it has enough cases that are at least this long */
} Series;

/* The cases of one task, kind and key. */
typedef struct {
	Series series;
	RsTaskId victim;
	uint32_t key; /* of its first case */
	uint32_t joined; /* at the end: its index among the series of whole names */
	uint8_t kind;
} TaskSeries;

typedef struct {
	RsCase delay;
	uint32_t series, rank; /* `rank` is 0 for the longest of its series */
	double worth;
} Kept;

struct RsSuspects {
	const RsContext *context;
	const RsLatencyKinds *kinds;
	RsTaskMap index;
	TaskSeries *series;
	uint32_t n_series, capacity;
	GArray *kept;
	double least_worth;
	uint64_t n_spans;
	GArray *part_ends; /* the time at which each part but the last ends, in ascending order */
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

static void visit_parts(void *data, RsSnapshot *snapshot)
{
	RsSuspects *suspects = data;

	RS_SNAPSHOT_VALUE(snapshot, suspects->n_spans);
	rs_snapshot_array(snapshot, suspects->part_ends);
}

RsSuspects *rs_suspects_new(const RsContext *context, const RsLatencyKinds *kinds)
{
	RsSuspects *suspects = g_new(RsSuspects, 1);

	*suspects = (RsSuspects){ .context = context,
				  .kinds = kinds,
				  .kept = g_array_new(FALSE, FALSE, sizeof(Kept)),
				  .part_ends = g_array_new(FALSE, FALSE, sizeof(int64_t)) };
	rs_task_map_init(&suspects->index);
	rs_carry_add(context->carry, "parts", 0, visit_parts, suspects);
	return suspects;
}

void rs_suspects_free(RsSuspects *suspects)
{
	if (!suspects)
		return;
	rs_task_map_clear(&suspects->index);
	rs_paged_free(suspects->series);
	g_array_unref(suspects->kept);
	g_array_unref(suspects->part_ends);
	g_free(suspects);
}

void rs_suspects_consume(RsSuspects *suspects, const RsBatch *batch)
{
	uint64_t left = SPANS_OF_A_PART - suspects->n_spans % SPANS_OF_A_PART;
	GArray *ends = suspects->part_ends;

	G_STATIC_ASSERT(RS_BATCH_SIZE <= SPANS_OF_A_PART);
	suspects->n_spans += batch->spans.count;
	if (left <= batch->spans.count) {
		int64_t end = batch->spans.events[left - 1]->time;

		if (!ends->len || end > g_array_index(ends, int64_t, ends->len - 1))
			g_array_append_val(ends, end);
	}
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
			suspects->series[each->series].series.bar = rs_case_length(&each->delay);
	}
	if (kept->len <= MOST_KEPT)
		return;
	g_array_sort(kept, worthiest_first);
	suspects->least_worth = g_array_index(kept, Kept, MOST_KEPT).worth;
	for (unsigned int i = MOST_KEPT; i < kept->len; i++) {
		const Kept *dropped = &g_array_index(kept, Kept, i);
		Series *series = &suspects->series[dropped->series].series;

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
	RsTaskId victim = rs_case_victim(found);
	uint32_t key = (uint32_t)found->kind << 26 ^ (found->key == found->task ? 0 : found->key);
	uint32_t number = rs_task_map_find(&suspects->index, victim, key);
	Series *series;
	Kept kept;

	if (G_UNLIKELY(!number)) {
		number = ++suspects->n_series;
		RS_RESERVE_PAGED(suspects->series, suspects->capacity, number);
		suspects->series[number - 1] =
			(TaskSeries){ .victim = victim, .key = found->key, .kind = found->kind };
		rs_task_map_add(&suspects->index, victim, key, number);
	}
	series = &suspects->series[number - 1].series;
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
	RsMap index;

	rs_map_init(&index);
	for (unsigned int i = 0; i < suspects->n_series; i++) {
		TaskSeries *own = &suspects->series[i];
		bool by_task = rs_kind_is_by_task(suspects->kinds->items[own->kind]);
		uint64_t digest =
			rs_digest_add((uint64_t)tasks->items[own->victim].name << 8 | own->kind,
				      by_task ? 0 : own->key);

		rs_page_out_at(i);
		if (!rs_map_find(&index, digest))
			rs_map_add(&index, digest, g_array_set_size(joined, joined->len + 1)->len);
		own->joined = rs_map_find(&index, digest) - 1;
		g_array_index(joined, Series, own->joined).count += own->series.count;
		g_array_index(joined, Series, own->joined).log_sum += own->series.log_sum;
	}
	rs_map_clear(&index);
	for (unsigned int i = 0; i < suspects->kept->len; i++) {
		Kept *kept = &g_array_index(suspects->kept, Kept, i);

		kept->series = suspects->series[kept->series].joined;
	}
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

/* Keeps the series that are worth most. */
static void keep_series(GArray *kept, uint64_t wanted)
{
	uint64_t series = 0;

	for (unsigned int i = 0; i < kept->len; i++) {
		const Kept *each = &g_array_index(kept, Kept, i);

		if (each->rank)
			continue;
		if (++series > SPARE_SERIES && series - SPARE_SERIES > wanted)
			g_array_set_size(kept, i);
	}
}

static size_t part_at(const RsSuspects *suspects, int64_t time)
{
	const GArray *ends = suspects->part_ends;

	return RS_BISECT(i, ends->len, g_array_index(ends, int64_t, i) >= time);
}

/* Marks the parts that a delay covers, unless more than `*room` of them are new. */
static bool claim_parts(const RsSuspects *suspects, const RsCase *delay, bool *is_read,
			size_t *room)
{
	size_t first = part_at(suspects, delay->start), last = part_at(suspects, delay->end),
	       new = 0;

	for (size_t part = first; part <= last; part++)
		new += !is_read[part];
	if (new > *room)
		return false;
	*room -= new;
	for (size_t part = first; part <= last; part++)
		is_read[part] = true;
	return true;
}

/* Each series' longest case is always explained. Returns how many parts that leaves for others. */
static size_t claim_for_longest(const RsSuspects *suspects, bool *is_read)
{
	size_t n_parts = suspects->part_ends->len + 1, unread = n_parts;
	size_t most = MAX(n_parts / PARTS_FOR_EACH_READ, FEWEST_PARTS_READ);

	for (unsigned int i = 0; i < suspects->kept->len; i++)
		if (!g_array_index(suspects->kept, Kept, i).rank)
			claim_parts(suspects, &g_array_index(suspects->kept, Kept, i).delay,
				    is_read, &unread);
	return MAX(most - MIN(most, n_parts - unread), FEWEST_FURTHER_PARTS);
}

GArray *rs_suspects_choose(RsSuspects *suspects, uint64_t wanted)
{
	g_autoptr(GArray) joined = join_namesakes(suspects);
	GArray *chosen = g_array_new(FALSE, FALSE, sizeof(RsSuspect));
	uint64_t room = MIN(MOST_FURTHER, MOST_CAUSES / suspects->context->tasks->count);
	int64_t time_left = MOST_FURTHER_NS;
	bool *is_read = g_new0(bool, suspects->part_ends->len + 1);
	size_t parts_left;

	rank_cases(suspects->kept);
	weigh_series(suspects, joined);
	/* The sort is stable, so each series stays together, with its longest case first. */
	g_array_sort(suspects->kept, worthiest_first);
	keep_series(suspects->kept, wanted);
	parts_left = claim_for_longest(suspects, is_read);
	for (unsigned int i = 0; i < suspects->kept->len; i++) {
		const Kept *kept = &g_array_index(suspects->kept, Kept, i);
		RsSuspect suspect = suspect_of(kept, joined);

		if (kept->rank && (!room || rs_case_length(&kept->delay) > time_left ||
				   !claim_parts(suspects, &kept->delay, is_read, &parts_left)))
			continue;
		if (kept->rank) {
			room--;
			time_left -= rs_case_length(&kept->delay);
		}
		g_array_append_val(chosen, suspect);
	}
	g_free(is_read);
	return chosen;
}
