// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/trace.h"

#include <inttypes.h>
#include <string.h>

#define FIRST_EVENT_ID 300
#define FUNCTION_SIZE 0x100
#define NO_PRINT_FORMAT "\"\""

#define COMMON_FIELDS \
	"unsigned short common_type; unsigned char common_flags; " \
	"unsigned char common_preempt_count; int common_pid"
#define SWITCH_FIELDS \
	"char prev_comm[16]; pid_t prev_pid; int prev_prio; long prev_state; " \
	"char next_comm[16]; pid_t next_pid; int next_prio"
#define WAKE_FIELDS "char comm[16]; pid_t pid; int prio; int target_cpu"
#define RECENT_STATES \
	"{ 0x01, \"S\" }, { 0x02, \"D\" }, { 0x04, \"T\" }, { 0x08, \"t\" }, { 0x10, \"X\" }, " \
	"{ 0x20, \"Z\" }, { 0x40, \"P\" }, { 0x80, \"I\" }"

static const struct {
	const char *system, *name, *fields;
} usual_events[] = {
	{ "sched", "sched_waking", WAKE_FIELDS },
	{ "sched", "sched_wakeup", WAKE_FIELDS },
	{ "sched", "sched_wakeup_new", WAKE_FIELDS },
	{ "sched", "sched_process_fork",
	  "char parent_comm[16]; pid_t parent_pid; char child_comm[16]; pid_t child_pid" },
	{ "sched", "sched_process_exec", "__data_loc char[] filename; pid_t pid; pid_t old_pid" },
	{ "sched", "sched_process_exit", "char comm[16]; pid_t pid; int prio" },
	{ "task", "task_rename", "pid_t pid; char oldcomm[16]; char newcomm[16]" },
	{ "test", "tick", "int number" },
	{ "ftrace", "function", "unsigned long ip; unsigned long parent_ip" },
	{ "ftrace", "funcgraph_entry", "unsigned long func; int depth" },
	{ "ftrace", "funcgraph_exit",
	  "unsigned long func; int depth; unsigned int overrun; "
	  "unsigned long long calltime; unsigned long long rettime" },
	{ "ftrace", "kernel_stack", "int size; unsigned long caller[8]" },
};

static void free_instance(void *data)
{
	Instance *instance = data;

	for (unsigned int cpu = 0; cpu < TRACE_MAX_CPUS; cpu++)
		ring_free(instance->rings[cpu]);
	g_free(instance);
}

static TraceConfig with_defaults(TraceConfig config)
{
	config.compression = config.compression ?: "none";
	config.layout.page_size = config.layout.page_size ?: 4096;
	config.layout.long_size = config.layout.long_size ?: 8;
	config.user_long_size = config.user_long_size ?: config.layout.long_size;
	config.cpus = config.cpus ?: 1;
	config.clock = config.clock ?: "local";
	return config;
}

Trace *trace_new(const TraceConfig *config)
{
	Trace *trace = g_new(Trace, 1);

	*trace = (Trace){
		.config = with_defaults(*config),
		.formats = g_ptr_array_new_with_free_func((GDestroyNotify)event_format_free),
		.instances = g_ptr_array_new_with_free_func(free_instance),
		.options = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref),
		.kallsyms = g_string_new(NULL),
		.cmdlines = g_string_new(NULL),
		.tgids = g_string_new(NULL),
		.functions = g_ptr_array_new_with_free_func(g_free),
		.prios = g_hash_table_new(NULL, NULL),
		.names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	trace_add_instance(trace, "", trace->config.clock);
	trace_set_name(trace, 0, "swapper");
	trace_define_states(trace, RECENT_STATES, 256);
	for (size_t i = 0; i < G_N_ELEMENTS(usual_events); i++)
		trace_define(trace, usual_events[i].system, usual_events[i].name,
			     usual_events[i].fields, NO_PRINT_FORMAT);
	return trace;
}

void trace_free(Trace *trace)
{
	g_ptr_array_unref(trace->formats);
	g_ptr_array_unref(trace->instances);
	g_ptr_array_unref(trace->options);
	g_string_free(trace->kallsyms, TRUE);
	g_string_free(trace->cmdlines, TRUE);
	g_string_free(trace->tgids, TRUE);
	g_ptr_array_unref(trace->functions);
	g_hash_table_unref(trace->prios);
	g_hash_table_unref(trace->names);
	g_free(trace);
}

EventFormat *trace_format(const Trace *trace, const char *name)
{
	for (unsigned int i = 0; i < trace->formats->len; i++) {
		EventFormat *format = trace->formats->pdata[i];

		if (g_str_equal(format->name, name))
			return format;
	}
	return NULL;
}

