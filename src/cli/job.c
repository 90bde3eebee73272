// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/job.h"

#include "base/text.h"

const char *const default_inputs[] = { "trace.dat", NULL };

void job_init(Job *job, const Command *command)
{
	*job = (Job){ .command = command ? command : &commands[0], .command_is_implied = !command };
	job->options = list_options(job->command);
	job->values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					    (GDestroyNotify)g_ptr_array_unref);
	job->operands = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	job->taken = rs_options_new();
	job->tables = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	job->usual_tables = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	job->computed = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	job->health = rs_health_new();
}

void job_clear(Job *job)
{
	g_ptr_array_unref(job->options);
	g_hash_table_unref(job->values);
	g_ptr_array_unref(job->operands);
	g_ptr_array_unref(job->tables);
	g_ptr_array_unref(job->usual_tables);
	g_ptr_array_unref(job->computed);
	g_array_unref(job->health);
	g_clear_pointer(&job->request.symbols.vmlinux, rs_binary_free);
	g_free(job->sort_column);
	g_free(job->input_options);
	g_free(job->shaping_options);
	g_free(job->title);
	g_strfreev(job->event_names);
	rs_options_free(job->taken);
}

char **job_values(const Job *job, const char *name)
{
	const GPtrArray *values = g_hash_table_lookup(job->values, name);

	return values ? (char **)values->pdata : NULL;
}

const char *job_value(const Job *job, const char *name)
{
	char **values = job_values(job, name);

	return values ? *values : NULL;
}

GStrv job_list(const Job *job, const char *name, const char *usual)
{
	char **values = job_values(job, name);
	g_autofree char *joined = values ? g_strjoinv(",", values) : g_strdup(usual);

	/* An empty text would give no word to refuse. */
	return g_strsplit(*joined ? joined : ",", ",", 0);
}

char *job_spell(const Job *job, const char *const *names, bool are_wanted)
{
	GString *words = g_string_new(NULL);

	for (unsigned int i = 0; i < job->options->len; i++) {
		const RsOption *option = job->options->pdata[i];

		if (g_strv_contains(names, option->name) != are_wanted)
			continue;
		for (char **value = job_values(job, option->name); value && *value; value++) {
			g_string_append_printf(words, " --%s", option->name);
			if (option->value)
				rs_append_shell_word(g_string_append_c(words, ' '), *value);
		}
	}
	return g_string_free(words, FALSE);
}
