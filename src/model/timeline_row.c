// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/timeline_row.h"

enum {
	KIND,
	START,
	DURATION,
	PARTIAL,
	CPU,
	TASK,
	TID,
	PID,
	COMM,
	GROUP,
	NAME,
	DETAIL,
	PRIO,
	STATE,
	VALUE,
	WAKER_CPU,
	WAKER_TID,
	FRAME,
	CALLER,
};

static const RsColumn columns[] = {
	[KIND] = { "kind", RS_COLUMN_TEXT, "Kind", RS_KEEP },
	[START] = { "start_ns", RS_COLUMN_TIME, "Start", RS_KEEP },
	[DURATION] = { "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	[PARTIAL] = { "partial", RS_COLUMN_BOOLEAN, "Partial", RS_IF_WIDE },
	[CPU] = { "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	[TASK] = { "task", RS_COLUMN_ID, NULL, RS_KEEP },
	[TID] = { "tid", RS_COLUMN_ID, "TID", RS_KEEP },
	[PID] = { "pid", RS_COLUMN_ID, NULL, RS_KEEP },
	[COMM] = { "comm", RS_COLUMN_TEXT, "Task", RS_KEEP },
	[GROUP] = { "category", RS_COLUMN_TEXT, "Category", RS_IF_ROOM },
	[NAME] = { "name", RS_COLUMN_TEXT, "Name", RS_KEEP },
	[DETAIL] = { "detail", RS_COLUMN_TEXT, NULL, RS_KEEP },
	[PRIO] = { "prio", RS_COLUMN_ID, NULL, RS_KEEP },
	[STATE] = { "state", RS_COLUMN_TEXT, "State", RS_IF_ROOM },
	[VALUE] = { "value", RS_COLUMN_REAL, "Value", RS_IF_ROOM },
	[WAKER_CPU] = { "waker_cpu", RS_COLUMN_ID, NULL, RS_KEEP },
	[WAKER_TID] = { "waker_tid", RS_COLUMN_ID, NULL, RS_KEEP },
	[FRAME] = { "frame", RS_COLUMN_ID, NULL, RS_KEEP },
	[CALLER] = { "caller", RS_COLUMN_ID, NULL, RS_KEEP },
};

const RsTable rs_activity_table = {
	.name = "activity",
	.title = "Activity",
	.when_empty = "Nothing is selected.",
	RS_COLUMNS(columns),
	.limit = RS_LIMIT_ALL,
	.fixed_order = true,
	.flows = true,
};

static const struct {
	const char *name;
	bool lasts;
} kinds[RS_ACTIVITY_KINDS] = {
	[RS_ACTIVITY_SPAN] = { "span", true },
	[RS_ACTIVITY_WAIT] = { "wait", true },
	[RS_ACTIVITY_OFF_CPU] = { "off_cpu", true },
	[RS_ACTIVITY_INTERRUPT] = { "interrupt", true },
	[RS_ACTIVITY_LOSS] = { "loss", true },
	[RS_ACTIVITY_UNKNOWN] = { "unknown", true },
	[RS_ACTIVITY_CALL_START] = { "call_start", false },
	[RS_ACTIVITY_CALL] = { "call", true },
	[RS_ACTIVITY_MARKER_START] = { "marker_start", false },
	[RS_ACTIVITY_MARKER] = { "marker", true },
	[RS_ACTIVITY_MARK] = { "mark", true },
	[RS_ACTIVITY_INSTANT] = { "instant", false },
	[RS_ACTIVITY_COUNTER] = { "counter", false },
	[RS_ACTIVITY_FREQUENCY] = { "frequency", false },
	[RS_ACTIVITY_IDLE_STATE] = { "idle_state", false },
	[RS_ACTIVITY_FRAME] = { "frame", false },
	[RS_ACTIVITY_SAMPLE] = { "sample", false },
	[RS_ACTIVITY_HANDLER] = { "handler", true },
	[RS_ACTIVITY_LOST] = { "lost", true },
};

void rs_activity_write(const RsActivity *activity, RsSink *sink)
{
	bool lasts = kinds[activity->kind].lasts, has_task = activity->task;
	bool has_prio = activity->kind <= RS_ACTIVITY_WAIT && activity->prio != RS_NO_PRIO;

	RS_ROW(sink, [KIND] = rs_text(kinds[activity->kind].name),
	       [START] = rs_number_if(activity->kind != RS_ACTIVITY_FRAME, activity->start),
	       [DURATION] = rs_number_if(lasts, activity->duration),
	       [PARTIAL] = rs_number_if(lasts, activity->is_partial),
	       [CPU] = rs_number_if(activity->cpu != RS_NO_CPU, activity->cpu),
	       [TASK] = rs_number_if(has_task, activity->task),
	       [TID] = rs_number_if(has_task, activity->tid),
	       [PID] = rs_number_if(has_task && activity->pid != RS_NO_PID, activity->pid),
	       [COMM] = rs_text(activity->comm), [GROUP] = rs_text(activity->group),
	       [NAME] = rs_text(activity->name), [DETAIL] = rs_text(activity->detail),
	       [PRIO] = rs_number_if(has_prio, activity->prio),
	       [STATE] = rs_text(rs_state_name(activity->state)),
	       [VALUE] = rs_real_if(activity->has_value, activity->value),
	       [WAKER_CPU] = rs_number_if(activity->has_waker, activity->waker_cpu),
	       [WAKER_TID] = rs_number_if(activity->has_waker && activity->waker_tid != RS_NO_TID,
					  activity->waker_tid),
	       [FRAME] = rs_number_if(activity->frame, activity->frame),
	       [CALLER] = rs_number_if(activity->caller, activity->caller));
}

static int64_t number_or(const RsCell *cell, int64_t unknown)
{
	return cell->known ? cell->number : unknown;
}

static const char *text_of(const RsCell *cell)
{
	return cell->known ? cell->text : NULL;
}

static bool is_word(const char *text, const char *word)
{
	return *text == *word && g_str_equal(text, word);
}

static RsActivityKind read_kind(const char *text)
{
	RsActivityKind kind = 0;

	while (kind < RS_ACTIVITY_KINDS && !is_word(text, kinds[kind].name))
		kind++;
	return kind;
}

static RsTaskState read_state(const char *text)
{
	for (RsTaskState state = RS_STATE_RUNNABLE; text && state <= RS_STATE_DEAD; state++)
		if (is_word(text, rs_state_name(state)))
			return state;
	return RS_STATE_UNKNOWN;
}

RsActivity rs_activity_read(const RsCell *cells)
{
	return (RsActivity){
		.kind = read_kind(cells[KIND].text),
		.start = number_or(&cells[START], 0),
		.duration = number_or(&cells[DURATION], 0),
		.is_partial = number_or(&cells[PARTIAL], false),
		.cpu = (uint16_t)number_or(&cells[CPU], RS_NO_CPU),
		.task = (RsTaskId)number_or(&cells[TASK], 0),
		.tid = (int32_t)number_or(&cells[TID], RS_NO_TID),
		.pid = (int32_t)number_or(&cells[PID], RS_NO_PID),
		.comm = text_of(&cells[COMM]),
		.group = text_of(&cells[GROUP]),
		.name = text_of(&cells[NAME]),
		.detail = text_of(&cells[DETAIL]),
		.prio = (int16_t)number_or(&cells[PRIO], RS_NO_PRIO),
		.state = read_state(text_of(&cells[STATE])),
		.has_value = cells[VALUE].known,
		.value = cells[VALUE].fraction,
		.has_waker = cells[WAKER_CPU].known,
		.waker_cpu = (uint16_t)number_or(&cells[WAKER_CPU], RS_NO_CPU),
		.waker_tid = (int32_t)number_or(&cells[WAKER_TID], RS_NO_TID),
		.frame = (uint32_t)number_or(&cells[FRAME], 0),
		.caller = (uint32_t)number_or(&cells[CALLER], 0),
	};
}
