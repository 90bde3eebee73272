// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/job.h"

#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/question.h"
#include "cli/values.h"

#define MOST_JOBS 1024
#define DELAYS 10
#define DELAYS_IN_REPORT 3

static const char *const format_names[] = { [RS_FORMAT_TEXT] = "text",
					    [RS_FORMAT_JSON] = "json",
					    [RS_FORMAT_CSV] = "csv",
					    [RS_FORMAT_FOLDED] = "folded",
					    NULL };

static bool find_inputs(Job *job, const Arguments *arguments, GError **error)
{
	static const char *const default_inputs[] = { "trace.dat", NULL };
	const char *first;

	job->inputs = arguments->inputs ? (const char *const *)arguments->inputs : default_inputs;
	first = job->inputs[0];
	if (!arguments->command_is_implied || g_file_test(first, G_FILE_TEST_EXISTS))
		return true;
	if (find_command(first))
		return rs_fail(error, RS_ERROR_USAGE, "the command %s must come before the options",
			       first);
	if (*first && !first[strspn(first, G_CSET_a_2_z)])
		return rs_fail(error, RS_ERROR_USAGE, "'%s' is neither a command nor a file",
			       first);
	return true;
}

static bool choose_format(Job *job, const Arguments *arguments, GError **error)
{
	/* Writing text into these would only look like success. */
	static const char *const foreign[] = { "html", "svg",	"sqlite", "syscap",
					       "dot",  "pprof", NULL };
	const char *dot = arguments->output ? strrchr(arguments->output, '.') : NULL;
	g_autofree char *extension = g_ascii_strdown(dot ? dot + 1 : "", -1);
	int format = RS_FORMAT_TEXT;

	job->output = g_strcmp0(arguments->output, "-") ? arguments->output : NULL;
	choose("", extension, format_names, &format, NULL);
	if (!arguments->format && g_strv_contains(foreign, extension))
		return rs_fail(error, RS_ERROR_USAGE,
			       "cannot write %s files; choose a format with -f", extension);
	if (!choose("--format", arguments->format, format_names, &format, error))
		return false;
	job->format = (RsFormat)format;
	return job->format != RS_FORMAT_FOLDED ||
	       arguments->command->options == OPTIONS_CALLGRAPH ||
	       rs_fail(error, RS_ERROR_USAGE, "only callgraph writes folded stacks");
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

static void add_plugin_tables(GPtrArray *tables, const Job *job)
{
	g_autoptr(GPtrArray) added = rs_list_tables(job->plugins, false);

	for (unsigned int i = 0; i < added->len; i++)
		add_table(tables, ((const RsTable *)added->pdata[i])->name);
}

static bool add_asked_tables(Job *job, const Arguments *arguments, GError **error)
{
	g_autoptr(GPtrArray) offered = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	g_autofree char *joined = g_strjoinv(",", arguments->tables);
	g_auto(GStrv) asked = g_strsplit(joined, ",", 0);
	int index = 0;

	add_plugin_tables(offered, job);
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
	bool is_text = job->format == RS_FORMAT_TEXT;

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

static bool choose_tables(Job *job, const Arguments *arguments, GError **error)
{
	const Command *command = arguments->command;
	GPtrArray *tables = job->tables = g_ptr_array_new_null_terminated(0, NULL, TRUE);

	if (arguments->tables && !add_asked_tables(job, arguments, error))
		return false;
	if (job->format == RS_FORMAT_FOLDED)
		add_table(tables, "tree");
	if (job->format == RS_FORMAT_CSV && !tables->len)
		add_table(tables, usual_tables(job, arguments)[0]);
	if (job->format == RS_FORMAT_CSV || job->format == RS_FORMAT_FOLDED) {
		if (tables->len > 1)
			return rs_fail(error, RS_ERROR_USAGE, "%s",
				       job->format == RS_FORMAT_CSV ?
					       "csv holds one table; give --table once" :
					       "folded stacks are the table tree, and no other");
	} else if (!tables->len) {
		add_tables(tables, usual_tables(job, arguments));
		add_plugin_tables(tables, job);
		job->request.skip_plugins_unanswerable = true;
		add_table(tables, "health");
	} else if (job->format == RS_FORMAT_JSON) {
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

static bool choose_sort(Job *job, const char *sort, GError **error)
{
	const char *colon = strchr(sort, ':');
	g_autoptr(GString) columns = g_string_new(NULL);
	int order = -1;

	if (!choose("--sort's order", colon ? colon + 1 : NULL, CHOICES("asc", "desc"), &order,
		    error))
		return false;
	job->request.view.order = RS_SORT_UP + order;
	job->request.view.sort = job->sort_column = g_strndup(sort, strcspn(sort, ":"));
	for (const char *const *name = job->request.tables; *name; name++) {
		const RsTable *table = rs_find_table(job->plugins, *name, NULL);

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

static bool choose_view(Job *job, const Arguments *arguments, GError **error)
{
	RsRequest *request = &job->request;
	bool is_text = job->format == RS_FORMAT_TEXT;
	guint64 top = is_text ? arguments->command->text_rows : 0;

	if (!parse_count("--top", arguments->top, 0, G_MAXINT32, &top, error))
		return false;
	request->view.top = top;
	request->view.relative = arguments->relative;
	request->view.for_people = request->question.for_people = is_text;
	request->question.worst_cases =
		!top && (arguments->top || arguments->over) ? RS_ALL_ROWS : top;
	request->question.brief_health = is_text && request->skip_unanswerable && !arguments->top;
	request->question.delays = arguments->command->is_overview ? DELAYS_IN_REPORT : DELAYS;
	if (arguments->top)
		request->question.delays = top ? top : RS_ALL_ROWS;
	return !arguments->sort || choose_sort(job, arguments->sort, error);
}

static bool choose_output(Job *job, const Arguments *arguments, GError **error)
{
	static const char *const no_tables[] = { NULL };

	if (!arguments->command->stores)
		return choose_format(job, arguments, error) &&
		       choose_tables(job, arguments, error) && choose_view(job, arguments, error);
	job->stores = true;
	job->request.all_frames = arguments->all_frames;
	job->request.tables = no_tables;
	job->output = g_strcmp0(arguments->output, "-") ? arguments->output : NULL;
	return arguments->output ||
	       rs_fail(error, RS_ERROR_USAGE, "import needs -o OUT.syscap, or -o - for a pipe");
}

static bool add_each(RsFilter *filter, char **values,
		     bool (*add)(RsFilter *, const char *, GError **), GError **error)
{
	for (; values && *values; values++)
		if (!add(filter, *values, error))
			return false;
	return true;
}

static bool choose_filter(RsFilter *filter, const Arguments *arguments, GError **error)
{
	for (char **task = arguments->tasks; task && *task; task++)
		rs_filter_add_task(filter, *task);
	for (char **instance = arguments->instances; instance && *instance; instance++)
		rs_filter_add_instance(filter, *instance);
	return add_each(filter, arguments->times, rs_filter_add_window, error) &&
	       add_each(filter, arguments->cpus, rs_filter_add_cpus, error) &&
	       add_each(filter, arguments->pids, rs_filter_add_pids, error);
}

static bool check_directory(const char *option, const char *path, GError **error)
{
	return !path || g_file_test(path, G_FILE_TEST_IS_DIR) ||
	       rs_fail(error, RS_ERROR_USAGE, "%s %s: there is no such directory", option, path);
}

static bool choose_search_paths(RsSearchPaths *paths, const Arguments *arguments, GError **error)
{
	*paths = (RsSearchPaths){ arguments->symfs, (const char *const *)arguments->path_maps,
				  (const char *const *)arguments->debug_dirs };
	for (char **map = arguments->path_maps; map && *map; map++)
		if (**map == '=' || !strchr(*map, '='))
			return rs_fail(error, RS_ERROR_USAGE, "--map-path takes FROM=TO, not '%s'",
				       *map);
	for (char **directory = arguments->debug_dirs; directory && *directory; directory++)
		if (!check_directory("--debug-dir", *directory, error))
			return false;
	return check_directory("--symfs", arguments->symfs, error);
}

static void clear_offset(void *offset)
{
	g_free((char *)((RsOffset *)offset)->path);
}

static bool choose_offsets(Job *job, char **texts, GError **error)
{
	job->offsets = g_array_new(FALSE, FALSE, sizeof(RsOffset));
	g_array_set_clear_func(job->offsets, clear_offset);
	for (; texts && *texts; texts++) {
		const char *equals = strrchr(*texts, '='), *time = equals ? equals + 1 : *texts;
		RsOffset offset = { 0 };

		if (!rs_parse_duration(time + (*time == '-' || *time == '+'), RS_NS_PER_SECOND,
				       &offset.ns) ||
		    offset.ns >= RS_MAX_TIME)
			return rs_fail(
				error, RS_ERROR_USAGE,
				"--offset takes INPUT=TIME, such as perf.data=-1.5s, not '%s'",
				*texts);
		offset.ns = *time == '-' ? -offset.ns : offset.ns;
		offset.path = equals ? g_strndup(*texts, (gsize)(equals - *texts)) : NULL;
		g_array_append_val(job->offsets, offset);
	}
	job->request.offsets = (const RsOffset *)(void *)job->offsets->data;
	job->request.n_offsets = job->offsets->len;
	return true;
}

static bool load_plugins(Job *job, char **names, GError **error)
{
	job->request.plugins = job->plugins = rs_plugins_new();
	job->request.question.more_kinds = job->plugins->kinds;
	for (; names && *names; names++)
		if (!rs_plugins_load(job->plugins, *names, error))
			return false;
	return true;
}

bool job_from_arguments(Job *job, const Arguments *arguments, GError **error)
{
	int colour = COLOUR_AUTO, decoder = RS_DECODER_AUTO;
	guint64 jobs = 0;

	if (!load_plugins(job, arguments->plugins, error) || !find_inputs(job, arguments, error) ||
	    !choose_output(job, arguments, error) ||
	    !choose_filter(&job->request.filter, arguments, error) ||
	    !choose_question(job, arguments, error) ||
	    !choose_search_paths(&job->request.symbols.paths, arguments, error) ||
	    !choose_offsets(job, arguments->offsets, error) ||
	    !choose("--color", arguments->colour, CHOICES("auto", "always", "never"), &colour,
		    error) ||
	    !choose("--decoder", arguments->decoder, CHOICES("auto", "walk", "kbuffer"), &decoder,
		    error) ||
	    !parse_count("--jobs", arguments->jobs, 1, MOST_JOBS, &jobs, error))
		return false;
	job->colour = (ColourChoice)colour;
	job->request.decoder = (RsDecoder)decoder;
	job->request.jobs = (unsigned int)jobs;
	return true;
}

void job_clear(Job *job)
{
	rs_filter_clear(&job->request.filter);
	g_clear_pointer(&job->tables, g_ptr_array_unref);
	g_clear_pointer(&job->offsets, g_array_unref);
	g_clear_pointer(&job->request.symbols.vmlinux, rs_binary_free);
	g_free(job->sort_column);
	g_free(job->kinds);
	g_free(job->input_options);
	rs_plugins_free(job->plugins);
}
