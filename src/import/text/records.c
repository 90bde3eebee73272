// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the parts of a line to the event spool, as types, records and stacks. */
#include "import/text/private.h"

#include <inttypes.h>

#include "base/fail.h"

#define LONGEST_TEXT 60000 /* offsets in a record have 16 bits */
#define LONGEST_NAME 255
#define NOWHERE 0xffff
#define UNKNOWN_SYSTEM "unknown"

static TextType *make_type(RsPool *pool, RsStringView system, RsStringView name, const char *own,
			   bool is_opaque)
{
	TextType *type = RS_POOL_NEW(pool, TextType, 1);
	const RsEventPattern *known;
	const char *guess;

	type->name = g_strndup(name.start, name.length);
	known = is_opaque				   ? NULL :
		rs_string_view_is(system, TEXT_BLK_SYSTEM) ? &rs_blk_pattern :
							     rs_event_pattern_find(type->name, own);
	if (known && system.length && !rs_string_view_is(system, known->system))
		known = NULL;
	guess = known ? known->system : rs_event_pattern_guess_system(type->name);
	if (is_opaque || (!system.length && !guess))
		type->system = g_strdup(UNKNOWN_SYSTEM);
	else
		type->system =
			system.length ? g_strndup(system.start, system.length) : g_strdup(guess);
	type->role = rs_text_find_role(type->system, type->name);
	type->is_misspelt = !is_opaque && !known && rs_text_is_misspelt(type->name, own);
	type->is_printk = rs_string_view_is(name, "bprint") || rs_string_view_is(name, "bputs");
	rs_pool_add_growing(pool, &type->name);
	rs_pool_add_growing(pool, &type->system);
	rs_text_layout_init(pool, &type->layout, known);
	return type;
}

bool rs_text_has_room_for_type(Text *text)
{
	return !text->error &&
	       (text->types->len + text->sample_types->len < RS_MAX_TEXT_TYPES ||
		rs_fail(&text->error, RS_ERROR_INPUT, "more than the limit of %d kinds of event",
			RS_MAX_TEXT_TYPES));
}

/* An opaque type is only listed: having no system, it means nothing to any pass. */
static int find_type(Text *text, RsStringView system, RsStringView name, const char *own,
		     bool is_opaque)
{
	uint64_t digest = rs_digest_add_text(is_opaque, name.start, name.length);
	uint32_t id;

	digest = system.length ? rs_digest_add_text(digest, system.start, system.length) : digest;
	id = rs_map_find(&text->type_ids, digest);
	if (G_LIKELY(id))
		return (int)id - 1;
	/* An event without a pattern would take the escapes for its values. */
	if (!rs_string_view_is(name, "print"))
		rs_text_refuse_if_quoted(text, false);
	if (!rs_text_has_room_for_type(text))
		return TEXT_NO_TYPE;
	g_ptr_array_add(text->types, make_type(text->pool, system, name, own, is_opaque));
	rs_map_add(&text->type_ids, digest, text->types->len);
	return (int)text->types->len - 1;
}

static unsigned int find_named_instance(Text *text, RsStringView name)
{
	/* The CPUs' keys are small, so instances share their map, with the top bit set. */
	uint64_t key = rs_digest_add_text(0, name.start, name.length) | UINT64_C(1) << 63;
	uint32_t id = rs_map_find(&text->cpu_ids, key);

	if (!id) {
		id = text->instances->len;
		g_ptr_array_add(text->instances, g_strndup(name.start, name.length));
		rs_map_add(&text->cpu_ids, key, id);
	}
	return id;
}

RS_HOT_INLINE unsigned int find_instance(Text *text, RsStringView name)
{
	return G_LIKELY(!name.length) ? 0 : find_named_instance(text, name);
}

static uint32_t add_cpu(Text *text, unsigned int buffer, uint64_t cpu)
{
	TextCpu added = { .buffer = (uint16_t)buffer,
			  .number = (uint16_t)cpu,
			  .has_gap = text->has_wrapped };

	if (text->error)
		return 0;
	if (cpu >= RS_MAX_CPUS)
		return rs_fail(&text->error, RS_ERROR_INPUT,
			       "CPU %" PRIu64 " is past the limit of %d CPUs", cpu, RS_MAX_CPUS);
	if (buffer >= RS_MAX_INSTANCES)
		return rs_fail(&text->error, RS_ERROR_INPUT, "more than the limit of %d instances",
			       RS_MAX_INSTANCES);
	if (text->cpus->len == RS_MAX_STREAMS)
		return rs_fail(&text->error, RS_ERROR_INPUT,
			       "more than the limit of %d per-CPU buffers", RS_MAX_STREAMS);
	g_array_append_val(text->cpus, added);
	rs_map_add(&text->cpu_ids, (uint64_t)buffer * RS_MAX_CPUS + cpu, text->cpus->len);
	text->source->n_cpus = MAX(text->source->n_cpus, (unsigned int)cpu + 1);
	return text->cpus->len;
}

