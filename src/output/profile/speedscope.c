// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A tree in speedscope's own format. As an "evented" profile, a node is an opening and a closing,
 * so no stack is spelled out and nothing is held back but the names.
 */
#include <ringside/version.h>

#include "base/digits.h"
#include "base/json_text.h"
#include "base/numbers.h"
#include "output/profile/tree_reader.h"
#include "output/writer.h"

typedef struct {
	RsFunctionId function;
	int64_t own;
} OpenFrame;

typedef struct {
	RsWriter writer;
	RsStacks stacks;
	GArray *open; /* from depth 1 */
	int64_t position;
	bool has_events;
} Speedscope;

static void write_event(Speedscope *scope, char type, RsFunctionId function)
{
	GString *out = scope->writer.out.text;

	g_string_append(out, scope->has_events ? ",\n{\"type\":\"" : "\n{\"type\":\"");
	g_string_append(g_string_append_c(out, type), "\",\"frame\":");
	rs_append_signed(out, function - 1);
	rs_append_signed(g_string_append(out, ",\"at\":"), scope->position);
	g_string_append_c(out, '}');
	scope->has_events = true;
}

static void close_down_to(Speedscope *scope, unsigned int count)
{
	while (scope->open->len > count) {
		const OpenFrame *frame =
			&g_array_index(scope->open, OpenFrame, scope->open->len - 1);

		rs_accumulate(&scope->position, frame->own);
		write_event(scope, 'C', frame->function);
		g_array_set_size(scope->open, scope->open->len - 1);
	}
}

static void begin(RsWriter *writer)
{
	Speedscope *scope = (Speedscope *)writer;
	GString *out = writer->out.text;

	rs_stacks_init(&scope->stacks, writer);
	scope->open = RS_POOL_ARRAY(writer->pool, OpenFrame);
	g_string_append(out,
			"{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
			"\"exporter\":\"ringside " RS_VERSION "\",\n\"name\":");
	rs_append_json_text(out, writer->style.title ? writer->style.title : "Ringside");
	g_string_append(out, ",\n\"profiles\":[{\"type\":\"evented\",\"events\":[");
}

static void row(RsWriter *writer, const RsCell *cells)
{
	Speedscope *scope = (Speedscope *)writer;
	RsStacks *stacks = &scope->stacks;
	OpenFrame frame;

	rs_stacks_take(stacks, cells);
	if (!stacks->depth || !stacks->total)
		return;
	frame = (OpenFrame){ rs_stacks_id_at(stacks, stacks->depth), stacks->own };
	close_down_to(scope, stacks->depth - 1);
	write_event(scope, 'O', frame.function);
	g_array_append_val(scope->open, frame);
}

static void write_frames(Speedscope *scope)
{
	GString *out = scope->writer.out.text;

	for (RsFunctionId id = 1; id < rs_stacks_end(&scope->stacks); id++) {
		const RsFunction *function = rs_stacks_function(&scope->stacks, id);

		rs_append_json_text(g_string_append(out, id > 1 ? ",\n{\"name\":" : "\n{\"name\":"),
				    function->name);
		if (function->module)
			rs_append_json_text(g_string_append(out, ",\"file\":"), function->module);
		g_string_append_c(out, '}');
		rs_out_drain(&scope->writer.out);
	}
}

static void end(RsWriter *writer, G_GNUC_UNUSED uint64_t rows_left_out)
{
	Speedscope *scope = (Speedscope *)writer;
	const RsStacks *stacks = &scope->stacks;
	GString *out = writer->out.text;
	const char *unit = rs_stacks_unit_is(stacks, "ns")    ? "nanoseconds" :
			   rs_stacks_unit_is(stacks, "bytes") ? "bytes" :
								"none";
	const char *measure = rs_stacks_unit_is(stacks, "ns") ? "time" : stacks->unit;
	g_autoptr(GString) name = g_string_new(measure ? measure : "nothing");
	g_auto(GStrv) losses = rs_writer_losses(writer);

	if (stacks->event)
		g_string_append_printf(name, " of %s", stacks->event);
	/* The name is the only text from the file that speedscope shows above its graphs. */
	if (*losses)
		g_string_append_printf(name, ". %s", *losses);
	close_down_to(scope, 0);
	rs_append_json_text(g_string_append(out, "],\n\"name\":"), name->str);
	g_string_append_printf(out,
			       ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" G_GINT64_FORMAT
			       "}],\n\"shared\":{\"frames\":[",
			       unit, scope->position);
	write_frames(scope);
	g_string_append(out, "]}}\n");
}

const RsWriterClass rs_speedscope_writer = {
	.size = sizeof(Speedscope),
	.begin = begin,
	.row = row,
	.end = end,
};
