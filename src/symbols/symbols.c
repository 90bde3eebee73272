// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symbols.h"

#include <inttypes.h>

#include "base/limits.h"
#include "symbols/kallsyms.h"

#define KERNEL_MODULE "[kernel]"

struct RsSourceSymbols {
	RsKallsyms *kallsyms; /* NULL until it is needed */
	bool damaged;
	int64_t unresolved;
};

static void clear_function(void *data)
{
	RsFunction *function = data;

	g_free(function->name);
	g_free(function->module);
}

RsSymbols *rs_symbols_new(const RsCapture *capture, const RsFile *kallsyms)
{
	RsSymbols *symbols = g_new0(RsSymbols, 1);

	symbols->capture = capture;
	symbols->kallsyms = kallsyms;
	symbols->sources = g_new0(RsSourceSymbols, capture->sources->len);
	symbols->addresses = g_new(RsMap, capture->sources->len);
	for (unsigned int i = 0; i < capture->sources->len; i++)
		rs_map_init(&symbols->addresses[i]);
	symbols->functions = g_array_new(FALSE, TRUE, sizeof(RsFunction));
	g_array_set_clear_func(symbols->functions, clear_function);
	g_array_set_size(symbols->functions, 1);
	symbols->ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return symbols;
}

void rs_symbols_free(RsSymbols *symbols)
{
	if (!symbols)
		return;
	for (unsigned int i = 0; i < symbols->capture->sources->len; i++) {
		rs_kallsyms_free(symbols->sources[i].kallsyms);
		rs_map_clear(&symbols->addresses[i]);
	}
	g_hash_table_unref(symbols->ids);
	g_array_unref(symbols->functions);
	g_free(symbols->addresses);
	g_free(symbols->sources);
	g_free(symbols);
}

static const RsKallsyms *load_kallsyms(RsSymbols *symbols, unsigned int source)
{
	const RsBlob *blob = &rs_capture_source(symbols->capture, source)->kallsyms;
	RsSourceSymbols *state = &symbols->sources[source];
	size_t size;
	char *text;

	if (state->kallsyms)
		return state->kallsyms;
	if (symbols->kallsyms)
		text = rs_file_read_text(symbols->kallsyms, RS_MAX_SECTION_SIZE, NULL);
	else
		text = blob->file ? rs_blob_load(blob, &size) : g_strdup("");
	state->damaged = !text;
	state->kallsyms = rs_kallsyms_new(text ? text : g_strdup(""));
	return state->kallsyms;
}

static RsFunctionId find_or_add(RsSymbols *symbols, const char *name, const char *module,
				bool is_label)
{
	char *key = g_strconcat(is_label ? "\n" : "", name, "\n", module, NULL);
	RsFunctionId id = GPOINTER_TO_UINT(g_hash_table_lookup(symbols->ids, key));
	RsFunction function;

	if (id) {
		g_free(key);
		return id;
	}
	id = rs_symbols_end(symbols);
	function.name = g_utf8_make_valid(name, -1);
	function.module = module ? g_utf8_make_valid(module, -1) : NULL;
	function.is_label = is_label;
	g_array_append_val(symbols->functions, function);
	g_hash_table_insert(symbols->ids, key, GUINT_TO_POINTER(id));
	return id;
}

RsFunctionId rs_symbols_resolve_new(RsSymbols *symbols, unsigned int source, uint64_t address,
				    bool is_return)
{
	uint64_t inside = address - is_return;
	const char *name, *module;
	RsFunctionId id;

	if (rs_kallsyms_find(load_kallsyms(symbols, source), inside, &name, &module)) {
		id = find_or_add(symbols, name, module ? module : KERNEL_MODULE, false);
	} else {
		char hex[24];

		g_snprintf(hex, sizeof(hex), "0x%" PRIx64, address);
		id = find_or_add(symbols, hex, NULL, false);
		symbols->sources[source].unresolved++;
	}
	rs_map_add(&symbols->addresses[source], inside, id);
	return id;
}

RsFunctionId rs_symbols_label(RsSymbols *symbols, const char *name)
{
	return find_or_add(symbols, name, NULL, true);
}

size_t rs_symbols_count_kernel(RsSymbols *symbols, unsigned int source)
{
	return rs_kallsyms_count(load_kallsyms(symbols, source));
}

static const char *why_unresolved(const RsKallsyms *kallsyms)
{
	if (rs_kallsyms_is_hidden(kallsyms))
		return "every address in kallsyms is zero (kernel.kptr_restrict), so functions "
		       "stay "
		       "addresses; give --kallsyms FILE from the same boot";
	if (!rs_kallsyms_count(kallsyms))
		return "there are no kernel symbols, so functions stay addresses; give --kallsyms "
		       "FILE from the same boot";
	return "addresses that lie in no function that kallsyms lists";
}

void rs_symbols_add_health(const RsSymbols *symbols, RsHealth *health)
{
	for (unsigned int i = 0; i < symbols->capture->sources->len; i++) {
		const RsSourceSymbols *state = &symbols->sources[i];
		const char *path = symbols->kallsyms ? symbols->kallsyms->path :
						       rs_capture_source(symbols->capture, i)->path;

		if (state->damaged)
			rs_health_add(health, RS_HEALTH_DAMAGED, RS_ANY_CPU, RS_NO_COUNT,
				      "%s: its kernel symbols cannot be read", path);
		if (state->unresolved ||
		    (state->kallsyms && rs_kallsyms_is_hidden(state->kallsyms)))
			rs_health_add(health, RS_HEALTH_UNRESOLVED, RS_ANY_CPU,
				      state->unresolved ? state->unresolved : RS_NO_COUNT, "%s: %s",
				      path, why_unresolved(state->kallsyms));
	}
}
