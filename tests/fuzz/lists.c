// SPDX-License-Identifier: GPL-2.0-or-later
/* The small parsers of lists and of what users type. A piece's name says whose it is. */
#include "analysis/events/filter.h"
#include "base/text.h"
#include "fleet/check/budget.h"
#include "fuzz/fuzz.h"
#include "import/bundle_manifest.h"
#include "model/filter.h"
#include "symbols/demangle.h"
#include "symbols/kallsyms.h"
#include "symbols/ranges.h"

#define ADDRESS UINT64_C(0xffffffff81000010)

static void read_kallsyms(char *text)
{
	RsKallsyms *kallsyms = rs_kallsyms_new(g_strdup(text));
	const char *name, *module;
	uint64_t address = rs_kallsyms_address_of(kallsyms, "_stext");

	rs_kallsyms_find(kallsyms, address ? address : ADDRESS, &name, &module);
	rs_kallsyms_find(kallsyms, rs_kallsyms_start_of(kallsyms, UINT64_MAX), &name, &module);
	rs_kallsyms_free(kallsyms);
}

static void read_jit_map(char *text)
{
	uint64_t address = g_ascii_strtoull(text, NULL, 16);
	g_autoptr(GArray) map = rs_ranges_of_jit_map(text);

	rs_ranges_find(map, address);
}

static void read_findings(char *text)
{
	g_autoptr(RsPool) pool = rs_pool_new();

	rs_symbol_cache_read(rs_symbol_cache_new(pool), text, 1);
}

static void read_manifest(char *text)
{
	uint64_t size;
	GArray *sources = rs_manifest_read(text, &size);

	if (sources)
		g_array_unref(sources);
}

static void read_budget(char *text)
{
	g_autoptr(RsFile) file = file_of(text, strlen(text));
	GPtrArray *rules = rs_budget_read(file->path, &(RsQuestion){ 0 }, NULL);

	if (rules)
		g_ptr_array_unref(rules);
}

static void read_event_filter(char *text)
{
	static const RsNamedField known[] = {
		{ "pid", { 0, 4, RS_FIELD_INLINE, false }, false, true, 0 },
		{ "comm", { 4, 16, RS_FIELD_INLINE, false }, true, false, 0 },
	};
	g_autoptr(GArray) fields = g_array_append_vals(
		g_array_new(FALSE, FALSE, sizeof(RsNamedField)), known, G_N_ELEMENTS(known));
	g_autoptr(RsEventFilter) filter = rs_event_filter_new(text, NULL);

	if (!filter)
		return;
	g_free(rs_event_filter_bind(filter, fields));
	rs_event_filter_check(filter, NULL);
}

static void read_option(char *text)
{
	g_auto(RsFilter) filter = { 0 };
	int64_t ns;

	rs_filter_add_window(&filter, text, NULL);
	rs_filter_add_cpus(&filter, text, NULL);
	rs_filter_add_pids(&filter, text, NULL);
	rs_parse_duration(text, RS_NS_PER_SECOND, &ns);
}

static void read_name(char *text)
{
	g_free(rs_demangle(text));
}

void fuzz_lists(const uint8_t *data, size_t size)
{
	static const struct {
		const char *name;
		void (*read)(char *text);
	} readers[] = { { "kallsyms", read_kallsyms }, { "jit", read_jit_map },
			{ "findings", read_findings }, { "manifest", read_manifest },
			{ "budget", read_budget },     { "filter", read_event_filter },
			{ "option", read_option },     { "name", read_name } };
	g_autoptr(GArray) pieces = split_input(data, size);

	for (unsigned int i = 0; i < pieces->len; i++) {
		const Piece *piece = &g_array_index(pieces, Piece, i);
		g_autofree char *text = text_of(piece);

		for (size_t j = 0; j < G_N_ELEMENTS(readers); j++)
			if (g_str_equal(piece->name, readers[j].name))
				readers[j].read(text);
	}
}
