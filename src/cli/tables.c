// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/tables.h"

#include "base/fail.h"
#include "fleet/check/check.h"
#include "fleet/diff/call_trees.h"
#include "fleet/diff/diff.h"
#include "fleet/diff/histograms.h"

const RsTable *find_any_table(const Job *job, const char *name)
{
	static const RsTable *const own[] = { &rs_traces_table,	      &rs_changes_table,
					      &rs_tree_changes_table, &rs_histogram_changes_table,
					      &rs_violations_table,   &rs_rules_table };

	for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
		if (g_str_equal(own[i]->name, name))
			return own[i];
	return rs_find_table(job->request.plugins, name, NULL);
}

void add_table(GPtrArray *tables, const char *name)
{
	if (!g_ptr_array_find_with_equal_func(tables, name, g_str_equal, NULL))
		g_ptr_array_add(tables, (void *)name);
}

void add_tables(GPtrArray *tables, const char *const *names)
{
	for (; *names; names++)
		add_table(tables, *names);
}

void add_pass_tables(GPtrArray *tables, const Job *job, bool with_built_in)
{
	g_autoptr(GPtrArray) added = rs_list_tables(job->request.plugins, with_built_in);

	for (unsigned int i = 0; i < added->len; i++)
		add_table(tables, ((const RsTable *)added->pdata[i])->name);
}

static bool add_asked_tables(Job *job, GError **error)
{
	g_autoptr(GPtrArray) offered = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	g_auto(GStrv) asked = job_list(job, "table", NULL);

	if (job->command->source != TABLES_OF_COMMAND)
		add_pass_tables(offered, job, job->command->source == TABLES_OF_STORE);
	add_tables(offered, job->command->tables);
	add_tables(offered, job->command->on_request);
	add_table(offered, "health");
	for (unsigned int i = 0; asked[i]; i++) {
		int index =
			rs_choose("--table", asked[i], (const char *const *)offered->pdata, error);

		if (index < 0)
			return false;
		add_table(job->tables, offered->pdata[index]);
	}
	return true;
}

bool start_tables(Job *job, GError **error)
{
	const Command *command = job->command;

	add_tables(job->usual_tables,
		   job_writes(job, RS_FORMAT_TEXT) ? command->text_tables : command->tables);
	if (job_writes(job, RS_FORMAT_HTML))
		add_tables(job->usual_tables, command->page_tables);
	return !job_value(job, "table") || add_asked_tables(job, error);
}

static bool choose_one_table(const Job *job, const char *usual, GError **error)
{
	if (!job->tables->len)
		add_table(job->tables, usual);
	return job->tables->len == 1 ||
	       rs_fail(error, RS_ERROR_USAGE, "%s holds one table; give --table once",
		       job->format->name);
}

static bool choose_fixed_table(const Job *job, const char *fixed, GError **error)
{
	add_table(job->tables, fixed);
	return job->tables->len == 1 ||
	       rs_fail(error, RS_ERROR_USAGE, "%s is made from the table %s, and no other",
		       job->format->name, fixed);
}

static bool choose_sort(Job *job, const char *sort, GError **error)
{
	const char *colon = strchr(sort, ':');
	g_autoptr(GString) columns = g_string_new(NULL);
	int order =
		colon ? rs_choose("--sort's order", colon + 1, RS_WORDS("asc", "desc"), error) : 0;

	if (order < 0)
		return false;
	job->request.view.order = colon ? RS_SORT_UP + order : RS_SORT_NATURAL;
	job->request.view.sort = job->sort_column = g_strndup(sort, strcspn(sort, ":"));
	for (const char *const *name = job->request.tables; *name; name++) {
		const RsTable *table = find_any_table(job, *name);

		if (table->fixed_order)
			continue;
		if (rs_table_find_column(table, job->sort_column) >= 0)
			return true;
		g_string_append_printf(columns, "\n%s has:", table->name);
		for (size_t i = 0; i < table->n_columns; i++)
			if (table->columns[i].name)
				g_string_append_printf(columns, " %s", table->columns[i].name);
	}
	return rs_fail(error, RS_ERROR_USAGE, "there is no column '%s' to sort by%s",
		       job->sort_column,
		       columns->len ? columns->str : ": these tables have a fixed order");
}

static void choose_usual_tables(Job *job)
{
	TableSource source = job->command->source;

	add_tables(job->tables, (const char *const *)job->usual_tables->pdata);
	if (source != TABLES_OF_COMMAND)
		add_pass_tables(job->tables, job, false);
	job->request.skip_plugins_unanswerable = true;
	if (source == TABLES_OF_CAPTURE || !job_writes(job, RS_FORMAT_TEXT))
		add_table(job->tables, "health");
}

bool finish_tables(Job *job, GError **error)
{
	const char *fixed = job->format ? format_table(job->format, job->command) : NULL;
	GPtrArray *tables = job->tables;
	unsigned int index;

	if (fixed) {
		if (!choose_fixed_table(job, fixed, error))
			return false;
	} else if (job->format && job->format->holds_one_table) {
		if (!choose_one_table(job, job->usual_tables->pdata[0], error))
			return false;
	} else if (!tables->len && !only_stores(job->command)) {
		choose_usual_tables(job);
	} else if (job_writes(job, RS_FORMAT_JSON) || job_writes(job, RS_FORMAT_HTML)) {
		if (g_ptr_array_find_with_equal_func(tables, "health", g_str_equal, &index))
			g_ptr_array_remove_index(tables, index);
		add_table(tables, "health");
	}
	job->request.tables = (const char *const *)tables->pdata;
	return !job_value(job, "sort") || choose_sort(job, job_value(job, "sort"), error);
}
