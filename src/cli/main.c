// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <locale.h>
#include <ringside/version.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "engine/store.h"
#include "import/import.h"
#include "output/destination.h"

enum {
	EXIT_DONE = 0,
	EXIT_USAGE = 2,
	EXIT_UNUSABLE = 3,
	EXIT_DAMAGED = 4
};

#define MOST_WARNINGS 5

static bool is_damage(const RsHealthNote *note)
{
	return note->kind == RS_HEALTH_TRUNCATED || note->kind == RS_HEALTH_DAMAGED;
}

/* A raw directory keeps a file open for each CPU. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static bool check_output_is_no_input(const Job *job, const RsCapture *capture, GError **error)
{
	struct stat status;

	if ((job->output ? stat(job->output, &status) : fstat(STDOUT_FILENO, &status)) ||
	    !rs_capture_has_file(capture, &status))
		return true;
	return rs_fail(error, RS_ERROR_USAGE, "%s is an input, and will not be overwritten",
		       job->output ? job->output : "standard output");
}

static RsDestination *open_output(const char *path, GError **error)
{
	/* Opening a pipe can wait for ever, and must stay interruptible. */
	bool makes_file =
		!g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_REGULAR);
	RsDestination *destination;

	terminal_hold_signals(makes_file);
	destination = rs_destination_open(path, error);
	terminal_remove_on_signal(destination ? destination->temporary : NULL);
	terminal_hold_signals(false);
	return destination;
}

/* A reader that has seen enough is no failure, and gets no message. */
static bool write_tables(Job *job, const RsCapture *capture, int fd, RsHealth *health,
			 bool *pipe_closed, GError **error)
{
	RsStyle style = terminal_style(fd, job->colour);
	g_autoptr(RsWriter) writer = rs_writer_new(job->format, &style, fd);
	Progress progress;
	int failure;
	bool done;

	terminal_show_progress(&job->request, &progress, writer);
	done = rs_analyse(capture, &job->request, &writer->sink, health, error);
	job->request.progress_data = NULL;
	failure = done ? rs_writer_finish(writer) : writer->out.error;
	if (!failure)
		return done;
	g_clear_error(error);
	*pipe_closed = failure == EPIPE;
	return *pipe_closed ||
	       rs_fail(error, RS_ERROR_OUTPUT, "cannot write %s: %s",
		       job->output ? job->output : "the output", g_strerror(failure));
}

static bool write_results(Job *job, RsCapture *capture, int fd, RsHealth *health, bool *pipe_closed,
			  GError **error)
{
	Progress progress;
	bool done;

	if (!job->stores)
		return write_tables(job, capture, fd, health, pipe_closed, error);
	if (isatty(fd))
		return rs_fail(error, RS_ERROR_USAGE, "a capture cannot be written to a terminal");
	terminal_show_progress(&job->request, &progress, NULL);
	done = rs_store(capture, &job->request, fd, job->output ? job->output : "the output",
			health, error);
	job->request.progress_data = NULL;
	return done;
}

static bool open_kernel_files(RsSymbolOptions *symbols, const Arguments *arguments,
			      RsCapture *capture, GError **error)
{
	if (arguments->kallsyms) {
		symbols->kallsyms = rs_capture_keep_file(
			capture, rs_file_open_or_spool(arguments->kallsyms, NULL, error));
		if (!symbols->kallsyms)
			return false;
	}
	if (arguments->vmlinux &&
	    rs_capture_keep_file(capture, rs_file_open(arguments->vmlinux, error)))
		symbols->vmlinux = rs_binary_open(&symbols->paths, arguments->vmlinux, error);
	return !arguments->vmlinux || symbols->vmlinux;
}

