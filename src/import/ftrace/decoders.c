// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/decoders.h"

#include "import/ftrace/event_format.h"
#include "model/stack_record.h"

#define FIELD_REACH UINT16_MAX

/* Field names, in the order of the indexes in decoders.h. A leading '?' makes one optional. */
typedef struct {
	const char *system, *name;
	RsEventKind kind;
	const char *numbers[RS_DECODER_FIELDS];
	const char *texts[2];
	const char *repeats;
} Description;

/* clang-format off */
#define WAKE_FIELDS { "pid", "?target_cpu", "?success" }, { "comm" }

static const Description descriptions[] = {
	{ "sched", "sched_switch", RS_EVENT_SWITCH,
	  { "prev_pid", "next_pid", "prev_state", "?prev_prio", "?next_prio" },
	  { "prev_comm", "next_comm" }, NULL },
	{ "sched", "sched_waking", RS_EVENT_WAKING, WAKE_FIELDS, NULL },
	{ "sched", "sched_wakeup", RS_EVENT_WAKEUP, WAKE_FIELDS, NULL },
	{ "sched", "sched_wakeup_new", RS_EVENT_WAKEUP_NEW, WAKE_FIELDS, NULL },
	{ "sched", "sched_migrate_task", RS_EVENT_MIGRATE,
	  { "pid", "dest_cpu", "?orig_cpu" }, { NULL }, NULL },
	{ "sched", "sched_process_fork", RS_EVENT_FORK, { "child_pid" }, { "child_comm" }, NULL },
	{ "task", "task_newtask", RS_EVENT_FORK,
	  { "pid", NULL, "?clone_flags" }, { "comm" }, NULL },
	{ "sched", "sched_process_exec", RS_EVENT_EXEC, { "pid", "?old_pid" }, { NULL }, NULL },
	{ "sched", "sched_process_exit", RS_EVENT_EXIT, { "pid" }, { "comm" }, NULL },
	{ "task", "task_rename", RS_EVENT_RENAME, { "?pid" }, { "newcomm" }, NULL },
	{ "ftrace", "funcgraph_entry", RS_EVENT_CALL_ENTRY, { "func", "depth" }, { NULL }, NULL },
	{ "ftrace", "fgraph_retaddr_entry", RS_EVENT_CALL_ENTRY,
	  { "func", "depth" }, { NULL }, NULL },
	{ "ftrace", "funcgraph_exit", RS_EVENT_CALL_EXIT, { "func", "depth" }, { NULL }, NULL },
	{ "ftrace", "function", RS_EVENT_CALL_HIT, { "ip", "parent_ip" }, { NULL }, NULL },
	{ "ftrace", "func_repeats", RS_EVENT_CALL_HIT, { "ip", "parent_ip" }, { NULL }, "count" },
	{ "ftrace", "print", RS_EVENT_MARKER, { NULL }, { "buf" }, NULL },
	{ "synthetic", "suspend_resume_minimal", RS_EVENT_SUSPEND, { "?start" }, { NULL }, NULL },
	{ "power", "cpu_frequency", RS_EVENT_FREQUENCY, { "state", "cpu_id" }, { NULL }, NULL },
	{ "power", "suspend_resume", RS_EVENT_SUSPEND, { "?start", "?action" }, { "action" }, NULL },
	{ "ftrace", "kernel_stack", RS_EVENT_STACK, { "caller", "?size" }, { NULL }, NULL },
	{ "ftrace", "user_stack", RS_EVENT_STACK, { "caller", NULL, "?tgid" }, { NULL }, NULL },
};
/* clang-format on */

typedef struct {
	const RsEventType *type;
	bool swap;
	unsigned int element_size; /* if not 0, an array stands for its first element */
	uint32_t min_size;
	char *problem; /* the first */
} Binder;

static void complain(Binder *binder, const char *name, const RsFieldLine *found)
{
	if (binder->problem)
		return;
	if (found)
		binder->problem = g_strdup_printf(
			"the field %s of %s has an impossible size or offset (size %u, offset %u)",
			name, binder->type->name, found->size, found->offset);
	else
		binder->problem = g_strdup_printf("the format of %s lacks the field %s",
						  binder->type->name, name);
}

