// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/analyse.h"

#include "import/import.h"

static bool fill_filter(RsFilter *filter, const Query *query, GError **error)
{
	g_auto(GStrv) windows = g_strsplit(query->times ?: "", " ", 0);

	for (char **window = windows; *window; window++)
		if (!rs_filter_add_window(filter, *window, error))
			return false;
	if (query->task)
		rs_filter_add_task(filter, query->task);
	if (query->instance)
		rs_filter_add_instance(filter, query->instance);
	return (!query->cpus || rs_filter_add_cpus(filter, query->cpus, error)) &&
	       (!query->pids || rs_filter_add_pids(filter, query->pids, error));
}

bool analyse_into(const RsCapture *capture, const Query *query, RsSink *sink, GError **error)
{
	g_auto(GStrv) tables = g_strsplit(query->tables, " ", 0);
	g_autoptr(GArray) health = rs_health_new();
	RsRequest request = query->request;
	bool done;

	request.tables = (const char *const *)tables;
	request.jobs = request.jobs ?: 1;
	request.question.latency.worst_cases = request.question.latency.worst_cases ?: 100;
	done = fill_filter(&request.filter, query, error) &&
	       rs_analyse(capture, &request, sink, health, error);
	rs_filter_clear(&request.filter);
	return done;
}

Result *analyse_capture(const RsCapture *capture, const Query *query)
{
	g_autofree char *tables = g_strconcat(query->tables, " health", NULL);
	Result *result = result_new();
	Query with_health = *query;
	bool done;

	with_health.tables = tables;
	done = analyse_into(capture, &with_health, &result->sink, &result->error);
	g_assert_true(done == !result->error);
	return result;
}

Result *analyse_files(const char *const *paths, const Query *query)
{
	GError *error = NULL;
	g_autoptr(RsCapture) capture =
		rs_import(paths, &(RsImportOptions){ .formats = query->formats }, &error);
	Result *result;

	g_assert_true(!capture != !error);
	if (capture)
		return analyse_capture(capture, query);
	result = result_new();
	result->error = error;
	return result;
}

Result *analyse_bytes(const void *file, size_t size, const Query *query)
{
	return analyse_files(PATHS(scratch_write("input", file, size)), query);
}

Result *analyse(const Trace *trace, const Query *query)
{
	return analyse_files(PATHS(trace_save(trace, "input")), query);
}

RsCapture *import_file(const char *path)
{
	GError *error = NULL;
	RsCapture *capture = rs_import(PATHS(path), &(RsImportOptions){ 0 }, &error);

	g_assert_no_error(error);
	return capture;
}
