// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"

#define TIMELINE "lanes", "segments", "levels"

/* Several commands take these, as they do those of engine/options.c. */
static const RsOption shared_options[] = {
	{ "format", "FORMAT", "text, json, csv, html; see COMMAND --help", .letter = 'f' },
	{ "output", "FILE", "Write here; the extension sets the format", .letter = 'o' },
	{ "table", "NAME", "Only this table (repeatable)", .repeats = true },
	{ "sort", "COLUMN", .help = "Sort by it; may end with :asc or :desc" },
	{ "strict", .help = "Exit with 4 if any event was lost" },
	{ "color", "WHEN", .help = "auto, always or never" },
	{ "version", .help = "Print the version" },
	{ "shard", "K/N", .help = "Only the Kth of N parts, chosen by path" },
	{ "files-from", "FILE", .help = "Read paths from here, one on each line" },
	{ "null", NULL, "Those paths end with NUL bytes", .letter = '0' },
	{ "timeout", "30s", .help = "Give up on a trace after this long" },
	{ 0 },
};

#define OPTIONS(...) ((const RsOption[]){ __VA_ARGS__, { 0 } })
#define SHARED(names) \
	{ \
		.name = (names) \
	}
#define CASES "kind key over pair by arch from"
#define STACKS "source event weight"
#define LISTS "shard files-from null timeout"
#define FILTERS "time relative cpu task pid instance"
#define INPUTS "formats kallsyms vmlinux symfs map-path debug-dir offset"
#define LAST "plugin strict color jobs no-cache decoder version"
#define USUAL "format output table top sort " FILTERS " " INPUTS " " LAST

