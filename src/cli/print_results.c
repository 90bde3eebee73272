// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/print_results.h"

#include <errno.h>
#include <unistd.h>

#include "analysis/why/causes.h"
#include "base/fail.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "import/import.h"
#include "output/write_behind.h"

static bool find_output(const Job *job, struct stat *status)
{
	return !(job->output ? stat(job->output, status) : fstat(STDOUT_FILENO, status));
}

static bool refuse_output(const Job *job, GError **error)
{
	return rs_fail(error, RS_ERROR_USAGE, "%s is an input, and will not be overwritten",
		       job->output ? job->output : "standard output");
}

RsCapture *open_capture(Job *job, GError **error)
{
	g_autoptr(RsCapture) capture = rs_import(
		job->inputs, &(RsImportOptions){ .formats = job->request.formats }, error);
	struct stat status;

	if (!capture || !rs_open_kernel_symbols(capture, &job->request, error))
		return NULL;
	if (!find_output(job, &status) || !rs_capture_has_file(capture, &status))
		return g_steal_pointer(&capture);
	refuse_output(job, error);
	return NULL;
}

bool check_output_is_not(const Job *job, const char *input, GError **error)
{
	struct stat output, status;

	if (!input || !find_output(job, &output) || !S_ISREG(output.st_mode) ||
	    stat(input, &status))
		return true;
	if (S_ISDIR(status.st_mode) ?
		    job->output && rs_path_is_inside(job->output, input) :
		    status.st_dev == output.st_dev && status.st_ino == output.st_ino)
		return refuse_output(job, error);
	return true;
}

RsAtomicFile *open_output(const char *path, GError **error)
{
	/* Opening a pipe can wait for ever, and must stay interruptible. */
	bool makes_file =
		!g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_REGULAR);
	RsAtomicFile *destination;

	terminal_hold_signals(makes_file);
	destination = rs_atomic_file_open(path, error);
	terminal_remove_on_signal(destination ? destination->temporary : NULL);
	terminal_hold_signals(false);
	return destination;
}

static GString *describe_causes(void)
{
	GString *json = g_string_new(NULL);

	for (unsigned int kind = 0; kind < rs_n_causes; kind++) {
		const RsCauseClass *cause = rs_causes[kind];

		g_string_append_printf(
			json,
			"%s{\"name\":\"%s\",\"meaning\":\"%s\",\"colour\":\"%s\",\"order\":%d}",
			json->len ? "," : "", cause->name, cause->meaning, cause->colour,
			cause->legend_order);
	}
	return json;
}

/* An analysis applies --sort and --top itself. */
static bool emit_in_order(Job *job, RsSink *sink, EmitFunc *emit, void *data, GError **error)
{
	/* --relative has been applied already, so the start is 0. */
	const RsReading reading = { .clock_is_time = true };
	g_autoptr(RsSortLimit) view = rs_sort_limit_new(&job->request.view, &reading, sink);

	return emit(job,
		    job->command->source == TABLES_OF_CAPTURE ? sink : rs_sort_limit_sink(view),
		    data, error);
}

static bool emit_to_writer(Job *job, RsWriter *writer, EmitFunc *emit, void *data, GError **error)
{
	RsWriteBehind *behind;
	bool done;

	if (rs_request_jobs(&job->request) == 1)
		return emit_in_order(job, &writer->sink, emit, data, error);
	behind = rs_write_behind_new(writer);
	done = emit_in_order(job, rs_write_behind_sink(behind), emit, data, error);
	rs_write_behind_stop(behind);
	return done;
}

static bool write_tables(Job *job, int fd, EmitFunc *emit, void *data, GError **error)
{
	RsStyle style = terminal_style(fd, job->colour);
	g_autoptr(GString) causes = describe_causes();
	g_autoptr(RsWriter) writer = NULL;
	int failure;
	bool done;

	if (job->format->is_binary && style.is_terminal)
		return rs_fail(error, RS_ERROR_USAGE, "%s is not text; write it to a file with -o",
			       job->format->name);
	style.causes = causes->str;
	style.title = job->title;
	style.health = job->health;
	style.kernel_in_top_half = job->kernel_in_top_half;
	style.pointers = job->pointers;
	style.tree_is_inverted =
		job->request.question.callgraph.inverted || job->request.question.callgraph.callers;
	writer = rs_writer_new(job->format->id, &style, fd);
	terminal_show_progress(&job->request, writer);
	done = emit_to_writer(job, writer, emit, data, error);
	failure = done ? rs_writer_finish(writer) : writer->out.error;
	if (!failure)
		return done;
	g_clear_error(error);
	job->pipe_closed = failure == EPIPE;
	return job->pipe_closed ||
	       rs_fail(error, RS_ERROR_OUTPUT, "cannot write %s: %s",
		       job->output ? job->output : "the output", g_strerror(failure));
}

bool present(Job *job, EmitFunc *emit, void *data, GError **error)
{
	g_autoptr(RsAtomicFile) destination = NULL;

	if (!job->output)
		return write_tables(job, STDOUT_FILENO, emit, data, error);
	destination = open_output(job->output, error);
	if (!destination || !write_tables(job, destination->fd, emit, data, error))
		return false;
	rs_atomic_file_mark(destination);
	return rs_atomic_file_commit(destination, error);
}

int warn_of_health(const Job *job)
{
	const RsHealth *health = job->health;
	bool has_table = g_strv_contains(job->request.tables, rs_health_table.name);
	bool is_seen = has_table && job_writes(job, RS_FORMAT_TEXT) && !job->output;
	unsigned int said = 0, unsaid = 0, most = MOST_WARNINGS;
	int status = EXIT_DONE;

	if (job->pipe_closed)
		return EXIT_DONE;
	for (unsigned int i = 0; i < health->len; i++) {
		const RsHealthNote *note = rs_health_note(health, i);
		bool is_loss = note->kind == RS_HEALTH_LOST_EVENTS;
		bool decides = rs_health_is_damage(note) || (is_loss && job_value(job, "strict"));
		const char *lead = decides ? "" : "warning: ";

		/* `import` prints no health table, so each kind of note gets its own limit. */
		if (job->stores && i && note->kind != rs_health_note(health, i - 1)->kind)
			most = said + MOST_WARNINGS;
		if (decides)
			status = EXIT_DAMAGED;
		else if (is_loss ? is_seen : has_table)
			continue;
		if (i && g_str_equal(note->detail, note[-1].detail))
			continue;
		if (said++ >= most)
			unsaid++;
		else if (note->cpu == RS_ANY_CPU || rs_health_is_damage(note))
			terminal_say("%s%s", lead, note->detail);
		else
			terminal_say("%sCPU %d%s: %s", lead, note->cpu,
				     i + 1 < health->len &&
						     g_str_equal(note->detail, note[1].detail) ?
					     " and others" :
					     "",
				     note->detail);
	}
	if (unsaid)
		terminal_say("%u more note%s on the trace: see --table health", unsaid,
			     rs_plural(unsaid));
	if (status == EXIT_DAMAGED)
		terminal_say("the results cover what could be read");
	return status;
}
