// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/text/text.h"

#include <inttypes.h>

#include "base/fail.h"
#include "import/common/per_task.h"
#include "import/text/json_trace.h"
#include "import/text/private.h"

#define LINES_BETWEEN_CHECKS 4096
#define SNIFF_SIZE (256 << 10)
#define TELLING_RUN 8 /* lines; fewer may be a quotation, or chance */
#define PAGE_SNIFF_SIZE (16 << 20) /* systrace's viewer comes before the trace */

typedef struct {
	Text text;
	bool has_begun, is_page;
	bool is_outside; /* of the HTML element that holds the trace */
	bool is_sure; /* that this part is a trace */
	bool is_json; /* the text was a string in it */
	uint64_t n_understood; /* lines of events and of their stacks */
} Import;

/* `pool` is for the import alone, and `kept` for what the streams need afterwards. */
static Import *start_import(RsPool *pool, RsPool *kept, RsSource *source, const RsFile *file)
{
	Import *import = RS_POOL_NEW(pool, Import, 1);
	Text *text = &import->text;

	g_array_set_size(source->types, 0);
	source->named_code = rs_named_code_new(kept);
	text->spool = rs_event_spool_new(kept, source->path);
	text->schema = RS_POOL_NEW(kept, RsSchema, 1);
	rs_schema_init(kept, text->schema);
	text->pool = pool;

	text->source = source;
	rs_text_lines_init(RS_POOL_ADD(pool, &text->lines, rs_text_lines_clear), file);
	text->joined = rs_pool_string(pool);
	text->comment = rs_pool_string(pool);
	text->types = rs_pool_pointers(pool, NULL);
	text->sample_types = RS_POOL_ARRAY(pool, TextSampleType);
	text->instances = rs_pool_pointers(pool, g_free);
	g_ptr_array_add(text->instances, g_strdup(""));
	text->cpus = RS_POOL_ARRAY(pool, TextCpu);
	rs_pool_init_map(pool, &text->type_ids);
	rs_pool_init_map(pool, &text->sample_type_ids);
	rs_pool_init_map(pool, &text->cpu_ids);
	rs_pool_init_map(pool, &text->target.have_left);
	text->target.have_vanished = rs_pool_table(pool, NULL, NULL, NULL, NULL);
	text->dump.pids = rs_pool_table(pool, NULL, NULL, NULL, NULL);
	text->dump.names = rs_pool_table(pool, NULL, NULL, NULL, g_free);
	text->strangers = RS_POOL_ARRAY(pool, TextLine);
	RS_POOL_ADD(pool, &text->error, g_clear_error);
	rs_pool_add_growing(pool, &text->stats_instance);
	rs_pool_add_growing(pool, &text->tracer);
	rs_pool_add_growing(pool, &text->release);
	rs_pool_add_growing(pool, &text->arch);
	return import;
}

static bool read_event(Text *text, const char *line)
{
	if (text->dialect != TEXT_PERF && rs_text_read_ftrace(text, line)) {
		text->dialect = TEXT_FTRACE;
		return true;
	}
	if (text->dialect == TEXT_FTRACE || text->tracer || !rs_text_read_perf(text, line))
		return false;
	if (text->stack.prefix.clock || text->stack.count)
		text->dialect = TEXT_PERF;
	return true;
}

static bool starts_page(const char *start)
{
	return !g_ascii_strncasecmp(start, "<!DOCTYPE", strlen("<!DOCTYPE")) ||
	       !g_ascii_strncasecmp(start, "<html", strlen("<html")) || rs_scan_text(start, "<!--");
}

/* A page also has elements with the cgroups, and with the JSON of systrace itself. */
static bool skip_other_element(Import *import, const char *start)
{
	if (*start != '{' && !g_str_equal(start, "CGROUP DUMP"))
		return false;
	if (strstr(start, "\"systemTraceEvents\"")) {
		rs_text_count_line(&import->text, &import->text.unrelated);
		rs_text_keep_stranger(&import->text);
	}
	import->is_outside = true;
	return true;
}

