// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/ascii_chart.h"

#include "analysis/why/claim.h"

/* A cell shows a lettered task, the victim, another task, or a cause. */
enum {
	VICTIM = RS_MOST_LETTERS,
	OTHER,
	FIRST_CAUSE
};

typedef struct {
	RsAsciiChart *chart;
	const RsHistoryEntry *runs; /* for each CPU, the one that was read last */
	const RsClaims *claims;
	int64_t now[RS_MOST_LANES]; /* each lane is drawn from this time on */
	double weights[RS_MOST_LANES][RS_LANE_LENGTH][FIRST_CAUSE + RS_MAX_CAUSES]; /* in cells */
} Canvas;

static void add_lane(RsAsciiChart *chart, uint16_t cpu)
{
	unsigned int at = chart->n_lanes;

	for (unsigned int i = 0; i < chart->n_lanes; i++)
		if (chart->cpus[i] == cpu)
			return;
	for (; at && chart->cpus[at - 1] > cpu; at--)
		chart->cpus[at] = chart->cpus[at - 1];
	chart->cpus[at] = cpu;
	chart->n_lanes++;
}

static unsigned int sign_of_task(const RsAsciiChart *chart, RsTaskId task)
{
	for (unsigned int i = 0; i < chart->n_lettered; i++)
		if (chart->lettered[i] == task)
			return i;
	return task == chart->explanation->victim ? VICTIM : OTHER;
}

void rs_ascii_chart_plan(RsAsciiChart *chart, const RsExplanation *explanation, uint16_t also)
{
	*chart = (RsAsciiChart){ .explanation = explanation };
	if (also != RS_NO_CPU)
		add_lane(chart, also);
	for (unsigned int i = 0; i < explanation->cpus->len && chart->n_lanes < RS_MOST_LANES; i++)
		add_lane(chart, (uint16_t)g_array_index(explanation->cpus, RsShare, i).place);
	for (unsigned int i = 0; i < explanation->chain->len && chart->n_lanes < RS_MOST_LANES;
	     i++) {
		const RsHistoryEntry *sleep = &g_array_index(explanation->chain, RsLink, i).longest;

		if (sleep->cpu != RS_NO_CPU && sleep->ending < RS_ENDED_UNRECORDED)
			add_lane(chart, sleep->cpu);
	}
	for (unsigned int i = 0;
	     i < explanation->causes->len && chart->n_lettered < RS_MOST_LETTERS; i++) {
		RsTaskId task = rs_explanation_cause(explanation, i)->key.task;

		if (task && sign_of_task(chart, task) == OTHER)
			chart->lettered[chart->n_lettered++] = task;
	}
}

static void shade(Canvas *canvas, unsigned int lane, const RsPiece *piece, unsigned int sign)
{
	const RsCase *delay = &canvas->chart->explanation->delay;
	double scale = RS_LANE_LENGTH / (double)MAX(delay->end - delay->start, 1);
	double left = scale * (double)(piece->from - delay->start);
	double right = scale * (double)(piece->to - delay->start);

	for (unsigned int cell = (unsigned int)left; cell < RS_LANE_LENGTH && cell < right; cell++)
		canvas->weights[lane][cell][sign] += MIN(right, cell + 1) - MAX(left, cell);
}

/* Draws a lane back to `to`, with the causes that the task on that CPU would be given. */
static void draw_lane(Canvas *canvas, unsigned int lane, int64_t to)
{
	const RsAsciiChart *chart = canvas->chart;
	const RsHistoryEntry *run = &canvas->runs[chart->cpus[lane]];

	while (canvas->now[lane] > to) {
		bool is_known = rs_entry_covers(run, canvas->now[lane]);
		RsPiece piece = { .from = to,
				  .to = canvas->now[lane],
				  .task = is_known ? run->task : 0,
				  .activity = RS_RUNS,
				  .entry = run,
				  .run = is_known ? run : NULL };
		unsigned int kind = rs_claims_ask(canvas->claims, &piece).kind;

		shade(canvas, lane, &piece,
		      rs_causes[kind]->letter ? FIRST_CAUSE + kind :
						sign_of_task(chart, piece.task));
		canvas->now[lane] = piece.from;
	}
}

