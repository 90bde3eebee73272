// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each piece of a cursor's time to its cause. */
#include "analysis/why/cause_sequence.h"
#include "analysis/why/critical_path_private.h"
#include "analysis/why/evidence.h"

RsPiece rs_walk_piece(const PathCursor *cursor, int64_t from)
{
	return (RsPiece){ .from = from,
			  .to = cursor->now,
			  .task = last_task(cursor),
			  .activity = cursor->activity,
			  .entry = &cursor->entry,
			  .is_summed = cursor->order.shared };
}

static int64_t weighed(const PathCursor *cursor, int64_t length)
{
	return __builtin_mul_overflow(length, cursor->weight, &length) ? INT64_MAX : length;
}

static RsStanding standing_of(const RsHistoryEntry *run, int16_t prio)
{
	if (run->prio == RS_NO_PRIO || prio == RS_NO_PRIO)
		return run->standing;
	if (rs_prio_outranks(run->prio, prio))
		return RS_STANDS_ABOVE;
	return rs_prio_outranks(prio, run->prio) ? RS_STANDS_BELOW : RS_STANDS_UNKNOWN;
}

static void weigh_priorities(const PathCursor *cursor, RsCause *cause, const RsPiece *piece)
{
	const RsHistoryEntry *run = piece->run;
	int64_t length = piece->to - piece->from;
	/* The victim may have had another priority then than at the end of its delay. */
	int16_t prio = cursor->depth > 1 ? cursor->chain[0].sleep.prio : piece->entry->prio;

	prio = prio == RS_NO_PRIO ? cursor->prio : prio;
	if (!run || run->task != cause->key.task || run->task == piece->task)
		return;
	if (standing_of(run, prio) == RS_STANDS_ABOVE)
		rs_accumulate(&cause->above, length);
	if (standing_of(run, prio) != RS_STANDS_BELOW)
		return;
	if (cursor->depth > 1 && piece->activity == RS_WAITS)
		rs_accumulate(&cause->below, length);
	/* A task that was switched out for a lower one was not waiting to preempt it. */
	else if (cursor->depth == 1 && piece->entry->ending != RS_ENDED_BY_PREEMPTION)
		rs_accumulate(&cause->kept, length);
}

static void count_stretch(RsCause *cause, const RsPiece *piece)
{
	const RsHistoryEntry *interval = piece->interval;

	if (!cause->stretches || cause->stretch.from != piece->to) {
		cause->stretches++;
		cause->stretch.to = piece->to;
	}
	cause->stretch.from = piece->from;
	cause->longest_stretch = MAX(cause->longest_stretch, cause->stretch.to - piece->from);
	if (!rs_entry_covers(interval, piece->to) ||
	    (cause->intervals && cause->interval_start == interval->start))
		return;
	cause->intervals++;
	cause->interval_start = interval->start;
	cause->longest_interval = MAX(cause->longest_interval, interval->end - interval->start);
}

/* Gives a piece to a cause, and moves the cursor back to its start. */
static RsCause *spend(PathCursor *cursor, RsCauseKey key, const RsPiece *piece)
{
	RsCause *cause = rs_cause_totals_cause(cursor->totals, key);
	int64_t from = piece->from, length = cursor->now - from;
	int16_t prio = piece->run ? piece->run->prio : RS_NO_PRIO;

	rs_accumulate(&cause->length, weighed(cursor, length));
	if (!cursor->order.shared) {
		weigh_priorities(cursor, cause, piece);
		count_stretch(cause, piece);
		if (length > cause->longest || piece->stretch.from < piece->stretch.to)
			rs_evidence_keep(cursor->order.explanation, key, piece);
	}
	if (length > cause->longest) {
		cause->longest = length;
		cause->waiter = last_task(cursor);
		cause->cpu = cursor->entry.cpu;
		cause->prio = prio;
	}
	if (cursor->order.explanation->sequence)
		rs_cause_sequence_add(cursor->order.explanation->sequence,
				      (RsWindow){ from, cursor->now }, key, last_task(cursor),
				      cursor->activity & RS_ON_CPU ? cursor->entry.cpu : RS_NO_CPU);
	cursor->now = from;
	return cause;
}

static void spend_on_cpu(const Walk *walk, PathCursor *cursor, RsPiece *piece)
{
	const Cpu *cpu = &walk->cpus[cursor->entry.cpu];
	const RsCause *cause;
	RsCauseKey key;
	int64_t in_call = 0;

	piece->run = rs_entry_covers(&cpu->run, piece->to) ? &cpu->run : NULL;
	key = rs_claims_ask(&walk->claims, piece);
	cause = spend(cursor, key, piece);
	/* It is one stack, so it counts with the cause's first piece only. */
	if (G_UNLIKELY(rs_entry_covers(&cpu->late_stack, piece->to)) &&
	    cpu->late_stack.task == key.task && cause->length == piece->to - piece->from)
		rs_cause_totals_stack(cursor->totals, cause, cpu->late_stack.origin,
				      cpu->late_stack.stack, 1);
	if (cpu->call.type && cpu->call.task == cpu->run.task &&
	    (piece->run || rs_causes[key.kind]->level))
		in_call = piece->to - MAX(piece->from, cpu->call.start);
	if (in_call > 0 && key.kind != RS_CAUSE_UNKNOWN)
		rs_cause_totals_stack(cursor->totals, cause, RS_STACK_TRACED, cpu->call.stack,
				      weighed(cursor, in_call));
}

static void spend_off_cpu(const Walk *walk, PathCursor *cursor, RsPiece *piece)
{
	const RsCause *cause;

	piece->history = walk->history;
	cause = spend(cursor, rs_claims_ask(&walk->claims, piece), piece);
	if (cursor->entry.stack)
		rs_cause_totals_stack(cursor->totals, cause, RS_STACK_AT_REST, cursor->entry.stack,
				      piece->to - piece->from);
}

/* Gives causes to the time back to `to`. No entry that matters to the cursor ends in that time. */
void rs_walk_settle(const Walk *walk, PathCursor *cursor, int64_t to)
{
	while (to < cursor->now) {
		RsPiece piece = rs_walk_piece(cursor, to);

		if (cursor->activity & RS_ON_CPU)
			spend_on_cpu(walk, cursor, &piece);
		else
			spend_off_cpu(walk, cursor, &piece);
	}
}

int64_t rs_walk_idle_since(const Walk *walk, const Cpu *cpu, int64_t time)
{
	return cpu->idle_after +
	       (is_idle(walk, cpu->run.task) ? cpu->run.end - MAX(time, cpu->run.start) : 0);
}

void rs_walk_note_idle_cpus(const Walk *walk, PathCursor *cursor, bool is_over)
{
	if (!cursor->idle_before)
		cursor->idle_before = g_new0(int64_t, walk->n_cpus);
	for (unsigned int i = 0; i < walk->n_cpus; i++) {
		int64_t idle = rs_walk_idle_since(walk, &walk->cpus[i], cursor->now);

		if (is_over && i != cursor->entry.cpu && idle > cursor->idle_before[i])
			rs_cause_totals_share(cursor->totals, RS_SHARES_OF_IDLE_CPUS,
					      last_task(cursor), i, idle - cursor->idle_before[i]);
		cursor->idle_before[i] = idle;
	}
}