RS_HOT_INLINE TextCpu *find_cpu(Text *text, unsigned int buffer, uint64_t cpu)
{
	uint32_t id = cpu < RS_MAX_CPUS ?
			      rs_map_find(&text->cpu_ids, (uint64_t)buffer * RS_MAX_CPUS + cpu) :
			      0;

	id = G_LIKELY(id) ? id : add_cpu(text, buffer, cpu);
	return id ? &g_array_index(text->cpus, TextCpu, id - 1) : NULL;
}

TextCpu *rs_text_cpu(Text *text, RsStringView instance, uint64_t cpu)
{
	return find_cpu(text, find_instance(text, instance), cpu);
}

/* The kernel prints each task's name from saved_cmdlines, so this rebuilds that list. */
void rs_text_save_task(Text *text, const TextPrefix *prefix)
{
	TextSavedTask *saved = &text->saved[prefix->tid & (TEXT_SAVED_TASKS - 1)];
	void *tid = GINT_TO_POINTER(prefix->tid);
	RsStringView comm = prefix->comm;

	if (prefix->tid <= 0 || (!comm.length && prefix->pid <= 0) ||
	    (saved->tid == prefix->tid && saved->pid == prefix->pid &&
	     saved->length == comm.length &&
	     (!comm.length ||
	      !memcmp(saved->comm, comm.start, MIN(comm.length, sizeof(saved->comm))))))
		return;
	*saved = (TextSavedTask){ .tid = prefix->tid, .pid = prefix->pid, .length = comm.length };
	if (prefix->pid > 0)
		g_hash_table_insert(text->source->saved_pids, tid, GINT_TO_POINTER(prefix->pid));
	if (!comm.length)
		return;
	memcpy(saved->comm, comm.start, MIN(comm.length, sizeof(saved->comm)));
	if (comm.length <= LONGEST_NAME && !rs_string_view_is(comm, "<...>") &&
	    !rs_string_view_is(comm, "<unknown>"))
		g_hash_table_insert(text->source->saved_names, tid,
				    g_strndup(comm.start, comm.length));
}

/* Returns the room for the payload, or NULL past a limit. */
RS_HOT_INLINE void *add(Text *text, const TextPrefix *prefix, unsigned int buffer, TextRole role,
			RsEvent *event)
{
	bool has_cpu = prefix->cpu != TEXT_NO_CPU;
	TextCpu *cpu = has_cpu ? find_cpu(text, buffer, prefix->cpu) : NULL;

	if (has_cpu && !cpu)
		return NULL;
	if (G_UNLIKELY(cpu ? cpu->has_gap || cpu->breaks != text->breaks.count :
			     text->breaks.passed != text->breaks.count) &&
	    !prefix->is_unreadable)
		rs_text_close_gap(text, cpu, prefix->time);
	event->time = prefix->time;
	event->tid = prefix->tid;
	event->flags |= prefix->has_flags || !cpu ?
				prefix->flags & ~TEXT_NEED_RESCHED :
				rs_text_infer_flags(&cpu->context, role, prefix->tid);
	text->has_unflagged_wakes |= !prefix->has_flags && role == TEXT_WAKES;
	event->stream = (uint16_t)buffer;
	event->cpu = cpu ? cpu->number : RS_NO_CPU;
	text->clocks |= 1U << prefix->clock;
	if (cpu && !prefix->is_unreadable) {
		cpu->first_time = cpu->records++ ? cpu->first_time : prefix->time;
		cpu->position = rs_event_spool_count(text->spool) + 1;
		cpu->time = prefix->time;
	}
	return rs_event_spool_add(text->spool, event);
}

static TextStart start_of(const RsEvent *event)
{
	return (TextStart){ event->type, event->flags >> 3, 0, event->tid, NOWHERE };
}

