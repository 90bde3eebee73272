// SPDX-License-Identifier: GPL-2.0-or-later
/* The trace.dat container, versions 6 and 7, in the order in which trace-cmd writes it. */
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "support/trace_files.h"

#define PAGES_PER_CHUNK 10
#define FIRST_BLOCK_ID 16
#define SECTION_OPTIONS 0
#define SECTION_BUFFER 3
#define SECTION_STRINGS 15

static void put_headers(Bytes *out, const Trace *trace)
{
	g_autofree char *header_page = header_page_text(&trace->config.layout);

	put_string(out, "header_page");
	put_sized_text(out, 8, header_page);
	put_string(out, "header_event");
	put_sized_text(out, 8, "# compressed entry header\n");
}

static void put_system(Bytes *out, const Trace *trace, const char *system)
{
	size_t count_at = put_number(out, 4, 0), count = 0;

	for (unsigned int i = 0; i < trace->formats->len; i++) {
		const EventFormat *format = trace->formats->pdata[i];

		if (g_str_equal(format->system, system)) {
			put_sized_text(out, 8, format->text->str);
			store_number(out, count_at, 4, ++count);
		}
	}
}

static void put_ftrace_formats(Bytes *out, const Trace *trace)
{
	put_system(out, trace, "ftrace");
}

static void put_event_formats(Bytes *out, const Trace *trace)
{
	g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
	size_t count_at = put_number(out, 4, 0);

	for (unsigned int i = 0; i < trace->formats->len; i++) {
		const EventFormat *format = trace->formats->pdata[i];

		if (!g_str_equal(format->system, "ftrace") &&
		    g_hash_table_add(written, format->system)) {
			put_string(out, format->system);
			put_system(out, trace, format->system);
		}
	}
	store_number(out, count_at, 4, g_hash_table_size(written));
}

static void put_kallsyms(Bytes *out, const Trace *trace)
{
	put_sized_text(out, 4, trace->kallsyms->str);
}

static void put_printk_formats(Bytes *out, G_GNUC_UNUSED const Trace *trace)
{
	put_sized_text(out, 4, "");
}

static void put_cmdlines(Bytes *out, const Trace *trace)
{
	put_sized_text(out, 8, trace->cmdlines->str);
}

/* Version 6 has them in this order, and version 7 numbers its sections so. */
static void (*const blocks[])(Bytes *, const Trace *) = {
	put_headers,  put_ftrace_formats, put_event_formats,
	put_kallsyms, put_printk_formats, put_cmdlines,
};

static void put_option_header(Bytes *out, unsigned int id, size_t size)
{
	put_number(out, 2, id);
	put_number(out, 4, size);
}

static void put_text_option(Bytes *out, unsigned int id, char *text)
{
	put_option_header(out, id, strlen(text) + 1);
	put_string(out, text);
	g_free(text);
}

static void put_shared_options(Bytes *out, const Trace *trace)
{
	put_text_option(out, OPTION_TRACECLOCK, trace_clock_text(trace->instances->pdata[0]));
	for (unsigned int i = 0; i < trace->options->len; i++) {
		const GByteArray *option = trace->options->pdata[i];

		put_data(out, option->data, option->len);
	}
	for (unsigned int i = 0; i < trace->instances->len; i++) {
		const Instance *instance = trace->instances->pdata[i];

		if (i)
			put_text_option(out, OPTION_CPUSTAT,
					g_strdup_printf("\nBuffer: %s\n\n", instance->name));
		for (unsigned int cpu = 0; cpu < trace->config.cpus; cpu++)
			put_text_option(
				out, OPTION_CPUSTAT,
				g_strdup_printf(
					"CPU: %u\nentries: 0\noverrun: 0\nread events: %u\n", cpu,
					instance->rings[cpu]->records->len));
	}
}

static void put_v6_instance(Bytes *out, const Trace *trace, const Instance *instance)
{
	g_autofree char *clock = trace_clock_text(instance);
	size_t table;

	put_string(out, "flyrecord");
	table = out->array->len;
	put_fill(out, 0, 16 * trace->config.cpus);
	put_sized_text(out, 8, clock);
	for (unsigned int cpu = 0; cpu < trace->config.cpus; cpu++) {
		const GByteArray *pages = instance->rings[cpu]->pages.array;

		put_padding(out, trace->config.layout.page_size);
		store_number(out, table + 16 * cpu, 8, out->array->len);
		store_number(out, table + 16 * cpu + 8, 8, pages->len);
		put_data(out, pages->data, pages->len);
	}
}

static void put_v6(Bytes *out, const Trace *trace)
{
	g_autofree size_t *links = g_new0(size_t, trace->instances->len);

	for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
		blocks[i](out, trace);
	put_number(out, 4, trace->config.cpus);
	put_string(out, "options  ");
	put_shared_options(out, trace);
	for (unsigned int i = 1; i < trace->instances->len; i++) {
		const Instance *instance = trace->instances->pdata[i];

		put_option_header(out, OPTION_BUFFER, 8 + strlen(instance->name) + 1);
		links[i] = put_number(out, 8, 0);
		put_string(out, instance->name);
	}
	put_number(out, 2, OPTION_DONE);
	for (unsigned int i = 0; i < trace->instances->len; i++) {
		if (i)
			store_number(out, links[i], 8, out->array->len);
		put_v6_instance(out, trace, trace->instances->pdata[i]);
	}
}

static bool compresses(const Trace *trace)
{
	return !g_str_equal(trace->config.compression, "none");
}

