// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/diff/histograms.h"

#include "analysis/latency/distribution.h"

static const RsColumn columns[] = {
	{ "kind", RS_COLUMN_TEXT, "Kind", RS_KEEP },
	{ "from_ns", RS_COLUMN_DURATION, "From", RS_KEEP },
	{ "to_ns", RS_COLUMN_DURATION, "Below", RS_KEEP },
	{ "before", RS_COLUMN_COUNT, "Before", RS_KEEP },
	{ "after", RS_COLUMN_COUNT, "After", RS_KEEP },
};

const RsTable rs_histogram_changes_table = {
	.name = "histogram_changes",
	.title = "Cases by length",
	.when_empty = "The two sides have no kind of latency in common.",
	RS_COLUMNS(columns),
	.fixed_order = true,
};

/* Returns whether there are any. */
static bool count_cases(RsDatabase *store, const RsQuestion *question, const char *kind,
			int64_t bands[RS_BANDS])
{
	g_autoptr(RsStatement) rows =
		rs_db_select(store,
			     "SELECT coalesce(name, ''), dur_ns, count FROM buckets "
			     "WHERE kind = %Q AND dur_ns >= 0 AND count > 0",
			     kind);
	bool found = false;

	while (rs_db_next(store, rows)) {
		if (!rs_figures_cover(question, kind, rs_db_column(rows, 0)))
			continue;
		rs_accumulate(&bands[rs_band_of(sqlite3_column_int64(rows, 1))],
			      sqlite3_column_int64(rows, 2));
		found = true;
	}
	return found;
}

static void emit_kind(RsDatabase *const stores[RS_SIDES], const RsQuestion *question,
		      const char *kind, RsSink *sink)
{
	int64_t before[RS_BANDS] = { 0 }, after[RS_BANDS] = { 0 };
	unsigned int first = 0, last = RS_BANDS - 1;

	if (!count_cases(stores[RS_BEFORE], question, kind, before) ||
	    !count_cases(stores[RS_AFTER], question, kind, after))
		return;
	while (first < last && !before[first] && !after[first])
		first++;
	while (last > first && !before[last] && !after[last])
		last--;
	for (unsigned int band = first; band <= last; band++)
		RS_ROW(sink, rs_text(kind), rs_number(rs_band_edge(band)),
		       rs_number(rs_band_edge(band + 1)), rs_number(before[band]),
		       rs_number(after[band]));
}

void rs_histogram_changes_emit(RsDatabase *const stores[RS_SIDES], const RsQuestion *question,
			       RsSink *sink)
{
	g_autoptr(RsStatement) kinds = rs_db_select(
		stores[RS_BEFORE], "SELECT kind FROM buckets WHERE kind NOT NULL GROUP BY kind "
				   "ORDER BY kind != 'wakeup', kind");

	sink->begin(sink, &rs_histogram_changes_table);
	while (rs_db_next(stores[RS_BEFORE], kinds))
		emit_kind(stores, question, rs_db_column(kinds, 0), sink);
	sink->end(sink, 0);
}