static uint32_t place_of(size_t offset, size_t length)
{
	return (uint32_t)(length << 16 | offset);
}

static void write_record(Text *text, const TextPrefix *prefix, int index, const char *own,
			 const RsTextValues *values, bool has_texts)
{
	TextType *type = text->types->pdata[index];
	size_t fixed = sizeof(TextStart) + type->layout.count * sizeof(TextSlot);
	size_t length = strnlen(own, LONGEST_TEXT);
	RsEvent event = { .type = (uint16_t)index, .size = (uint32_t)(fixed + length) };
	TextStart *start =
		add(text, prefix, find_instance(text, prefix->instance), type->role, &event);
	TextSlot *slots;

	if (!start)
		return;
	*start = start_of(&event);
	start->flags |= (prefix->flags & TEXT_NEED_RESCHED) >> 3;
	start->preempt_count = prefix->preempt_count;
	start->text = place_of(fixed, length);
	slots = (TextSlot *)(start + 1);
	for (unsigned int i = 0; i < type->layout.count; i++) {
		const RsTextField *field = &type->layout.fields[i];
		size_t offset;

		slots[i] = (TextSlot){ field->is_one_if_absent, NOWHERE };
		if (!(values->found >> i & 1))
			continue;
		if (field->kind != RS_VALUE_TEXT &&
		    (field->kind != RS_VALUE_ANY || values->numeric >> i & 1))
			slots[i].number = values->numbers[i];
		if (!has_texts || (field->kind != RS_VALUE_TEXT && field->kind != RS_VALUE_ANY))
			continue;
		offset = MIN((size_t)(values->texts[i].start - own), length);
		slots[i].text =
			place_of(fixed + offset, MIN(values->texts[i].length, length - offset));
	}
	memcpy((char *)start + fixed, own, length);
	type->layout.is_settled = true;
	type->found |= values->found;
	type->not_numeric |= ~values->numeric;
	rs_text_save_task(text, prefix);
}

/* Until it has gathered enough entropy, the kernel prints words in place of pointers. */
static bool hides_pointers(const char *own)
{
	return strstr(own, "ptrval") != NULL;
}

int rs_text_add_event(Text *text, const TextPrefix *prefix, RsStringView system, RsStringView name,
		      const char *own)
{
	bool is_opaque = prefix->clock == TEXT_NO_TIME || prefix->cpu == TEXT_NO_CPU;
	int index = find_type(text, system, name, own, is_opaque);
	TextPrefix placed = *prefix;
	RsTextValues values;
	TextType *type;

	if (index == TEXT_NO_TYPE)
		return index;
	type = text->types->pdata[index];
	if (G_UNLIKELY(
		    type->is_misspelt || (text->is_unfinished && rs_text_may_lack_digits(own)) ||
		    !rs_text_read_fields(&type->layout, own, text->source->named_code, &values))) {
		placed.is_unreadable = type->is_misspelt || !hides_pointers(own);
		if (placed.is_unreadable)
			rs_text_note_unreadable(text, text->is_unfinished ? NULL : prefix);
		else
			rs_text_count_line(text, &text->hidden);
		/* The event is still listed, under an opaque type, which accepts any text. */
		index = text->is_unfinished ? TEXT_NO_TYPE :
					      find_type(text, system, name, own, true);
		if (index == TEXT_NO_TYPE)
			return index;
		type = text->types->pdata[index];
		rs_text_read_fields(&type->layout, own, text->source->named_code, &values);
	} else if (!type->layout.patterns) {
		text->open_line = text->line_number;
		text->is_printk = type->is_printk;
	}
	placed.cpu = prefix->cpu == TEXT_NO_CPU ? 0 : prefix->cpu;
	write_record(text, &placed, index, own, &values, true);
	if (type->role == TEXT_SWITCHES && system.length && text->dialect != TEXT_FTRACE &&
	    !text->target.has_idle && !text->error)
		rs_text_note_switch(text, rs_text_cpu(text, placed.instance, placed.cpu), type,
				    &values);
	return placed.is_unreadable ? TEXT_NO_TYPE : index;
}

void rs_text_add_values(Text *text, const TextPrefix *prefix, const char *system, const char *name,
			const char *own, const RsTextValues *values)
{
	bool is_opaque = prefix->clock == TEXT_NO_TIME;
	int index =
		find_type(text, rs_string_view_of(system), rs_string_view_of(name), own, is_opaque);

	if (index != TEXT_NO_TYPE)
		write_record(text, prefix, index, own, values, true);
}

