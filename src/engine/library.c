// SPDX-License-Identifier: GPL-2.0-or-later
/* The entry points of <ringside/ringside.h>. */
#include <ringside/ringside.h>

#include "analysis/events/records.h"
#include "base/fail.h"
#include "engine/options.h"
#include "import/import.h"

struct RsTrace {
	RsCapture *capture;
};

RsTrace *rs_trace_open(const char *const *paths, const RsCancel *cancel, GError **error)
{
	RsCapture *capture;

	if (!*paths) {
		rs_set_error(error, RS_ERROR_USAGE, "there is no input");
		return NULL;
	}
	capture = rs_import(paths, &(RsImportOptions){ .cancel = cancel }, error);
	return capture ? g_memdup2(&(RsTrace){ capture }, sizeof(RsTrace)) : NULL;
}

void rs_trace_close(RsTrace *trace)
{
	if (trace)
		rs_capture_free(trace->capture);
	g_free(trace);
}

static RsRequest request_from(const RsOptions *options, const char *const *tables,
			      const RsCancel *cancel)
{
	RsRequest request = options ? options->request : (RsRequest){ .tables = NULL };

	request.tables = tables;
	request.cancel = cancel;
	/* As in the command, whoever sets a threshold wants every case above it. */
	if (request.question.latency.has_over && !request.question.latency.worst_cases)
		request.question.latency.worst_cases = RS_ALL_ROWS;
	return request;
}

bool rs_trace_run(const RsTrace *trace, const RsOptions *options, const char *const *tables,
		  RsSink *sink, const RsCancel *cancel, GError **error)
{
	RsRequest request = request_from(options, tables, cancel);
	g_autoptr(GArray) health = rs_health_new();

	for (const RsTable *const *own = rs_records_pass.tables; *own; own++)
		if (g_strv_contains(tables, (*own)->name))
			return rs_fail(error, RS_ERROR_USAGE, "there is no table '%s'",
				       (*own)->name);
	return rs_analyse_each(trace->capture, &request, sink, health, error);
}

typedef struct {
	RsSink sink; /* no table reaches it; its failing stops the read */
	RsRecordFunc *take;
	void *data;
	const RsCancel *cancel;
} Reader;

static bool pass_on(const RsRecord *record, void *data)
{
	Reader *reader = data;

	if (rs_cancel_triggered(reader->cancel))
		return false;
	reader->sink.failed = !reader->take(record, reader->data);
	return !reader->sink.failed;
}

bool rs_trace_read(const RsTrace *trace, const RsOptions *options, RsRecordFunc *take, void *data,
		   const RsCancel *cancel, GError **error)
{
	RsRequest request =
		request_from(options, (const char *const[]){ RS_RECORDS_TABLE, NULL }, cancel);
	g_autoptr(GArray) health = rs_health_new();
	Reader reader = { .take = take, .data = data, .cancel = cancel };
	GError *failure = NULL;

	request.question.records.take = pass_on;
	request.question.records.data = &reader;
	if (rs_analyse(trace->capture, &request, &reader.sink, health, &failure) ||
	    reader.sink.failed) {
		g_clear_error(&failure);
		return true;
	}
	g_propagate_error(error, failure);
	return false;
}
