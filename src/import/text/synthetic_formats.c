// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes the records that were made from text, as a kernel would in its event formats. */
#include "import/text/private.h"

static void append_field(GString *format, const char *declaration, const char *name, size_t offset,
			 size_t size, bool is_signed)
{
	g_string_append_printf(format, "\tfield:%s %s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
			       declaration, name, offset, size, is_signed);
}

static void append_own_fields(GString *format, const TextType *type)
{
	for (unsigned int i = 0; i < type->layout.count; i++) {
		const RsTextField *field = &type->layout.fields[i];
		size_t offset = sizeof(TextStart) + i * sizeof(TextSlot);
		bool is_address = field->kind == RS_VALUE_HEX || field->kind == RS_VALUE_POINTER ||
				  field->kind == RS_VALUE_FUNCTION;

		/* The function tracer's decoder needs parent_ip, even if it was never printed. */
		if (field->is_optional && !(type->found >> i & 1) &&
		    !g_str_equal(field->name, "parent_ip"))
			continue;
		if (field->kind == RS_VALUE_TEXT ||
		    (field->kind == RS_VALUE_ANY && type->not_numeric >> i & 1))
			append_field(format, "__data_loc char[]", field->name,
				     offset + offsetof(TextSlot, text), 4, false);
		else
			append_field(format, is_address ? "u64" : "s64", field->name, offset, 8,
				     !is_address);
	}
}

static char *describe(const TextType *type, const char *name, unsigned int id)
{
	GString *format = g_string_new(NULL);

	g_string_printf(format, "name: %s\nID: %u\nformat:\n", name, id);
	append_field(format, "u16", "common_type", offsetof(TextStart, type), 2, false);
	append_field(format, "u8", "common_flags", offsetof(TextStart, flags), 1, false);
	append_field(format, "s32", "common_pid", offsetof(TextStart, tid), 4, true);
	if (type->is_stack && g_str_equal(name, "user_stack"))
		append_field(format, "s32", "tgid", offsetof(TextStackRecord, pid), 4, true);
	if (type->is_stack)
		append_field(format, "u64", "caller[]", sizeof(TextStackRecord), 0, false);
	append_own_fields(format, type);
	g_string_append_printf(format, "\nprint fmt: %s\n", rs_event_pattern_states);
	return g_string_free(format, FALSE);
}

bool rs_text_has_type(const Text *text, const char *system, const char *name)
{
	for (unsigned int i = 0; i < text->types->len; i++) {
		const TextType *type = text->types->pdata[i];

		if (g_str_equal(type->name, name) && (!system || g_str_equal(type->system, system)))
			return true;
	}
	return false;
}

/* A request would count twice if both the blk tracer and its tracepoint showed it. */
static const char *system_of(const Text *text, const TextType *type)
{
	return g_str_equal(type->system, TEXT_BLK_SYSTEM) &&
			       !rs_text_has_type(text, "block", type->name) ?
		       "block" :
		       type->system;
}

/* The wake-up tracers start after the scheduler's wake event, so their own records stand in. */
static const char *adopt(const Text *text, const TextType *type)
{
	if (!g_str_equal(type->system, "ftrace"))
		return NULL;
	if (g_str_equal(type->name, "wakeup"))
		return "sched_waking";
	return g_str_equal(type->name, "context_switch") &&
			       !rs_text_has_type(text, NULL, "sched_switch") ?
		       "sched_switch" :
		       NULL;
}

static RsWeightKind weight_of(const char *event)
{
	bool is_clock = rs_scan_text(event, "cpu-clock") || rs_scan_text(event, "task-clock") ||
			rs_scan_text(event, "offcpu-time");

	return is_clock ? RS_WEIGHT_NS : RS_WEIGHT_EVENTS;
}

bool rs_text_bind(Text *text, GError **error)
{
	RsSource *source = text->source;

	for (unsigned int i = 0; i < text->types->len; i++) {
		const TextType *type = text->types->pdata[i];
		const char *adopted = adopt(text, type);

		rs_schema_add(text->schema, source, adopted ? "sched" : system_of(text, type),
			      describe(type, adopted ? adopted : type->name, i));
		rs_source_type(source, i)->printed =
			(RsField){ offsetof(TextStart, text), 4, RS_FIELD_DATA_LOC, false };
		rs_source_type(source, i)->is_sampled = text->dialect == TEXT_PERF;
	}
	if (!rs_schema_bind(text->schema, source, sizeof(uint64_t), RS_HOST_IS_BIG, error))
		return false;
	for (unsigned int i = 0; i < text->sample_types->len; i++) {
		const TextSampleType *type = &g_array_index(text->sample_types, TextSampleType, i);
		int index = rs_source_add_type(source, "perf", type->name, type->kind);

		if (type->has_periods)
			rs_source_type(source, (unsigned int)index)->weight = weight_of(type->name);
	}
	return true;
}
