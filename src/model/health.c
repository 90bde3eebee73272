// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/health.h"

#define BRIEF_NOTES 3

static const char *const kind_names[] = {
	[RS_HEALTH_TRUNCATED] = "truncated",
	[RS_HEALTH_DAMAGED] = "damaged",
	[RS_HEALTH_LOST_EVENTS] = "lost_events",
	[RS_HEALTH_INCONSISTENT] = "inconsistent",
	[RS_HEALTH_CLOCK] = "clock",
	[RS_HEALTH_DUPLICATE] = "duplicate",
	[RS_HEALTH_UNKNOWN_EVENTS] = "unknown_events",
	[RS_HEALTH_UNRESOLVED] = "unresolved",
	[RS_HEALTH_NOT_RECORDED] = "not_recorded",
	[RS_HEALTH_UNSUPPORTED] = "unsupported",
	[RS_HEALTH_FILTER] = "filter",
};

static const RsColumn columns[] = {
	{ "kind", RS_COLUMN_WARNING, "Kind", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "count", RS_COLUMN_COUNT, "Count", RS_KEEP },
	{ "detail", RS_COLUMN_PROSE, "Detail", RS_KEEP },
};

const RsTable rs_health_table = {
	.name = "health",
	.title = "Health",
	.when_empty = "No sign of loss or damage.",
	RS_COLUMNS(columns),
	.limit = RS_LIMIT_TEXT,
	.least_rows = 5,
	.fixed_order = true,
};

static void clear_note(void *note)
{
	g_free(((RsHealthNote *)note)->detail);
}

RsHealth *rs_health_new(void)
{
	RsHealth *health = g_array_new(FALSE, FALSE, sizeof(RsHealthNote));

	g_array_set_clear_func(health, clear_note);
	return health;
}

RsHealthNote *rs_health_add(RsHealth *health, RsHealthKind kind, int cpu, int64_t count,
			    const char *format, ...)
{
	RsHealthNote note = { .kind = kind, .cpu = cpu, .count = count };
	unsigned int place = health->len;
	va_list args;

	va_start(args, format);
	note.detail = g_strdup_vprintf(format, args);
	va_end(args);
	while (place && rs_health_note(health, place - 1)->kind > kind)
		place--;
	g_array_insert_val(health, place, note);
	return &g_array_index(health, RsHealthNote, place);
}

void rs_health_add_all(RsHealth *health, const RsHealth *from)
{
	for (unsigned int i = 0; i < from->len; i++) {
		const RsHealthNote *note = rs_health_note(from, i);
		RsHealthNote *copy = rs_health_add(health, note->kind, note->cpu, note->count, "%s",
						   note->detail);

		copy->may_be_more = note->may_be_more;
		copy->blindness = note->blindness;
	}
}

void rs_health_emit(const RsHealth *health, bool is_brief, RsSink *sink)
{
	unsigned int count = is_brief ? MIN(health->len, BRIEF_NOTES) : health->len;

	sink->begin(sink, &rs_health_table);
	for (unsigned int i = 0; i < count; i++) {
		const RsHealthNote *note = rs_health_note(health, i);

		RS_ROW(sink, rs_text(kind_names[note->kind]),
		       rs_number_if(note->cpu != RS_ANY_CPU, note->cpu),
		       rs_number_if(note->count != RS_NO_COUNT, note->count),
		       rs_text(note->detail));
	}
	sink->end(sink, health->len - count);
}
