// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/functions.h"

#include <inttypes.h>

static void clear_function(void *data)
{
	RsFunction *function = data;

	g_free(function->name);
	g_free(function->module);
}

void rs_functions_init(RsFunctions *functions)
{
	functions->items = g_array_new(FALSE, TRUE, sizeof(RsFunction));
	g_array_set_clear_func(functions->items, clear_function);
	g_array_set_size(functions->items, 1);
	functions->roles = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(RsFrameRole)), 1);
	functions->ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void rs_functions_clear(RsFunctions *functions)
{
	g_hash_table_unref(functions->ids);
	g_array_unref(functions->roles);
	g_array_unref(functions->items);
}

RsFunctionId rs_functions_add(RsFunctions *functions, const char *name, const char *module,
			      bool is_label)
{
	char *key = g_strconcat(is_label ? "\n" : "", name, "\n", module, NULL);
	RsFunctionId id = GPOINTER_TO_UINT(g_hash_table_lookup(functions->ids, key));
	RsFunction function;

	if (id) {
		g_free(key);
		return id;
	}
	id = functions->items->len;
	function.name = g_utf8_make_valid(name, -1);
	function.module = module ? g_utf8_make_valid(module, -1) : NULL;
	function.is_label = is_label;
	g_array_append_vals(functions->roles, &(RsFrameRole){ rs_frame_role(name) }, 1);
	g_array_append_val(functions->items, function);
	g_hash_table_insert(functions->ids, key, GUINT_TO_POINTER(id));
	return id;
}

RsFunctionId rs_functions_add_address(RsFunctions *functions, uint64_t address, const char *module)
{
	char hex[24];

	g_snprintf(hex, sizeof(hex), "0x%" PRIx64, address);
	return rs_functions_add(functions, hex, module, false);
}

static gboolean has_id(G_GNUC_UNUSED void *key, void *id, void *wanted)
{
	return id == wanted;
}

void rs_functions_withdraw_name(RsFunctions *functions, RsFunctionId id, uint64_t address)
{
	RsFunction *function = &g_array_index(functions->items, RsFunction, id);

	g_hash_table_foreach_remove(functions->ids, has_id, GUINT_TO_POINTER(id));
	g_free(function->name);
	function->name = g_strdup_printf("0x%" PRIx64, address);
}
