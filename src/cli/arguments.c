// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits the command line into the command, its options and its operands. */
#include "analysis/latency/kinds.h"
#include "base/fail.h"
#include "cli/job.h"
#include "output/table/text_draw.h"

#define HELP_WIDTH 76

static bool takes(const Job *job, const char *name)
{
	for (unsigned int i = 0; i < job->options->len; i++)
		if (g_str_equal(((const RsOption *)job->options->pdata[i])->name, name))
			return true;
	return false;
}

/* Adds a paragraph with the names of both lists. */
static void append_list(GString *text, const char *lead, const char *const *names,
			const char *const *more)
{
	g_autofree char *first = g_strjoinv(", ", (char **)names);
	g_autofree char *rest = g_strjoinv(", ", (char **)more);
	g_autofree char *line = g_strconcat(lead, first, *rest ? ", " : "", rest, NULL);

	rs_draw_wrapped(text, line, 2, HELP_WIDTH);
	g_string_append(text, "\n\n");
}

static void describe_command(GOptionContext *context, const Job *job)
{
	const Command *command = job->command;
	g_autoptr(GString) text = g_string_new(NULL);
	g_auto(GStrv) formats = list_formats(command);
	const char *kinds[RS_MAX_KINDS + 1] = { 0 }, *others[MAX_TABLES + 1] = { 0 };

	for (size_t i = 0; rs_latency_kinds[i].name; i++)
		kinds[i] = rs_latency_kinds[i].name;
	memcpy(others, command->on_request, sizeof(command->on_request));
	others[g_strv_length((char **)others)] = "health";
	if (takes(job, "kind"))
		append_list(text, "Kinds: ", kinds, RS_WORDS(NULL));
	if (takes(job, "format"))
		append_list(text, "Formats: ", (const char *const *)formats,
			    RS_WORDS(command->stores));
	if (*command->tables)
		append_list(text, "Tables: ", command->tables, others);
	g_string_append_printf(text, "Examples:\n%s", command->examples);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, text->str);
}

static void describe_program(GOptionContext *context)
{
	g_autoptr(GString) text = g_string_new("Analyses Linux kernel traces after the fact.\n\n"
					       "Commands:");

	for (const Command *command = commands; command->name; command++)
		g_string_append_printf(text, "\n  %-10s %s", command->name, command->summary);
	g_option_context_set_summary(context, text->str);
	g_option_context_set_description(
		context,
		"An input is a trace.dat, a perf.data, a Sysprof capture, the text of ftrace or\n"
		"perf script, or a directory of tracefs, uftrace or SchedViz. It may be packed,\n"
		"and - is standard input. Several inputs share one timeline, except in batch,\n"
		"diff and check.\n"
		"The default command is report, and the default input ./trace.dat.\n"
		"'ringside COMMAND --help' has each command's options, formats and tables.\n\n"
		"Examples:\n"
		"  ringside trace.dat\n"
		"  ringside why trace.dat --task audio\n"
		"  ringside callgraph perf.data -o flame.svg\n\n"
		"Exit status: 0 done; 1 a budget or a comparison failed; 2 wrong usage;\n"
		"3 unusable input or output; 4 an input is cut short or damaged, and the\n"
		"results cover what could be read.\n");
}

/* The word is --NAME, --NAME=VALUE, -L or -LVALUE. Sets `value` if the word holds one. */
static const RsOption *find_option(const Job *job, const char *word, const char **value)
{
	for (unsigned int i = 0; i < job->options->len; i++) {
		const RsOption *option = job->options->pdata[i];
		size_t end = 2 + strlen(option->name);

		if (word[1] == option->letter && (option->value || !word[2])) {
			*value = word[2] ? word + 2 : NULL;
			return option;
		}
		if (word[1] == '-' && g_str_has_prefix(word + 2, option->name) &&
		    (!word[end] || word[end] == '=')) {
			*value = word[end] ? word + end + 1 : NULL;
			return option;
		}
	}
	return NULL;
}

static void print_help(const Job *job)
{
	const Command *command = job->command;
	g_autofree char *usage = g_strconcat(
		"ringside ", job->command_is_implied ? "[COMMAND]" : command->name, NULL);
	g_autoptr(GOptionContext) context =
		g_option_context_new(command->operands ? command->operands : "[INPUT...]");
	g_autoptr(GArray) entries = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
	g_autofree char *help = NULL;

	for (unsigned int i = 0; i < job->options->len; i++) {
		const RsOption *option = job->options->pdata[i];
		GOptionEntry entry = { option->name, option->letter, .description = option->help,
				       .arg = option->value ? G_OPTION_ARG_STRING :
							      G_OPTION_ARG_NONE,
				       .arg_description = option->value };

		g_array_append_val(entries, entry);
	}
	g_option_context_add_main_entries(context, &g_array_index(entries, GOptionEntry, 0), NULL);
	g_set_prgname(usage);
	if (job->command_is_implied)
		describe_program(context);
	else
		describe_command(context, job);
	help = g_option_context_get_help(context, TRUE, NULL);
	g_print("%s", help);
}

static void add_value(Job *job, const RsOption *option, const char *value)
{
	GPtrArray *values = g_hash_table_lookup(job->values, option->name);

	if (!values || !option->repeats) {
		values = g_ptr_array_new_null_terminated(1, NULL, TRUE);
		g_hash_table_insert(job->values, (void *)option->name, values);
	}
	g_ptr_array_add(values, (void *)value);
}

/* GOption cannot read -j4, and getopt_long() would take import's --format for --formats. */
bool parse_arguments(Job *job, char **argv, GError **error)
{
	bool options_ended = false;

	argv += *argv != NULL;
	job_init(job, *argv ? find_command(*argv) : NULL);
	for (argv += !job->command_is_implied; *argv; argv++) {
		const char *word = *argv, *value = NULL;
		const RsOption *option;

		if (options_ended || word[0] != '-' || !word[1]) {
			g_ptr_array_add(job->operands, *argv);
			continue;
		}
		options_ended = g_str_equal(word, "--");
		if (options_ended)
			continue;
		if (strchr("h?", word[1]) ||
		    g_strv_contains(RS_WORDS("--help", "--help-all"), word)) {
			print_help(job);
			exit(EXIT_DONE);
		}
		option = find_option(job, word, &value);
		if (!option)
			return rs_fail(error, RS_ERROR_USAGE, "Unknown option %s", word);
		if (!value)
			value = option->value ? *++argv : "";
		if (!value)
			return rs_fail(error, RS_ERROR_USAGE, "Missing argument for %s", word);
		add_value(job, option, value);
	}
	return true;
}
