// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/bundle_events.h"

#define TIMESTAMP_TAG (FTRACE_TIMESTAMP << 3)

/* The parallel arrays of one kind of compact event. */
typedef struct {
	RsEntryForm form;
	uint32_t time, pid, prio, value, name, flags;
} Columns;

void rs_content_clear(RsContent *content)
{
	g_free(content->bytes.bytes);
	g_free(content->entries);
	g_free(content->compacts);
	*content = (RsContent){ 0 };
}

RS_HOT_INLINE bool next_number(RsWireNumbers *numbers, uint64_t *value)
{
	return rs_wire_varint(&numbers->packed, value) || rs_wire_next_number(numbers, value);
}

static bool add_columns(RsContent *content, const uint8_t *base, RsWire compact,
			const GArray *names, const Columns *columns)
{
	RsWireNumbers times = { .message = compact, .number = columns->time };
	RsWireNumbers pids = { .message = compact, .number = columns->pid };
	RsWireNumbers prios = { .message = compact, .number = columns->prio };
	RsWireNumbers values = { .message = compact, .number = columns->value };
	RsWireNumbers indexes = { .message = compact, .number = columns->name };
	RsWireNumbers all_flags = { .message = compact, .number = columns->flags };
	uint64_t time = 0, delta, pid, prio, value, index, flags;

	while (next_number(&times, &delta)) {
		RsWire name;

		time += delta;
		if (!rs_is_valid_time(time) || !next_number(&pids, &pid) ||
		    !next_number(&prios, &prio) || !next_number(&values, &value) ||
		    !next_number(&indexes, &index) || index >= names->len)
			return false;
		name = g_array_index(names, RsWire, index);
		rs_content_add(content,
			       (RsEntry){ (int64_t)time, content->n_compacts, 0, columns->form });
		RS_RESERVE(content->compacts, content->compact_capacity, content->n_compacts + 1);
		content->compacts[content->n_compacts++] = (RsCompact){
			(uint32_t)(name.at - base),
			(uint32_t)rs_wire_size(name),
			(int32_t)pid,
			(int32_t)prio,
			(int32_t)value,
			next_number(&all_flags, &flags) ? (uint8_t)flags : RS_NO_FLAGS,
		};
	}
	return !next_number(&pids, &pid);
}

bool rs_content_add_compact(RsContent *content, const uint8_t *base, RsWire compact)
{
	/* At equal times, a waking is likelier to have caused a switch than to have followed it. */
	static const Columns kinds[] = {
		{ RS_ENTRY_WAKING, COMPACT_WAKING_TIME, COMPACT_WAKING_PID, COMPACT_WAKING_PRIO,
		  COMPACT_WAKING_CPU, COMPACT_WAKING_NAME, COMPACT_WAKING_FLAGS },
		{ RS_ENTRY_SWITCH, COMPACT_SWITCH_TIME, COMPACT_SWITCH_PID, COMPACT_SWITCH_PRIO,
		  COMPACT_SWITCH_STATE, COMPACT_SWITCH_NAME, 0 },
	};
	g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(RsWire));
	RsWire rest = compact, name;

	while (rs_wire_each(&rest, COMPACT_NAMES, &name))
		g_array_append_val(names, name);
	return rs_wire_is_empty(rest) && add_columns(content, base, compact, names, &kinds[0]) &&
	       add_columns(content, base, compact, names, &kinds[1]);
}

/* The time nearly always comes first. */
RS_HOT_INLINE uint64_t time_of(RsWire event)
{
	uint64_t time;

	if (G_UNLIKELY(rs_wire_is_empty(event) || *event.at != TIMESTAMP_TAG))
		return rs_wire_number(event, FTRACE_TIMESTAMP);
	event.at++;
	return rs_wire_varint(&event, &time) ? time : UINT64_MAX;
}

bool rs_content_list_ftrace(RsContent *content, RsWire bundle)
{
	const uint8_t *base = bundle.at;
	RsWire compact = { base, base };
	RsProtoField field;

	while (rs_wire_field(&bundle, &field)) {
		if (rs_is_plain_event(&field)) {
			uint64_t time = time_of(field.bytes);

			if (!rs_is_valid_time(time))
				return false;
			rs_content_add(content,
				       (RsEntry){ (int64_t)time, (uint32_t)(field.bytes.at - base),
						  (uint32_t)rs_wire_size(field.bytes),
						  RS_ENTRY_PLAIN });
		} else if (field.number == BUNDLE_COMPACT) {
			compact = field.bytes;
		}
	}
	return rs_wire_is_empty(bundle) &&
	       (rs_wire_is_empty(compact) || rs_content_add_compact(content, base, compact));
}
