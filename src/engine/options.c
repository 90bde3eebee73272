// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/options.h"

#include "analysis/latency/syscall_names.h"
#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"

#define FIELD(member) offsetof(RsRequest, member)
#define FIELD_OF(type, options, option) G_STRUCT_MEMBER(type, &(options)->request, (option)->field)
#define TAKER(name) \
	static bool name(RsOptions *options, G_GNUC_UNUSED const RsOption *option, \
			 G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)

int rs_choose(const char *what, const char *value, const char *const *choices, GError **error)
{
	g_autofree char *list = g_strjoinv(", ", (char **)choices);

	for (int i = 0; choices[i]; i++)
		if (g_str_equal(value, choices[i]))
			return i;
	rs_set_error(error, RS_ERROR_USAGE, "%s cannot be '%s'; it can be: %s", what, value, list);
	return -1;
}

static bool refuse(const RsOption *option, const char *wanted, const char *value, GError **error)
{
	return rs_fail(error, RS_ERROR_USAGE, "--%s takes %s, not '%s'", option->name, wanted,
		       value);
}

static bool parse_count(const RsOption *option, const char *value, unsigned int least,
			unsigned int most, unsigned int *count, GError **error)
{
	g_autofree char *wanted = g_strdup_printf("a number from %u to %u", least, most);
	guint64 number;

	if (!g_ascii_string_to_unsigned(value, 10, least, most, &number, NULL))
		return refuse(option, wanted, value, error);
	*count = (unsigned int)number;
	return true;
}

static bool check_directory(const RsOption *option, const char *path, GError **error)
{
	return g_file_test(path, G_FILE_TEST_IS_DIR) ||
	       rs_fail(error, RS_ERROR_USAGE, "--%s %s: there is no such directory", option->name,
		       path);
}

TAKER(set_flag)
{
	FIELD_OF(bool, options, option) = true;
	return true;
}

TAKER(set_text)
{
	FIELD_OF(const char *, options, option) = g_string_chunk_insert(options->texts, value);
	return true;
}

/* The field is a list that ends with NULL. */
TAKER(add_text)
{
	char ***list = &FIELD_OF(char **, options, option);
	size_t count = *list ? g_strv_length(*list) : 0;

	*list = g_renew(char *, *list, count + 2);
	(*list)[count] = g_string_chunk_insert(options->texts, value);
	(*list)[count + 1] = NULL;
	return true;
}

static bool join_text(RsOptions *options, const RsOption *option, const char *separator,
		      const char *value)
{
	const char *list = FIELD_OF(const char *, options, option);
	g_autofree char *longer = list ? g_strconcat(list, separator, value, NULL) : NULL;

	return set_text(options, option, list ? longer : value, NULL);
}

TAKER(add_kind)
{
	return join_text(options, option, ",", value);
}

TAKER(add_type)
{
	return join_text(options, option, " ", value);
}

TAKER(set_over)
{
	RsLatencyOptions *latency = &options->request.question.latency;
	int64_t over;

	if (!rs_parse_duration(value, 0, &over))
		return refuse(option, "a time such as 500us", value, error);
	latency->has_over = true;
	latency->over = over;
	return true;
}

TAKER(set_arch)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);

	for (const RsSyscallTable *table = rs_syscall_tables; table->arch; table++)
		g_ptr_array_add(names, (void *)table->arch);
	return rs_choose("--arch", value, (const char *const *)names->pdata, error) >= 0 &&
	       set_text(options, option, value, error);
}

TAKER(set_from)
{
	int choice = rs_choose("--from", value, RS_WORDS("waking", "wakeup"), error);

	if (choice >= 0)
		options->request.question.from_wakeup = choice;
	return choice >= 0;
}

TAKER(set_at)
{
	RsWhyOptions *why = &options->request.question.why;
	int64_t at;

	if (!rs_parse_duration(value + (*value == '+'), RS_NS_PER_SECOND, &at) || at >= RS_MAX_TIME)
		return refuse(option, "the trace's own seconds, or +1.5s from the start", value,
			      error);
	why->has_at = true;
	why->at_is_relative = *value == '+';
	why->at = at;
	return true;
}

TAKER(set_source)
{
	int choice =
		rs_choose("--source", value,
			  RS_WORDS("calls", "samples", "stacks", "allocations", "offcpu"), error);

	if (choice >= 0)
		options->request.question.callgraph.source = RS_STACKS_FROM_CALLS + choice;
	return choice >= 0;
}

TAKER(set_weight)
{
	int choice = rs_choose("--weight", value, RS_WORDS("period", "samples"), error);

	if (choice >= 0)
		options->request.question.callgraph.weigh_samples = choice;
	return choice >= 0;
}

TAKER(set_min)
{
	RsCallgraphOptions *callgraph = &options->request.question.callgraph;
	char *end;
	double percent = g_ascii_strtod(value, &end);
	bool is_share = end != value && percent >= 0 && percent <= 100 &&
			(g_str_equal(end, "%") || (!*end && percent == 0));
	int64_t ns = 0;

	if (!is_share && !rs_parse_duration(value, 0, &ns))
		return refuse(option, "a share such as 1% or a time such as 500us", value, error);
	callgraph->has_min = true;
	callgraph->min_share = is_share ? percent / 100 : 0;
	callgraph->min_ns = ns;
	return true;
}

