// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Events name a kernel function by an index, and the indexes start again each time that Perfetto
 * reads the kernel's buffers. So each bundle gets the table that held when it was written.
 */
#include "import/perfetto/index.h"

#define SLEEPER_FUNCTION "hrtimer_wakeup"
#define LONGEST_NAME 512 /* the kernel's KSYM_NAME_LEN */

/* Moves the table to the end of the array if another sequence's is in its way. */
static bool grow_table(RsIndex *index, RsFtraceSequence *ftrace, uint64_t count)
{
	GArray *symbols = index->trace->symbols;
	bool is_last = ftrace->symbols_at + ftrace->n_symbols == symbols->len;
	uint32_t at = is_last ? ftrace->symbols_at : symbols->len;

	if (!rs_index_spend(index, (at + count - symbols->len) * sizeof(uint64_t)))
		return false;
	g_array_set_size(symbols, at + (uint32_t)count);
	if (!is_last)
		memcpy(&g_array_index(symbols, uint64_t, at),
		       &g_array_index(symbols, uint64_t, ftrace->symbols_at),
		       ftrace->n_symbols * sizeof(uint64_t));
	ftrace->symbols_at = at;
	ftrace->n_symbols = (uint32_t)count;
	return true;
}

void rs_index_take_symbols(RsIndex *index, RsFtraceSequence *ftrace, const RsPacket *packet)
{
	RsPerfetto *trace = index->trace;
	RsWire interned = packet->interned, entry;

	/* What was dropped may have begun a new table. */
	if (packet->clears_state || packet->follows_drop ||
	    ftrace->damage_seen != index->damaged_places)
		ftrace->symbols_at = ftrace->n_symbols = 0;
	ftrace->damage_seen = index->damaged_places;
	while (rs_wire_each(&interned, INTERNED_KERNEL_SYMBOLS, &entry)) {
		uint64_t number = rs_wire_number(entry, ENTRY_IID), address;
		RsWire name = rs_wire_bytes(entry, ENTRY_TEXT);

		if (!rs_is_pointer_index(number) || rs_wire_is_empty(name) ||
		    (number >= ftrace->n_symbols && !grow_table(index, ftrace, number + 1)))
			continue;
		address = rs_named_code_add(trace->source->named_code, (const char *)name.at,
					    MIN(rs_wire_size(name), LONGEST_NAME), RS_KERNEL_MODULE,
					    strlen(RS_KERNEL_MODULE));
		g_array_index(trace->symbols, uint64_t, ftrace->symbols_at + number) = address;
		if (rs_wire_is(name, SLEEPER_FUNCTION))
			trace->sleeper_function = address;
	}
}
