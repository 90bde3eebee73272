// SPDX-License-Identifier: GPL-2.0-or-later
/* Version 7: a chain of option lists, which point to sections that may be compressed. */
#include "base/fail.h"
#include "import/tracedat/private.h"

#define MAX_OPTION_LISTS 16384
#define MAX_FIRST_SECTIONS 16

static bool find_section(const Dat *dat, uint64_t offset, unsigned int id, RsBlob *blob)
{
	DatSection section;
	RsReader sizes;

	if (!offset || !rs_dat_read_section_header(dat, offset, &section) || section.id != id)
		return false;
	*blob = (RsBlob){ .file = dat->file,
			  .offset = section.offset,
			  .stored_size = section.size };
	if (!section.compressed)
		return true;

	sizes = rs_reader_of_file(dat->file, section.offset, dat->swap);
	blob->codec = dat->codec;
	blob->stored_size = rs_reader_number(&sizes, 4);
	blob->plain_size = rs_reader_number(&sizes, 4);
	blob->offset = sizes.at;
	return !sizes.overran && dat->codec != RS_CODEC_NONE;
}

/* Returns the memory that the reader reads. If there is none, the reader has overrun. */
static char *load_section(const Dat *dat, uint64_t offset, unsigned int id, RsReader *reader)
{
	size_t size = 0;
	RsBlob blob;
	char *content = find_section(dat, offset, id, &blob) ? rs_blob_load(&blob, &size) : NULL;

	*reader = rs_reader_of_memory(content, size, dat->swap);
	reader->overran = !content;
	return content;
}

static bool read_section(Dat *dat, unsigned int id, bool (*parse)(Dat *, RsReader *, GError **),
			 GError **error)
{
	RsReader reader;
	char *content = load_section(dat, dat->sections[id], id, &reader);
	bool sound = (!dat->sections[id] && id != DAT_HEADERS) || parse(dat, &reader, error);

	g_free(content);
	return sound;
}

/* Without these the events can still be read. */
static void read_names(Dat *dat)
{
	RsBlob *kallsyms = &dat->ftrace->source->kallsyms;
	RsBlob printk;
	RsReader reader;
	char *content = load_section(dat, dat->sections[DAT_CMDLINES], DAT_CMDLINES, &reader);

	rs_dat_read_cmdlines(dat, &reader);
	g_free(content);
	if (dat->sections[DAT_CMDLINES] && reader.overran)
		rs_dat_note(dat, RS_HEALTH_DAMAGED, "its list of task names cannot be read");

	if (find_section(dat, dat->sections[DAT_PRINTK], DAT_PRINTK, &printk)) {
		printk.skip = 4;
		dat->ftrace->source->printk_formats = printk;
	}
	if (find_section(dat, dat->sections[DAT_KALLSYMS], DAT_KALLSYMS, kallsyms)) {
		kallsyms->skip = 4;
	} else {
		*kallsyms = (RsBlob){ 0 };
		if (dat->sections[DAT_KALLSYMS])
			rs_dat_note(dat, RS_HEALTH_DAMAGED, "its kernel symbols cannot be found");
	}
}

static bool read_codec(Dat *dat, RsReader *reader, GError **error)
{
	char name[64], version[64];

	rs_reader_string(reader, name, sizeof(name));
	rs_reader_string(reader, version, sizeof(version));
	if (reader->overran)
		return rs_dat_fail_in("header", error);
	if (g_str_equal(name, "zstd"))
		dat->codec = RS_CODEC_ZSTD;
	else if (g_str_equal(name, "zlib"))
		dat->codec = RS_CODEC_ZLIB;
	else if (!g_str_equal(name, "none"))
		return rs_fail(error, RS_ERROR_INPUT,
			       "compression '%s' is not supported, only zstd and zlib", name);
	return true;
}

/* Whether the file ends inside a section with this id, or before it. */
static bool is_cut_at(const Dat *dat, uint64_t offset, unsigned int id)
{
	DatSection section;

	return !rs_dat_read_section_header(dat, offset, &section) ||
	       (section.id == id && section.size > dat->file->size - section.offset);
}

