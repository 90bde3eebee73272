// SPDX-License-Identifier: GPL-2.0-or-later
/* perf-cpuN.dat: perf's records of the traced tasks, each ending with a pid, a tid and a time. */
#include <linux/perf_event.h>

#include "base/reader.h"
#include "import/common/per_task.h"
#include "import/uftrace/private.h"

#define HEADER_SIZE 8
#define TRAILER_SIZE 16
#define LARGEST_USEFUL 256

static int32_t read_id(RsReader *reader)
{
	uint64_t id = rs_reader_number(reader, 4);

	return id && id <= RS_MAX_TID ? (int32_t)id : RS_NO_TID;
}

static void make_switch(UftracePerfCursor *cursor, int32_t prev, int32_t next, RsTaskState state)
{
	rs_set_bare_switch(&cursor->event, prev, next, state);
	cursor->running = next;
}

/* UFTRACE_TYPES if it names no task. */
static UftraceType take_life(UftracePerfCursor *cursor, uint32_t type, RsReader *body)
{
	RsEvent *event = &cursor->event;
	int32_t pid = read_id(body), parent_pid = type == PERF_RECORD_COMM ? pid : read_id(body);

	event->life.pid = pid;
	event->life.tid = event->life.old_tid = read_id(body);
	if (event->life.tid < 0)
		return UFTRACE_TYPES;
	if (type == PERF_RECORD_COMM) {
		memset(cursor->comm, 0, sizeof(cursor->comm));
		rs_reader_bytes(body, cursor->comm,
				(size_t)MIN(rs_reader_left(body), sizeof(cursor->comm)));
		event->kind = RS_EVENT_RENAME;
		event->size = sizeof(cursor->comm);
		return UFTRACE_COMM;
	}
	if (type == PERF_RECORD_FORK) {
		event->kind = RS_EVENT_FORK;
		event->life.fork_kind = pid == parent_pid ? RS_FORK_THREAD : RS_FORK_PROCESS;
		return UFTRACE_FORK;
	}
	/* A task's records stop at its exit, before it has left the CPU. */
	event->kind = RS_EVENT_EXIT;
	event->tid = event->life.tid;
	cursor->owes_switch = cursor->running == event->tid;
	return UFTRACE_TASK_EXIT;
}

static void make_loss(UftracePerfCursor *cursor, int64_t from, int64_t until, uint64_t count)
{
	cursor->event = rs_loss_event(0, 0, from, until, count);
	cursor->running = RS_NO_TID;
}

/* False for a record that means nothing here. */
static bool take(UftracePerfCursor *cursor, uint32_t type, uint16_t misc, RsReader *record)
{
	RsReader body = rs_reader_slice(record, rs_reader_left(record) - TRAILER_SIZE);
	G_GNUC_UNUSED int32_t pid = read_id(record);
	int32_t tid = read_id(record);
	uint64_t time = rs_reader_number(record, 8);
	int64_t before = cursor->event.time;
	UftraceType own = UFTRACE_TYPES;

	if (time >= RS_MAX_TIME) {
		rs_stats_note_damage(cursor->stats, "a timestamp is out of range");
		return false;
	}
	cursor->event = (RsEvent){ .time = MAX((int64_t)time, before), .tid = tid };
	if (type == PERF_RECORD_LOST) {
		uint64_t count;

		rs_reader_number(&body, 8); /* the event's id */
		count = rs_reader_number(&body, 8);
		rs_stats_note_loss(cursor->stats, count);
		make_loss(cursor, before, cursor->event.time, count);
		return true;
	}
	if (type == PERF_RECORD_SWITCH && tid > 0) {
		bool is_out = misc & PERF_RECORD_MISC_SWITCH_OUT;

		make_switch(cursor, is_out ? tid : RS_NO_TID, is_out ? RS_NO_TID : tid,
			    misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RS_STATE_RUNNABLE :
									 RS_STATE_SLEEPING);
		own = UFTRACE_SWITCH;
	} else if (type == PERF_RECORD_COMM || type == PERF_RECORD_FORK ||
		   type == PERF_RECORD_EXIT) {
		own = take_life(cursor, type, &body);
	}
	if (own == UFTRACE_TYPES)
		return false;
	cursor->event.type = cursor->uftrace->types[own];
	return true;
}

/* Without a size that can be trusted, nothing after it can be found. */
static bool give_up(UftracePerfCursor *cursor, bool is_cut)
{
	cursor->is_cut = is_cut;
	if (!is_cut)
		rs_stats_note_damage(cursor->stats, "a scheduler record has an impossible size");
	cursor->offset = cursor->view.file->size;
	make_loss(cursor, cursor->event.time, RS_AFTER_ALL_TIME, 0);
	return true;
}

bool rs_uftrace_advance_perf(UftracePerfCursor *cursor)
{
	bool swap = cursor->uftrace->swap;

	if (cursor->owes_switch) {
		cursor->owes_switch = false;
		cursor->event.flags = RS_EVENT_SECOND;
		make_switch(cursor, cursor->running, RS_NO_TID, RS_STATE_DEAD);
		return true;
	}
	while (cursor->offset < cursor->view.file->size) {
		const uint8_t *bytes = rs_uftrace_look(&cursor->view, cursor->offset, HEADER_SIZE);
		uint16_t size = bytes ? rs_load16(bytes + 6, swap) : 0;
		RsReader record;

		if (size < HEADER_SIZE + TRAILER_SIZE)
			return give_up(cursor, !bytes);
		bytes = rs_uftrace_look(&cursor->view, cursor->offset, MIN(size, LARGEST_USEFUL));
		cursor->offset += size;
		if (!bytes || cursor->offset > cursor->view.file->size)
			return give_up(cursor, true);
		if (size > LARGEST_USEFUL)
			continue;
		record = rs_reader_of_memory(bytes + HEADER_SIZE, size - HEADER_SIZE, swap);
		if (take(cursor, rs_load32(bytes, swap), rs_load16(bytes + 4, swap), &record))
			return true;
	}
	return false;
}
