// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/context.h"

#include "import/perfetto/records.h"

#define DEEPEST 8
#define HRTIMER_SOFTIRQ 8

void rs_context_reset(RsCpuContext *context)
{
	*context = (RsCpuContext){ .tid = RS_NO_TID, .prio = RS_NO_PRIO, .comm = "<...>" };
}

static uint8_t flags_now(const RsCpuContext *context)
{
	return (uint8_t)((context->hard ? RS_FLAG_HARDIRQ : 0) | context->soft | context->timer);
}

/* Real flags also show where an interrupt's exit is missing. */
static void correct(RsCpuContext *context, uint8_t flags)
{
	if (flags & RS_FLAG_HARDIRQ)
		return;
	context->hard = 0;
	context->soft &= flags;
	if (!(flags & RS_FLAG_SOFTIRQ))
		context->timer = context->outer_timer = 0;
}

/* An entry counts for later events only if the trace has exits that will end it. */
uint8_t rs_context_take_part(RsCpuContext *context, const RsPerfetto *trace, RsPart part,
			     int32_t tid, int32_t own_flags)
{
	uint8_t flags = flags_now(context);

	switch (part) {
	case RS_ENTERS_HARDIRQ:
		context->hard += trace->has_part[RS_LEAVES_HARDIRQ] && context->hard < DEEPEST;
		flags |= RS_FLAG_HARDIRQ;
		break;
	case RS_LEAVES_HARDIRQ:
		context->hard -= context->hard > 0;
		flags |= RS_FLAG_HARDIRQ;
		break;
	case RS_ENTERS_SOFTIRQ:
	case RS_LEAVES_SOFTIRQ:
		context->hard = context->timer = context->outer_timer = 0;
		context->soft = part == RS_ENTERS_SOFTIRQ && trace->has_part[RS_LEAVES_SOFTIRQ] ?
					RS_FLAG_SOFTIRQ :
					0;
		flags = RS_FLAG_SOFTIRQ;
		break;
	case RS_ENTERS_TIMER:
		/* Only HRTIMER's softirq runs timers. Elsewhere an interrupt does. */
		if (!context->runs_timers || !context->soft || context->timer)
			flags |= RS_FLAG_HARDIRQ;
		context->outer_timer = context->timer & RS_FLAG_HARDIRQ ? 0 : context->timer;
		context->timer = trace->has_part[RS_LEAVES_TIMER] ? flags : 0;
		break;
	case RS_LEAVES_TIMER:
		context->timer = context->outer_timer;
		context->outer_timer = 0;
		flags = flags ? flags : RS_FLAG_HARDIRQ;
		break;
	case RS_WAKES:
		/* The idle task wakes nobody, so such a wake-up came from an interrupt. */
		flags = flags || tid || trace->is_export ? flags : RS_FLAG_HARDIRQ;
		break;
	default:
		break;
	}
	if (own_flags == RS_NO_FLAGS)
		return flags;
	if (part == RS_WAKES)
		correct(context, (uint8_t)own_flags);
	return (uint8_t)own_flags;
}

void rs_context_follow(RsCpuContext *context, const RsLayout *layout, const uint8_t *record)
{
	int32_t pid = rs_as_tid(rs_record_get32(layout, RS_AT_PID, record));

	if (layout->part == RS_ENTERS_SOFTIRQ)
		context->runs_timers =
			rs_record_get32(layout, RS_AT_VECTOR, record) == HRTIMER_SOFTIRQ;
	else if (layout->part == RS_RENAMES && pid == context->tid && layout->places[RS_AT_NEWCOMM])
		memcpy(context->comm, record + layout->places[RS_AT_NEWCOMM], RS_COMM_BYTES);
	/* A thread that calls exec takes its leader's tid. */
	else if (layout->part == RS_EXECS &&
		 rs_as_tid(rs_record_get32(layout, RS_AT_OLD_PID, record)) == context->tid)
		context->tid = pid;
}

static uint8_t *field_at(const RsLayout *layout, unsigned int slot, uint8_t *record)
{
	return record + layout->slots[slot].offset;
}

void rs_context_arrive(RsCpuContext *context, const RsLayout *layout, uint8_t *record)
{
	context->saw_arrival = true;
	context->tid = rs_as_tid(rs_load32(field_at(layout, NEXT_PID, record), false));
	context->prio = (int32_t)rs_load32(field_at(layout, NEXT_PRIO, record), false);
	memcpy(context->comm, field_at(layout, NEXT_COMM, record), RS_COMM_BYTES);
}

uint32_t rs_context_expand(RsCpuContext *context, const RsLayout *layout, const RsContent *content,
			   const RsEntry *entry, uint8_t *record)
{
	const RsCompact *compact = &content->compacts[entry->at];
	const uint8_t *name = content->bytes.bytes + compact->name_at;

	memcpy(record, layout->blank->data, sizeof(RsRecordHead));
	if (entry->form == RS_ENTRY_WAKING) {
		rs_record_put_comm(field_at(layout, WAKING_COMM, record), name, compact->name_size);
		rs_record_put32(field_at(layout, WAKING_PID, record), (uint32_t)compact->pid);
		rs_record_put32(field_at(layout, WAKING_PRIO, record), (uint32_t)compact->prio);
		rs_record_put32(field_at(layout, WAKING_CPU, record), (uint32_t)compact->value);
		return layout->size;
	}
	memcpy(field_at(layout, PREV_COMM, record), context->comm, RS_COMM_BYTES);
	rs_record_put32(field_at(layout, PREV_PID, record), (uint32_t)context->tid);
	rs_record_put32(field_at(layout, PREV_PRIO, record), (uint32_t)context->prio);
	rs_record_put64(field_at(layout, PREV_STATE, record), (uint32_t)compact->value);
	rs_record_put_comm(field_at(layout, NEXT_COMM, record), name, compact->name_size);
	rs_record_put32(field_at(layout, NEXT_PID, record), (uint32_t)compact->pid);
	rs_record_put32(field_at(layout, NEXT_PRIO, record), (uint32_t)compact->prio);
	rs_context_arrive(context, layout, record);
	return layout->size;
}