typedef struct {
	uint64_t last; /* the last list of options that could be read */
	uint64_t next; /* where that points: 0 if the chain ends as it should */
} Chain;

static bool follow_options(Dat *dat, Chain *chain, GError **error)
{
	g_autoptr(GArray) visited = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	while (chain->next && visited->len < MAX_OPTION_LISTS) {
		RsReader reader;
		g_autofree char *content = load_section(dat, chain->next, DAT_DONE, &reader);
		bool loops = false;

		for (unsigned int i = 0; i < visited->len; i++)
			loops |= g_array_index(visited, uint64_t, i) == chain->next;
		if (!content || loops)
			break;
		chain->last = chain->next;
		g_array_append_val(visited, chain->last);
		if (!rs_dat_read_options(dat, &reader, &chain->next, error))
			return false;
	}
	return chain->last || rs_dat_fail_in("options, which say where everything is", error);
}

static void check_end(Dat *dat, const Chain *chain)
{
	DatSection last;

	if (chain->next) {
		bool is_cut = is_cut_at(dat, chain->next, DAT_DONE);

		rs_dat_note(dat, is_cut ? RS_HEALTH_TRUNCATED : RS_HEALTH_DAMAGED, "%s; %s",
			    is_cut ? "it is cut short before its last list of CPUs" :
				     "its chain of options is broken",
			    rs_dat_recover_buffer(dat, chain->last) ?
				    "the CPUs are numbered from the kernel's statistics" :
				    "no more events can be found");
	} else if (rs_dat_read_section_header(dat, chain->last, &last) &&
		   last.size < dat->file->size - last.offset &&
		   is_cut_at(dat, last.offset + last.size, DAT_STRINGS)) {
		rs_dat_note(dat, RS_HEALTH_TRUNCATED,
			    "it is cut short, after the last of its events");
	}
}

static void find_compressed_buffers(Dat *dat)
{
	for (unsigned int i = 0; i < dat->buffers->len; i++) {
		DatBuffer *buffer = &g_array_index(dat->buffers, DatBuffer, i);
		DatSection section;

		if (rs_dat_read_section_header(dat, buffer->offset, &section) &&
		    section.id == DAT_BUFFER) {
			buffer->compressed = section.compressed;
		} else if (buffer->cpus->len) {
			buffer->compressed = dat->codec != RS_CODEC_NONE;
			rs_dat_note(dat, RS_HEALTH_DAMAGED,
				    "the header of its event data is wrong");
		}
	}
}

/* trace-cmd writes these sections first, and the options that point to them later. */
static void find_first_sections(Dat *dat, uint64_t offset)
{
	DatSection section;

	for (int i = 0;
	     i < MAX_FIRST_SECTIONS && rs_dat_read_section_header(dat, offset, &section) &&
	     section.size <= dat->file->size - section.offset;
	     i++) {
		if (section.id >= DAT_HEADERS && section.id <= DAT_CMDLINES &&
		    !dat->sections[section.id])
			dat->sections[section.id] = offset;
		offset = section.offset + section.size;
	}
}

bool rs_dat_read_v7(Dat *dat, RsReader *reader, GError **error)
{
	Chain chain = { 0 };

	if (!read_codec(dat, reader, error))
		return false;
	chain.next = rs_reader_number(reader, 8);
	if (dat->wants_formats_only) {
		follow_options(dat, &chain, NULL);
		find_first_sections(dat, reader->at);
		if (!dat->sections[DAT_EVENT_FORMATS])
			return rs_dat_fail_in("event formats", error);
	} else if (!follow_options(dat, &chain, error)) {
		return false;
	}
	if (!read_section(dat, DAT_HEADERS, rs_dat_read_headers, error) ||
	    !read_section(dat, DAT_FTRACE_FORMATS, rs_dat_read_ftrace_formats, error) ||
	    !read_section(dat, DAT_EVENT_FORMATS, rs_dat_read_event_formats, error))
		return false;
	read_names(dat);
	if (dat->wants_formats_only)
		return true;
	find_compressed_buffers(dat);
	check_end(dat, &chain);
	return true;
}
