// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"

#include <glib.h>

#define TIMELINE "lanes", "segments", "levels"

const Command commands[] = {
	{
		.name = "report",
		.run = run_capture,
		.summary = "What happened: health, CPUs, top tasks, worst delays, hot functions",
		.examples = "  ringside trace.dat\n"
			    "  ringside report trace.dat -o report.html\n"
			    "  ringside report trace.dat --time +1s,+2s --relative\n"
			    "  ringside report trace.dat perf.data --offset perf.data=-250us\n",
		.tables = { "sources", "cpus", "tasks", "totals", "worst", "delays", "causes",
			    "functions", "event_counts", "commands" },
		.page_tables = { "properties", "latency", "histogram", "over_time", "tree", "chain",
				 "notes", "course", TIMELINE, "next" },
		.on_request = { "next" },
		.text_tables = { "sources", "health", "delays", "cpus", "tasks", "functions",
				 "event_counts", "next" },
		.text_rows = 5,
		.is_overview = true,
	},
	{
		.name = "info",
		.run = run_capture,
		.summary = "What is in the files, and which commands they can answer",
		.examples = "  ringside info trace.dat\n"
			    "  ringside info trace.dat --strict --decoder kbuffer --jobs 1\n"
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
		.options = OPTIONS_EVENTS,
		.text_rows = 40,
		.only_lists = true,
	},
	{
		.name = "sched",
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
		.on_request = { "over_time", "buckets" },
		.options = OPTIONS_LATENCY,
		.text_rows = 10,
	},
	{
		.name = "why",
		.run = run_capture,
		.summary = "The causes of the worst delays",
		.examples =
			"  ringside why trace.dat --task audio\n"
			"  ringside why trace.dat perf.data --kind marker --key request --top 1\n"
			"  ringside why trace.dat --at 11.69\n"
			"  ringside why trace.dat --summary --over 500us\n",
		.tables = { "delays", "causes", "chain", "notes" },
		.text_tables = { "delays" },
		.page_tables = { "sources", "course", TIMELINE },
		.on_request = { "timeline", "course", "summary", "summary_totals" },
		.options = OPTIONS_WHY,
		.text_rows = 10,
	},
	{
		.name = "callgraph",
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
		.options = OPTIONS_CALLGRAPH,
		.text_rows = 20,
	},
	{
		.name = "import",
		.run = run_capture,
		.summary = "Store the inputs as one capture, which Sysprof opens too",
		.examples = "  ringside import trace.dat perf.data --symfs root/ -o run.syscap\n"
			    "  ringside import trace.dat --time +10s,+12s --all-frames -o "
			    "stall.syscap\n"
			    "  ringside import perf.data --keep-stack-memory -o later.syscap\n",
		.options = OPTIONS_IMPORT,
		.stores = true,
	},
	{
		.name = "export",
		.run = run_capture,
		.summary = "A timeline for Perfetto, or for viewers of Chrome's JSON",
		.examples = "  ringside export trace.dat -o trace.pftrace\n"
			    "  ringside export trace.dat perf.data --time +1s,+2s -f chrome -o "
			    "part.json\n",
		.options = OPTIONS_EXPORT,
	},
	{
		.name = "query",
		.run = run_query,
		.operands = "SQL [INPUT... | STORE]",
		.summary = "SQL over any table or type of event, from traces or a store",
		.examples = "  ringside query 'select next_comm, count(*) from sched_switch group "
			    "by 1'\n"
			    "  ringside query --file worst.sql nightly.sqlite -f csv\n"
			    "  ringside query --schema trace.dat\n",
		.tables = { "result" },
		.text_tables = { "result" },
		.options = OPTIONS_QUERY,
	},
	{
		.name = "batch",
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
		.options = OPTIONS_BATCH,
		.text_rows = 20,
	},
	{
		.name = "merge",
		.run = run_merge,
		.operands = "STORE...",
		.summary = "One store from many",
		.examples = "  ringside merge -o all.sqlite part-*.sqlite\n",
		.options = OPTIONS_MERGE,
		.stores = true,
	},
	{
		.name = "diff",
		.run = run_diff,
		.operands = "BEFORE AFTER",
		.summary = "What changed between two traces, directories or stores, and why",
		.examples =
			"  ringside diff old.dat new.dat\n"
			"  ringside diff monday/ tuesday/ --kind wakeup,timer --fail-above 20%\n"
			"  ringside diff monday/ tuesday/ -o diff.html\n",
		.tables = { "changes" },
		.text_tables = { "changes" },
		.page_tables = { "histogram_changes", "tree_changes" },
		.on_request = { "histogram_changes", "tree_changes" },
		.options = OPTIONS_DIFF,
		.text_rows = 15,
	},
	{
		.name = "check",
		.run = run_check,
		.operands = "[DIRECTORY | TRACE]...",
		.summary = "Whether each trace keeps its budgets",
		.examples =
			"  ringside check --budget audio.ini trace.dat\n"
			"  ringside check --budget audio.ini nightly/ --timeout 30s -o junit.xml\n",
		.tables = { "violations", "rules", "traces" },
		.text_tables = { "rules" },
		.options = OPTIONS_CHECK,
		.text_rows = 20,
		.only_lists = true,
	},
	{
		.name = "snapshot",
		.run = run_snapshot,
		.operands = "[TRACEFS]",
		.summary = "Move a live tracefs's events into a directory; this consumes them",
		.examples = "  ringside snapshot -o stall\n"
			    "  ringside snapshot --live --instance audio --instance top -o stall\n",
		.options = OPTIONS_SNAPSHOT,
		.stores = true,
	},
};

const size_t n_commands = G_N_ELEMENTS(commands);

const Command *find_command(const char *name)
{
	for (size_t i = 0; i < n_commands; i++)
		if (g_str_equal(commands[i].name, name))
			return &commands[i];
	return NULL;
}