const Command commands[] = {
	{
		.name = "report",
		.options = OPTIONS(SHARED(USUAL)),
		.prepare = prepare_report,
		.run = run_capture,
		.summary = "What happened: health, CPUs, top tasks, worst delays, hot functions",
		.examples = "  ringside trace.dat\n"
			    "  ringside report trace.dat -o report.html\n"
			    "  ringside report trace.dat --time +1s,+2s --relative\n"
			    "  ringside report trace.dat perf.data --offset perf.data=-250us\n",
		.tables = { "sources", "findings", "cpus", "tasks", "totals", "worst", "delays",
			    "causes", "longest", "functions", "event_counts", "commands" },
		.page_tables = { "properties", "latency", "histogram", "over_time", "tree", "chain",
				 "notes", "evidence", "course", TIMELINE, "next" },
		.on_request = { "next" },
		.text_tables = { "findings", "longest", "sources", "health", "cpus", "tasks",
				 "functions", "event_counts", "next" },
		.text_rows = 5,
	},
	{
		.name = "info",
		.options = OPTIONS(SHARED(USUAL)),
		.run = run_capture,
		.summary = "What is in the files, and which commands they can answer",
		.examples =
			"  ringside info trace.dat\n"
			"  ringside info trace.dat --strict --decoder kbuffer --jobs 1 --no-cache\n"
			"  ringside info trace.dat --plugin interrupts\n"
			"  ringside info --formats tracing/ cpu0.raw cpu1.raw\n",
		.tables = { "sources", "properties", "buffers", "event_counts", "missing_binaries",
			    "commands" },
		.text_tables = { "sources", "properties", "buffers", "event_counts",
				 "missing_binaries", "commands" },
		.text_rows = 40,
	},
	{
		.name = "events",
		.options = OPTIONS({ "event", "SYSTEM:NAME",
				     "Only these events; takes globs and commas", .repeats = true },
				   { "filter", "CONDITION",
				     "Only the records where 'next_pid == 42'", .repeats = true },
				   SHARED(USUAL)),
		.prepare = prepare_events,
		.run = run_capture,
		.summary = "The events, or the marks, counters, logs and files, as rows",
		.examples =
			"  ringside events trace.dat --time +1s,+1.01s --cpu 0\n"
			"  ringside events trace.dat --event 'sched:*' --filter 'next_pid == 42'\n"
			"  ringside events trace.dat --color always | less -R\n"
			"  ringside events capture.syscap --table marks --time +1s,+2s\n"
			"  ringside events trace.dat --table counters --output counters.csv\n",
		.tables = { "events" },
		.text_tables = { "events" },
		.on_request = { "marks", "counters", "logs", "files" },
		.text_rows = 40,
		.only_lists = true,
	},
	{
		.name = "sched",
		.options = OPTIONS(SHARED(USUAL)),
		.run = run_capture,
		.summary = "Who ran where: totals for each CPU and task, and spans",
		.examples = "  ringside sched trace.dat --sort runnable\n"
			    "  ringside sched trace.dat --pid 132 --format json\n"
			    "  ringside sched trace.dat --table spans --cpu 1 -o spans.csv\n",
		.tables = { "tasks", "cpus" },
		.text_tables = { "cpus", "tasks" },
		.page_tables = { "sources", TIMELINE },
		.on_request = { "spans", TIMELINE },
		.text_rows = 20,
	},
	{
		.name = "latency",
		.options = OPTIONS(SHARED(CASES),
				   { "over-time", .help = "Show how it moves through the trace" },
				   SHARED(USUAL)),
		.prepare = prepare_latency,
		.run = run_capture,
		.summary = "Distributions and worst cases of every kind of latency",
		.examples = "  ringside latency trace.dat --task 'irq/*'\n"
			    "  ringside latency trace.dat --from wakeup\n"
			    "  ringside latency trace.dat --kind all --arch arm64\n"
			    "  ringside latency trace.dat --kind syscall --key fsync --over-time\n"
			    "  ringside latency trace.dat --over 1ms --table worst -f json\n"
			    "  ringside latency trace.dat --pair i2c_write,i2c_result --by "
			    "adapter_nr\n",
		.tables = { "latency", "totals", "histogram", "worst" },
		.text_tables = { "totals", "histogram", "latency", "worst" },
		.page_tables = { "sources", "over_time" },
		.on_request = { "over_time", "periodic", "buckets" },
		.text_rows = 10,
	},
	{
		.name = "why",
		.options =
			OPTIONS(SHARED(CASES " at"),
				{ "summary", .help = "Add up the causes of all delays over 1ms" },
				SHARED(USUAL)),
		.prepare = prepare_why,
		.run = run_capture,
		.summary = "The causes of the worst delays",
		.examples =
			"  ringside why trace.dat --task audio\n"
			"  ringside why trace.dat perf.data --kind marker --key request --top 1\n"
			"  ringside why trace.dat --at 11.69\n"
			"  ringside why trace.dat --summary --over 500us\n",
		.tables = { "delays", "causes", "chain", "notes", "evidence" },
		.text_tables = { "delays" },
		.page_tables = { "sources", "course", "path", TIMELINE },
		.on_request = { "findings", "timeline", "course", "path", "summary",
				"summary_totals" },
		.text_rows = 10,
	},
	{
		.name = "callgraph",
		.options = OPTIONS(
			SHARED(STACKS " unfreed invert by-module callers callees min depth"),
			SHARED(USUAL)),
		.prepare = prepare_callgraph,
		.run = run_capture,
		.summary = "Where the time went: flat profile, call tree, callers and callees",
		.examples =
			"  ringside callgraph trace.dat --min 5% --depth 6\n"
			"  ringside callgraph trace.dat --callers schedule\n"
			"  ringside callgraph trace.dat --callees vfs_write --kallsyms kallsyms\n"
			"  ringside callgraph trace.dat --source offcpu --task ui\n"
			"  ringside callgraph perf.data --event cycles --weight samples --invert\n"
			"  ringside callgraph perf.data --by-module --vmlinux vmlinux\n"
			"  ringside callgraph perf.data --map-path /opt/app=build --debug-dir "
			"symbols\n"
			"  ringside callgraph capture.syscap --source allocations --unfreed\n"
			"  ringside callgraph trace.dat -o flame.svg\n"
			"  ringside callgraph trace.dat -f folded >stacks.txt\n",
		.tables = { "functions", "tree", "edges" },
		.text_tables = { "functions", "tree" },
		.page_tables = { "sources" },
		.text_rows = 20,
	},
	{
		.name = "import",
		.options = OPTIONS({ "all-frames", .help = "Give Sysprof every span and sample" },
				   { "keep-stack-memory",
				     .help = "Keep perf's stack copies, and their secrets" },
				   { "output", "FILE", "Write here", .letter = 'o' },
				   SHARED("time " INPUTS " strict jobs decoder version")),
		.prepare = prepare_import,
		.run = run_capture,
		.summary = "Store the inputs as one capture, which Sysprof opens too",
		.examples = "  ringside import trace.dat perf.data --symfs root/ -o run.syscap\n"
			    "  ringside import trace.dat --time +10s,+12s --all-frames -o "
			    "stall.syscap\n"
			    "  ringside import perf.data --keep-stack-memory -o later.syscap\n",
		.stores = "syscap",
	},
	{
		.name = "export",
		.options = OPTIONS(SHARED("format output " FILTERS " " INPUTS
					  " strict jobs no-cache decoder version")),
		.run = run_capture,
		.summary = "A timeline for Perfetto, or for viewers of Chrome's JSON",
		.examples = "  ringside export trace.dat -o trace.pftrace\n"
			    "  ringside export trace.dat perf.data --time +1s,+2s -f chrome -o "
			    "part.json\n",
		.own_formats_only = true,
	},
	{
		.name = "query",
		.options = OPTIONS(
			{ "file", "FILE", .help = "Read the SQL from here; - is standard input" },
			{ "schema", .help = "List the tables and their columns" },
			SHARED(CASES " " STACKS " format output table top " FILTERS),
			SHARED(INPUTS " " LAST)),
		.run = run_query,
		.operands = "SQL [INPUT... | STORE]",
		.summary = "SQL over any table or type of event, from traces or a store",
		.examples = "  ringside query 'select next_comm, count(*) from sched_switch group "
			    "by 1'\n"
			    "  ringside query --file worst.sql nightly.sqlite -f csv\n"
			    "  ringside query --schema trace.dat\n",
		.tables = { "result" },
		.text_tables = { "result" },
		.source = TABLES_OF_COMMAND,
	},
	{
		.name = "batch",
		.options = OPTIONS({ "run", "sched,latency", "The commands or tables to compute",
				     .repeats = true },
				   { "label", "KEY=VALUE",
				     "Tag the traces in the store (repeatable)", .repeats = true },
				   { "label-from", "PATTERN",
				     .help = "Tag them by path: '{board}/{kernel}/*'" },
				   { "retry", .help = "Analyse the traces that failed again" },
				   SHARED(LISTS " " CASES " " STACKS " " USUAL)),
		.prepare = prepare_batch,
		.run = run_batch,
		.operands = "[DIRECTORY | TRACE]...",
		.summary = "The same tables for every trace in an archive, into a store",
		.examples = "  ringside batch nightly/ -o nightly.sqlite --label-from "
			    "'{board}/{kernel}/*'\n"
			    "  ringside batch nightly/ -o nightly.sqlite --label commit=1a2b3c "
			    "--retry\n"
			    "  ringside batch nightly/ --run latency --shard 2/8 -o part-2.sqlite\n"
			    "  find . -name '*.dat' -print0 | ringside batch --files-from - --null "
			    "-f json\n",
		.tables = { "traces" },
		.text_tables = { "traces" },
		.text_rows = 20,
		.source = TABLES_OF_STORE,
		.stores = "sqlite",
	},
	{
		.name = "merge",
		.options = OPTIONS({ "output", "FILE", "Write here", .letter = 'o' },
				   SHARED("version")),
		.run = run_merge,
		.operands = "STORE...",
		.summary = "One store from many",
		.examples = "  ringside merge -o all.sqlite part-*.sqlite\n",
		.stores = "sqlite",
	},
	{
		.name = "diff",
		.options = OPTIONS({ "fail-above", "20%",
				     .help = "Exit with 1 on a significant rise above it" },
				   SHARED("timeout " CASES " " STACKS " " USUAL)),
		.run = run_diff,
		.operands = "BEFORE AFTER",
		.summary = "What changed between two traces, directories or stores, and why",
		.examples =
			"  ringside diff old.dat new.dat\n"
			"  ringside diff monday/ tuesday/ --kind wakeup,timer --fail-above 20%\n"
			"  ringside diff monday/ tuesday/ -o diff.html\n",
		.tables = { "changes" },
		.text_tables = { "changes", "health" },
		.page_tables = { "histogram_changes", "tree_changes" },
		.on_request = { "histogram_changes", "tree_changes" },
		.text_rows = 15,
		.source = TABLES_OF_COMMAND,
		.between_inputs = " \u2192 ",
	},
	{
		.name = "check",
		.options = OPTIONS(
			{ "budget", "FILE",
			  .help = "The rules, each with limits such as max=10ms" },
			SHARED(LISTS " arch from format output table top sort time relative cpu"),
			SHARED("instance " INPUTS " " LAST)),
		.run = run_check,
		.operands = "[DIRECTORY | TRACE]...",
		.summary = "Whether each trace keeps its budgets",
		.examples =
			"  ringside check --budget audio.ini trace.dat\n"
			"  ringside check --budget audio.ini nightly/ --timeout 30s -o junit.xml\n",
		.tables = { "violations", "rules", "traces" },
		.text_tables = { "rules" },
		.text_rows = 20,
		.only_lists = true,
		.source = TABLES_OF_COMMAND,
	},
	{
		.name = "snapshot",
		.options =
			OPTIONS({ "live", .help = "The live buffer, even if a snapshot was taken" },
				{ "output", "DIR", "Write here", .letter = 'o' },
				SHARED("instance kallsyms version")),
		.run = run_snapshot,
		.operands = "[TRACEFS]",
		.summary = "Move a live tracefs's events into a directory; this consumes them",
		.examples = "  ringside snapshot -o stall\n"
			    "  ringside snapshot --live --instance audio --instance top -o stall\n",
		.stores = "a directory",
	},
	{ 0 },
};

const Command *find_command(const char *name)
{
	for (const Command *command = commands; command->name; command++)
		if (g_str_equal(command->name, name))
			return command;
	return NULL;
}

GPtrArray *list_options(const Command *command)
{
	GPtrArray *options = g_ptr_array_new();

	for (const RsOption *entry = command->options; entry->name; entry++) {
		g_auto(GStrv) names = g_strsplit(entry->name, " ", 0);

		for (char **name = names; *name; name++) {
			const RsOption *option =
				entry->help ? entry : rs_find_option(shared_options, *name);

			option = option ? option : rs_find_option(rs_request_options, *name);
			g_assert(option);
			g_ptr_array_add(options, (void *)option);
		}
	}
	return options;
}
