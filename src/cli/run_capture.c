// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands that read their inputs as one capture, and write its tables or a copy of it. */
#include <unistd.h>

#include "base/fail.h"
#include "cli/present.h"
#include "cli/terminal.h"
#include "engine/inputs.h"
#include "engine/store.h"

static bool analyse(Job *job, RsSink *sink, void *capture, GError **error)
{
	return rs_analyse(capture, &job->request, sink, job->health, error);
}

static bool store(Job *job, int fd, void *capture, GError **error)
{
	Progress progress;
	bool done;

	if (isatty(fd))
		return rs_fail(error, RS_ERROR_USAGE, "a capture cannot be written to a terminal");
	terminal_show_progress(&job->request, &progress, NULL);
	done = rs_store(capture, &job->request, fd, job->output ? job->output : "the output",
			job->health, error);
	job->request.progress_data = NULL;
	return done;
}

bool run_capture(Job *job, const Arguments *arguments, GError **error)
{
	g_autoptr(RsCapture) capture =
		rs_open_inputs(job->inputs, arguments->formats, arguments->kallsyms,
			       arguments->vmlinux, &job->request.symbols, error);

	job->kernel_in_top_half = capture && rs_kernel_is_in_top_half(capture);
	if (!capture || !check_output_is_no_input(job, capture, error) ||
	    !(job->stores ? write_output(job, store, capture, error) :
			    present(job, analyse, capture, error)))
		return false;
	job->status = warn_of_health(job, arguments->strict);
	return true;
}
