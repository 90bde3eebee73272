// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/timeline/counters.h"

void rs_activity_counters_init(RsActivityCounters *counters, RsActivityRows *rows)
{
	RsPool *pool = rows->context->pool;

	*counters = (RsActivityCounters){ .rows = rows,
					  .held = RS_POOL_ARRAY(pool, RsActivity),
					  .texts = rs_pool_names(pool) };
	rs_pool_init_map(pool, &counters->slots);
}

static const char *keep_text(RsActivityCounters *counters, const char *text, uint64_t *digest)
{
	uint32_t id = text ? rs_names_add(counters->texts, text, SIZE_MAX) : 0;

	*digest = rs_digest_add(*digest, id);
	return rs_names_get(counters->texts, id);
}

/* Returns the slot for this counter's held value, and gives `value` lasting copies of its texts. */
static RsActivity *find_held(RsActivityCounters *counters, RsActivity *value)
{
	const RsTask *task = &counters->rows->context->last_tasks->items[value->task];
	uint64_t digest = rs_digest_add((uint64_t)value->kind << 16 | value->cpu,
					(uint32_t)(task->pid > 0 ? task->pid : task->tid));
	uint32_t slot;

	value->group = keep_text(counters, value->group, &digest);
	value->name = keep_text(counters, value->name, &digest);
	value->detail = keep_text(counters, value->detail, &digest);
	slot = rs_map_number(&counters->slots, digest);
	g_array_set_size(counters->held, counters->slots.count);
	return &g_array_index(counters->held, RsActivity, slot - 1);
}

static void release(RsActivityCounters *counters, RsActivity *held, int64_t now)
{
	if (held->has_value && held->start < now)
		rs_activity_send(counters->rows, held);
	held->has_value = false;
}

void rs_activity_counters_take(RsActivityCounters *counters, RsActivity *value)
{
	const RsWindow *window = rs_activity_window_from(counters->rows, value->start);
	RsActivity *held;

	value->has_value = true;
	if (!counters->rows->context->selection->has_windows) {
		rs_activity_send_pieces(counters->rows, value);
		return;
	}
	held = find_held(counters, value);
	release(counters, held, value->start);
	if (window && window->from <= value->start) {
		rs_activity_send(counters->rows, value);
	} else if (window) {
		*held = *value;
		held->start = window->from;
	}
}

void rs_activity_counters_lose(RsActivityCounters *counters, const RsEvent *loss)
{
	for (unsigned int i = 0; i < counters->held->len; i++) {
		RsActivity *held = &g_array_index(counters->held, RsActivity, i);

		/* Only its own CPU writes an idle state. */
		if (held->kind != RS_ACTIVITY_IDLE_STATE || held->cpu == loss->cpu)
			release(counters, held, loss->time);
	}
}

void rs_activity_counters_finish(RsActivityCounters *counters)
{
	for (unsigned int i = 0; i < counters->held->len; i++)
		release(counters, &g_array_index(counters->held, RsActivity, i),
			counters->rows->context->reading->end);
}
