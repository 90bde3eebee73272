// SPDX-License-Identifier: GPL-2.0-or-later
/* One task's file: records of 16 bytes, some of which are followed by data. */
#include "base/text.h"
#include "import/uftrace/private.h"

#define RECORD_SIZE 16
#define RECORD_MAGIC 5
#define ALIGNMENT 8
#define VALUE_ALIGNMENT 4
#define MOST_DATA 4096 /* uftrace allows itself 1,024 bytes */
#define LONGEST_PAUSE (RS_NS_PER_SECOND * 3600 * 24)
#define FIRST_EVENT_ID 100000
#define LAST_EVENT_ID 2000000
#define NOWHERE UINT64_MAX

typedef struct {
	uint64_t time, address;
	uint32_t depth;
	UftraceType type;
	bool has_data, is_sound;
} Raw;

UftraceCursor rs_uftrace_cursor(const Uftrace *uftrace, const UftraceTask *task, size_t view_size,
				RsStreamStats *stats)
{
	return (UftraceCursor){ .uftrace = uftrace,
				.task = task,
				.stats = stats,
				.view = { .file = &task->file, .capacity = view_size },
				.scope.until = RS_BEFORE_ALL_TIME };
}

/* The bits lie in the same order on every machine. */
RS_HOT_INLINE bool read_raw(UftraceCursor *cursor, uint64_t offset, Raw *raw)
{
	const uint8_t *bytes = rs_uftrace_look(&cursor->view, offset, RECORD_SIZE);
	uint64_t word;

	if (!bytes)
		return false;
	word = rs_load64(bytes + 8, cursor->uftrace->swap);
	*raw = (Raw){ .time = rs_load64(bytes, cursor->uftrace->swap),
		      .address = word >> 16,
		      .depth = word >> 6 & 0x3ff,
		      .type = word & 3,
		      .has_data = word & 4 };
	raw->is_sound = (word >> 3 & 7) == RECORD_MAGIC && raw->time < RS_MAX_TIME;
	return true;
}

/* Whether bytes that may be argument data are more likely the next record. */
static bool is_convincing(const UftraceCursor *cursor, const Raw *raw)
{
	UftraceScope scope = cursor->scope;

	if (!raw->is_sound)
		return false;
	if (raw->type == UFTRACE_LOST)
		return !raw->time && !raw->depth && !raw->has_data && raw->address;
	if (cursor->record.time && raw->time - (uint64_t)cursor->record.time > LONGEST_PAUSE)
		return false;
	if (raw->type == UFTRACE_EVENT)
		return raw->address >= FIRST_EVENT_ID && raw->address < LAST_EVENT_ID;
	if ((int64_t)raw->time >= scope.until)
		scope = rs_uftrace_scope(cursor->task, (int64_t)raw->time);
	return rs_uftrace_find_site(cursor->uftrace, &scope, raw->address) ||
	       rs_uftrace_may_be_code(&scope, raw->address);
}

static uint64_t counted_size(UftraceCursor *cursor, uint64_t offset)
{
	const uint8_t *length = rs_uftrace_look(&cursor->view, offset, sizeof(uint16_t));

	return sizeof(uint16_t) + (length ? rs_load16(length, cursor->uftrace->swap) : 0);
}

static uint64_t end_of_values(UftraceCursor *cursor, const GArray *sizes)
{
	uint64_t end = cursor->offset;

	if (!sizes)
		return NOWHERE;
	for (unsigned int i = 0; i < sizes->len; i++) {
		uint32_t size = g_array_index(sizes, uint32_t, i);

		end += rs_round_up(size == UFTRACE_STRING ? counted_size(cursor, end) : size,
				   VALUE_ALIGNMENT);
	}
	return rs_round_up(end, ALIGNMENT);
}

/*
 * Specs go by names as uftrace's own demangler writes them, and their rules have changed between
 * versions. So where they do not lead to a record, the next record is searched for.
 */
static void skip_data(UftraceCursor *cursor, uint64_t expected)
{
	uint64_t start = cursor->offset, size = cursor->task->file.size;
	Raw raw;

	if (expected == size ||
	    (expected < size && read_raw(cursor, expected, &raw) && is_convincing(cursor, &raw))) {
		cursor->offset = expected;
		return;
	}
	for (; read_raw(cursor, cursor->offset, &raw); cursor->offset += ALIGNMENT) {
		if (is_convincing(cursor, &raw) || (cursor->offset == expected && raw.is_sound))
			return;
		if (cursor->offset - start >= MOST_DATA)
			return;
	}
	cursor->stats->truncated |= expected != NOWHERE || size % ALIGNMENT || start == size;
	cursor->offset = size;
}

static void take_time(UftraceCursor *cursor, const Raw *raw)
{
	int64_t time = (int64_t)raw->time;

	/* A LOST record has no time, and an event may be written after a later call. */
	if (raw->type <= UFTRACE_EXIT && time < cursor->record.time) {
		if (cursor->record.time - time > RS_NS_PER_SECOND)
			rs_stats_note_damage(cursor->stats, "a task's time runs backwards");
		else
			cursor->stats->steps_back++;
		cursor->record.follows_damage = true;
	}
	if (raw->type != UFTRACE_LOST)
		cursor->record.time = MAX(cursor->record.time, time);
	if (cursor->record.time >= cursor->scope.until)
		cursor->scope = rs_uftrace_scope(cursor->task, cursor->record.time);
}

/* False if the import did not see this call, because the file has changed since. */
static bool take(UftraceCursor *cursor, const Raw *raw)
{
	const UftraceSite *site = NULL;

	take_time(cursor, raw);
	if (raw->type <= UFTRACE_EXIT) {
		site = rs_uftrace_find_site(cursor->uftrace, &cursor->scope, raw->address);
		if (!site && !cursor->learner)
			return false;
		if (!site)
			site = rs_uftrace_add_site(cursor->learner, &cursor->scope, raw->address);
	}
	cursor->record.type = raw->type;
	cursor->record.depth = raw->depth;
	cursor->record.address = site ? site->code : raw->address;
	cursor->offset += RECORD_SIZE;
	if (raw->has_data)
		skip_data(cursor,
			  site ? end_of_values(cursor, site->sizes[raw->type]) :
				 rs_round_up(cursor->offset + counted_size(cursor, cursor->offset),
					     ALIGNMENT));
	return true;
}

bool rs_uftrace_advance(UftraceCursor *cursor)
{
	bool is_lost = false;
	Raw raw;

	for (cursor->record.follows_damage = false; read_raw(cursor, cursor->offset, &raw);
	     cursor->offset += ALIGNMENT) {
		if ((is_lost ? is_convincing(cursor, &raw) : raw.is_sound) && take(cursor, &raw))
			return true;
		if (!is_lost)
			rs_stats_note_damage(cursor->stats, "a task's file holds something that is "
							    "no record");
		is_lost = cursor->record.follows_damage = true;
	}
	cursor->stats->truncated |= !is_lost && cursor->offset != cursor->task->file.size;
	g_clear_pointer(&cursor->view.bytes, g_free);
	cursor->view.size = 0;
	return false;
}