TAKER(set_depth)
{
	return parse_count(option, value, 1, G_MAXINT32,
			   &options->request.question.callgraph.max_depth, error);
}

TAKER(set_top)
{
	RsQuestion *question = &options->request.question;
	unsigned int top = 0;

	if (!parse_count(option, value, 0, G_MAXINT32, &top, error))
		return false;
	options->request.view.top = top;
	question->why.delays = question->latency.worst_cases = top ? top : RS_ALL_ROWS;
	return true;
}

/* A list that is refused half way has left its mark, so it is tried on another filter first. */
static bool add_to_filter(RsOptions *options, bool (*add)(RsFilter *, const char *, GError **),
			  const char *value, GError **error)
{
	g_auto(RsFilter) trial = { 0 };

	return add(&trial, value, error) && add(&options->request.filter, value, error);
}

TAKER(add_window)
{
	return add_to_filter(options, rs_filter_add_window, value, error);
}

TAKER(add_cpus)
{
	return add_to_filter(options, rs_filter_add_cpus, value, error);
}

TAKER(add_pids)
{
	return add_to_filter(options, rs_filter_add_pids, value, error);
}

TAKER(add_task)
{
	rs_filter_add_task(&options->request.filter, value);
	return true;
}

TAKER(add_instance)
{
	rs_filter_add_instance(&options->request.filter, value);
	return true;
}

TAKER(set_directory)
{
	return check_directory(option, value, error) && set_text(options, option, value, error);
}

TAKER(add_directory)
{
	return check_directory(option, value, error) && add_text(options, option, value, error);
}

TAKER(add_path_map)
{
	if (*value == '=' || !strchr(value, '='))
		return refuse(option, "FROM=TO", value, error);
	return add_text(options, option, value, error);
}

TAKER(add_offset)
{
	const char *equals = strrchr(value, '='), *time = equals ? equals + 1 : value;
	RsOffset offset = { 0 };

	if (!rs_parse_duration(time + (*time == '-' || *time == '+'), RS_NS_PER_SECOND,
			       &offset.ns) ||
	    offset.ns >= RS_MAX_TIME)
		return refuse(option, "INPUT=TIME, such as perf.data=-1.5s", value, error);
	offset.ns = *time == '-' ? -offset.ns : offset.ns;
	if (equals)
		offset.path = g_string_chunk_insert_len(options->texts, value, equals - value);
	g_array_append_val(options->offsets, offset);
	options->request.offsets = &g_array_index(options->offsets, RsOffset, 0);
	options->request.n_offsets = options->offsets->len;
	return true;
}

TAKER(add_plugin)
{
	return rs_plugins_load(options->plugins, value, error);
}

TAKER(set_jobs)
{
	return parse_count(option, value, 1, RS_MAX_JOBS, &options->request.jobs, error);
}

TAKER(set_decoder)
{
	int choice = rs_choose("--decoder", value, RS_WORDS("auto", "walk", "kbuffer"), error);

	if (choice >= 0)
		options->request.decoder = (RsDecoder)choice;
	return choice >= 0;
}

#define LATENCY(member) FIELD(question.latency.member)
#define CALLGRAPH(member) FIELD(question.callgraph.member)

