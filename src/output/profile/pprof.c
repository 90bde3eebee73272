// SPDX-License-Identifier: GPL-2.0-or-later
/* A tree as pprof's profile.proto, gzipped. Samples go out as they come, and their names last. */
#include "base/text.h"
#include "output/gzip.h"
#include "output/profile/tree_reader.h"
#include "output/protobuf.h"
#include "output/writer.h"

#define PIECE_BYTES 65536

/* The numbers of the fields, message by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_COMMENT = 13,
	VALUE_TYPE = 1,
	VALUE_UNIT = 2,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
};

typedef struct {
	RsWriter writer;
	RsStacks stacks;
	RsGzip *gzip;
	GString *plain;
	RsNames *strings;
	uint32_t last_string;
	GArray *tasks; /* for each depth: the string that names the task so far, or 0 */
} Pprof;

/* Returns the text's index in the string table. pprof prints strings raw, so they are escaped. */
static uint32_t string_for(Pprof *pprof, const char *text)
{
	uint32_t index;

	if (!text || !*text)
		return 0;
	rs_append_escaped(g_string_truncate(pprof->writer.scratch, 0), text);
	index = rs_names_add(pprof->strings, pprof->writer.scratch->str, SIZE_MAX);
	pprof->last_string = MAX(pprof->last_string, index);
	return index;
}

static void pack(Pprof *pprof)
{
	if (pprof->plain->len < PIECE_BYTES)
		return;
	rs_gzip_pack(pprof->gzip, pprof->plain, false, pprof->writer.out.text);
	rs_out_drain(&pprof->writer.out);
}

static void begin(RsWriter *writer)
{
	Pprof *pprof = (Pprof *)writer;

	rs_stacks_init(&pprof->stacks, writer);
	pprof->gzip = rs_gzip_new(writer->pool);
	pprof->plain = rs_pool_string(writer->pool);
	pprof->strings = rs_pool_names(writer->pool);
	pprof->tasks = RS_POOL_ARRAY(writer->pool, uint32_t);
}

static void write_sample(Pprof *pprof, uint32_t task)
{
	const RsStacks *stacks = &pprof->stacks;
	GString *out = pprof->plain;
	size_t sample = rs_proto_open(out, PROFILE_SAMPLE);
	size_t part = rs_proto_open(out, SAMPLE_LOCATIONS);

	for (unsigned int depth = stacks->depth; depth; depth--)
		if (!rs_stacks_is_divider(stacks, rs_stacks_id_at(stacks, depth)))
			rs_proto_append_varint(out, rs_stacks_id_at(stacks, depth));
	rs_proto_close(out, part);
	rs_proto_number(out, SAMPLE_VALUE, stacks->own);
	if (task) {
		part = rs_proto_open(out, SAMPLE_LABEL);
		rs_proto_number(out, LABEL_KEY, string_for(pprof, "comm"));
		rs_proto_number(out, LABEL_TEXT, task);
		rs_proto_close(out, part);
	}
	rs_proto_close(out, sample);
	pack(pprof);
}

static void row(RsWriter *writer, const RsCell *cells)
{
	Pprof *pprof = (Pprof *)writer;
	RsStacks *stacks = &pprof->stacks;
	uint32_t task;

	rs_stacks_take(stacks, cells);
	task = string_for(pprof, cells[stacks->at.comm].text);
	if (!task && stacks->depth)
		task = g_array_index(pprof->tasks, uint32_t, stacks->depth - 1);
	g_array_set_size(pprof->tasks, stacks->depth);
	g_array_append_val(pprof->tasks, task);
	if (stacks->own)
		write_sample(pprof, task);
}

static void write_sample_type(Pprof *pprof)
{
	const RsStacks *stacks = &pprof->stacks;
	const char *type = stacks->unit ? stacks->unit : "samples", *unit = "count";
	size_t message = rs_proto_open(pprof->plain, PROFILE_SAMPLE_TYPE);

	if (rs_stacks_unit_is(stacks, "ns")) {
		type = "time";
		unit = "nanoseconds";
	} else if (rs_stacks_unit_is(stacks, "bytes")) {
		type = "space";
		unit = "bytes";
	}
	/* pprof merges and compares only profiles of one type, which keeps events apart. */
	if (stacks->event && !rs_stacks_unit_is(stacks, "samples"))
		type = stacks->event;
	rs_proto_number(pprof->plain, VALUE_TYPE, string_for(pprof, type));
	rs_proto_number(pprof->plain, VALUE_UNIT, string_for(pprof, unit));
	rs_proto_close(pprof->plain, message);
}

/* Returns the mapping's id. It sets has_functions, or pprof would look for the binary locally. */
static uint32_t mapping_for(Pprof *pprof, GHashTable *written, const char *module)
{
	uint32_t file = string_for(pprof, module), id = file + 1;

	if (g_hash_table_add(written, GUINT_TO_POINTER(id))) {
		size_t message = rs_proto_open(pprof->plain, PROFILE_MAPPING);

		rs_proto_number(pprof->plain, MAPPING_ID, id);
		rs_proto_number(pprof->plain, MAPPING_FILE, file);
		rs_proto_number(pprof->plain, MAPPING_HAS_FUNCTIONS, true);
		rs_proto_close(pprof->plain, message);
	}
	return id;
}

/* Each function has one location, with the same id. */
static void write_functions(Pprof *pprof)
{
	g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
	GString *out = pprof->plain;

	/* pprof takes the first mapping for the main program, which a system-wide profile lacks. */
	mapping_for(pprof, mappings, NULL);
	for (RsFunctionId id = 1; id < rs_stacks_end(&pprof->stacks); id++) {
		const RsFunction *function = rs_stacks_function(&pprof->stacks, id);
		uint32_t mapping = mapping_for(pprof, mappings, function->module);
		size_t message = rs_proto_open(out, PROFILE_LOCATION), line;

		rs_proto_number(out, LOCATION_ID, id);
		rs_proto_number(out, LOCATION_MAPPING, mapping);
		line = rs_proto_open(out, LOCATION_LINE);
		rs_proto_number(out, LINE_FUNCTION, id);
		rs_proto_close(out, line);
		rs_proto_close(out, message);

		message = rs_proto_open(out, PROFILE_FUNCTION);
		rs_proto_number(out, FUNCTION_ID, id);
		rs_proto_number(out, FUNCTION_NAME, string_for(pprof, function->name));
		rs_proto_close(out, message);
		pack(pprof);
	}
}

static void end(RsWriter *writer, G_GNUC_UNUSED uint64_t rows_left_out)
{
	Pprof *pprof = (Pprof *)writer;
	g_auto(GStrv) losses = rs_writer_losses(writer);

	write_sample_type(pprof);
	write_functions(pprof);
	if (writer->style.title)
		rs_proto_number(pprof->plain, PROFILE_COMMENT,
				string_for(pprof, writer->style.title));
	for (char **loss = losses; *loss; loss++)
		rs_proto_number(pprof->plain, PROFILE_COMMENT, string_for(pprof, *loss));
	rs_proto_text(pprof->plain, PROFILE_STRING, "");
	for (uint32_t index = 1; index <= pprof->last_string; index++) {
		rs_proto_text(pprof->plain, PROFILE_STRING, rs_names_get(pprof->strings, index));
		pack(pprof);
	}
	rs_gzip_pack(pprof->gzip, pprof->plain, true, writer->out.text);
}

const RsWriterClass rs_pprof_writer = {
	.size = sizeof(Pprof),
	.begin = begin,
	.row = row,
	.end = end,
};