void rs_text_add_call(Text *text, const TextPrefix *prefix, bool is_exit, const char *own,
		      const uint64_t *numbers, unsigned int count)
{
	int index =
		text->call_types[is_exit] ?
			(int)text->call_types[is_exit] - 1 :
			find_type(text, (RsStringView){ 0 },
				  rs_string_view_of(is_exit ? "funcgraph_exit" : "funcgraph_entry"),
				  "", false);
	RsTextValues values;

	text->call_types[is_exit] = (unsigned int)index + 1;
	values.found = values.numeric = (1U << count) - 1;
	memcpy(values.numbers, numbers, count * sizeof(*numbers));
	if (index != TEXT_NO_TYPE)
		write_record(text, prefix, index, own, &values, false);
}

void rs_text_add_switch(Text *text, const TextPrefix *prefix, int type, RsTaskState state)
{
	RsEvent event = { .kind = RS_EVENT_SWITCH, .type = (uint16_t)type, .sample.weight = state };

	add(text, prefix, 0, TEXT_NO_ROLE, &event);
	rs_text_save_task(text, prefix);
}

void rs_text_begin_stack(Text *text, const TextPrefix *prefix, TextStackKind kind)
{
	TextStack *stack = &text->stack;

	stack->kind = kind;
	stack->prefix = *prefix;
	stack->buffer = find_instance(text, prefix->instance);
	stack->count = 0;
	stack->context = 0;
	stack->has_fields = false;
	rs_text_save_task(text, prefix);
}

void rs_text_add_frame(Text *text, uint64_t frame)
{
	if (text->stack.count < RS_MAX_DEPTH)
		text->stack.frames[text->stack.count++] = frame;
}

static void write_stack(Text *text, const TextStack *stack)
{
	size_t size = stack->count * sizeof(uint64_t);
	RsStringView name =
		rs_string_view_of(stack->kind == TEXT_USER_STACK ? "user_stack" : "kernel_stack");
	/* A line of raw fields may have the same name. */
	int index = find_type(text, rs_string_view_of("ftrace"), name, "", false);
	RsEvent event = { .type = (uint16_t)index,
			  .size = (uint32_t)(sizeof(TextStackRecord) + size) };
	TextStackRecord *record;
	TextType *type;

	if (index == TEXT_NO_TYPE)
		return;
	record = add(text, &stack->prefix, stack->buffer, TEXT_NO_ROLE, &event);
	if (!record)
		return;
	type = text->types->pdata[index];
	type->is_stack = true;
	*record = (TextStackRecord){ start_of(&event), (uint32_t)stack->prefix.pid };
	memcpy(record->frames, stack->frames, size);
}

static void write_sample(Text *text, const TextStack *stack)
{
	size_t size = stack->count * sizeof(uint64_t);
	bool is_own = stack->kind == TEXT_SAMPLE;
	RsEvent event = { .kind = is_own ? RS_EVENT_SAMPLE : RS_EVENT_TRACEPOINT_SAMPLE,
			  .flags = is_own ? 0 : RS_EVENT_SECOND,
			  .type = (uint16_t)stack->type,
			  .size = (uint32_t)(sizeof(RsSample) + size),
			  .sample = { .weight = stack->weight, .pid = stack->prefix.pid } };
	RsSample *sample = add(text, &stack->prefix, stack->buffer, TEXT_NO_ROLE, &event);

	if (!sample)
		return;
	*sample = (RsSample){ .n_frames = stack->count };
	memcpy(sample->words, stack->frames, size);
}

void rs_text_end_stack(Text *text)
{
	TextStack *stack = &text->stack;

	if (text->error)
		stack->kind = TEXT_NO_STACK;
	if (stack->kind == TEXT_KERNEL_STACK || stack->kind == TEXT_USER_STACK) {
		write_stack(text, stack);
	} else if (stack->kind != TEXT_NO_STACK &&
		   (stack->prefix.clock != TEXT_NO_TIME || stack->count)) {
		/* Without a time, only its frames tell a sample from any other words. */
		write_sample(text, stack);
	} else if (stack->kind == TEXT_SAMPLE) {
		text->n_unread++;
		rs_text_move_lines(&stack->start, &text->unrelated);
	}
	stack->kind = TEXT_NO_STACK;
}
