// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The chain of wakers for a command: a process with its threads and all their descendants.
 *
 * An ordinary chain goes back to the sleeper at the start of its sleep. make, though, is woken by
 * each child that exits, and its last sleep covers only the end of the job that it was waiting for.
 * So a task of the command that wakes another from an S sleep takes the path over, as it does with
 * wait4(), SIGCHLD, a pipe, a jobserver's token or a futex. It keeps the path until it is woken in
 * that way itself, or back to its fork, where its parent takes over.
 *
 * A D sleep, on a lock or in vfork(), hands nothing over, and nor does a waker from outside the
 * command. Such a waker held the task up only for as long as it slept.
 *
 * The first level of the chain is the process's leader. The second is the task that has the path,
 * if that is another.
 */
#include "analysis/why/critical_path_private.h"
#include "analysis/why/path.h"
#include "analysis/why/task_roles.h"

static bool is_in_command(const PathCursor *cursor, RsTaskId task)
{
	return rs_lineage_is_in_tree(cursor->order.lineage, cursor->order.delay.task, task);
}

static void give_path(PathCursor *cursor, RsTaskId task)
{
	const RsBirth *births = cursor->order.lineage->births;
	RsTaskId leader = cursor->order.delay.task;

	while (task != leader && births[task].time >= cursor->now)
		task = births[task].parent;
	cursor->depth = 1;
	cursor->chain[0].sleep = (RsHistoryEntry){ .type = RS_HISTORY_NONE };
	if (task != leader)
		rs_walk_push(cursor, task, MAX(births[task].time, cursor->order.delay.start));
	cursor->holder = cursor->depth - 1;
}

void rs_command_begin(PathCursor *cursor)
{
	RsTaskId last_thread = last_task(cursor);

	cursor->chain[0].task = cursor->order.delay.task;
	if (is_in_command(cursor, last_thread))
		give_path(cursor, last_thread);
}

void rs_command_pass_fork(PathCursor *cursor)
{
	const Level *holder = &cursor->chain[cursor->holder];

	if (holder->from >= cursor->now)
		give_path(cursor, holder->task);
}

bool rs_command_hands_over(PathCursor *cursor, const RsHistoryEntry *sleep)
{
	if (cursor->depth - 1 != cursor->holder || sleep->state != RS_STATE_SLEEPING ||
	    !is_in_command(cursor, sleep->waker) ||
	    (sleep->waker != cursor->order.delay.task &&
	     cursor->order.lineage->births[sleep->waker].time >= cursor->now))
		return false;
	give_path(cursor, sleep->waker);
	return true;
}

/* The path names a server that the command waits for, but no kernel thread or holder of a lock. */
void rs_command_note_path(const Walk *walk, const PathCursor *cursor, int64_t from)
{
	const Level *level = &cursor->chain[cursor->holder];

	while (level < &cursor->chain[cursor->depth - 1] &&
	       level->sleep.state == RS_STATE_SLEEPING && !is_idle(walk, level[1].task) &&
	       rs_task_role(walk->tasks, level[1].task) != RS_HOUSEKEEPING)
		level++;
	rs_path_add(cursor->order.explanation->path, level->task, (RsWindow){ from, cursor->now });
}
