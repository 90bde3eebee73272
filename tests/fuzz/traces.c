// SPDX-License-Identifier: GPL-2.0-or-later
/* Whole inputs: each is imported, and then read by the passes of every command. */
#include "base/map.h"
#include "engine/run.h"
#include "fuzz/fuzz.h"
#include "import/common/vfs.h"

#define TABLES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define PAGE_SIZE 4096
#define PAGE_HEADER_SIZE 16
#define RECORD_HEADER_SIZE 8

/* It looks at every cell, so that the sanitizers do. */
typedef struct {
	RsSink sink;
	const RsTable *table;
	uint64_t sum;
} Reader;

static void begin(RsSink *sink, const RsTable *table)
{
	((Reader *)sink)->table = table;
}

static void row(RsSink *sink, const RsCell *cells)
{
	Reader *reader = (Reader *)sink;

	for (size_t i = 0; i < reader->table->n_columns; i++)
		if (cells[i].known)
			reader->sum += rs_cell_type(&reader->table->columns[i], &cells[i]) >=
						       RS_COLUMN_TEXT ?
					       strlen(cells[i].text) :
					       (uint64_t)cells[i].number;
}

static void end(G_GNUC_UNUSED RsSink *sink, G_GNUC_UNUSED uint64_t rows_left_out)
{
}

static void ask(const RsCapture *capture, RsRequest request)
{
	g_autoptr(GArray) health = rs_health_new();
	g_autoptr(GError) error = NULL;
	Reader reader = { .sink = { begin, row, end, false } };

	request.skip_unanswerable = true;
	request.jobs = 1;
	request.question.latency.worst_cases = request.question.why.delays = 3;
	if (rs_analyse(capture, &request, &reader.sink, health, &error) == (error != NULL))
		g_error("failure and its message do not go together");
}

static void list_events(const RsCapture *capture, RsEventForm form)
{
	ask(capture,
	    (RsRequest){ .tables = TABLES("events", "health"),
			 .question = { .events.form = form, .events.most_rows = UINT64_MAX } });
}

/* One question for each input, and the same each time, keeps a run short. */
static void analyse(const RsCapture *capture, const uint8_t *data, size_t size)
{
	switch (rs_digest_add_text(0, (const char *)data, size) >> 61) {
	case 0:
		list_events(capture, RS_EVENTS_AS_LINES);
		break;
	case 1:
		list_events(capture, RS_EVENTS_WITH_OBJECT);
		break;
	case 2:
		ask(capture, (RsRequest){ .tables = TABLES("activity", "health") });
		break;
	case 3:
		ask(capture, (RsRequest){ .tables = TABLES("delays", "causes", "lanes", "segments",
							   "levels") });
		break;
	case 4:
		ask(capture, (RsRequest){ .tables = TABLES("spans", "functions", "tree"),
					  .question.callgraph.source = RS_STACKS_OFF_CPU,
					  .decoder = RS_DECODER_KBUFFER });
		break;
	case 5:
		ask(capture,
		    (RsRequest){ .tables = TABLES("findings", "delays", "notes", "evidence",
						  "longest", "next"),
				 .question.why = { .triages = true, .form = RS_WHY_PROSE } });
		break;
	default:
		ask(capture,
		    (RsRequest){ .tables =
					 TABLES("sources", "properties", "buffers", "event_counts",
						"cpus", "tasks", "latency", "worst", "periodic",
						"delays", "causes", "notes", "evidence", "path",
						"summary", "functions", "tree", "edges", "health"),
				 .question = { .latency.kinds = "all",
					       .latency.wants_every_kind = true } });
	}
}

void fuzz_file(const uint8_t *data, size_t size)
{
	g_autoptr(RsFile) file = file_of(data, size);
	g_autoptr(RsCapture) capture = rs_import(TABLES(file->path), &(RsImportOptions){ 0 }, NULL);

	if (capture)
		analyse(capture, data, size);
}

/* The pieces lie in `holder`, which has the bytes from `data` on. */
static RsCapture *import_pieces(const GArray *pieces, const RsFile *holder, const uint8_t *data)
{
	g_autoptr(GArray) members = rs_members_new();
	g_autoptr(RsCapture) capture = rs_capture_new();
	bool imported;

	for (unsigned int i = 1; i < pieces->len; i++) {
		const Piece *piece = &g_array_index(pieces, Piece, i);
		g_autofree char *path = g_strconcat("/input/", piece->name, NULL);

		rs_members_add(members, path, holder, (uint64_t)(piece->data - data), piece->size);
	}
	rs_vfs_enter(capture, members, NULL);
	imported = rs_import_into(capture, TABLES("/input"), &(RsImportOptions){ 0 }, NULL);
	rs_vfs_leave(capture);
	return imported ? g_steal_pointer(&capture) : NULL;
}

void fuzz_directory(const uint8_t *data, size_t size)
{
	g_autoptr(RsFile) holder = file_of(data, size);
	g_autoptr(GArray) pieces = split_input(data, size);
	g_autoptr(RsCapture) capture = import_pieces(pieces, holder, data);

	if (capture)
		analyse(capture, data, size);
}

/* The input is a record, and then the files that explain it: a format, and perhaps printk's. */
void fuzz_format(const uint8_t *data, size_t size)
{
	g_autoptr(GArray) given = split_input(data, size);
	size_t record = g_array_index(given, Piece, 0).size;
	uint32_t kept =
		(uint32_t)MIN(record, PAGE_SIZE - PAGE_HEADER_SIZE - RECORD_HEADER_SIZE) & ~3U;
	uint32_t page[PAGE_SIZE / 4] = {
		GUINT32_TO_LE(1),	0, GUINT32_TO_LE(RECORD_HEADER_SIZE + kept), 0, 0,
		GUINT32_TO_LE(kept + 4)
	};
	g_autoptr(GString) all =
		g_string_new("\n=8<=events/header_page\n"
			     "\tfield: local_t commit;\toffset:8;\tsize:8;\n\tfield: char "
			     "data;\toffset:16;\tsize:4080;\n"
			     "\n=8<=per_cpu/cpu0/trace_pipe_raw\n");
	g_autoptr(GArray) pieces = NULL;
	g_autoptr(RsFile) holder = NULL;
	g_autoptr(RsCapture) capture = NULL;

	memcpy(page + (PAGE_HEADER_SIZE + RECORD_HEADER_SIZE) / 4, data, kept);
	g_string_append_len(all, (const char *)page, sizeof(page));
	g_string_append_len(all, (const char *)data + record, (gssize)(size - record));
	pieces = split_input((const uint8_t *)all->str, all->len);
	holder = file_of(all->str, all->len);
	capture = import_pieces(pieces, holder, (const uint8_t *)all->str);
	if (capture)
		list_events(capture, RS_EVENTS_WITH_OBJECT);
}
