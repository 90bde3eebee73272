// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/arguments.h"

#include "analysis/latency/kinds.h"
#include "base/fail.h"
#include "base/text.h"
#include "cli/formats.h"
#include "cli/values.h"
#include "output/table/text_draw.h"

#define HELP_WIDTH 76

/* Values stay bytes: as strings, GOption would refuse those that the locale cannot convert. */
#define ONE G_OPTION_ARG_FILENAME
#define MANY G_OPTION_ARG_FILENAME_ARRAY
#define FLAG G_OPTION_ARG_NONE

typedef struct {
	const char *name;
	char letter;
	GOptionArg kind;
	size_t member;
	const char *value, *help;
	OptionGroup group;
} Option;

#define OPTIONS_TABLES (OPTIONS_QUERY | OPTIONS_BATCH | OPTIONS_DIFF)
#define OPTIONS_CASES (OPTIONS_LATENCY | OPTIONS_WHY | OPTIONS_TABLES)
#define OPTIONS_STACKS (OPTIONS_CALLGRAPH | OPTIONS_TABLES)
#define OPTIONS_LISTS (OPTIONS_BATCH | OPTIONS_CHECK)
#define AT(member) offsetof(Arguments, member)

static const Option options[] = {
	{ "file", 0, ONE, AT(file), "FILE", "Read the SQL from here; - is standard input",
	  OPTIONS_QUERY },
	{ "schema", 0, FLAG, AT(schema), NULL, "List the tables and their columns", OPTIONS_QUERY },
	{ "budget", 0, ONE, AT(budget), "FILE", "The rules, each with limits such as max=10ms",
	  OPTIONS_CHECK },
	{ "fail-above", 0, ONE, AT(fail_above), "20%", "Exit with 1 on a significant rise above it",
	  OPTIONS_DIFF },
	{ "run", 0, MANY, AT(runs), "sched,latency", "The commands or tables to compute",
	  OPTIONS_BATCH },
	{ "label", 0, MANY, AT(labels), "KEY=VALUE", "Tag the traces in the store (repeatable)",
	  OPTIONS_BATCH },
	{ "label-from", 0, ONE, AT(label_from), "PATTERN", "Tag them by path: '{board}/{kernel}/*'",
	  OPTIONS_BATCH },
	{ "retry", 0, FLAG, AT(retry), NULL, "Analyse the traces that failed again",
	  OPTIONS_BATCH },
	{ "shard", 0, ONE, AT(shard), "K/N", "Only the Kth of N parts, chosen by path",
	  OPTIONS_LISTS },
	{ "files-from", 0, ONE, AT(files_from), "FILE", "Read paths from here, one on each line",
	  OPTIONS_LISTS },
	{ "null", '0', FLAG, AT(null_separated), NULL, "Those paths end with NUL bytes",
	  OPTIONS_LISTS },
	{ "timeout", 0, ONE, AT(timeout), "30s", "Give up on a trace after this long",
	  OPTIONS_LISTS | OPTIONS_DIFF },

	{ "kind", 0, MANY, AT(kinds), "KIND", "The kinds below, with commas; or all",
	  OPTIONS_CASES },
	{ "key", 0, MANY, AT(keys), "NAME|GLOB", "Only this marker, syscall, IRQ, device...",
	  OPTIONS_CASES },
	{ "over", 0, ONE, AT(over), "1ms", "Only the cases that are longer", OPTIONS_CASES },
	{ "pair", 0, ONE, AT(pair), "START,END", "Measure from one event to another",
	  OPTIONS_CASES },
	{ "by", 0, ONE, AT(by), "FIELD", "What the two share: task (default), cpu, fields",
	  OPTIONS_CASES },
	{ "arch", 0, ONE, AT(arch), "NAME", "For syscall names, if the trace does not say",
	  OPTIONS_CASES | OPTIONS_CHECK },
	{ "from", 0, ONE, AT(from), "EVENT", "waking (default), or wakeup as trace-cmd does",
	  OPTIONS_CASES | OPTIONS_CHECK },
	{ "over-time", 0, FLAG, AT(over_time), NULL, "Show how it moves through the trace",
	  OPTIONS_LATENCY },
	{ "at", 0, ONE, AT(at), "TIME", "Only the delays under way then", OPTIONS_WHY },
	{ "summary", 0, FLAG, AT(summary), NULL, "Add up the causes of all delays over 1ms",
	  OPTIONS_WHY },

	{ "source", 0, ONE, AT(source), "KIND", "calls, samples, stacks, offcpu or allocations",
	  OPTIONS_STACKS },
	{ "event", 0, ONE, AT(event), "NAME", "The sampled event, if there are several",
	  OPTIONS_STACKS },
	{ "weight", 0, ONE, AT(weight), "KIND", "period (default), or samples", OPTIONS_STACKS },
	{ "unfreed", 0, FLAG, AT(unfreed), NULL, "Only the allocations that are never freed",
	  OPTIONS_CALLGRAPH },
	{ "invert", 0, FLAG, AT(invert), NULL, "Start the tree at the innermost frames",
	  OPTIONS_CALLGRAPH },
	{ "by-module", 0, FLAG, AT(by_module), NULL, "Show modules in place of functions",
	  OPTIONS_CALLGRAPH },
	{ "callers", 0, ONE, AT(callers), "FUNCTION", "Who calls this function or glob",
	  OPTIONS_CALLGRAPH },
	{ "callees", 0, ONE, AT(callees), "FUNCTION", "What this function or glob calls",
	  OPTIONS_CALLGRAPH },
	{ "min", 0, ONE, AT(min), "1%|2ms", "Leave out what is lighter (text's tree: 1%)",
	  OPTIONS_CALLGRAPH },
	{ "depth", 0, ONE, AT(depth), "N", "Cut the tree after N calls", OPTIONS_CALLGRAPH },

	{ "event", 0, MANY, AT(events), "SYSTEM:NAME", "Only these events; takes globs and commas",
	  OPTIONS_EVENTS },
	{ "filter", 0, MANY, AT(filters), "CONDITION", "Only the records where 'next_pid == 42'",
	  OPTIONS_EVENTS },

	{ "all-frames", 0, FLAG, AT(all_frames), NULL, "Give Sysprof every span and sample",
	  OPTIONS_IMPORT },
	{ "keep-stack-memory", 0, FLAG, AT(keep_stack_memory), NULL,
	  "Keep perf's stack copies, and their secrets", OPTIONS_IMPORT },

	{ "live", 0, FLAG, AT(live), NULL, "The live buffer, even if a snapshot was taken",
	  OPTIONS_SNAPSHOT },

	{ "format", 'f', ONE, AT(format), "FORMAT", "text, json, csv, html; see COMMAND --help",
	  0 },
	{ "output", 'o', ONE, AT(output), "FILE", "Write here; the extension sets the format", 0 },
	{ "table", 0, MANY, AT(tables), "NAME", "Only this table (repeatable)", 0 },
	{ "top", 0, ONE, AT(top), "N", "Only the top N rows; 0 for all", 0 },
	{ "sort", 0, ONE, AT(sort), "COLUMN", "Sort by it; may end with :asc or :desc", 0 },
	{ "time", 0, MANY, AT(times), "FROM,TO", "Trace seconds, or +1.5s from the start", 0 },
	{ "relative", 0, FLAG, AT(relative), NULL, "Print times from the start of the trace", 0 },
	{ "cpu", 0, MANY, AT(cpus), "0,2-3", "Only these CPUs", 0 },
	{ "task", 0, MANY, AT(tasks), "NAME|GLOB|TID", "Only these tasks (repeatable)", 0 },
	{ "pid", 0, MANY, AT(pids), "PID", "Only the threads of these processes", 0 },
	{ "instance", 0, MANY, AT(instances), "NAME", "Only this ftrace instance; the main is top",
	  0 },
	{ "formats", 0, ONE, AT(formats), "DIR",
	  "A tracefs copy or trace.dat that explains page files", 0 },
	{ "kallsyms", 0, ONE, AT(kallsyms), "FILE", "Kernel symbols, in place of the trace's", 0 },
	{ "vmlinux", 0, ONE, AT(vmlinux), "FILE", "The traced kernel's ELF file", 0 },
	{ "symfs", 0, ONE, AT(symfs), "DIR", "A copy of the traced machine's root", 0 },
	{ "map-path", 0, MANY, AT(path_maps), "FROM=TO", "Look in TO for the binaries in FROM", 0 },
	{ "debug-dir", 0, MANY, AT(debug_dirs), "DIR", "More debug files, or a build-id cache", 0 },
	{ "offset", 0, MANY, AT(offsets), "INPUT=TIME", "Move an input onto the others' clock", 0 },
	{ "plugin", 0, MANY, AT(plugins), "NAME|FILE",
	  "Add its tables: disks, interrupts, power...", 0 },
	{ "strict", 0, FLAG, AT(strict), NULL, "Exit with 4 if any event was lost", 0 },
	{ "color", 0, ONE, AT(colour), "WHEN", "auto, always or never", 0 },
	{ "jobs", 'j', ONE, AT(jobs), "N", "Threads to use; results do not depend on it", 0 },
	{ "decoder", 0, ONE, AT(decoder), "NAME", "Page decoder: auto, walk or kbuffer", 0 },
	{ "version", 0, FLAG, AT(version), NULL, "Print the version", 0 },
	{ G_OPTION_REMAINING, 0, MANY, AT(inputs), NULL, NULL, 0 },
};

