// SPDX-License-Identifier: GPL-2.0-or-later
/* The entry points of <ringside/ringside.h>. */
#include <ringside/ringside.h>

#include "analysis/events/records.h"
#include "base/fail.h"
#include "base/text.h"
#include "engine/run.h"
#include "import/import.h"

struct RsTrace {
	RsCapture *capture;
};

struct RsOptions {
	RsRequest request;
	RsPlugins *plugins;
	GPtrArray *keys;
	GStringChunk *texts;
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

RsOptions *rs_options_new(void)
{
	RsOptions *options = g_new0(RsOptions, 1);

	options->request.plugins = options->plugins = rs_plugins_new();
	options->keys = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	options->texts = g_string_chunk_new(256);
	return options;
}

void rs_options_free(RsOptions *options)
{
	if (!options)
		return;
	rs_filter_clear(&options->request.filter);
	rs_plugins_free(options->plugins);
	g_ptr_array_unref(options->keys);
	g_string_chunk_free(options->texts);
	g_free(options);
}

static const char *extend(RsOptions *options, const char *list, const char *separator,
			  const char *item)
{
	g_autofree char *longer = g_strconcat(list ? list : "", list ? separator : "", item, NULL);

	return g_string_chunk_insert(options->texts, longer);
}

static bool set_number(RsRequest *request, const char *name, const char *value, GError **error)
{
	bool is_top = g_str_equal(name, "top");
	guint64 number;

	if (!g_ascii_string_to_unsigned(value, 10, !is_top, is_top ? G_MAXINT32 : RS_MAX_JOBS,
					&number, NULL))
		return rs_fail(error, RS_ERROR_USAGE, "%s cannot be '%s'", name, value);
	if (is_top) {
		request->view.top = number;
		request->question.why.delays = request->question.latency.worst_cases =
			number ? number : RS_ALL_ROWS;
	} else {
		request->jobs = (unsigned int)number;
	}
	return true;
}

static bool set_text(RsOptions *options, const char *name, const char *value, GError **error)
{
	RsRequest *request = &options->request;
	RsQuestion *question = &request->question;

	if (g_str_equal(name, "task")) {
		rs_filter_add_task(&request->filter, value);
	} else if (g_str_equal(name, "instance")) {
		rs_filter_add_instance(&request->filter, value);
	} else if (g_str_equal(name, "kind")) {
		question->latency.kinds = extend(options, question->latency.kinds, ",", value);
	} else if (g_str_equal(name, "type")) {
		question->records.types = extend(options, question->records.types, " ", value);
	} else if (g_str_equal(name, "key")) {
		g_ptr_array_add(options->keys, (void *)value);
		question->latency.keys = (const char *const *)options->keys->pdata;
	} else if (g_str_equal(name, "pair")) {
		question->latency.pair = value;
	} else if (g_str_equal(name, "by")) {
		question->latency.pair_by = value;
	} else if (g_str_equal(name, "symfs")) {
		request->symbols.paths.symfs = value;
	} else {
		return rs_fail(error, RS_ERROR_USAGE, "there is no option '%s'", name);
	}
	return true;
}

typedef bool AddToFilter(RsFilter *filter, const char *text, GError **error);

/* A list that is refused half way has left its mark, so it is tried on another filter first. */
static bool set_filter(RsFilter *filter, AddToFilter *add, const char *value, GError **error)
{
	RsFilter trial = { .windows = NULL };
	bool is_valid = add(&trial, value, error);

	rs_filter_clear(&trial);
	return is_valid && add(filter, value, error);
}

static bool set_over(RsQuestion *question, const char *value, GError **error)
{
	int64_t over;

	if (!rs_parse_duration(value, 0, &over))
		return rs_fail(error, RS_ERROR_USAGE, "over takes a time such as 500us, not '%s'",
			       value);
	question->latency.has_over = true;
	question->latency.over = over;
	return true;
}

bool rs_options_set(RsOptions *options, const char *name, const char *value, GError **error)
{
	RsRequest *request = &options->request;

	if (g_str_equal(name, "time"))
		return set_filter(&request->filter, rs_filter_add_window, value, error);
	if (g_str_equal(name, "cpu"))
		return set_filter(&request->filter, rs_filter_add_cpus, value, error);
	if (g_str_equal(name, "pid"))
		return set_filter(&request->filter, rs_filter_add_pids, value, error);
	if (g_str_equal(name, "plugin"))
		return rs_plugins_load(options->plugins, value, error);
	if (g_str_equal(name, "top") || g_str_equal(name, "jobs"))
		return set_number(request, name, value, error);
	if (g_str_equal(name, "over"))
		return set_over(&request->question, value, error);
	return set_text(options, name, g_string_chunk_insert(options->texts, value), error);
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

	if (g_strv_contains(tables, RS_RECORDS_TABLE))
		return rs_fail(error, RS_ERROR_USAGE, "there is no table '%s'", RS_RECORDS_TABLE);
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
