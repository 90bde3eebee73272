// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Version 7 lists a buffer's CPUs after their data, so every cut loses a list. The data is still
 * there: the CPUs that had events follow each other in order, each aligned to a page.
 */
#include "import/tracedat/private.h"

#define MAX_SECTIONS_BETWEEN 16

/* These two return where the CPU's data ends, or UINT64_MAX if that is past the cut. */
static uint64_t end_of_chunks(const Dat *dat, uint64_t offset, uint64_t limit)
{
	RsReader reader = rs_reader_of_file(dat->file, offset, dat->swap);
	uint64_t left = rs_reader_number(&reader, 4);

	for (reader.end = limit; left && !reader.overran; left--) {
		uint64_t size = rs_reader_number(&reader, 4);

		reader.overran |= !size;
		rs_reader_slice(&reader, 4 + size);
	}
	return reader.overran ? UINT64_MAX : reader.at;
}

/* Plain pages have no count. The next CPU begins where time starts again, or the events run out. */
static uint64_t end_of_pages(const Dat *dat, uint64_t offset, uint64_t limit, int64_t events)
{
	RsPageLayout layout = dat->ftrace->layout;
	uint8_t *bytes = g_malloc(dat->page_size);
	RsPage page = { 0 };
	uint64_t last_time = 0;

	layout.size = dat->page_size;
	page.records = g_new(RsPageRecord, rs_page_max_records(&layout));
	for (; events > 0 && offset < limit; offset += layout.size) {
		rs_page_walk(&layout, bytes, rs_file_read(dat->file, offset, bytes, layout.size),
			     &page);
		if (page.count && page.time < last_time)
			events = 0;
		if (!events)
			break;
		last_time = MAX(last_time, page.time);
		events -= (int64_t)page.count;
	}
	g_free(page.records);
	g_free(bytes);
	return events > 0 && limit == dat->file->size ? UINT64_MAX : offset;
}

static bool find_buffer_section(const Dat *dat, uint64_t offset, DatSection *section)
{
	for (int i = 0; i < MAX_SECTIONS_BETWEEN; i++) {
		if (!rs_dat_read_section_header(dat, offset, section))
			return false;
		if (section->id == DAT_BUFFER)
			return true;
		if (section->size > dat->file->size - section->offset)
			return false;
		offset = section->offset + section->size;
	}
	return false;
}

bool rs_dat_recover_buffer(Dat *dat, uint64_t offset)
{
	const DatStats *stats;
	DatSection section;
	DatBuffer *buffer;
	uint64_t limit;

	if (dat->buffers->len >= dat->stats->len || !find_buffer_section(dat, offset, &section))
		return false;
	stats = &g_array_index(dat->stats, DatStats, dat->buffers->len);
	buffer = rs_dat_add_buffer(dat, stats->name);
	buffer->compressed = section.compressed;
	limit = dat->file->size;
	if (section.size && section.size < limit - section.offset)
		limit = section.offset + section.size;

	offset = section.offset;
	for (unsigned int i = 0; i < stats->cpus->len; i++) {
		const DatCpuStats *listed = &g_array_index(stats->cpus, DatCpuStats, i);
		int64_t events = listed->stats.entries + listed->stats.read;
		DatCpu cpu = { .id = listed->id,
			       .offset =
				       rs_round_up(MIN(offset, dat->file->size), dat->page_size) };

		if (!events)
			continue;
		offset = section.compressed ? end_of_chunks(dat, cpu.offset, limit) :
					      end_of_pages(dat, cpu.offset, limit, events);
		cpu.size = offset - cpu.offset;
		g_array_append_val(buffer->cpus, cpu);
		/* The CPUs after the cut get an offset past the end, and so show as truncated. */
		if (offset == UINT64_MAX)
			limit = dat->file->size;
	}
	return buffer->cpus->len > 0;
}