static void read_line(Import *import, const char *line)
{
	Text *text = &import->text;
	const char *start = rs_scan_padding(line);
	uint64_t unreadable = text->unreadable.count;

	if (G_UNLIKELY(text->has_hole || (text->is_unfinished && !*start)) && !import->is_outside &&
	    import->n_understood && (!text->is_too_long || text->has_hole)) {
		rs_text_note_unreadable(text, NULL);
		return;
	}
	if (!*start)
		return;
	if (!import->has_begun)
		import->is_page = import->is_outside = starts_page(start);
	import->has_begun = true;
	if (import->is_outside) {
		import->is_outside = !rs_scan_text(start, "<script class=\"trace-data\"") &&
				     !rs_scan_text(start, "var linuxPerfData") &&
				     !rs_scan_text(line, "# tracer: ");
		import->is_sure = false;
		if (import->is_outside || *line != '#')
			return;
	}
	if (G_UNLIKELY(import->is_page && !import->is_sure) && skip_other_element(import, start))
		return;
	if (G_UNLIKELY(text->dump.table || *start == 'P') && rs_text_read_dump(text, start))
		return;
	if (G_UNLIKELY(text->is_too_long)) {
		/* A crash leaves zeros after a header. */
		if (!import->is_page && text->lines.length >= RS_MAX_LINE - RS_MAX_LINE / 8)
			rs_set_error(&text->error, RS_ERROR_INPUT,
				     "longer than the limit of %d bytes", RS_MAX_LINE);
		return;
	}
	if (G_UNLIKELY(line[text->length - 1] == '='))
		rs_text_note_soft_break(text);
	/* A duration's mark can be a '#' too, but a header has no microseconds. */
	if ((!rs_scan_text(line, "# ") || strstr(line, " us ")) && !rs_text_is_spliced(line) &&
	    read_event(text, line)) {
		import->is_sure = true;
		import->n_understood++;
		text->event_line = text->line_number;
		text->event_length = text->length;
		if (G_UNLIKELY(text->is_declared_quoted) && text->dialect)
			rs_text_refuse_if_quoted(text, false);
		if (G_UNLIKELY(text->is_unfinished) && text->unreadable.count == unreadable &&
		    text->dialect && !rs_text_ends_whole(line))
			rs_text_note_unreadable(text, NULL);
	} else if (rs_text_read_header(text, line)) {
		import->is_sure |= *line == '#';
	} else if (import->is_page && strstr(line, "</script>")) {
		import->is_outside = true;
		rs_text_drop_doubts(text);
	} else if (!import->is_page || (import->is_sure && !g_str_equal(start, "\";"))) {
		rs_text_step_over(text, line);
	}
}

static const char *describe_other_text(const Import *import)
{
	if (import->is_json)
		return "JSON whose systemTraceEvents has no line of ftrace's";
	if (g_hash_table_size(import->text.dump.pids))
		return "systrace's process dump, without any ftrace text";
	if (import->is_page)
		return "a web page that holds no ftrace text";
	if (memchr(import->text.lines.mark, '\0', sizeof(import->text.lines.mark)))
		return "text with NUL bytes, and none of its lines is one of ftrace, trace-cmd "
		       "report or perf script; UTF-16 is read only with a byte order mark";
	return "text, but none of its lines is one of ftrace, trace-cmd report or perf script";
}

static const char *name_of_line(const Import *import)
{
	return import->is_json ? "systemTraceEvents' line" : "line";
}

static bool refuse_line(const Import *import, GError **error)
{
	const Text *text = &import->text;
	g_autoptr(GString) shown = g_string_new(NULL);
	TextLine line = text->refused;

	if (!line.number)
		rs_text_keep_line(text, &line);
	if (text->is_too_long)
		g_string_append_printf(shown, ".\nIt looks like %s.", rs_text_describe_line(&line));
	if (text->line)
		rs_text_list_line(shown, &line);
	return rs_fail(error, RS_ERROR_INPUT, "%s: %s %" PRIu64 ": %s%s", text->source->path,
		       name_of_line(import), line.number, text->error->message, shown->str);
}

