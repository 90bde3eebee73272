// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/tables.h"

#include "base/fail.h"
#include "cli/values.h"
#include "fleet/check/check.h"
#include "fleet/diff/call_trees.h"
#include "fleet/diff/diff.h"
#include "fleet/diff/histograms.h"

#define OWN_TABLES_ONLY (OPTIONS_QUERY | OPTIONS_DIFF | OPTIONS_CHECK)
#define USUAL_RUNS "sched,latency,why,functions"
#define RUNS_FOR_A_PAGE "totals,cpus,delays"

const RsTable *find_any_table(const Job *job, const char *name)
{
	static const RsTable *const own[] = { &rs_traces_table,	      &rs_changes_table,
					      &rs_tree_changes_table, &rs_histogram_changes_table,
					      &rs_violations_table,   &rs_rules_table };

	for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
		if (g_str_equal(own[i]->name, name))
			return own[i];
	return rs_find_table(job->plugins, name, NULL);
}

/* The name outlasts the job. */
static void add_table(GPtrArray *tables, const char *name)
{
	if (!g_ptr_array_find_with_equal_func(tables, name, g_str_equal, NULL))
		g_ptr_array_add(tables, (void *)name);
}

static void add_tables(GPtrArray *tables, const char *const *names)
{
	for (; *names; names++)
		add_table(tables, *names);
}

static void add_pass_tables(GPtrArray *tables, const Job *job, bool with_built_in)
{
	g_autoptr(GPtrArray) added = rs_list_tables(job->plugins, with_built_in);

	for (unsigned int i = 0; i < added->len; i++)
		add_table(tables, ((const RsTable *)added->pdata[i])->name);
}

static bool add_asked_tables(Job *job, const Arguments *arguments, GError **error)
{
	g_autoptr(GPtrArray) offered = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	g_autofree char *joined = g_strjoinv(",", arguments->tables);
	g_auto(GStrv) asked = g_strsplit(joined, ",", 0);
	int index = 0;

	if (!(arguments->command->options & OWN_TABLES_ONLY))
		add_pass_tables(offered, job, arguments->command->options == OPTIONS_BATCH);
	add_tables(offered, arguments->command->tables);
	add_tables(offered, arguments->command->on_request);
	add_table(offered, "health");
	for (unsigned int i = 0; !i || asked[i]; i++) {
		if (!choose("--table", asked[i] ? asked[i] : "",
			    (const char *const *)offered->pdata, &index, error))
			return false;
		add_table(job->tables, offered->pdata[index]);
	}
	return true;
}

static bool has_several_kinds(const Arguments *arguments)
{
	char **kinds = arguments->kinds;

	return kinds && (kinds[1] || strchr(*kinds, ',') || g_str_equal(*kinds, "all"));
}

/* Those that are written unless --table names others. */
static const char *const *usual_tables(const Job *job, const Arguments *arguments)
{
	static const char *const focus[] = { "edges", "tree", NULL };
	static const char *const trend[] = { "over_time", "latency", "totals",
					     "histogram", "worst",   NULL };
	static const char *const text_trend[] = { "totals", "over_time", NULL };
	static const char *const text_kinds[] = { "totals", "latency", NULL };
	static const char *const summary[] = { "summary", "summary_totals", NULL };
	static const char *const text_summary[] = { "summary", NULL };
	bool is_text = job_writes(job, RS_FORMAT_TEXT);

	if (arguments->summary)
		return is_text ? text_summary : summary;
	if (arguments->over_time)
		return is_text ? text_trend : trend;
	if (is_text && (arguments->callers || arguments->callees))
		return focus;
	if (is_text && arguments->command->options == OPTIONS_LATENCY &&
	    has_several_kinds(arguments))
		return text_kinds;
	return is_text ? arguments->command->text_tables : arguments->command->tables;
}

/* A word of --run is a command, or else a table. `shown` gets those that are printed unasked. */
static bool add_run(Job *job, const char *word, GPtrArray *shown, GError **error)
{
	const Command *command = find_command(word);
	const RsTable *table = rs_find_table(job->plugins, word, NULL);
	const char *const *names = CHOICES(table ? table->name : NULL);

	if (command && command->run == run_capture && *command->tables)
		names = command->tables;
	else if (!table || !table->n_columns)
		return rs_fail(error, RS_ERROR_USAGE,
			       "--run takes report, info, events, sched, latency, why, callgraph, "
			       "or the name of a table; not '%s'",
			       word);
	add_tables(job->computed, names);
	add_tables(shown, job_writes(job, RS_FORMAT_TEXT) ? CHOICES(*names) : names);
	return true;
}

