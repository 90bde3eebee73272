// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/schema.h"

#include "base/fail.h"
#include "import/ftrace/event_format.h"

#define FORMATS_TO_TRY 64

void rs_schema_init(RsPool *pool, RsSchema *schema)
{
	*schema = (RsSchema){ .types_by_id = RS_POOL_NEW(pool, uint16_t, RS_MAX_EVENT_ID + 1) };
	rs_pool_add_growing(pool, &schema->decoders);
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
static bool bind_common(RsSchema *schema, const RsSource *source, bool swap, GError **error)
{
	g_autofree char *problem = NULL;

	/* With no formats, every record has an unknown id. */
	schema->common = (RsCommonFields){ .type = { 0, 2, RS_FIELD_INLINE, swap }, .size = 2 };
	for (unsigned int i = 0; i < MIN(source->types->len, FORMATS_TO_TRY); i++) {
		g_free(problem);
		problem = rs_common_fields_bind(&schema->common, rs_source_type(source, i), swap);
		if (!problem)
			break;
	}
	return !problem || rs_fail(error, RS_ERROR_INPUT, "%s", problem);
}

bool rs_schema_bind(RsSchema *schema, RsSource *source, unsigned int long_size, bool big_endian,
		    GError **error)
{
	bool swap = big_endian != RS_HOST_IS_BIG;

	source->long_size = long_size;
	source->big_endian = big_endian;
	source->list_fields = rs_format_list_fields;
	if (!bind_common(schema, source, swap, error))
		return false;

	schema->decoders = g_new0(RsEventDecoder, source->types->len);
	for (unsigned int i = 0; i < source->types->len; i++) {
		RsEventType *type = rs_source_type(source, i);

		schema->decoders[i].min_size = schema->common.size;
		rs_decoder_bind(&schema->decoders[i], type, long_size, swap);
		if (type->kind == RS_EVENT_SWITCH)
			rs_state_map_init(&schema->states, type->format);
	}
	return true;
}
