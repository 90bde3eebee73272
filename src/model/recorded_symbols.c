// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/recorded_symbols.h"

#include <glib.h>

#include "base/numbers.h"

#define FIRST_FILE INT32_MIN

typedef struct {
	int32_t pid; /* or a file's number, which is below any pid */
	uint64_t start, end;
	const char *name;
} Function;

struct RsRecordedNames {
	GArray *functions;
	GStringChunk *copies;
	GHashTable *files; /* a path to its number */
};

RsRecordedNames *rs_recorded_names_new(RsPool *pool)
{
	RsRecordedNames *names = RS_POOL_NEW(pool, RsRecordedNames, 1);

	names->functions = RS_POOL_ARRAY(pool, Function);
	names->copies = rs_pool_chunk(pool);
	names->files = rs_pool_table(pool, g_str_hash, g_str_equal, NULL, NULL);
	return names;
}

void rs_recorded_names_add(RsRecordedNames *names, int32_t pid, uint64_t start, uint64_t end,
			   const char *name)
{
	Function function = { pid, start, end, name };

	g_array_append_val(names->functions, function);
}

void rs_recorded_names_add_in_file(RsRecordedNames *names, const char *path, uint64_t start,
				   uint64_t end, const char *name)
{
	int32_t number = GPOINTER_TO_INT(g_hash_table_lookup(names->files, path));

	if (!number) {
		number = FIRST_FILE + (int32_t)g_hash_table_size(names->files);
		g_hash_table_insert(names->files, g_string_chunk_insert(names->copies, path),
				    GINT_TO_POINTER(number));
	}
	rs_recorded_names_add(names, number, start, end,
			      g_string_chunk_insert(names->copies, name));
}

static int compare_starts(const void *a, const void *b)
{
	const Function *first = a, *second = b;

	if (first->pid != second->pid)
		return first->pid > second->pid ? 1 : -1;
	return RS_COMPARE(first->start, second->start);
}

void rs_recorded_names_sort(RsRecordedNames *names)
{
	g_array_sort(names->functions, compare_starts);
}

const char *rs_recorded_names_find(const RsRecordedNames *names, int32_t pid, uint64_t address)
{
	const Function wanted = { .pid = pid, .start = address }, *found;
	size_t next = RS_BISECT(
		i, names ? names->functions->len : 0,
		compare_starts(&g_array_index(names->functions, Function, i), &wanted) > 0);

	if (!next)
		return NULL;
	found = &g_array_index(names->functions, Function, next - 1);
	return found->pid == pid && address < found->end ? found->name : NULL;
}

const char *rs_recorded_names_find_in_file(const RsRecordedNames *names, const char *path,
					   uint64_t offset)
{
	int32_t number = names ? GPOINTER_TO_INT(g_hash_table_lookup(names->files, path)) : 0;

	return number ? rs_recorded_names_find(names, number, offset) : NULL;
}
