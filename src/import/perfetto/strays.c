// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A timer need not expire on the CPU that armed it. So an arming that its own bundle does not see
 * expire may have replaced one on another CPU. This lists those armings, for timers.c.
 */
#include "import/perfetto/index.h"
#include "import/perfetto/records.h"

#define MODE_PINNED 0x02

RS_DEFINE_ORDER(by_time, RsStray, time)

static RsArming *add_arming(RsIndex *index, uint64_t timer)
{
	RsMapSlot *slot = rs_map_slot(&index->last_armings, timer);
	uint32_t id = g_array_append_vals(index->armings, &(RsArming){ 0 }, 1)->len;

	if (slot->id)
		slot->id = id;
	else
		rs_map_add(&index->last_armings, timer, id);
	return &g_array_index(index->armings, RsArming, id - 1);
}

void rs_strays_take(RsIndex *index, const RsLayout *layout, const uint8_t *record, int64_t time)
{
	uint64_t timer = rs_record_get64(layout, RS_AT_TIMER, record);
	uint32_t id = rs_map_find(&index->last_armings, timer);
	RsArming *last = id ? &g_array_index(index->armings, RsArming, id - 1) : NULL;
	bool is_pending = last && last->is_pending;
	bool follows_cancel = last && !last->is_pending && last->takes_over;

	if (!rs_is_pointer_index(timer))
		return;
	if (last)
		last->stray.until = MIN(last->stray.until, time);
	if (layout->part == RS_ENTERS_TIMER && last) {
		last->is_pending &= last->takes_over;
		add_arming(index, timer);
	} else if (layout->part == RS_CANCELS_TIMER && !is_pending) {
		add_arming(index, timer)->takes_over = true;
	} else if (layout->part == RS_ARMS_TIMER &&
		   !(rs_record_get32(layout, RS_AT_MODE, record) & MODE_PINNED)) {
		int64_t hard = (int64_t)rs_record_get64(layout, RS_AT_EXPIRES, record);
		int64_t soft = (int64_t)rs_record_get64(layout, RS_AT_SOFTEXPIRES, record);

		*add_arming(index, timer) = (RsArming){ { time, soft > 0 ? MIN(soft, hard) : hard,
							  RS_AFTER_ALL_TIME, 0 },
							true,
							follows_cancel };
	}
}

void rs_strays_end_bundle(RsIndex *index, uint16_t cpu)
{
	if (!index->armings->len)
		return;
	for (unsigned int i = 0; i < index->armings->len; i++) {
		RsArming *arming = &g_array_index(index->armings, RsArming, i);

		arming->stray.cpu = cpu;
		if (arming->is_pending && rs_index_spend(index, 2 * sizeof(RsStray)))
			g_array_append_val(index->trace->strays, arming->stray);
	}
	g_array_set_size(index->armings, 0);
	rs_map_clear(&index->last_armings);
	rs_map_init(&index->last_armings);
}

void rs_strays_finish(RsIndex *index)
{
	g_array_sort(index->trace->strays, by_time);
}