static void *member_of(Arguments *arguments, const Option *option)
{
	return G_STRUCT_MEMBER_P(arguments, option->member);
}

static void append_names(GString *text, const char *const *names)
{
	for (; *names; names++)
		g_string_append_printf(text, " %s,", *names);
}

static void describe_command(GOptionContext *context, const Command *command)
{
	g_autoptr(GString) tables = g_string_new("Tables:");
	g_autoptr(GString) text = g_string_new(NULL);

	append_names(tables, command->tables);
	append_names(tables, command->on_request);
	if (command->options & OPTIONS_CASES) {
		g_autoptr(GString) kinds = g_string_new("Kinds:");

		for (const RsLatencyKind *kind = rs_latency_kinds; kind->name; kind++)
			g_string_append_printf(kinds, " %s%s", kind->name, kind[1].name ? "," : "");
		rs_draw_wrapped(text, kinds->str, 2, HELP_WIDTH);
		g_string_append(text, "\n\n");
	}
	if (!command->stores) {
		g_autoptr(GString) formats = g_string_new("Formats:");

		append_formats(formats, command);
		rs_draw_wrapped(text, formats->str, 2, HELP_WIDTH);
		g_string_append(text, "\n\n");
	}
	if (*command->tables) {
		rs_draw_wrapped(text, g_string_append(tables, " health")->str, 2, HELP_WIDTH);
		g_string_append(text, "\n\n");
	}
	g_string_append_printf(text, "Examples:\n%s", command->examples);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, text->str);
}

