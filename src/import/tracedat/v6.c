// SPDX-License-Identifier: GPL-2.0-or-later
/* Version 6: one block after another, then the options, then a table of CPUs for each instance. */
#include "import/tracedat/private.h"

#define TAG_SIZE 10
#define LONGEST_CLOCK_TEXT 4096

static void read_tag(RsReader *reader, char tag[TAG_SIZE])
{
	rs_reader_bytes(reader, tag, TAG_SIZE);
	tag[TAG_SIZE - 1] = '\0';
}

static bool read_cpu_table(Dat *dat, RsReader *reader, DatBuffer *buffer)
{
	for (uint32_t id = 0; id < dat->ftrace->source->n_cpus; id++) {
		DatCpu cpu = { .id = id, .offset = rs_reader_number(reader, 8) };

		cpu.size = rs_reader_number(reader, 8);
		if (reader->overran)
			return false;
		if (cpu.size)
			g_array_append_val(buffer->cpus, cpu);
	}
	if (dat->has_clock_option) {
		/* Some old files have garbage here, and are on the default clock. */
		g_autofree char *text =
			rs_reader_text(reader, rs_reader_number(reader, 8), LONGEST_CLOCK_TEXT);

		rs_ftrace_read_clock(text, buffer->clock);
	}
	return true;
}

static void read_instance(Dat *dat, DatBuffer *buffer)
{
	RsReader reader = rs_reader_of_file(dat->file, buffer->offset, dat->swap);
	char tag[TAG_SIZE];

	read_tag(&reader, tag);
	if (g_str_equal(tag, "flyrecord") && read_cpu_table(dat, &reader, buffer))
		return;
	if (reader.overran)
		rs_dat_note(dat, RS_HEALTH_TRUNCATED, "it is cut short before instance %s",
			    buffer->name);
	else
		rs_dat_note(dat, RS_HEALTH_DAMAGED, "the data of instance %s cannot be found",
			    buffer->name);
}

static bool read_tables(Dat *dat, RsReader *reader, GError **error)
{
	RsReader kallsyms = rs_reader_slice(reader, rs_reader_number(reader, 4));

	if (reader->overran)
		return rs_dat_fail_in("kernel symbols", error);
	dat->ftrace->source->kallsyms = (RsBlob){ .file = dat->file,
						  .offset = kallsyms.at,
						  .stored_size = rs_reader_left(&kallsyms) };
	rs_dat_note_printk_formats(dat, reader);
	rs_dat_read_cmdlines(dat, reader);
	return !reader->overran || rs_dat_fail_in("printk formats or task names", error);
}

static bool read_after_formats(Dat *dat, RsReader *reader, GError **error)
{
	uint64_t unused;
	char tag[TAG_SIZE];

	if (!read_tables(dat, reader, error) ||
	    !rs_dat_set_cpus(dat, rs_reader_number(reader, 4), error))
		return false;

	rs_dat_add_buffer(dat, "");
	read_tag(reader, tag);
	if (g_str_equal(tag, "options  ")) {
		if (!rs_dat_read_options(dat, reader, &unused, error))
			return false;
		read_tag(reader, tag);
	}
	if (dat->wants_formats_only && !g_str_equal(tag, "flyrecord"))
		return true;
	if (g_str_equal(tag, "latency  ")) {
		dat->text_at = reader->at;
		return true;
	}
	if (!g_str_equal(tag, "flyrecord") ||
	    !read_cpu_table(dat, reader, &g_array_index(dat->buffers, DatBuffer, 0)))
		return rs_dat_fail_in("list of CPUs", error);
	if (dat->wants_formats_only && *g_array_index(dat->buffers, DatBuffer, 0).clock)
		g_strlcpy(dat->clock, g_array_index(dat->buffers, DatBuffer, 0).clock,
			  sizeof(dat->clock));
	for (unsigned int i = 1; i < dat->buffers->len; i++)
		read_instance(dat, &g_array_index(dat->buffers, DatBuffer, i));
	return true;
}

bool rs_dat_read_v6(Dat *dat, RsReader *reader, GError **error)
{
	return rs_dat_read_headers(dat, reader, error) &&
	       rs_dat_read_ftrace_formats(dat, reader, error) &&
	       rs_dat_read_event_formats(dat, reader, error) &&
	       (read_after_formats(dat, reader, dat->wants_formats_only ? NULL : error) ||
		dat->wants_formats_only);
}
