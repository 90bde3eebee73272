// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/schema.h"

#include "base/fail.h"
#include "import/ftrace/event_format.h"

#define FORMATS_TO_TRY 64

void rs_schema_init(RsSchema *schema)
{
	*schema = (RsSchema){ .types_by_id = g_new0(uint16_t, RS_MAX_EVENT_ID + 1) };
}

void rs_schema_clear(RsSchema *schema)
{
	g_free(schema->types_by_id);
	g_free(schema->decoders);
}

void rs_schema_add(RsSchema *schema, RsSource *source, const char *system, char *text)
{
	RsEventType type = { 0 };
	unsigned int id;

	if (!rs_format_identify(text, &type.name, &id) || schema->types_by_id[id]) {
		g_free(type.name);
		g_free(text);
		return;
	}
	type.system = g_strdup(system);
	type.format = text;
	g_array_append_val(source->types, type);
	schema->types_by_id[id] = (uint16_t)source->types->len;
}

/* All formats share these fields, so one damaged format need not cost the others. */
static bool bind_common(RsSchema *schema, const RsSource *source, struct tep_handle *tep, bool swap,
			GError **error)
{
	g_autofree char *problem = NULL;

	for (unsigned int i = 0; i < MIN(source->types->len, FORMATS_TO_TRY); i++) {
		const RsEventType *type = rs_source_type(source, i);
		struct tep_event *format = rs_format_parse(tep, type->system, type->format);

		if (!format)
			continue;
		g_free(problem);
		problem = rs_common_fields_bind(&schema->common, format, swap);
		if (!problem)
			return true;
	}
	if (source->types->len)
		return rs_fail(error, RS_ERROR_INPUT, "%s",
			       problem ? problem : "its event formats cannot be parsed");
	/* With no formats, every record has an unknown id. */
	schema->common = (RsCommonFields){ .type = { 0, 2, RS_FIELD_INLINE, swap }, .size = 2 };
	return true;
}

bool rs_schema_bind(RsSchema *schema, RsSource *source, unsigned int long_size, bool big_endian,
		    GError **error)
{
	bool swap = big_endian != RS_HOST_IS_BIG, bound;
	struct tep_handle *tep = tep_alloc();

	if (!tep)
		return rs_fail(error, RS_ERROR_INPUT, "out of memory");
	source->long_size = long_size;
	source->big_endian = big_endian;
	source->list_fields = rs_format_list_fields;
	tep_set_long_size(tep, (int)long_size);
	tep_set_file_bigendian(tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	bound = bind_common(schema, source, tep, swap, error);

	schema->decoders = g_new0(RsEventDecoder, source->types->len);
	for (unsigned int i = 0; bound && i < source->types->len; i++) {
		RsEventType *type = rs_source_type(source, i);
		const char *text = type->format;

		schema->decoders[i].min_size = schema->common.size;
		if (!rs_decoder_exists(type))
			continue;
		rs_decoder_bind(&schema->decoders[i], type,
				rs_format_parse(tep, type->system, text), long_size, swap);
		if (type->kind == RS_EVENT_SWITCH)
			rs_state_map_init(&schema->states, text);
	}
	tep_free(tep);
	return bound;
}