const RsOption rs_request_options[] = {
	{ "kind", "KIND", "The kinds below, with commas; or all", add_kind, LATENCY(kinds),
	  .repeats = true },
	{ "key", "NAME|GLOB", "Only this marker, syscall, IRQ, device...", add_text, LATENCY(keys),
	  .repeats = true },
	{ "over", "1ms", "Only the cases that are longer", .take = set_over },
	{ "pair", "START,END", "Measure from one event to another", set_text,
	  .field = LATENCY(pair) },
	{ "by", "FIELD", "What the two share: task (default), cpu, fields", set_text,
	  .field = LATENCY(pair_by) },
	{ "arch", "NAME", "For syscall names, if the trace does not say", set_arch,
	  .field = LATENCY(arch) },
	{ "from", "EVENT", "waking (default), or wakeup as trace-cmd does", .take = set_from },
	{ "at", "TIME", "Only the delays under way then", .take = set_at },

	{ "source", "KIND", "calls, samples, stacks, offcpu or allocations", .take = set_source },
	{ "event", "NAME", "The sampled event, if there are several", set_text,
	  .field = CALLGRAPH(event) },
	{ "weight", "KIND", "period (default), or samples", .take = set_weight },
	{ "unfreed", NULL, "Only the allocations that are never freed", set_flag,
	  .field = CALLGRAPH(unfreed) },
	{ "invert", NULL, "Start the tree at the innermost frames", set_flag,
	  .field = CALLGRAPH(inverted) },
	{ "by-module", NULL, "Show modules in place of functions", set_flag,
	  .field = CALLGRAPH(by_module) },
	{ "callers", "FUNCTION", "Who calls this function or glob", set_text,
	  .field = CALLGRAPH(callers) },
	{ "callees", "FUNCTION", "What this function or glob calls", set_text,
	  .field = CALLGRAPH(callees) },
	{ "min", "1%|2ms", "Leave out what is lighter (text's tree: 1%)", .take = set_min },
	{ "depth", "N", "Cut the tree after N calls", .take = set_depth },

	{ "type", "SYSTEM:NAME", "Only these records, for rs_trace_read()", add_type,
	  FIELD(question.records.types), .repeats = true },
	{ "top", "N", "Only the top N rows; 0 for all", .take = set_top },
	{ "time", "FROM,TO", "Trace seconds, or +1.5s from the start", add_window,
	  .repeats = true },
	{ "relative", NULL, "Print times from the start of the trace", set_flag,
	  .field = FIELD(view.relative) },
	{ "cpu", "0,2-3", "Only these CPUs", add_cpus, .repeats = true },
	{ "task", "NAME|GLOB|TID", "Only these tasks (repeatable)", add_task, .repeats = true },
	{ "pid", "PID", "Only the threads of these processes", add_pids, .repeats = true },
	{ "instance", "NAME", "Only this ftrace instance; the main is top", add_instance,
	  .repeats = true },
	{ "formats", "DIR", "A tracefs copy or trace.dat that explains page files", set_text,
	  .field = FIELD(formats) },
	{ "kallsyms", "FILE", "Kernel symbols, in place of the trace's", set_text,
	  .field = FIELD(kallsyms) },
	{ "vmlinux", "FILE", "The traced kernel's ELF file", set_text, .field = FIELD(vmlinux) },
	{ "symfs", "DIR", "A copy of the traced machine's root", set_directory,
	  .field = FIELD(symbols.paths.symfs) },
	{ "map-path", "FROM=TO", "Look in TO for the binaries in FROM", add_path_map,
	  FIELD(symbols.paths.path_maps), .repeats = true },
	{ "debug-dir", "DIR", "More debug files, or a build-id cache", add_directory,
	  FIELD(symbols.paths.debug_dirs), .repeats = true },
	{ "offset", "INPUT=TIME", "Move an input onto the others' clock", add_offset,
	  .repeats = true },
	{ "plugin", "NAME|FILE", "Add its tables: disks, interrupts, power...", add_plugin,
	  .repeats = true },
	{ "jobs", "N", "Threads to use; results do not depend on it", set_jobs, .letter = 'j' },
	{ "no-cache", NULL, "Neither read nor write ~/.cache/ringside", set_flag,
	  .field = FIELD(avoids_cache) },
	{ "decoder", "NAME", "Page decoder: auto, walk or kbuffer", .take = set_decoder },
	{ 0 },
};

const RsOption *rs_find_option(const RsOption *table, const char *name)
{
	for (; table->name; table++)
		if (g_str_equal(table->name, name))
			return table;
	return NULL;
}

RsOptions *rs_options_new(void)
{
	RsOptions *options = g_new0(RsOptions, 1);

	options->request.plugins = options->plugins = rs_plugins_new();
	options->request.question.more_kinds = options->plugins->kinds;
	options->offsets = g_array_new(FALSE, FALSE, sizeof(RsOffset));
	options->texts = g_string_chunk_new(256);
	return options;
}

void rs_options_free(RsOptions *options)
{
	if (!options)
		return;
	rs_filter_clear(&options->request.filter);
	g_free((void *)options->request.question.latency.keys);
	g_free((void *)options->request.symbols.paths.path_maps);
	g_free((void *)options->request.symbols.paths.debug_dirs);
	rs_plugins_free(options->plugins);
	g_array_unref(options->offsets);
	g_string_chunk_free(options->texts);
	g_free(options);
}

bool rs_open_kernel_symbols(RsCapture *capture, RsRequest *request, GError **error)
{
	RsSymbolOptions *symbols = &request->symbols;
	const char *vmlinux = request->vmlinux;

	if (request->kallsyms) {
		symbols->kallsyms = rs_capture_keep_file(
			capture, rs_file_open_or_spool(request->kallsyms, NULL, error));
		if (!symbols->kallsyms)
			return false;
	}
	if (vmlinux && rs_capture_keep_file(capture, rs_file_open(vmlinux, error)))
		symbols->vmlinux = rs_binary_open(&symbols->paths, vmlinux, error);
	return !vmlinux || symbols->vmlinux;
}

bool rs_options_set(RsOptions *options, const char *name, const char *value, GError **error)
{
	const RsOption *option = rs_find_option(rs_request_options, name);

	/* Only these are part of the library's interface. */
	if (!g_strv_contains(RS_WORDS("time", "cpu", "task", "pid", "instance", "kind", "key",
				      "over", "pair", "by", "top", "jobs", "symfs", "plugin",
				      "type"),
			     name))
		return rs_fail(error, RS_ERROR_USAGE, "there is no option '%s'", name);
	return option->take(options, option, value, error);
}