static bool choose_runs(Job *job, const Arguments *arguments, GPtrArray *shown, GError **error)
{
	g_autofree char *joined =
		arguments->runs ?
			g_strjoinv(",", arguments->runs) :
			g_strdup(job_writes(job, RS_FORMAT_HTML) ? RUNS_FOR_A_PAGE : USUAL_RUNS);
	g_auto(GStrv) words = g_strsplit(*joined ? joined : ",", ",", 0);

	job->computed = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	add_table(job->computed, "sources");
	for (unsigned int i = 0; (arguments->runs || !job->tables->len) && words[i]; i++)
		if (!add_run(job, words[i], shown, error))
			return false;
	if (!arguments->tables)
		add_pass_tables(job->computed, job, false);
	for (unsigned int i = 0; i < job->tables->len; i++)
		if (rs_find_table(job->plugins, job->tables->pdata[i], NULL))
			add_table(job->computed, job->tables->pdata[i]);
	/* The fleet's percentiles and `diff` come from them. */
	if (job->stores &&
	    g_ptr_array_find_with_equal_func(job->computed, "latency", g_str_equal, NULL))
		add_table(job->computed, "buckets");
	g_ptr_array_remove(job->computed, (void *)rs_health_table.name);
	add_table(job->computed, rs_health_table.name);
	return true;
}

static bool choose_one_table(const Job *job, const char *usual, GError **error)
{
	if (!job->tables->len)
		add_table(job->tables, usual);
	return job->tables->len == 1 ||
	       rs_fail(error, RS_ERROR_USAGE, "%s holds one table; give --table once",
		       job->format->name);
}

static bool choose_fixed_tables(const Job *job, const char *const *fixed, GError **error)
{
	for (unsigned int i = 0; i < job->tables->len; i++)
		if (!g_strv_contains(fixed, job->tables->pdata[i]))
			return rs_fail(error, RS_ERROR_USAGE,
				       "%s is made from the table %s, and no other",
				       job->format->name, *fixed);
	g_ptr_array_set_size(job->tables, 0);
	add_tables(job->tables, fixed);
	return true;
}

bool choose_tables(Job *job, const Arguments *arguments, GError **error)
{
	const Command *command = arguments->command;
	const char *const *fixed = job->format ? format_tables(job->format, command) : NULL;
	g_autoptr(GPtrArray) of_runs = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	GPtrArray *tables = job->tables = g_ptr_array_new_null_terminated(0, NULL, TRUE);

	if (arguments->tables && !add_asked_tables(job, arguments, error))
		return false;
	if (command->options == OPTIONS_BATCH && !choose_runs(job, arguments, of_runs, error))
		return false;
	if (fixed) {
		if (!choose_fixed_tables(job, fixed, error))
			return false;
	} else if (job->format && job->format->holds_one_table) {
		if (!choose_one_table(job,
				      arguments->runs ? of_runs->pdata[0] :
							usual_tables(job, arguments)[0],
				      error))
			return false;
	} else if (!tables->len) {
		add_tables(tables, usual_tables(job, arguments));
		if (job_writes(job, RS_FORMAT_HTML) && !arguments->summary)
			add_tables(tables, command->page_tables);
		add_tables(tables, (const char *const *)of_runs->pdata);
		if (!(command->options & OWN_TABLES_ONLY))
			add_pass_tables(tables, job, false);
		job->request.skip_plugins_unanswerable = true;
		if (!job_writes(job, RS_FORMAT_TEXT) ||
		    !(command->options & (OPTIONS_QUERY | OPTIONS_CHECK | OPTIONS_BATCH)))
			add_table(tables, "health");
	} else if (job_writes(job, RS_FORMAT_JSON) || job_writes(job, RS_FORMAT_HTML)) {
		unsigned int place;

		if (g_ptr_array_find_with_equal_func(tables, "health", g_str_equal, &place))
			g_ptr_array_remove_index(tables, place);
		add_table(tables, "health");
	}
	job->request.tables = (const char *const *)tables->pdata;
	job->request.skip_unanswerable = command->is_overview && !arguments->tables;
	job->request.fallback = job->request.skip_unanswerable ? "event_counts" : NULL;
	return true;
}

bool choose_sort(Job *job, const char *sort, GError **error)
{
	const char *colon = strchr(sort, ':');
	g_autoptr(GString) columns = g_string_new(NULL);
	int order = 0;

	if (!choose("--sort's order", colon ? colon + 1 : NULL, CHOICES("asc", "desc"), &order,
		    error))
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
