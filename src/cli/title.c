// SPDX-License-Identifier: GPL-2.0-or-later
/* The title of a page, a picture or a profile: the command that gives its figures. */
#include "cli/job.h"
#include "fleet/sql/store.h"

/* A store's figures were shaped by the options that batch had. */
static void append_stored_options(GString *title, const char *input)
{
	g_autoptr(RsDatabase) store =
		rs_is_database(input) ? rs_results_open(input, false, NULL) : NULL;
	g_autofree char *options =
		store ? rs_db_text(store, "SELECT group_concat(iif(options = '', 'no option', "
					  "options), ', or ') FROM (SELECT DISTINCT options FROM "
					  "runs ORDER BY 1) HAVING max(options) != ''") :
			NULL;

	if (options)
		g_string_append_printf(title, " (stored with %s)", options);
}

char *make_title(const Job *job)
{
	/* The title has every option but these, so that a new one cannot be forgotten. */
	g_autofree char *options = job_spell(
		job, RS_WORDS("format", "output", "color", "jobs", "no-cache", "decoder", "strict"),
		false);
	GString *title = g_string_new("ringside ");
	bool has_inputs = job->operands->len || !job_value(job, "files-from");

	g_string_append(title, job->command->name);
	for (const char *const *input = job->inputs; has_inputs && *input; input++) {
		const char *between = input > job->inputs ? job->command->between_inputs : NULL;

		g_string_append_printf(title, "%s%s", between ? between : " ", *input);
		if (job_writes(job, RS_FORMAT_HTML) || job_writes(job, RS_FORMAT_SVG))
			append_stored_options(title, *input);
	}
	return g_string_free(g_string_append(title, options), FALSE);
}
