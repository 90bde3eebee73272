// SPDX-License-Identifier: GPL-2.0-or-later
#include <locale.h>
#include <ringside/version.h>
#include <sys/resource.h>

#include "cli/overwrite.h"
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

		if (rs_health_is_damage(note) || note->kind == RS_HEALTH_UNSUPPORTED ||
		    note->kind == RS_HEALTH_UNKNOWN_EVENTS ||
		    (note->kind == RS_HEALTH_CLOCK && !rs_health_is_routine(note)))
			terminal_say("%s", note->detail);
	}
	return EXIT_UNUSABLE;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
	g_autoptr(GArray) health = rs_health_new();
	g_autoptr(GError) error = NULL;
	g_auto(Arguments) arguments = { 0 };
	g_auto(Job) job = { .health = health };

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
	    !check_output_may_be_replaced(&job, &arguments, &error) ||
	    !check_output_name(&arguments, job.format, &error) ||
	    !arguments.command->run(&job, &arguments, &error))
		return complain(error, &arguments, health);
	return job.status;
}
