// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the parts of a trace.dat that both versions have, and version 7's section headers. */
#include <inttypes.h>

#include "base/fail.h"
#include "import/tracedat/private.h"

#define SECTION_COMPRESSED 1

bool rs_dat_fail_in(const char *part, GError **error)
{
	return rs_fail(error, RS_ERROR_INPUT, "cut short or damaged in its %s", part);
}

static char *read_named_text(RsReader *reader, const char *wanted)
{
	char name[16];

	rs_reader_string(reader, name, sizeof(name));
	reader->overran |= !g_str_equal(name, wanted);
	return rs_reader_text(reader, rs_reader_number(reader, 8), RS_MAX_FORMAT_SIZE);
}

bool rs_dat_read_headers(Dat *dat, RsReader *reader, GError **error)
{
	g_autofree char *header_page = read_named_text(reader, "header_page");
	RsPageLayout *layout = &dat->ftrace->layout;

	g_free(read_named_text(reader, "header_event"));
	if (reader->overran)
		return rs_dat_fail_in("page headers", error);
	layout->old_format = !*header_page;
	if (!layout->old_format && !rs_ftrace_read_header_page(layout, header_page))
		return rs_fail(error, RS_ERROR_INPUT,
			       "its header_page lacks a usable commit or data field");
	/* An older trace-cmd records the system's page size, even if the buffer's is larger. */
	layout->size = MAX(layout->size, dat->page_size);
	return true;
}

static void read_formats(Dat *dat, RsReader *reader, const char *system)
{
	for (uint64_t left = rs_reader_number(reader, 4); left && !reader->overran; left--)
		rs_schema_add(
			&dat->ftrace->schema, dat->ftrace->source, system,
			rs_reader_text(reader, rs_reader_number(reader, 8), RS_MAX_FORMAT_SIZE));
}

bool rs_dat_read_ftrace_formats(Dat *dat, RsReader *reader, GError **error)
{
	read_formats(dat, reader, "ftrace");
	return !reader->overran || rs_dat_fail_in("ftrace formats", error);
}

bool rs_dat_read_event_formats(Dat *dat, RsReader *reader, GError **error)
{
	for (uint64_t left = rs_reader_number(reader, 4); left && !reader->overran; left--) {
		char system[DAT_NAME_SIZE];

		rs_reader_string(reader, system, sizeof(system));
		read_formats(dat, reader, system);
	}
	return !reader->overran || rs_dat_fail_in("event formats", error);
}

void rs_dat_read_cmdlines(Dat *dat, RsReader *reader)
{
	g_autofree char *text =
		rs_reader_text(reader, rs_reader_number(reader, 8), RS_MAX_SECTION_SIZE);

	rs_ftrace_read_cmdlines(dat->ftrace, text);
}

bool rs_dat_set_cpus(Dat *dat, uint64_t count, GError **error)
{
	if (count > RS_MAX_CPUS)
		return rs_fail(error, RS_ERROR_INPUT, "it claims %" PRIu64 " CPUs; the limit is %d",
			       count, RS_MAX_CPUS);
	dat->ftrace->source->n_cpus = (unsigned int)count;
	return true;
}

DatBuffer *rs_dat_add_buffer(Dat *dat, const char *name)
{
	DatBuffer buffer = { .cpus = RS_POOL_ARRAY(dat->pool, DatCpu) };

	g_strlcpy(buffer.name, name, sizeof(buffer.name));
	g_array_append_val(dat->buffers, buffer);
	return &g_array_index(dat->buffers, DatBuffer, dat->buffers->len - 1);
}

void rs_dat_note_printk_formats(Dat *dat, RsReader *reader)
{
	RsReader formats = rs_reader_slice(reader, rs_reader_number(reader, 4));

	if (!reader->overran && formats.file)
		dat->ftrace->source->printk_formats =
			(RsBlob){ .file = formats.file,
				  .offset = formats.at,
				  .stored_size = rs_reader_left(&formats) };
}

bool rs_dat_read_section_header(const Dat *dat, uint64_t offset, DatSection *section)
{
	RsReader reader = rs_reader_of_file(dat->file, offset, dat->swap);

	section->id = (unsigned int)rs_reader_number(&reader, 2);
	section->compressed = rs_reader_number(&reader, 2) & SECTION_COMPRESSED;
	rs_reader_number(&reader, 4); /* its description */
	section->size = rs_reader_number(&reader, 8);
	section->offset = reader.at;
	return !reader.overran;
}