static Canvas *open_canvas(RsAsciiChart *chart, const RsHistoryEntry *runs, const RsClaims *claims)
{
	Canvas *canvas = g_new0(Canvas, 1);

	canvas->chart = chart;
	canvas->runs = runs;
	canvas->claims = claims;
	for (unsigned int lane = 0; lane < chart->n_lanes; lane++)
		canvas->now[lane] = chart->explanation->delay.end;
	return canvas;
}

static char letter_of(unsigned int sign)
{
	if (sign >= FIRST_CAUSE)
		return rs_causes[sign - FIRST_CAUSE]->letter;
	return (char)(sign < VICTIM  ? 'a' + (int)sign :
		      sign == VICTIM ? RS_SIGN_VICTIM :
				       RS_SIGN_OTHER);
}

static void close_canvas(void *data)
{
	Canvas *canvas = data;

	for (unsigned int lane = 0; lane < canvas->chart->n_lanes; lane++) {
		draw_lane(canvas, lane, canvas->chart->explanation->delay.start);
		for (unsigned int cell = 0; cell < RS_LANE_LENGTH; cell++) {
			const double *weights = canvas->weights[lane][cell];
			unsigned int best = 0;

			for (unsigned int sign = 1; sign < FIRST_CAUSE + rs_n_causes; sign++)
				best = weights[sign] > weights[best] ? sign : best;
			canvas->chart->lanes[lane][cell] = letter_of(best);
		}
	}
	g_free(canvas);
}

/* Draws what comes after the entry's end, and closes the canvases that are then complete. */
static void draw_back_to(GPtrArray *open, const RsHistoryEntry *entry)
{
	for (unsigned int i = open->len; i-- > 0;) {
		Canvas *canvas = open->pdata[i];

		if (canvas->chart->explanation->delay.start >= entry->end) {
			g_ptr_array_remove_index_fast(open, i);
			continue;
		}
		for (unsigned int lane = 0; lane < canvas->chart->n_lanes; lane++)
			if (canvas->chart->cpus[lane] == entry->cpu ||
			    entry->type == RS_HISTORY_INTERVAL)
				draw_lane(canvas, lane, entry->end);
	}
}

bool rs_ascii_charts_draw(RsAsciiChart *const *charts, size_t count, RsHistory *history,
			  unsigned int n_cpus, GError **error)
{
	GPtrArray *open = g_ptr_array_new_with_free_func(close_canvas);
	RsHistoryEntry *runs = g_new0(RsHistoryEntry, n_cpus);
	g_auto(RsSpillCursor) cursor = { 0 };
	const RsHistoryEntry *entry;
	RsClaims claims;
	size_t next = 0;

	rs_claims_init(&claims, n_cpus, history->n_tasks);
	for (unsigned int cpu = 0; cpu < n_cpus; cpu++)
		runs[cpu].cpu = (uint16_t)cpu;
	rs_spill_open(&cursor, &history->entries);
	while ((entry = rs_spill_previous(&cursor))) {
		if (entry->type != RS_HISTORY_RUN && entry->type != RS_HISTORY_INTERRUPT &&
		    entry->type != RS_HISTORY_INTERVAL)
			continue;
		for (; next < count && charts[next]->explanation->delay.end > entry->end; next++)
			g_ptr_array_add(open, open_canvas(charts[next], runs, &claims));
		draw_back_to(open, entry);
		if (entry->type == RS_HISTORY_RUN)
			runs[entry->cpu] = *entry;
		else
			rs_claims_add(&claims, entry);
	}
	for (; next < count; next++)
		close_canvas(open_canvas(charts[next], runs, &claims));
	g_ptr_array_unref(open);
	rs_claims_clear(&claims);
	g_free(runs);
	return rs_spill_is_whole(&history->entries, error);
}
