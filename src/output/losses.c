// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/losses.h"

#include "base/numbers.h"
#include "base/text.h"

#define NOTES_SHOWN 2

static bool is_loss(const RsHealthNote *note)
{
	return note->kind == RS_HEALTH_LOST_EVENTS || rs_health_is_damage(note);
}

typedef struct {
	int64_t count;
	bool is_present, may_be_more;
} Sum;

static Sum add_up(const RsHealth *health, RsHealthKind kind)
{
	Sum sum = { 0 };

	for (unsigned int i = 0; i < health->len; i++) {
		const RsHealthNote *note = rs_health_note(health, i);

		if (note->kind != kind)
			continue;
		sum.is_present = true;
		sum.may_be_more |= note->may_be_more || note->count == RS_NO_COUNT;
		rs_accumulate(&sum.count, MAX(note->count, 0));
	}
	return sum;
}

static void append_sum(GString *out, Sum sum, const char *noun)
{
	if (sum.count)
		rs_append_count(g_string_append(out, sum.may_be_more ? "at least " : ""),
				sum.count);
	else
		g_string_append(out, "an unknown number of");
	g_string_append_printf(out, " %s%s", noun, rs_plural((uint64_t)sum.count));
}

static char *sum_up(const RsHealth *health)
{
	Sum lost = add_up(health, RS_HEALTH_LOST_EVENTS);
	Sum damaged = add_up(health, RS_HEALTH_DAMAGED);
	GString *text = g_string_new("Part of the recording is missing:");

	if (lost.is_present) {
		append_sum(g_string_append(text, " it lost "), lost, "event");
		g_string_append_c(text, ';');
	}
	if (damaged.count) {
		append_sum(g_string_append(text, " it is damaged in "), damaged, "place");
		g_string_append_c(text, ';');
	} else if (damaged.is_present) {
		g_string_append(text, " it is damaged;");
	}
	if (add_up(health, RS_HEALTH_TRUNCATED).is_present)
		g_string_append(text, " it is cut short;");
	text->str[text->len - 1] = '.';
	return g_string_free(text, FALSE);
}

char **rs_describe_losses(const RsHealth *health)
{
	GPtrArray *lines = g_ptr_array_new();
	unsigned int count = 0;

	for (unsigned int i = 0; health && i < health->len; i++) {
		const RsHealthNote *note = rs_health_note(health, i);

		if (!is_loss(note) || count++ >= NOTES_SHOWN)
			continue;
		if (count == 1)
			g_ptr_array_add(lines, sum_up(health));
		g_ptr_array_add(lines,
				note->cpu == RS_ANY_CPU || rs_health_is_damage(note) ?
					g_strdup(note->detail) :
					g_strdup_printf("CPU %d: %s", note->cpu, note->detail));
	}
	if (count > NOTES_SHOWN)
		g_ptr_array_add(lines, g_strdup_printf("The table health has %u more such note%s.",
						       count - NOTES_SHOWN,
						       rs_plural(count - NOTES_SHOWN)));
	g_ptr_array_add(lines, NULL);
	return (char **)g_ptr_array_free(lines, FALSE);
}
