// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/timeline/chrome_nesting.h"

#include "base/numbers.h"

struct RsOpenSlice {
	int64_t start;
	GString *followers; /* the text of the slices inside it that start with it, or NULL */
};

void rs_chrome_nest_clear(RsChromeNest *nest)
{
	for (uint32_t i = 0; i < nest->capacity; i++)
		if (nest->open[i].followers)
			g_string_free(nest->open[i].followers, TRUE);
	g_free(nest->open);
}

/* A time before the latest comes from a clock that stepped back, and is left alone. */
static int64_t advance(RsChromeNest *nest, int64_t time)
{
	bool goes_on = nest->open && time >= nest->reached;

	nest->reached = time;
	return nest->drawn_to = goes_on ? MAX(time, nest->drawn_to) : time;
}

void rs_chrome_nest_begin(RsChromeNest *nest, int64_t time)
{
	int64_t start = advance(nest, time);

	RS_RESERVE(nest->open, nest->capacity, nest->depth + 1);
	nest->open[nest->depth++].start = start;
}

void rs_chrome_nest_end(RsChromeNest *nest, int64_t time, int64_t *start, int64_t *duration)
{
	int64_t end = advance(nest, time);

	*start = nest->open[--nest->depth].start;
	*duration = MAX(end - *start, 1);
	nest->drawn_to = *start + *duration;
}

void rs_chrome_nest_order(RsChromeNest *nest, GString *out, size_t text)
{
	RsOpenSlice *ended = &nest->open[nest->depth], *parent;

	if (ended->followers) {
		g_string_append(out, ended->followers->str);
		g_string_free(g_steal_pointer(&ended->followers), TRUE);
	}
	if (!nest->depth || ended[-1].start != ended->start)
		return;
	parent = ended - 1;
	parent->followers = g_string_new(out->str + text);
	g_string_truncate(out, text);
}
