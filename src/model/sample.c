// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/sample.h"

#include <glib.h>

bool rs_build_id_equal(const RsBuildId *recorded, const RsBuildId *found)
{
	if (!found->size ||
	    (recorded->size != found->size && recorded->size != RS_PERF_BUILD_ID_SIZE))
		return false;
	for (size_t i = 0; i < recorded->size; i++)
		if (recorded->bytes[i] != (i < found->size ? found->bytes[i] : 0))
			return false;
	return true;
}

char *rs_build_id_to_hex(const RsBuildId *id)
{
	GString *hex = g_string_new(NULL);

	for (size_t i = 0; i < id->size; i++)
		g_string_append_printf(hex, "%02x", id->bytes[i]);
	return g_string_free(hex, FALSE);
}
