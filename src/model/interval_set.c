// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/interval_set.h"

#define MOST_WINDOWS 65536

void rs_windows_clear(RsWindows *windows)
{
	g_free(windows->items);
	*windows = (RsWindows){ 0 };
}

static void append(RsWindows *windows, RsWindow window)
{
	while (windows->count &&
	       window.from - windows->items[windows->count - 1].to <= windows->least_gap) {
		const RsWindow *last = &windows->items[--windows->count];

		window = (RsWindow){ MIN(window.from, last->from), MAX(window.to, last->to) };
	}
	RS_RESERVE(windows->items, windows->capacity, windows->count + 1);
	windows->items[windows->count++] = window;
}

void rs_windows_add(RsWindows *windows, int64_t from, int64_t to)
{
	append(windows, (RsWindow){ from, to });
	while (windows->count == MOST_WINDOWS) {
		windows->least_gap = 2 * windows->least_gap + 1;
		windows->count = 0;
		for (uint32_t i = 0; i < MOST_WINDOWS; i++)
			append(windows, windows->items[i]);
	}
}

bool rs_windows_meet(const RsWindows *windows, int64_t start, int64_t end)
{
	size_t first = RS_BISECT(i, windows->count, windows->items[i].to >= start);

	return first < windows->count && windows->items[first].from <= end;
}
