// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/sample.h"

#include <glib.h>
#include <string.h>

bool rs_build_id_equal(const RsBuildId *one, const RsBuildId *other)
{
	/* perf pads a short id with zeros. */
	for (size_t i = 0; i < MAX(one->size, other->size); i++)
		if ((i < one->size ? one->bytes[i] : 0) != (i < other->size ? other->bytes[i] : 0))
			return false;
	return one->size && other->size;
}

char *rs_build_id_to_hex(const RsBuildId *id)
{
	GString *hex = g_string_new(NULL);

	for (size_t i = 0; i < id->size; i++)
		g_string_append_printf(hex, "%02x", id->bytes[i]);
	return g_string_free(hex, FALSE);
}