static bool refuse_text(const Import *import, GError **error)
{
	g_autoptr(GString) what = g_string_new(describe_other_text(import));

	rs_text_describe_strangers(&import->text, what);
	return rs_fail(error, RS_ERROR_INPUT, "%s: the file is %s", import->text.source->path,
		       what->str);
}

static bool read_lines(Import *import, RsHealth *health, const RsCancel *cancel, GError **error)
{
	Text *text = &import->text;
	const char *line;

	while (!text->error && (line = rs_text_next_line(text))) {
		read_line(import, line);
		if (text->line_number % LINES_BETWEEN_CHECKS)
			continue;
		if (rs_cancel_triggered(cancel))
			return rs_fail_cancelled(error);
		if (!rs_event_spool_is_whole(text->spool, error))
			return false;
	}
	rs_text_end_stack(text);
	rs_text_find_target(text);
	rs_text_end_cpus(text);
	rs_text_apply_stats(text, health);
	rs_text_apply_dump(text);
	rs_event_spool_close(text->spool);
	if (text->error)
		return refuse_line(import, error);
	if (!rs_event_spool_count(text->spool) && !text->has_header)
		return refuse_text(import, error);
	return rs_event_spool_is_whole(text->spool, error);
}

/* Calls need a task, so those of a CPU that never shows one get a tid that no machine reaches. */
static void name_unknown_tasks(const Text *text, RsHealth *health)
{
	int64_t count = 0;

	for (unsigned int i = 0; i < text->cpus->len; i++) {
		const TextCpu *cpu = &g_array_index(text->cpus, TextCpu, i);
		int32_t tid = RS_MAX_TID - cpu->number;

		if (!cpu->lacks_current)
			continue;
		count++;
		rs_event_spool_name_current(text->spool, cpu->number, tid);
		g_hash_table_insert(text->source->saved_names, GINT_TO_POINTER(tid),
				    g_strdup("unknown"));
	}
	if (count)
		rs_health_add(health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, count,
			      "%s: CPUs never say whose calls they show, so the task \"unknown\" "
			      "and its tid are made up; the option funcgraph-proc helps",
			      text->source->path);
}

/* A wrapped line shows itself only by the next one. */
static const char *describe_first(const Text *text, const TextLineCount *lines)
{
	uint64_t number = lines->first.number;

	if (text->wrapped.count && text->wrapped.first.number - number <= 1)
		return TEXT_WRAPPED;
	if (text->maybe_wrapped == number)
		return "words around the trace, or the rest of a line that a mail program wrapped";
	return rs_text_describe_line(&lines->first);
}

/* Returns the note's text, or NULL if there are no such lines. */
static const char *note_lines(const Import *import, RsHealth *health, RsHealthKind kind,
			      const TextLineCount *lines, const char *what)
{
	const Text *text = &import->text;
	uint64_t wrapped = text->wrapped.count ? text->wrapped.first.number : text->maybe_wrapped;
	g_autoptr(GString) first = g_string_new(NULL);

	if (!lines->count)
		return NULL;
	rs_text_show_line(first, &lines->first);
	if (lines != &text->hidden) {
		g_string_append_printf(first, ", which looks like %s", describe_first(text, lines));
		if (wrapped > lines->first.number + 1)
			g_string_append_printf(
				first, "; line %" PRIu64 " may have been wrapped by a mail program",
				wrapped - 1);
	}
	return rs_health_add(health, kind, RS_ANY_CPU, (int64_t)lines->count,
			     "%s: %s; the first is %s %" PRIu64 ", %s", text->source->path, what,
			     name_of_line(import), lines->first.number, first->str)
		->detail;
}

static void note_unread_lines(const Import *import, RsHealth *health)
{
	const Text *text = &import->text;
	const char *unreadable = note_lines(
		import, health, RS_HEALTH_LOST_EVENTS, &text->unreadable,
		"lines of events are wrapped, cut or garbled, and nothing is measured across them");
	const char *unrelated =
		note_lines(import, health, RS_HEALTH_UNKNOWN_EVENTS, &text->unrelated,
			   "lines that are not understood were stepped over");
	const char *flaw = unreadable ? unreadable : unrelated;

	/* Then the events that a command misses may well have been recorded. */
	if (flaw && (text->wrapped.count || 2 * text->unreadable.count >= import->n_understood))
		text->source->flaw = g_strdup(rs_without_path(flaw, text->source->path));
}

