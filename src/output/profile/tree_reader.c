// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/profile/tree_reader.h"

#include <math.h>

#include "base/numbers.h"
#include "base/text.h"

void rs_stacks_init(RsStacks *stacks, const RsWriter *writer)
{
	const RsTable *table = writer->table;

	g_assert(!stacks->path);
	*stacks = (RsStacks){
		.at = { .depth = rs_table_find_column(table, "depth"),
			.unit = rs_table_find_column(table, "unit"),
			.event = rs_table_find_column(table, "event"),
			.function = rs_table_find_column(table, "function"),
			.module = rs_table_find_column(table, "module"),
			.comm = rs_table_find_column(table, "comm"),
			.total = rs_table_find_column(table, "total"),
			.self = rs_table_find_column(table, "self"),
			.pruned = rs_table_find_column(table, "pruned") },
		.pool = writer->pool,
		.path = RS_POOL_ARRAY(writer->pool, RsFunctionId),
	};
	rs_functions_init(RS_POOL_ADD(writer->pool, &stacks->functions, rs_functions_clear));
}

static int64_t weight_in(const RsCell *cells, int column)
{
	return column >= 0 && cells[column].known ? MAX(cells[column].number, 0) : 0;
}

void rs_stacks_take(RsStacks *stacks, const RsCell *cells)
{
	if (!stacks->unit) {
		stacks->unit =
			rs_pool_add(stacks->pool, g_strdup(cells[stacks->at.unit].text), g_free);
		/* Sysprof's name for its samples says no more than the unit does. */
		if (g_strcmp0(cells[stacks->at.event].text, "sample"))
			stacks->event = rs_pool_add(stacks->pool,
						    g_strdup(cells[stacks->at.event].text), g_free);
	}
	stacks->depth = (unsigned int)cells[stacks->at.depth].number;
	stacks->total = weight_in(cells, stacks->at.total);
	stacks->own = weight_in(cells, stacks->at.self);
	stacks->pruned = weight_in(cells, stacks->at.pruned);
	rs_accumulate(&stacks->own, stacks->pruned);
	g_array_set_size(stacks->path, stacks->depth + 1);
	if (stacks->depth)
		g_array_index(stacks->path, RsFunctionId, stacks->depth) = rs_functions_add(
			&stacks->functions, cells[stacks->at.function].text,
			cells[stacks->at.module].text, cells[stacks->at.comm].known);
}

const RsFunction *rs_stacks_function(const RsStacks *stacks, RsFunctionId id)
{
	static const RsFunction everything = { "[Everything]", NULL, false };

	return id ? &g_array_index(stacks->functions.items, RsFunction, id) : &everything;
}

bool rs_stacks_is_divider(const RsStacks *stacks, RsFunctionId id)
{
	const RsFunction *function = rs_stacks_function(stacks, id);

	return !id || (!function->module && !function->is_label &&
		       g_str_equal(function->name, RS_KERNEL_MODULE));
}

bool rs_stacks_unit_is(const RsStacks *stacks, const char *unit)
{
	return !g_strcmp0(stacks->unit, unit);
}

void rs_stacks_append_weight(const RsStacks *stacks, GString *out, double weight)
{
	int64_t whole = weight < (double)INT64_MAX ? llround(weight) : INT64_MAX;

	if (rs_stacks_unit_is(stacks, "ns")) {
		rs_append_duration(out, whole);
		return;
	}
	if (weight < 100 && weight != (double)whole)
		g_string_append_printf(out, "%.2f", weight);
	else
		rs_append_count(out, whole);
	g_string_append_printf(out, " %s", stacks->unit);
	if (weight == 1 && g_str_has_suffix(stacks->unit, "s"))
		g_string_truncate(out, out->len - 1);
}

void rs_stacks_append_share(const RsStacks *stacks, GString *out, double weight, double whole)
{
	double percent = whole > 0 ? 100 * weight / whole : 0;

	rs_stacks_append_weight(stacks, out, weight);
	g_string_append_printf(out, " (%.*f%%)", percent > 0 && percent < 1 ? 2 : 1, percent);
}
