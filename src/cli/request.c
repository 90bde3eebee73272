// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the options into a request, and chooses the format and the tables. */
#include <unistd.h>

#include "analysis/latency/kinds.h"
#include "base/fail.h"
#include "cli/tables.h"
#include "output/web.h"
#define DELAYS 10
#define LEAST_TO_SEEK_IN (32 << 20)
#define MOST_CACHED (256 << 20)
#define NODES_IN_PAGE 30000

static bool find_inputs(Job *job, GError **error)
{
	const char *first;

	job->inputs =
		job->operands->len ? (const char *const *)job->operands->pdata : default_inputs;
	first = job->inputs[0];
	if (!job->command_is_implied || g_file_test(first, G_FILE_TEST_EXISTS))
		return true;
	if (find_command(first))
		return rs_fail(error, RS_ERROR_USAGE, "the command %s must come before the options",
			       first);
	if (*first && !first[strspn(first, G_CSET_a_2_z)])
		return rs_fail(error, RS_ERROR_USAGE, "'%s' is neither a command nor a file",
			       first);
	return true;
}

/* `batch` reads each of its many traces once, and would only push others out of the cache. */
static RsSeekOptions choose_seeking(const Job *job)
{
	g_autofree char *directory = g_build_filename(g_get_user_cache_dir(), "ringside", NULL);
	const char *spacing = g_getenv("RINGSIDE_CHECKPOINT_SPACING");
	bool caches = !job->request.avoids_cache && job->command->source != TABLES_OF_STORE &&
		      g_path_is_absolute(directory);

	return (RsSeekOptions){
		.least_input = spacing ? 1 : LEAST_TO_SEEK_IN,
		.spacing = spacing ? (unsigned int)g_ascii_strtoull(spacing, NULL, 10) : 0,
		.directory = caches ? g_string_chunk_insert(job->taken->texts, directory) : NULL,
		.most_cached = MOST_CACHED,
	};
}

static bool take_options(Job *job, GError **error)
{
	const char *colour = job_value(job, "color");
	int choice =
		colour ? rs_choose("--color", colour, RS_WORDS("auto", "always", "never"), error) :
			 COLOUR_AUTO;

	if (choice < 0)
		return false;
	job->colour = (ColourChoice)choice;
	for (unsigned int i = 0; i < job->options->len; i++) {
		const RsOption *option = job->options->pdata[i];

		for (char **value = job_values(job, option->name); value && *value; value++)
			if (option->take && !option->take(job->taken, option, *value, error))
				return false;
	}
	job->request = job->taken->request;
	job->request.seek = choose_seeking(job);
	job->request.always_pipelines = g_getenv("RINGSIDE_PIPELINE") != NULL;
	job->request.question.info.input_options = job->input_options =
		job_spell(job,
			  RS_WORDS("instance", "offset", "formats", "kallsyms", "vmlinux", "symfs",
				   "map-path", "debug-dir"),
			  true);
	return true;
}

/* Some options exclude or imply others. */
static bool reconcile(RsQuestion *question, GError **error)
{
	RsCallgraphOptions *calls = &question->callgraph;
	g_auto(RsLatencyKinds) kinds = { 0 };

	if (!!calls->callers + !!calls->callees + calls->inverted > 1)
		return rs_fail(error, RS_ERROR_USAGE,
			       "give only one of --callers, --callees and --invert");
	if (calls->source == RS_STACKS_FIRST_PRESENT && (calls->unfreed || calls->event))
		calls->source =
			calls->unfreed ? RS_STACKS_FROM_ALLOCATIONS : RS_STACKS_FROM_SAMPLES;
	if ((calls->unfreed && calls->source != RS_STACKS_FROM_ALLOCATIONS) ||
	    (calls->event && calls->source != RS_STACKS_FROM_SAMPLES))
		return rs_fail(
			error, RS_ERROR_USAGE,
			"--event is for --source samples, and --unfreed for --source allocations");
	return rs_kinds_choose(&kinds, question, "wakeup", error);
}

/* If the command can write either, a file is a store unless its extension names a format. */
static bool choose_output(Job *job, GError **error)
{
	const Command *command = job->command;
	const char *format = job_value(job, "format"), *output = job_value(job, "output");

	job->output = g_strcmp0(output, "-") ? output : NULL;
	job->stores = only_stores(command);
	if (job->stores)
		return true;
	if (command->stores)
		job->stores = format ? g_str_equal(format, command->stores) :
				       job->output && !names_a_format(output);
	if (!job->stores)
		return (job->format = choose_format(command, format, output, error));
	return (job->output && !job_value(job, "top") && !job_value(job, "sort")) ||
	       rs_fail(error, RS_ERROR_USAGE,
		       "a store is a file with every row: it needs -o FILE, and takes no --top or "
		       "--sort");
}

/* Text is narrow and is read by people, so it omits repeated cells and uses sentences. */
static void shape_for_text(RsQuestion *question)
{
	question->info.binaries_need_samples = true;
	question->sched.omits_idle = true;
	question->latency.table_per_kind = true;
	question->latency.omits_redundant = true;
	question->latency.worst_has_unfinished = true;
	question->why.form = RS_WHY_PROSE;
	question->callgraph.omits_redundant = true;
	question->callgraph.tree_share = 0.01;
	question->callgraph.parts = RS_PARTS_AS_TABLE;
}

static void shape_for_format(Job *job)
{
	RsViewOptions *view = &job->request.view;
	RsQuestion *question = &job->request.question;

	view->for_people = job_writes(job, RS_FORMAT_TEXT);
	if (view->for_people && job->command->source == TABLES_OF_CAPTURE)
		shape_for_text(question);
	question->callgraph.max_nodes = job_writes(job, RS_FORMAT_HTML) ? NODES_IN_PAGE : 0;
	/* A cell takes at least a digit and a comma. */
	if (job_writes(job, RS_FORMAT_HTML) && job->command->source == TABLES_OF_CAPTURE)
		view->most_cells = RS_PAGE_BYTES_LISTED / 2;
	if (job_value(job, "top"))
		return;
	/* A program that reads a pipe or a file would mistake a cut listing for a whole one. */
	view->lists_all = job->output || !isatty(STDOUT_FILENO);
	if (view->for_people && !(view->lists_all && job->command->only_lists))
		view->top = job->command->text_rows;
	question->latency.worst_cases =
		!view->top && question->latency.has_over ? RS_ALL_ROWS : view->top;
	question->why.delays = DELAYS;
}

bool prepare_job(Job *job, GError **error)
{
	if (!find_inputs(job, error) || !take_options(job, error) || !choose_output(job, error) ||
	    !reconcile(&job->request.question, error) || !start_tables(job, error))
		return false;
	shape_for_format(job);
	job->title = make_title(job);
	return (!job->command->prepare || job->command->prepare(job, error)) &&
	       finish_tables(job, error);
}
