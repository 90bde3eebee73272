// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/title.h"

#include "cli/values.h"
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

char *make_title(const Job *job, const Arguments *arguments)
{
	/* Any other option is taken to shape the figures, so that a new one cannot be forgotten. */
	g_autofree char *options =
		arguments_spell_others(arguments, CHOICES("format", "output", "color", "jobs",
							  "decoder", "strict", G_OPTION_REMAINING));
	GString *title = g_string_new("ringside ");
	bool has_inputs = arguments->inputs || !arguments->files_from;

	g_string_append(title, arguments->command->name);
	for (const char *const *input = job->inputs; has_inputs && *input; input++) {
		if (input > job->inputs && arguments->command->options == OPTIONS_DIFF)
			g_string_append(title, " \u2192");
		g_string_append_printf(title, " %s", *input);
		if (job_writes(job, RS_FORMAT_HTML) || job_writes(job, RS_FORMAT_SVG))
			append_stored_options(title, *input);
	}
	return g_string_free(g_string_append(title, options), FALSE);
}
