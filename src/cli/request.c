// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/request.h"

#include <unistd.h>

#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/pass_options.h"
#include "cli/tables.h"
#include "cli/title.h"
#include "cli/values.h"

#define DELAYS 10
#define DELAYS_IN_REPORT 3
#define NODES_IN_PAGE 30000

const char *const default_inputs[] = { "trace.dat", NULL };

static bool find_inputs(Job *job, const Arguments *arguments, GError **error)
{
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

/* A person needs no cell twice, and reads sentences more easily than rows. */
static void shape_for_text(RsQuestion *question, bool is_overview)
{
	question->info.binaries_need_samples = true;
	question->sched = (RsSchedOptions){ .omits_idle = true, .ranks_many_cpus = is_overview };
	question->latency.table_per_kind = true;
	question->latency.omits_redundant = true;
	question->latency.worst_has_unfinished = true;
	question->why.form = is_overview ? RS_WHY_BRIEF : RS_WHY_PROSE;
	question->callgraph.omits_redundant = true;
	question->callgraph.tree_share = 0.01;
	question->callgraph.parts = is_overview ? RS_PARTS_ON_CPU_ONLY : RS_PARTS_AS_TABLE;
}

static bool choose_view(Job *job, const Arguments *arguments, GError **error)
{
	RsRequest *request = &job->request;
	bool is_text = job_writes(job, RS_FORMAT_TEXT);
	bool is_page = job_writes(job, RS_FORMAT_HTML);
	bool is_overview = arguments->command->is_overview;
	/* Whatever reads a pipe or a file would take the first rows of a listing for all. */
	bool lists_all = !arguments->top && (job->output || !isatty(STDOUT_FILENO));
	guint64 top = is_text && !(lists_all && arguments->command->only_lists) ?
			      arguments->command->text_rows :
			      0;

	if (!parse_count("--top", arguments->top, 0, G_MAXINT32, &top, error))
		return false;
	request->view.top = top;
	request->view.lists_all = lists_all;
	request->view.relative = arguments->relative;
	request->view.for_people = is_text;
	if (is_text && arguments->command->run == run_capture)
		shape_for_text(&request->question, is_overview);
	request->question.latency.worst_cases =
		!top && (arguments->top || arguments->over) ? RS_ALL_ROWS : top;
	request->question.brief_health = is_text && request->skip_unanswerable && !arguments->top;
	request->question.why.delays = is_overview && !is_page ? DELAYS_IN_REPORT : DELAYS;
	request->question.latency.wants_every_kind = is_overview && is_page;
	request->question.callgraph.max_nodes = is_page ? NODES_IN_PAGE : 0;
	if (arguments->top)
		request->question.why.delays = top ? top : RS_ALL_ROWS;
	return !arguments->sort || choose_sort(job, arguments->sort, error);
}

/* A store is the default for a file, unless its name asks for tables. */
static bool wants_store(const Arguments *arguments)
{
	if (arguments->command->options != OPTIONS_BATCH)
		return false;
	if (arguments->format)
		return g_str_equal(arguments->format, "sqlite");
	return arguments->output && !g_str_equal(arguments->output, "-") &&
	       !names_a_format(arguments->output);
}

static bool choose_output(Job *job, const Arguments *arguments, GError **error)
{
	static const char *const no_tables[] = { NULL };

	job->output = g_strcmp0(arguments->output, "-") ? arguments->output : NULL;
	if (wants_store(arguments)) {
		job->stores = true;
		job->request.view.relative = arguments->relative;
		if (!job->output || arguments->top || arguments->sort)
			return rs_fail(error, RS_ERROR_USAGE,
				       "a store is a file with every row: it needs -o FILE, and "
				       "takes no --top or --sort");
		return choose_tables(job, arguments, error);
	}
	if (!arguments->command->stores) {
		job->format = choose_format(arguments, error);
		return job->format && choose_tables(job, arguments, error) &&
		       choose_view(job, arguments, error);
	}
	job->stores = true;
	job->request.all_frames = arguments->all_frames;
	job->request.keeps_stack_memory = arguments->keep_stack_memory;
	job->request.tables = no_tables;
	return arguments->output || arguments->command->options != OPTIONS_IMPORT ||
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
	    !parse_count("--jobs", arguments->jobs, 1, RS_MAX_JOBS, &jobs, error))
		return false;
	job->title = make_title(job, arguments);
	job->colour = (ColourChoice)colour;
	job->request.decoder = (RsDecoder)decoder;
	job->request.jobs = (unsigned int)jobs;
	return true;
}

void job_clear(Job *job)
{
	rs_filter_clear(&job->request.filter);
	g_clear_pointer(&job->tables, g_ptr_array_unref);
	g_clear_pointer(&job->computed, g_ptr_array_unref);
	g_clear_pointer(&job->offsets, g_array_unref);
	g_clear_pointer(&job->request.symbols.vmlinux, rs_binary_free);
	g_free(job->sort_column);
	g_free(job->kinds);
	g_free(job->title);
	g_strfreev(job->event_names);
	g_free(job->input_options);
	rs_plugins_free(job->plugins);
}