static void describe_program(GOptionContext *context)
{
	g_autoptr(GString) text = g_string_new("Analyses Linux kernel traces after the fact.\n\n"
					       "Commands:");

	for (size_t i = 0; i < n_commands; i++)
		g_string_append_printf(text, "\n  %-10s %s", commands[i].name, commands[i].summary);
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

static const Option *find_option(const char *word)
{
	for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++)
		if (word[0] == '-' && word[1] &&
		    (word[1] == option->letter ||
		     (word[1] == '-' && word[2] && g_str_equal(word + 2, option->name))))
			return option;
	return NULL;
}

/* The words for GOption: without the command, and with "-j4" as "-j 4", which it cannot read. */
static char **prepare_words(char **argv, bool has_command)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	bool is_value = false, options_ended = false;

	g_strv_builder_add(words, "ringside");
	for (char **word = argv + (*argv != NULL) + has_command; *word; word++) {
		const Option *option = is_value || options_ended ? NULL : find_option(*word);
		bool is_joined = option && (*word)[1] != '-' && (*word)[2];

		options_ended |= !is_value && g_str_equal(*word, "--");
		is_value = option && option->kind != FLAG && !is_joined;
		if (is_joined)
			g_strv_builder_add(words, (char[]){ '-', option->letter, '\0' });
		g_strv_builder_add(words, is_joined ? *word + 2 : *word);
	}
	return g_strv_builder_end(words);
}

