// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/jit_map.h"

#include <errno.h>

#include "base/text.h"
#include "symbols/ranges.h"

struct RsJitMap {
	char *text;
	GArray *ranges;
};

/* Takes the blanks after the number too. Some runtimes write "0x", and some do not. */
static bool take_hex(char **text, uint64_t *number)
{
	char *at;

	errno = 0;
	*number = g_ascii_strtoull(*text, &at, 16);
	if (errno || !g_ascii_isxdigit(**text))
		return false;
	*text = at + strspn(at, " \t");
	return *text != at;
}

RsJitMap *rs_jit_map_new(char *text)
{
	RsJitMap *map = g_new(RsJitMap, 1);
	char *line;

	*map = (RsJitMap){ text, rs_ranges_new() };
	while ((line = rs_next_line(&text))) {
		uint64_t start, size;

		g_strstrip(line);
		if (take_hex(&line, &start) && take_hex(&line, &size))
			rs_ranges_add(map->ranges, start, size, line);
	}
	rs_ranges_flatten(map->ranges);
	return map;
}

void rs_jit_map_free(RsJitMap *map)
{
	if (!map)
		return;
	g_array_unref(map->ranges);
	g_free(map->text);
	g_free(map);
}

const char *rs_jit_map_find(const RsJitMap *map, uint64_t address)
{
	const RsRange *range = rs_ranges_find(map->ranges, address);

	return range ? range->name : NULL;
}
