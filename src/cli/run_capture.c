// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands that read their inputs as one capture, and write its tables or a copy of it. */
#include <errno.h>
#include <unistd.h>

#include "base/audience.h"
#include "base/fail.h"
#include "cli/print_results.h"
#include "cli/terminal.h"
#include "engine/bundle/write.h"

static bool analyse(Job *job, RsSink *sink, void *capture, GError **error)
{
	return rs_analyse(capture, &job->request, sink, job->health, error);
}

static void narrow_to_inputs(RsAudience *audience, const Job *job, const RsCapture *capture)
{
	struct stat status;

	rs_audience_narrow(audience, job_value(job, "kallsyms"));
	if (job->request.symbols.vmlinux)
		rs_binary_narrow_audience(job->request.symbols.vmlinux, audience);
	/* If trace-cmd did not finish, only its per-CPU files may exist. */
	for (const char *const *input = job->inputs; *input; input++)
		if (g_str_equal(*input, "-") || !stat(*input, &status))
			rs_audience_narrow(audience, *input);
	for (unsigned int i = 0; i < capture->sources->len; i++) {
		const RsSourceFiles *origin = &rs_capture_source(capture, i)->origin;

		/* A member of an archive has a path, but is not a file on disk. */
		for (unsigned int j = 0; j < origin->members->len; j++)
			if (!stat(rs_source_files_member(origin, j)->path, &status) &&
			    rs_capture_has_file(capture, &status))
				rs_audience_narrow(audience,
						   rs_source_files_member(origin, j)->path);
	}
}

/* The shell has made the file already, with the umask's mode. */
static bool narrow_redirection(int fd, const RsAudience *audience, GError **error)
{
	struct stat status;
	mode_t mode;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return true;
	mode = rs_audience_limit(audience, fd, status.st_mode & 0777);
	return mode == (status.st_mode & 0777) || !fchmod(fd, mode) ||
	       rs_fail(error, RS_ERROR_OUTPUT,
		       "the output cannot be made as private as the inputs: %s", g_strerror(errno));
}

/* Returns the output's directory, for g_free(), or NULL for a pipe. */
static char *find_home(int fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *path = realpath(link, NULL);

	return path ? g_path_get_dirname(path) : NULL;
}

static bool store(Job *job, RsCapture *capture, GError **error)
{
	g_autoptr(RsAtomicFile) destination = job->output ? open_output(job->output, error) : NULL;
	int fd = destination ? destination->fd : STDOUT_FILENO;
	bool is_private = destination && destination->temporary;
	g_autofree char *home = find_home(fd);
	RsAudience audience = { .home = home };
	bool done;

	if (job->output && !destination)
		return false;
	if (isatty(fd))
		return rs_fail(error, RS_ERROR_USAGE, "a capture cannot be written to a terminal");
	narrow_to_inputs(&audience, job, capture);
	if (!is_private && !narrow_redirection(fd, &audience, error))
		return false;
	terminal_show_progress(&job->request, NULL);
	job->request.symbols.audience = &audience;
	done = rs_store(capture, &job->request, fd, job->output ? job->output : "the output",
			job->health, error);
	job->request.symbols.audience = NULL;
	/* Binaries are found on the way, and may have narrowed the audience further. */
	if (is_private)
		destination->mode = rs_audience_limit(&audience, fd, destination->mode);
	else
		done = done && narrow_redirection(fd, &audience, error);
	return done && (!destination || rs_atomic_file_commit(destination, error));
}

bool run_capture(Job *job, GError **error)
{
	g_autoptr(RsCapture) capture = open_capture(job, error);

	job->kernel_in_top_half = capture && rs_kernel_is_in_top_half(capture);
	if (!capture ||
	    !(job->stores ? store(job, capture, error) : present(job, analyse, capture, error)))
		return false;
	job->status = warn_of_health(job);
	return true;
}