static RsField bind_number(Binder *binder, const char *spec)
{
	const char *name = spec + (*spec == '?');
	RsFieldLine line,
		*found = rs_format_find_line(binder->type->format, name, &line) ? &line : NULL;
	/* Older kernels declare a stack without brackets, as a number of size 0. */
	bool is_array = found && binder->element_size && (found->is_array || !found->size);
	unsigned int size = found ? found->size : 0;

	if (is_array)
		size = binder->element_size;
	if (!found || (size != 1 && size != 2 && size != 4 && size != 8) ||
	    found->offset > FIELD_REACH - size) {
		if (found || *spec != '?')
			complain(binder, name, found);
		return (RsField){ 0 };
	}
	binder->min_size = MAX(binder->min_size, found->offset + (is_array ? 0 : size));
	return (RsField){ (uint16_t)found->offset, (uint16_t)size, RS_FIELD_INLINE, binder->swap };
}

/* A task's name is optional, since saved_cmdlines can stand in for it. */
static RsField bind_text(Binder *binder, const char *name)
{
	RsFieldLine line;

	if (!rs_format_find_line(binder->type->format, name, &line))
		return (RsField){ 0 };
	if (line.offset + line.size > FIELD_REACH ||
	    (line.size && line.storage != RS_FIELD_INLINE && line.size != 2 && line.size != 4)) {
		complain(binder, name, &line);
		return (RsField){ 0 };
	}
	binder->min_size = MAX(binder->min_size, line.offset + line.size);
	return (RsField){ (uint16_t)line.offset, (uint16_t)line.size,
			  line.size ? line.storage : RS_FIELD_REST, binder->swap };
}

char *rs_common_fields_bind(RsCommonFields *common, const RsEventType *type, bool swap)
{
	Binder binder = { .type = type, .swap = swap };
	RsField flags = bind_number(&binder, "?common_flags");

	common->flags_at = flags.offset;
	common->context_bits = flags.size == 1 ? RS_KERNEL_CONTEXT_BITS : 0;
	common->type = bind_number(&binder, "common_type");
	common->pid = bind_number(&binder, "common_pid");
	common->size = binder.min_size;
	return binder.problem;
}

static const Description *describe(const RsEventType *type)
{
	for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++)
		if (g_str_equal(descriptions[i].system, type->system) &&
		    g_str_equal(descriptions[i].name, type->name))
			return &descriptions[i];
	return NULL;
}

/* Android's vendors each have a copy of one event, with a choice of these fields. */
static void bind_drivers_marker(RsEventDecoder *decoder, RsEventType *type, Binder *binder)
{
	static const char *const events[] = { "tracing_mark_write", "panel_write_generic",
					      "mdp_trace_counter", "0", NULL };
	static const char *const names[] = { "trace_name", "name", "func_name", "counter_name" };
	RsField text[G_N_ELEMENTS(type->text)] = { 0 };
	RsMarkerFields fields;
	size_t n_names = 0;

	if (!g_strv_contains(events, type->name))
		return;
	fields = (RsMarkerFields){ .phase = bind_number(binder, "?trace_type"),
				   .flags = bind_number(binder, "?flag"),
				   .begins = bind_number(binder, "?trace_begin"),
				   .pid = bind_number(binder, "pid"),
				   .value = bind_number(binder, "?value") };
	if (!rs_field_exists(&fields.phase))
		fields.phase = bind_number(binder, "?type");
	for (size_t i = 0; i < G_N_ELEMENTS(names) && n_names < G_N_ELEMENTS(text); i++) {
		text[n_names] = bind_text(binder, names[i]);
		n_names += rs_field_exists(&text[n_names]);
	}
	if (n_names && !binder->problem) {
		memcpy(type->text, text, sizeof(text));
		type->marker = fields;
		decoder->kind = type->kind = RS_EVENT_MARKER;
		decoder->min_size = binder->min_size;
	}
	g_free(binder->problem);
}