static bool applies(const Option *option, const Command *command)
{
	static const char *const about_tables[] = { "format",	"table", "top",	   "sort",
						    "relative", "cpu",	 "task",   "pid",
						    "instance", "color", "plugin", NULL };

	if (command->options == OPTIONS_MERGE)
		return g_strv_contains(CHOICES("output", "version", G_OPTION_REMAINING),
				       option->name);
	if (command->options == OPTIONS_SNAPSHOT)
		return g_strv_contains(CHOICES("output", "instance", "live", "kallsyms", "version",
					       G_OPTION_REMAINING),
				       option->name);
	/* The budget chooses the tasks, and the SQL the rows and their order. */
	if (command->options == OPTIONS_CHECK &&
	    g_strv_contains(CHOICES("task", "pid"), option->name))
		return false;
	if (command->options == OPTIONS_QUERY && g_str_equal(option->name, "sort"))
		return false;
	if (command->options == OPTIONS_EXPORT &&
	    g_strv_contains(CHOICES("table", "top", "sort", "color", "plugin"), option->name))
		return false;
	if (command->stores && g_strv_contains(about_tables, option->name))
		return false;
	return !option->group || (option->group & command->options);
}

static GOptionEntry entry_for(Arguments *arguments, const Option *option)
{
	GOptionEntry entry = { .long_name = option->name,
			       .short_name = option->letter,
			       .arg = option->kind,
			       .arg_data = member_of(arguments, option),
			       .description = option->help,
			       .arg_description = option->value };

	if (option->member == AT(output) && arguments->command->stores)
		entry.description = "Write here";
	if (option->member == AT(output) && arguments->command->options == OPTIONS_SNAPSHOT)
		entry.arg_description = "DIR";
	return entry;
}

bool arguments_parse(Arguments *arguments, char **argv, GError **error)
{
	const Command *command = argv[0] && argv[1] ? find_command(argv[1]) : NULL;
	g_auto(GStrv) words = prepare_words(argv, command != NULL);
	g_autofree char *usage =
		g_strconcat("ringside ", command ? command->name : "[COMMAND]", NULL);
	g_autoptr(GOptionContext) context = g_option_context_new(
		command && command->operands ? command->operands : "[INPUT...]");
	GOptionEntry entries[G_N_ELEMENTS(options) + 1] = { 0 };
	g_autoptr(GError) complaint = NULL;
	size_t count = 0;

	*arguments = (Arguments){ .command = command ? command : &commands[0],
				  .command_is_implied = !command };
	for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++)
		if (applies(option, arguments->command))
			entries[count++] = entry_for(arguments, option);
	g_option_context_add_main_entries(context, entries, NULL);
	g_set_prgname(usage);
	if (command)
		describe_command(context, command);
	else
		describe_program(context);
	return g_option_context_parse_strv(context, &words, &complaint) ||
	       rs_fail(error, RS_ERROR_USAGE, "%s", complaint->message);
}

static char *spell(const Arguments *arguments, const char *const *names, bool are_wanted)
{
	GString *words = g_string_new(NULL);

	for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++) {
		const void *member = member_of((Arguments *)arguments, option);
		char *const one[] = { option->kind == ONE ? *(char *const *)member : NULL, NULL };
		char *const *values = option->kind == MANY ? *(char **const *)member : one;

		if (g_strv_contains(names, option->name) != are_wanted)
			continue;
		if (option->kind == FLAG && *(const gboolean *)member)
			g_string_append_printf(words, " --%s", option->name);
		for (; values && *values; values++) {
			g_string_append_printf(words, " --%s ", option->name);
			rs_append_shell_word(words, *values);
		}
	}
	return g_string_free(words, FALSE);
}

char *arguments_spell(const Arguments *arguments, const char *const *names)
{
	return spell(arguments, names, true);
}

char *arguments_spell_others(const Arguments *arguments, const char *const *names)
{
	return spell(arguments, names, false);
}

void arguments_clear(Arguments *arguments)
{
	for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++) {
		if (option->kind == ONE)
			g_free(*(char **)member_of(arguments, option));
		else if (option->kind == MANY)
			g_strfreev(*(char ***)member_of(arguments, option));
	}
}
