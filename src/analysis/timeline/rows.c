// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/timeline/rows.h"

void rs_activity_rows_init(RsActivityRows *rows, const RsContext *context)
{
	int64_t start = context->reading->start;

	/* With tracing_thresh a call can begin before the first record, but viewers start at 0. */
	*rows = (RsActivityRows){
		.context = context,
		.whole = { context->question->relative ? start : MIN(start, 0), RS_AFTER_ALL_TIME },
		.tids = RS_POOL_NEW(context->pool, int32_t, context->last_tasks->count)
	};
}

const RsWindow *rs_activity_window_from(const RsActivityRows *rows, int64_t time)
{
	if (rows->context->selection->has_windows)
		return rs_selection_window_from(rows->context->selection, time);
	return time < rows->whole.to ? &rows->whole : NULL;
}

bool rs_activity_is_selected(const RsActivityRows *rows, RsTaskId task, uint16_t cpu)
{
	return rs_selection_has_task(rows->context->selection, task) &&
	       rs_selection_has_cpu(rows->context->selection, cpu);
}

int32_t rs_activity_tid(const RsActivityRows *rows, RsTaskId task)
{
	return rows->tids[task] ? rows->tids[task] : rows->context->tasks->items[task].tid;
}

void rs_activity_send(RsActivityRows *rows, RsActivity *activity)
{
	const RsContext *context = rows->context;

	if (activity->task) {
		activity->tid = rs_activity_tid(rows, activity->task);
		activity->pid = context->last_tasks->items[activity->task].pid;
		activity->comm = rs_task_name(context->last_tasks, activity->task);
	}
	rs_activity_write(activity, rs_flow(context, &rs_activity_table));
}

static void send_piece(RsActivityRows *rows, RsActivity piece, const RsWindow *window)
{
	int64_t start = MAX(piece.start, MAX(window->from, rows->context->reading->start));
	int64_t end = MIN(rs_activity_end(&piece), window->to);
	bool is_cut = end - start != piece.duration;

	if (is_cut && start >= end)
		return;
	if (piece.kind == RS_ACTIVITY_SPAN && end != rs_activity_end(&piece))
		piece.state = RS_STATE_UNKNOWN;
	if (piece.has_waker && start != piece.start) {
		piece.has_waker = false;
		piece.name = NULL;
	}
	piece.start = start;
	piece.duration = end - start;
	piece.is_partial |= is_cut;
	rs_activity_send(rows, &piece);
}

void rs_activity_send_pieces(RsActivityRows *rows, const RsActivity *activity)
{
	for (const RsWindow *window = rs_activity_window_from(rows, activity->start);
	     window && window->from <= rs_activity_end(activity);
	     window = rs_activity_window_from(rows, window->to))
		send_piece(rows, *activity, window);
}

void rs_activity_offer(RsActivityRows *rows, const RsActivity *activity)
{
	if (rs_activity_is_selected(rows, activity->task, activity->cpu))
		rs_activity_send_pieces(rows, activity);
}
