// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/ascii_chart.h"

enum {
	VICTIM = RS_MOST_LETTERS,
	OTHER,
	IDLE,
	HARDIRQ,
	SOFTIRQ,
	UNKNOWN,
	SIGNS
};

typedef struct {
	RsAsciiChart *timeline;
	double weights[RS_MOST_LANES][RS_LANE_LENGTH][SIGNS]; /* in cells */
} Canvas;

typedef struct {
	RsHistoryEntry run, interrupt;
} Cpu;

static void add_lane(RsAsciiChart *timeline, uint16_t cpu)
{
	unsigned int place = timeline->n_lanes;

	for (unsigned int i = 0; i < timeline->n_lanes; i++)
		if (timeline->cpus[i] == cpu)
			return;
	for (; place && timeline->cpus[place - 1] > cpu; place--)
		timeline->cpus[place] = timeline->cpus[place - 1];
	timeline->cpus[place] = cpu;
	timeline->n_lanes++;
}

static unsigned int sign_of_task(const RsAsciiChart *timeline, RsTaskId task)
{
	for (unsigned int i = 0; i < timeline->n_lettered; i++)
		if (timeline->lettered[i] == task)
			return i;
	return task == timeline->explanation->victim ? VICTIM : OTHER;
}

static unsigned int sign_of_run(const RsAsciiChart *timeline, const RsHistoryEntry *run)
{
	return run->task == rs_idle_task(run->cpu) ? IDLE : sign_of_task(timeline, run->task);
}

void rs_ascii_chart_plan(RsAsciiChart *timeline, const RsExplanation *explanation, uint16_t also)
{
	*timeline = (RsAsciiChart){ .explanation = explanation };
	if (also != RS_NO_CPU)
		add_lane(timeline, also);
	for (unsigned int i = 0; i < explanation->cpus->len && timeline->n_lanes < RS_MOST_LANES;
	     i++)
		add_lane(timeline, (uint16_t)g_array_index(explanation->cpus, RsShare, i).place);
	for (unsigned int i = 0; i < explanation->chain->len && timeline->n_lanes < RS_MOST_LANES;
	     i++) {
		const RsHistoryEntry *sleep = &g_array_index(explanation->chain, RsLink, i).longest;

		if (sleep->cpu != RS_NO_CPU && sleep->ending < RS_ENDED_UNRECORDED)
			add_lane(timeline, sleep->cpu);
	}
	for (unsigned int i = 0;
	     i < explanation->causes->len && timeline->n_lettered < RS_MOST_LETTERS; i++) {
		RsTaskId task = rs_explanation_cause(explanation, i)->key.task;

		if (task && sign_of_task(timeline, task) == OTHER)
			timeline->lettered[timeline->n_lettered++] = task;
	}
}

/* Moves the stretch's part of each cell from one sign to another. */
static void shade(Canvas *canvas, unsigned int lane, const RsHistoryEntry *entry, unsigned int from,
		  unsigned int to)
{
	const RsCase *delay = &canvas->timeline->explanation->delay;
	double scale = RS_LANE_LENGTH / (double)MAX(delay->end - delay->start, 1);
	double left =
		scale * (double)(CLAMP(entry->start, delay->start, delay->end) - delay->start);
	double right = scale * (double)(CLAMP(entry->end, delay->start, delay->end) - delay->start);

	for (unsigned int cell = (unsigned int)left; cell < RS_LANE_LENGTH && cell < right;
	     cell++) {
		double part = MIN(right, cell + 1) - MAX(left, cell);

		canvas->weights[lane][cell][from] -= part;
		canvas->weights[lane][cell][to] += part;
	}
}

/* An interrupt comes after the run that it took its time from. */
static void paint(Canvas *canvas, const Cpu *cpus, const RsHistoryEntry *entry)
{
	const RsAsciiChart *timeline = canvas->timeline;
	const RsHistoryEntry *run = &cpus[entry->cpu].run;
	unsigned int holder =
		run->type && run->start < entry->end ? sign_of_run(timeline, run) : UNKNOWN;

	for (unsigned int lane = 0; entry->type && lane < timeline->n_lanes; lane++) {
		if (timeline->cpus[lane] != entry->cpu)
			continue;
		if (entry->type == RS_HISTORY_RUN)
			shade(canvas, lane, entry, UNKNOWN, holder);
		else
			shade(canvas, lane, entry, holder,
			      entry->level == RS_IN_HARDIRQ ? HARDIRQ : SOFTIRQ);
	}
}

static Canvas *open_canvas(RsAsciiChart *timeline, const Cpu *cpus)
{
	Canvas *canvas = g_new0(Canvas, 1);

	canvas->timeline = timeline;
	for (unsigned int lane = 0; lane < timeline->n_lanes; lane++) {
		for (unsigned int cell = 0; cell < RS_LANE_LENGTH; cell++)
			canvas->weights[lane][cell][UNKNOWN] = 1;
		paint(canvas, cpus, &cpus[timeline->cpus[lane]].run);
		paint(canvas, cpus, &cpus[timeline->cpus[lane]].interrupt);
	}
	return canvas;
}

static void close_canvas(void *data)
{
	static const char signs[SIGNS] = {
		[VICTIM] = RS_SIGN_VICTIM,   [OTHER] = RS_SIGN_OTHER,
		[IDLE] = RS_SIGN_IDLE,	     [HARDIRQ] = RS_SIGN_HARDIRQ,
		[SOFTIRQ] = RS_SIGN_SOFTIRQ, [UNKNOWN] = RS_SIGN_UNKNOWN
	};
	Canvas *canvas = data;

	for (unsigned int lane = 0; lane < canvas->timeline->n_lanes; lane++) {
		for (unsigned int cell = 0; cell < RS_LANE_LENGTH; cell++) {
			const double *weights = canvas->weights[lane][cell];
			unsigned int best = 0;

			for (unsigned int sign = 1; sign < SIGNS; sign++)
				best = weights[sign] > weights[best] ? sign : best;
			canvas->timeline->lanes[lane][cell] =
				(char)(best < VICTIM ? 'a' + (int)best : signs[best]);
		}
	}
	g_free(canvas);
}

bool rs_timelines_draw(RsAsciiChart *const *timelines, size_t count, RsHistory *history,
		       unsigned int n_cpus, GError **error)
{
	g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(close_canvas);
	Cpu *cpus = g_new0(Cpu, n_cpus);
	g_auto(RsSpillCursor) cursor = { 0 };
	const RsHistoryEntry *entry;
	size_t next = 0;

	rs_spill_open(&cursor, &history->entries);
	while ((entry = rs_spill_previous(&cursor))) {
		if (entry->type != RS_HISTORY_RUN && entry->type != RS_HISTORY_INTERRUPT)
			continue;
		for (; next < count && timelines[next]->explanation->delay.end > entry->end; next++)
			g_ptr_array_add(open, open_canvas(timelines[next], cpus));
		*(entry->type == RS_HISTORY_RUN ? &cpus[entry->cpu].run :
						  &cpus[entry->cpu].interrupt) = *entry;
		for (unsigned int i = open->len; i-- > 0;) {
			Canvas *canvas = open->pdata[i];

			if (canvas->timeline->explanation->delay.start >= entry->end)
				g_ptr_array_remove_index_fast(open, i);
			else
				paint(canvas, cpus, entry);
		}
	}
	for (; next < count; next++)
		close_canvas(open_canvas(timelines[next], cpus));
	g_free(cpus);
	return rs_spill_is_whole(&history->entries, error);
}