static bool run(Job *job, const Arguments *arguments, RsHealth *health, bool *pipe_closed,
		GError **error)
{
	RsImportOptions options = { .formats = arguments->formats };
	g_autoptr(RsCapture) capture = rs_import(job->inputs, &options, error);
	g_autoptr(RsDestination) destination = NULL;

	if (!capture)
		return false;
	if (!open_kernel_files(&job->request.symbols, arguments, capture, error) ||
	    !check_output_is_no_input(job, capture, error))
		return false;
	if (!job->output)
		return write_results(job, capture, STDOUT_FILENO, health, pipe_closed, error);

	destination = open_output(job->output, error);
	return destination &&
	       write_results(job, capture, destination->fd, health, pipe_closed, error) &&
	       rs_destination_commit(destination, error);
}

/* Many real traces have some of these, and the tables already show what they cost. */
static bool is_routine(const RsHealthNote *note)
{
	return note->kind == RS_HEALTH_INCONSISTENT ||
	       (note->kind == RS_HEALTH_CLOCK && note->cpu != RS_ANY_CPU);
}

/* Says what decides the exit status, and whatever else the person would not otherwise see. */
static int warn(const Job *job, bool strict, const RsHealth *health)
{
	bool has_table = g_strv_contains(job->request.tables, rs_health_table.name);
	bool is_seen = has_table && job->format == RS_FORMAT_TEXT && !job->output;
	unsigned int said = 0, unsaid = 0;
	int status = EXIT_DONE;

	for (unsigned int i = 0; i < health->len; i++) {
		const RsHealthNote *note = rs_health_note(health, i);
		bool is_loss = note->kind == RS_HEALTH_LOST_EVENTS;
		bool decides = is_damage(note) || (strict && is_loss);
		const char *lead = decides ? "" : "warning: ";

		if (decides)
			status = EXIT_DAMAGED;
		else if (is_loss ? is_seen : has_table)
			continue;
		if (is_routine(note) || said++ >= MOST_WARNINGS)
			unsaid++;
		else if (note->cpu == RS_ANY_CPU || is_damage(note))
			terminal_say("%s%s", lead, note->detail);
		else
			terminal_say("%sCPU %d: %s", lead, note->cpu, note->detail);
	}
	if (unsaid)
		terminal_say("%u %snote%s on the trace: see --table health", unsaid,
			     said ? "more " : "", rs_plural(unsaid));
	if (status == EXIT_DAMAGED)
		terminal_say("the results cover what could be read");
	return status;
}

static int complain(const GError *error, const Arguments *arguments, const RsHealth *health)
{
	terminal_say("%s", error->message);
	if (error->code == RS_ERROR_USAGE) {
		terminal_say("see 'ringside %s%s--help'",
			     arguments->command_is_implied ? "" : arguments->command->name,
			     arguments->command_is_implied ? "" : " ");
		return EXIT_USAGE;
	}
	/* Events can be missing because the file is. */
	for (unsigned int i = 0;
	     error->code == RS_ERROR_MISSING && i < MIN(health->len, MOST_WARNINGS); i++) {
		const RsHealthNote *note = rs_health_note(health, i);

		if (is_damage(note) || note->kind == RS_HEALTH_UNSUPPORTED ||
		    note->kind == RS_HEALTH_UNKNOWN_EVENTS ||
		    (note->kind == RS_HEALTH_CLOCK && !is_routine(note)))
			terminal_say("%s", note->detail);
	}
	return EXIT_UNUSABLE;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
	g_autoptr(GArray) health = rs_health_new();
	g_autoptr(GError) error = NULL;
	g_auto(Arguments) arguments = { 0 };
	g_auto(Job) job = { 0 };
	bool pipe_closed = false;

	/* Only the character set: numbers are the same in every locale. */
	(void)setlocale(LC_CTYPE, "");
	terminal_catch_signals();
	allow_many_files();

	if (!arguments_parse(&arguments, argv, &error))
		return complain(error, &arguments, health);
	if (arguments.version) {
		g_print("ringside %s\n", RS_VERSION);
		return EXIT_DONE;
	}
	if (!job_from_arguments(&job, &arguments, &error) ||
	    !run(&job, &arguments, health, &pipe_closed, &error))
		return complain(error, &arguments, health);
	return pipe_closed ? EXIT_DONE : warn(&job, arguments.strict, health);
}