void trace_define(Trace *trace, const char *system, const char *name, const char *fields,
		  const char *print_format)
{
	const char *more = trace->config.more_common_fields;
	g_autofree char *all =
		g_strconcat(COMMON_FIELDS ";", more ?: "", more ? ";" : "", fields, NULL);
	EventFormat *old = trace_format(trace, name);
	unsigned int id = old ? old->id : FIRST_EVENT_ID + trace->formats->len;

	g_ptr_array_remove(trace->formats, old);
	g_ptr_array_add(trace->formats, event_format_new(&trace->config.layout, system, name, id,
							 all, print_format ?: NO_PRINT_FORMAT));
}

void trace_edit_format(Trace *trace, const char *name, const char *from, const char *to)
{
	unsigned int replaced = g_string_replace(trace_format(trace, name)->text, from, to, 1);

	g_assert_cmpuint(replaced, ==, 1);
}

void trace_define_states(Trace *trace, const char *table, unsigned int preempted)
{
	g_autoptr(GString) print = g_string_new(NULL);

	g_string_printf(print,
			"\"prev_pid=%%d prev_state=%%s%s ==> next_pid=%%d\", REC->prev_pid, ",
			preempted ? "%s" : "");
	if (preempted)
		g_string_append_printf(
			print,
			"REC->prev_state & (%u-1) ? __print_flags(REC->prev_state & (%u-1), \"|\", "
			"%s) : \"R\", REC->prev_state & %u ? \"+\" : \"\"",
			preempted, preempted, table, preempted);
	else
		g_string_append_printf(
			print,
			"REC->prev_state ? __print_flags(REC->prev_state, \"|\", %s) : \"R\"",
			table);
	g_string_append(print, ", REC->next_pid");
	trace_define(trace, "sched", "sched_switch", SWITCH_FIELDS, print->str);
}

void trace_add_instance(Trace *trace, const char *name, const char *clock)
{
	trace->instance = g_new(Instance, 1);
	trace->instance->name = name;
	trace->instance->clock = clock;
	for (unsigned int cpu = 0; cpu < TRACE_MAX_CPUS; cpu++)
		trace->instance->rings[cpu] = ring_new(&trace->config.layout);
	g_ptr_array_add(trace->instances, trace->instance);
}

void trace_add_option(Trace *trace, unsigned int id, const void *data, size_t size)
{
	Bytes option = bytes_new(trace->config.layout.big_endian);

	put_number(&option, 2, id);
	put_number(&option, 4, size);
	put_data(&option, data, size);
	g_ptr_array_add(trace->options, option.array);
}

void trace_add_text_option(Trace *trace, unsigned int id, const char *text)
{
	trace_add_option(trace, id, text, strlen(text) + 1);
}

uint64_t trace_address(Trace *trace, const char *function)
{
	unsigned int long_size = trace->config.layout.long_size, index = trace->functions->len;
	bool known =
		g_ptr_array_find_with_equal_func(trace->functions, function, g_str_equal, &index);
	uint64_t address = (long_size == 8 ? UINT64_C(0xffffffff81000000) : 0xc1000000) +
			   index * FUNCTION_SIZE;

	if (!known) {
		g_ptr_array_add(trace->functions, g_strdup(function));
		g_string_append_printf(trace->kallsyms, "%" PRIx64 " T %s\n", address, function);
	}
	return address;
}

void trace_set_name(Trace *trace, int tid, const char *name)
{
	g_hash_table_insert(trace->names, GINT_TO_POINTER(tid), g_strdup(name));
}

const char *trace_name(Trace *trace, int tid)
{
	void *key = GINT_TO_POINTER(tid);

	if (!g_hash_table_contains(trace->names, key)) {
		g_hash_table_insert(trace->names, key, g_strdup_printf("task%d", tid));
		g_string_append_printf(trace->cmdlines, "%d task%d\n", tid, tid);
	}
	return g_hash_table_lookup(trace->names, key);
}

void trace_set_prio(Trace *trace, int tid, int prio)
{
	g_hash_table_insert(trace->prios, GINT_TO_POINTER(tid), GINT_TO_POINTER(prio + 2));
}

int trace_prio(const Trace *trace, int tid)
{
	int kept = GPOINTER_TO_INT(g_hash_table_lookup(trace->prios, GINT_TO_POINTER(tid)));

	return kept ? kept - 2 : USUAL_PRIO;
}

Ring *trace_ring(const Trace *trace, unsigned int cpu)
{
	g_assert(cpu < trace->config.cpus);
	return trace->instance->rings[cpu];
}

void trace_record(Trace *trace, unsigned int cpu, uint64_t time, int common_pid, const char *event,
		  const Value *values)
{
	const EventFormat *format = trace_format(trace, event);
	g_auto(Bytes) record = event_format_blank(format, &trace->config.layout);

	/* The kernel saves the name of every task that writes a record. */
	if (common_pid > 0)
		trace_name(trace, common_pid);
	event_format_fill(
		format, &record,
		VALUES(NUMBER("common_type", format->id), NUMBER("common_flags", trace->flags),
		       NUMBER("common_preempt_count", 0), NUMBER("common_pid", common_pid)));
	event_format_fill(format, &record, values);
	ring_record(trace_ring(trace, cpu), time, record.array->data, record.array->len);
}