void rs_decoder_bind(RsEventDecoder *decoder, RsEventType *type, unsigned int long_size, bool swap)
{
	const Description *description = describe(type);
	bool is_stack = description && description->kind == RS_EVENT_STACK;
	Binder binder = { type, swap, is_stack ? long_size : 0, decoder->min_size, NULL };

	if (!description) {
		bind_drivers_marker(decoder, type, &binder);
		return;
	}
	type->kind = description->kind;
	for (size_t i = 0; i < RS_DECODER_FIELDS; i++)
		if (description->numbers[i])
			decoder->fields[i] = bind_number(&binder, description->numbers[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(type->text); i++)
		if (description->texts[i])
			type->text[i] = bind_text(&binder, description->texts[i]);
	if (description->repeats)
		type->repeats = bind_number(&binder, description->repeats);
	if (is_stack)
		type->stack = decoder->fields[RS_STACK_FIRST];
	type->is_user_stack = g_str_equal(type->name, "user_stack");

	type->problem = binder.problem;
	if (!type->problem) {
		decoder->kind = description->kind;
		decoder->min_size = binder.min_size;
	}
}

static RsRecordResult decode_life(const RsField *fields, RsEvent *event)
{
	const RsField *pid = &fields[RS_LIFE_PID], *old_pid = &fields[RS_LIFE_OLD_PID];
	const RsField *flags = &fields[RS_LIFE_CLONE_FLAGS];

	/* Some kernels leave the pid out of task_rename, and mean the running task. */
	event->life.tid = rs_field_exists(pid) ? rs_read_tid(pid, event->payload) : event->tid;
	event->life.old_tid =
		rs_field_exists(old_pid) ? rs_read_tid(old_pid, event->payload) : event->life.tid;
	event->life.pid = RS_NO_PID;
	event->life.fork_kind = RS_FORK_UNKNOWN;
	if (rs_field_exists(flags))
		event->life.fork_kind = rs_field_unsigned(flags, event->payload) & RS_CLONE_THREAD ?
						RS_FORK_THREAD :
						RS_FORK_PROCESS;
	return rs_possible_if(event->life.tid >= 0 && event->life.old_tid >= 0);
}

static void decode_stack(const RsField *fields, RsEvent *event)
{
	event->sample.weight = 1;
	event->sample.pid = rs_field_exists(&fields[RS_STACK_PID]) ?
				    rs_read_tid(&fields[RS_STACK_PID], event->payload) :
				    RS_NO_PID;
	event->sample.n_frames =
		rs_stack_record_frames(&fields[RS_STACK_FIRST], &fields[RS_STACK_SIZE], event);
}

static RsRecordResult decode_suspend(const RsField *fields, RsEvent *event)
{
	const RsField *action = &fields[RS_SUSPEND_ACTION];

	if (!rs_field_exists(&fields[RS_SUSPEND_START]))
		return RS_RECORD_IGNORED;
	event->suspend.action =
		rs_field_exists(action) ? rs_field_unsigned(action, event->payload) : 0;
	event->suspend.begins = rs_field_unsigned(&fields[RS_SUSPEND_START], event->payload);
	return RS_RECORD_DECODED;
}

static uint16_t read_cpu(const RsField *field, const uint8_t *record)
{
	return (uint16_t)MIN(rs_field_exists(field) ? rs_field_unsigned(field, record) : RS_NO_CPU,
			     RS_NO_CPU);
}

static RsRecordResult decode_migration(const RsField *fields, RsEvent *event)
{
	event->wake.tid = rs_read_tid(&fields[RS_MIGRATE_PID], event->payload);
	event->wake.target_cpu = read_cpu(&fields[RS_MIGRATE_TO], event->payload);
	event->wake.from_cpu = read_cpu(&fields[RS_MIGRATE_FROM], event->payload);
	return rs_possible_if(event->wake.tid >= 0);
}

RsRecordResult rs_decode_other(const RsEventDecoder *decoder, RsEvent *event)
{
	const RsField *fields = decoder->fields;

	if (RS_KIND(event->kind) & RS_KINDS_LIFETIME)
		return decode_life(fields, event);
	if (event->kind == RS_EVENT_MIGRATE)
		return decode_migration(fields, event);
	if (event->kind == RS_EVENT_SUSPEND)
		return decode_suspend(fields, event);
	if (event->kind == RS_EVENT_CALL_HIT) {
		event->hit.address = rs_field_unsigned(&fields[RS_HIT_IP], event->payload);
		event->hit.return_address =
			rs_field_unsigned(&fields[RS_HIT_PARENT_IP], event->payload);
	} else if (event->kind == RS_EVENT_STACK) {
		decode_stack(fields, event);
	} else if (event->kind == RS_EVENT_FREQUENCY) {
		event->counter.integer =
			(int64_t)rs_field_unsigned(&fields[RS_FREQUENCY_KHZ], event->payload);
		event->counter.id =
			(uint32_t)rs_field_unsigned(&fields[RS_FREQUENCY_CPU], event->payload);
		event->counter.is_real = false;
	}
	return RS_RECORD_DECODED;
}