static void put_compressed(Bytes *out, const Trace *trace, const uint8_t *plain, size_t size)
{
	uLongf packed_size = MAX(compressBound(size), ZSTD_compressBound(size));
	g_autofree uint8_t *packed = g_malloc(packed_size);

	if (g_str_equal(trace->config.compression, "zlib")) {
		g_assert_cmpint(compress2(packed, &packed_size, plain, size, 1), ==, Z_OK);
	} else {
		ZSTD_CCtx *context = ZSTD_createCCtx();

		/* trace-cmd's frames do not state their size either. */
		ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
		packed_size = ZSTD_compress2(context, packed, packed_size, plain, size);
		g_assert_false(ZSTD_isError(packed_size));
		ZSTD_freeCCtx(context);
	}
	put_number(out, 4, packed_size);
	put_number(out, 4, size);
	put_data(out, packed, packed_size);
}

static size_t begin_section(Bytes *out, unsigned int id, bool compressed)
{
	size_t start = put_number(out, 2, id);

	put_number(out, 2, compressed);
	put_number(out, 4, 0);
	put_number(out, 8, 0);
	return start;
}

static void end_section(Bytes *out, size_t start)
{
	store_number(out, start + 8, 8, out->array->len - start - 16);
}

static size_t put_section(Bytes *out, const Trace *trace, unsigned int id, const Bytes *content)
{
	bool compressed = compresses(trace) && id != SECTION_OPTIONS;
	size_t start = begin_section(out, id, compressed);

	if (compressed)
		put_compressed(out, trace, content->array->data, content->array->len);
	else
		put_data(out, content->array->data, content->array->len);
	end_section(out, start);
	return start;
}

/* Points `link` at the new section, and returns the place of its own link to the next. */
static size_t put_options_section(Bytes *out, const Trace *trace, Bytes *options, size_t link)
{
	put_option_header(options, OPTION_DONE, 8);
	put_number(options, 8, 0);
	store_number(out, link, 8, put_section(out, trace, SECTION_OPTIONS, options));
	return out->array->len - 8;
}

/* Returns the size to record. */
static size_t put_v7_pages(Bytes *out, const Trace *trace, const GByteArray *pages)
{
	size_t chunk = PAGES_PER_CHUNK * trace->config.layout.page_size, start = out->array->len;

	if (!compresses(trace)) {
		put_data(out, pages->data, pages->len);
		return pages->len;
	}
	put_number(out, 4, round_up(pages->len, chunk) / chunk);
	for (size_t at = 0; at < pages->len; at += chunk)
		put_compressed(out, trace, pages->data + at, MIN(chunk, pages->len - at));
	return out->array->len - start - (trace->config.omits_chunk_count_from_size ? 4 : 0);
}

static size_t put_v7_instance(Bytes *out, const Trace *trace, const Instance *instance, size_t link)
{
	size_t section = begin_section(out, SECTION_BUFFER, compresses(trace)), count_at, count = 0;
	g_auto(Bytes) option = bytes_new(out->big_endian);

	put_option_header(&option, OPTION_BUFFER, 0);
	put_number(&option, 8, section);
	put_string(&option, instance->name);
	put_string(&option, instance->clock);
	put_number(&option, 4, trace->config.layout.page_size);
	count_at = put_number(&option, 4, 0);
	for (unsigned int cpu = 0; cpu < trace->config.cpus; cpu++) {
		const GByteArray *pages = instance->rings[cpu]->pages.array;

		if (!pages->len)
			continue;
		put_padding(out, trace->config.layout.page_size);
		put_number(&option, 4, cpu);
		put_number(&option, 8, out->array->len);
		put_number(&option, 8, put_v7_pages(out, trace, pages));
		store_number(&option, count_at, 4, ++count);
	}
	end_section(out, section);
	store_number(&option, 2, 4, option.array->len - 6);
	return put_options_section(out, trace, &option, link);
}

static void put_v7(Bytes *out, const Trace *trace)
{
	g_auto(Bytes) options = bytes_new(out->big_endian);
	g_auto(Bytes) strings = bytes_new(out->big_endian);
	size_t link;

	put_string(out, trace->config.compression);
	put_string(out, compresses(trace) ? "1.0" : "");
	link = put_number(out, 8, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
		g_auto(Bytes) content = bytes_new(out->big_endian);

		blocks[i](&content, trace);
		put_option_header(&options, FIRST_BLOCK_ID + i, 8);
		put_number(&options, 8, put_section(out, trace, FIRST_BLOCK_ID + i, &content));
	}
	put_option_header(&options, OPTION_CPUCOUNT, 4);
	put_number(&options, 4, trace->config.cpus);
	put_shared_options(&options, trace);
	link = put_options_section(out, trace, &options, link);
	for (unsigned int i = 0; i < trace->instances->len; i++)
		link = put_v7_instance(out, trace, trace->instances->pdata[i], link);
	put_string(&strings, "section");
	put_section(out, trace, SECTION_STRINGS, &strings);
}

Bytes trace_as_dat(const Trace *trace)
{
	const TraceConfig *config = &trace->config;
	Bytes out = bytes_new(config->layout.big_endian);

	put_data(&out, "\x17\x08\x44tracing", 10);
	put_string(&out, config->container == AS_DAT_V7 ? "7" : "6");
	put_number(&out, 1, config->layout.big_endian);
	put_number(&out, 1, config->user_long_size);
	put_number(&out, 4, config->layout.page_size);
	(config->container == AS_DAT_V7 ? put_v7 : put_v6)(&out, trace);
	return out;
}
