// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/names.h"

#include <string.h>

#include "base/encoding.h"

struct RsNames {
	GPtrArray *texts;
	GHashTable *ids;
	GString *scratch;
};

RsNames *rs_names_new(void)
{
	RsNames *names = g_new(RsNames, 1);

	names->texts = g_ptr_array_new_with_free_func(g_free);
	names->ids = g_hash_table_new(g_str_hash, g_str_equal);
	names->scratch = g_string_new(NULL);
	g_ptr_array_add(names->texts, NULL);
	return names;
}

void rs_names_free(RsNames *names)
{
	g_hash_table_unref(names->ids);
	g_ptr_array_unref(names->texts);
	g_string_free(names->scratch, TRUE);
	g_free(names);
}

uint32_t rs_names_add(RsNames *names, const char *text, size_t size)
{
	GString *key = g_string_truncate(names->scratch, 0);
	g_autofree char *repaired = NULL;
	uint32_t id;

	g_string_append_len(key, text, (gssize)strnlen(text, size));
	text = rs_as_utf8(key->str, &repaired);
	id = GPOINTER_TO_UINT(g_hash_table_lookup(names->ids, text));
	if (!id) {
		id = names->texts->len;
		g_ptr_array_add(names->texts, g_strdup(text));
		g_hash_table_insert(names->ids, names->texts->pdata[id], GUINT_TO_POINTER(id));
	}
	return id;
}

bool rs_names_has(const RsNames *names, const char *text)
{
	return g_hash_table_contains(names->ids, text);
}

uint32_t rs_names_count(const RsNames *names)
{
	return names->texts->len;
}

const char *rs_names_get(const RsNames *names, uint32_t id)
{
	return names->texts->pdata[id];
}

uint32_t rs_names_visit(RsNames *names, RsSnapshot *snapshot)
{
	uint32_t count = names->texts->len;

	RS_SNAPSHOT_VALUE(snapshot, count);
	for (uint32_t id = 1; id < count && !snapshot->has_failed; id++) {
		bool is_known = id < names->texts->len;
		const char *text =
			rs_snapshot_text(snapshot, is_known ? rs_names_get(names, id) : NULL);

		if (!is_known)
			rs_snapshot_expect(snapshot,
					   text && rs_names_add(names, text, SIZE_MAX) == id);
	}
	return names->texts->len;
}
