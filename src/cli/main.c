// SPDX-License-Identifier: GPL-2.0-or-later
#include <locale.h>
#include <ringside/version.h>
#include <sys/resource.h>

#include "cli/print_results.h"
#include "cli/terminal.h"

/* A raw directory keeps a file open for each CPU. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int complain(const GError *error, const Job *job)
{
	const RsHealth *health = job->health;

	terminal_say("%s", error->message);
	if (error->code == RS_ERROR_USAGE) {
		terminal_say("see 'ringside %s%s--help'",
			     job->command_is_implied ? "" : job->command->name,
			     job->command_is_implied ? "" : " ");
		return EXIT_USAGE;
	}
	/* Damage to the file may be the reason why the events are missing. */
	for (unsigned int i = 0;
	     error->code == RS_ERROR_MISSING && i < MIN(health->len, MOST_WARNINGS); i++) {
		const RsHealthNote *note = rs_health_note(health, i);

		if (rs_health_is_damage(note) || note->kind == RS_HEALTH_UNSUPPORTED ||
		    note->kind == RS_HEALTH_UNKNOWN_EVENTS ||
		    (note->kind == RS_HEALTH_CLOCK && note->cpu == RS_ANY_CPU))
			terminal_say("%s", note->detail);
	}
	return EXIT_UNUSABLE;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	g_auto(Job) job = { 0 };

	/* Only the character set: numbers are the same in every locale. */
	(void)setlocale(LC_CTYPE, "");
	g_log_writer_default_set_use_stderr(TRUE);
	terminal_catch_signals();
	allow_many_files();

	if (!parse_arguments(&job, argv, &error))
		return complain(error, &job);
	if (job_value(&job, "version")) {
		g_print("ringside %s\n", RS_VERSION);
		return EXIT_DONE;
	}
	if (!prepare_job(&job, &error) || !check_output_may_be_replaced(&job, &error) ||
	    !check_output_name(job.command, job_value(&job, "output"), job.format,
			       job_value(&job, "format"), &error) ||
	    !job.command->run(&job, &error))
		return complain(error, &job);
	return job.status;
}
