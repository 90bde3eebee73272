// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/store_entry.h"

#include "base/fail.h"
#include "base/text.h"
#include "fleet/batch/store_identity.h"
#include "fleet/batch/store_upgrade.h"
#include "fleet/batch/table_spool.h"
#include "fleet/sql/table_sink.h"

GStrv rs_entry_list_tables(RsDatabase *store, const RsBatchOrder *order, const char *row)
{
	const RsRequest *request = &order->request;
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	g_autoptr(RsStatement) old =
		row ? rs_db_select(store,
				   "SELECT name FROM runs WHERE trace = %Q AND options = %Q AND "
				   "revision < %d",
				   row, order->options, RS_FIGURES_REVISION) :
		      NULL;

	/* `health` has to stay the last. */
	while (rs_db_next(store, old))
		if (!g_strv_contains(request->tables, rs_db_column(old, 0)) &&
		    rs_find_table(request->plugins, rs_db_column(old, 0), NULL))
			g_strv_builder_add(names, rs_db_column(old, 0));
	g_strv_builder_addv(names, (const char **)request->tables);
	return g_strv_builder_end(names);
}

bool rs_entry_is_current(RsDatabase *store, const RsBatchOrder *order, const char *row)
{
	g_auto(GStrv) names = rs_entry_list_tables(store, order, row);
	g_autoptr(GPtrArray) held =
		rs_db_texts(store,
			    "SELECT name FROM runs WHERE trace = %Q AND options = %Q AND "
			    "revision >= %d",
			    row, order->options, RS_FIGURES_REVISION);

	for (char **name = names; *name; name++)
		if (!g_ptr_array_find_with_equal_func(held, *name, g_str_equal, NULL))
			return false;
	return true;
}

char *rs_entry_find(RsDatabase *store, const RsBatchOrder *order, const RsRecording *recording,
		    FILE *tables)
{
	g_autofree char *by_content = NULL;
	char *row;

	if (!order->is_kept)
		return NULL;
	by_content = rs_store_identity_find(store, recording);
	row = tables ? rs_upgrade_find_recording(store, recording, tables, by_content) : NULL;
	if (row)
		return row;
	return by_content ? g_steal_pointer(&by_content) :
			    rs_store_identity_find_failure(store, recording);
}

char *rs_entry_message(const RsRecording *recording, const RsOutcome *outcome)
{
	g_autofree char *path = g_strconcat(recording->found->path, recording->member, NULL);

	return outcome->status == RS_TRACE_OK ?
		       NULL :
		       g_utf8_make_valid(rs_without_path(outcome->message, path), -1);
}

static void write_tables(RsDatabase *store, const RsBatchOrder *order, const char *row,
			 const char *const *names, const RsOutcome *outcome, FILE *tables)
{
	g_auto(RsTableSink) loader = { 0 };

	rs_table_sink_init(&loader, store, row);
	if (tables && !rs_spool_replay(tables, &loader.sink) && !store->error)
		rs_set_error(&store->error, RS_ERROR_OUTPUT, "cannot read a temporary file back");
	for (const char *const *name = names; *name && !outcome->was_stopped; name++)
		rs_db_run(store,
			  "INSERT INTO runs (trace, name, options, answered, revision) "
			  "VALUES (%Q, %Q, %Q, %d, %d)",
			  row, *name, order->options, g_hash_table_contains(loader.ended, *name),
			  RS_FIGURES_REVISION);
}

char *rs_entry_write(RsDatabase *store, const RsBatchOrder *order, const RsRecording *recording,
		     const char *known, const char *const *names, const RsOutcome *outcome,
		     FILE *tables)
{
	g_autofree char *message = rs_entry_message(recording, outcome);
	char *row;

	if (order->is_kept)
		rs_store_identity_make_way(store, recording, known);
	row = known ? g_strdup(known) :
		      rs_results_name(store, recording->name, recording->location);
	for (const char *const *name = names; known && *name; name++)
		rs_results_forget(store, row, *name);
	/* Tables that a failure left empty must be computed, once the trace can be read. */
	if (known && tables)
		rs_db_run(store,
			  "DELETE FROM runs WHERE trace = %Q AND NOT answered AND "
			  "(SELECT status = 'failed' FROM traces WHERE path = trace)",
			  row);
	write_tables(store, order, row, names, outcome, tables);
	rs_db_run(store,
		  "INSERT INTO traces (path, status, error, events, dur_ns, location, size, "
		  "modified_ns, digest) "
		  "SELECT %Q, %Q, %Q, sum(events), max(end_ns) - min(start_ns), %Q, %lld, %lld, %Q "
		  "FROM sources WHERE trace = %Q ON CONFLICT (path) DO UPDATE SET "
		  "status = excluded.status, error = excluded.error, events = excluded.events, "
		  "dur_ns = excluded.dur_ns, digest = excluded.digest",
		  row, rs_trace_status_names[outcome->status], message, recording->location,
		  (long long)recording->found->size, (long long)recording->found->modified_ns,
		  recording->digest, row);
	if (known)
		rs_store_identity_follow(store, recording, row);
	if (outcome->status != RS_TRACE_OK)
		rs_db_run(store,
			  "DELETE FROM replaced WHERE (location, size, modified_ns) = "
			  "(SELECT location, size, modified_ns FROM traces WHERE path = %Q)",
			  row);
	return row;
}