static void add_health(const Import *import, RsHealth *health)
{
	const Text *text = &import->text;
	const char *path = text->source->path;

	if (text->lines.offset + 1 < text->lines.file->size)
		rs_health_remark(health, RS_HEALTH_TRUNCATED, "%s: it could not be read to its end",
				 path);
	note_unread_lines(import, health);
	if (text->unplaced_losses.count)
		rs_health_remark(health, RS_HEALTH_LOST_EVENTS,
				 "%s: perf says that it lost events, first in line %" PRIu64
				 "; a larger buffer (perf record -m) helps",
				 path, text->unplaced_losses.first.number);
	note_lines(import, health, RS_HEALTH_UNKNOWN_EVENTS, &text->hidden,
		   "events whose pointers are hidden are only listed");
	if (text->clocks & 1 << TEXT_NO_TIME && text->has_durations)
		rs_health_remark(
			health, RS_HEALTH_CLOCK,
			"%s has no timestamps: calls have their durations but made-up starts, and "
			"other events are only listed; the option funcgraph-abstime helps",
			path);
	if (text->has_unflagged_wakes)
		rs_health_remark(
			health, RS_HEALTH_NOT_RECORDED,
			"%s has no flags, so a wake-up counts as an interrupt's only among "
			"that interrupt's events; %s",
			path,
			text->has_blank_flags ? "Perfetto does not keep them" :
						"trace-cmd report -l prints them");
	if (text->follows_tasks && !text->target.has_arrivals)
		rs_health_remark(health, RS_HEALTH_NOT_RECORDED,
				 "%s: " RS_ARRIVALS_ARE_MISSING
				 ", and give perf script --show-switch-events",
				 path)
			->blindness = RS_MISSES_ARRIVALS;
	if (rs_text_has_type(text, NULL, "cobalt_switch_context") ||
	    rs_text_has_type(text, NULL, "evl_switch_context"))
		rs_health_remark(
			health, RS_HEALTH_UNSUPPORTED,
			"%s: Xenomai's own switches are only listed, so a task that runs out "
			"of band counts as asleep, and its time goes to the task that it "
			"interrupted",
			path);
	name_unknown_tasks(text, health);
}

static const char *name_clock(const Text *text)
{
	if (text->clocks & 1 << TEXT_COUNTS)
		return "counter";
	if (text->clocks & 1 << TEXT_SECONDS || !text->clocks)
		return "unknown";
	return text->clocks & 1 << TEXT_SINCE_START ? "relative" : "none";
}

/* For the instance whose streams were added last. */
static void mark_empty_cpus(RsCapture *capture, const Text *text, unsigned int instance)
{
	unsigned int n_cpus = text->source->n_cpus;

	/* The CPU where a followed task never ran has no lines, and still was recorded. */
	for (unsigned int cpu = 0; cpu < n_cpus && !text->follows_tasks; cpu++) {
		RsStream *stream = capture->streams->pdata[capture->streams->len - n_cpus + cpu];
		uint32_t id = rs_map_find(&text->cpu_ids, (uint64_t)instance * RS_MAX_CPUS + cpu);

		stream->is_empty = !id || !g_array_index(text->cpus, TextCpu, id - 1).records;
	}
}

static bool add_streams(RsCapture *capture, const Text *text, GError **error)
{
	const char *clock = name_clock(text);

	for (unsigned int i = 0; i < text->instances->len; i++) {
		RsBuffer *buffer = rs_capture_add_buffer(capture, text->source,
							 text->instances->pdata[i], clock);
		RsEventSpoolStream stream = { .stream = { .class = &rs_event_spool_stream_class,
							  .buffer = buffer },
					      .spool = text->spool,
					      .schema = text->schema,
					      .buffer_number = i,
					      .has_arrivals = text->target.has_arrivals,
					      .first_sample_type = text->types->len,
					      .overwritten = i ? 0 : (int64_t)text->overwritten };

		buffer->clock_is_time = g_str_equal(clock, "none") ? text->has_durations :
								     !g_str_equal(clock, "counter");
		buffer->has_ragged_start = text->dialect == TEXT_PERF;
		buffer->follows_tasks = text->follows_tasks;
		stream.stream.stored_size = rs_event_spool_size(text->spool);
		if (!rs_capture_add_shared_stream(capture, g_memdup2(&stream, sizeof(stream)),
						  error)) {
			g_prefix_error(error, "%s: ", text->source->path);
			return false;
		}
		mark_empty_cpus(capture, text, i);
	}
	return true;
}

static bool import_text(RsCapture *capture, RsSource *source, const RsFile *file, bool is_json,
			const RsCancel *cancel, GError **error)
{
	g_autoptr(RsPool) pool = rs_pool_new();
	Import *import = start_import(pool, capture->pool, source, file);
	Text *text = &import->text;

	import->is_json = is_json;
	if (!read_lines(import, capture->health, cancel, error) || !rs_text_bind(text, error))
		return false;
	source->variant = g_strconcat(text->dialect == TEXT_PERF ? "perf script" :
				      import->is_json		 ? "systrace JSON" :
				      import->is_page		 ? "systrace" :
								   "ftrace",
				      text->tracer ? ", tracer " : NULL, text->tracer, NULL);
	if (text->release && !source->kernel)
		source->kernel = g_strjoin(" ", "Linux", text->release, text->arch, NULL);
	add_health(import, capture->health);
	return add_streams(capture, text, error);
}

bool rs_text_import_into(RsCapture *capture, RsSource *source, const RsFile *file,
			 const RsCancel *cancel, GError **error)
{
	return import_text(capture, source, file, false, cancel, error);
}

static bool open_file(const RsImport *import, const RsFile *file, GError **error)
{
	RsCapture *capture = import->capture;
	bool is_json = rs_json_trace_has_text(file);
	size_t n_others = 0;
	g_autoptr(RsFile) inner = is_json ? rs_json_trace_extract(file, &n_others, error) : NULL;

	if (is_json && !inner)
		return false;
	if (n_others)
		rs_health_add(
			capture->health, RS_HEALTH_UNSUPPORTED, RS_ANY_CPU, (int64_t)n_others,
			"%s: the events in traceEvents are not read, only the kernel's text in "
			"systemTraceEvents",
			file->path);
	return import_text(capture, rs_capture_add_source(capture, file->path, "text"),
			   is_json ? inner : file, is_json, import->options->cancel, error);
}

bool rs_text_is_text(const RsFile *file)
{
	g_auto(RsTextLines) lines;

	return rs_text_lines_init(&lines, file);
}

/* Text has no magic number, so this parses its first lines. */
static bool probe_file(const RsFile *file)
{
	g_autoptr(RsCapture) scratch = NULL;
	Import *import;
	uint64_t run_start = 0;
	const char *line;
	Text *text;

	if (!rs_text_is_text(file))
		return false;
	if (rs_json_trace_has_text(file))
		return true;
	scratch = rs_capture_new();
	import = start_import(scratch->pool, scratch->pool,
			      rs_capture_add_source(scratch, file->path, "text"), file);
	text = &import->text;
	while (!text->error &&
	       text->lines.offset <= (import->is_page ? PAGE_SNIFF_SIZE : SNIFF_SIZE) &&
	       (line = rs_text_next_line(text))) {
		uint64_t unread = text->n_unread;

		read_line(import, line);
		if (text->n_unread > unread)
			run_start = import->n_understood;
		if (text->tracer ||
		    (text->dialect && import->n_understood - run_start >= TELLING_RUN))
			return true;
	}
	return text->dialect && import->n_understood >= text->n_unread;
}

const RsImporterClass rs_text_importer = {
	.probe_file = probe_file,
	.open_file = open_file,
};
