// SPDX-License-Identifier: GPL-2.0-or-later
/* What Android's simpleperf adds: records and features of its own, with names and formats. */
#include <errno.h>

#include "base/text.h"
#include "import/common/protobuf_reader.h"
#include "import/perf/private.h"

#define LONGEST_ENTRY RS_MAX_SECTION_SIZE
#define NO_OFFSET UINT64_MAX

enum {
	RECORD_KERNEL_SYMBOLS = 32769,
	RECORD_FILE,
	RECORD_SYMBOL,
	RECORD_SPLIT,
	RECORD_SPLIT_END,
	RECORD_EVENT_IDS,
	RECORD_TRACING_DATA = 32777,
};

enum {
	FEATURE_FILES = 128,
	FEATURE_META_INFO,
	FEATURE_FILES2 = 132,
};

enum {
	FILE_KERNEL,
	FILE_MODULE,
	FILE_ELF,
	FILE_DEX,
	FILE_SYMBOL_MAP,
};

typedef struct {
	uint64_t start, offset;
	bool is_jit;
} Map;

typedef struct {
	char *path;
	uint64_t type;
	uint64_t lowest; /* its lowest address of code */
	uint64_t offset; /* of that address, in the file or in a module's memory */
} File;

struct PerfAndroid {
	Perf *perf;
	GHashTable *maps; /* a path to its first Map of code */
	GHashTable *files; /* an id to a File, for the records that came before the features */
	GByteArray *joined; /* the pieces of a split record */
	bool is_malformed;
};

static void clear_file(File *file)
{
	g_free(file->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(File, clear_file)

static void free_file(void *file)
{
	clear_file(file);
	g_free(file);
}

PerfAndroid *rs_perf_android_new(Perf *perf)
{
	PerfAndroid *android = g_new0(PerfAndroid, 1);

	android->perf = perf;
	android->maps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	android->files = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free_file);
	android->joined = g_byte_array_new();
	return android;
}

void rs_perf_android_finish(PerfAndroid *android)
{
	const RsFtrace *ftrace = android->perf->ftrace;

	if (ftrace->source->recorded_names)
		rs_recorded_names_sort(ftrace->source->recorded_names);
	if (android->is_malformed)
		rs_ftrace_note(ftrace, RS_HEALTH_DAMAGED,
			       "some of the names that simpleperf recorded are malformed");
	g_hash_table_unref(android->maps);
	g_hash_table_unref(android->files);
	g_byte_array_unref(android->joined);
	g_free(android);
}

/* The reader must be of memory. Returns "" after an overrun. */
static const char *take_string(RsReader *reader)
{
	const char *text = (const char *)reader->memory + reader->at;

	rs_reader_slice(reader, strnlen(text, (size_t)rs_reader_left(reader)) + 1);
	return reader->overran ? "" : text;
}

/* From a symbol's address to what it is looked up by: an offset, or its run-time address. */
static uint64_t place_symbol(const File *file, const Map *map, uint64_t address)
{
	if (file->type == FILE_MODULE && file->offset != NO_OFFSET && address < map->start)
		return address - file->lowest + file->offset + map->start;
	if (file->type == FILE_KERNEL || file->type == FILE_MODULE || map->is_jit)
		return address;
	if (file->type == FILE_SYMBOL_MAP)
		return address - map->start + map->offset;
	/* Callers are looked up at their address minus one, which could miss a method's start. */
	if (file->type == FILE_DEX)
		return address - 1;
	if (file->type != FILE_ELF)
		return address;
	return address - file->lowest + (file->offset == NO_OFFSET ? map->offset : file->offset);
}

static void add_symbol(const PerfAndroid *android, const File *file, uint64_t address,
		       uint64_t size, const char *name)
{
	const Map *map = g_hash_table_lookup(android->maps, file->path);
	uint64_t start = place_symbol(file, map ? map : &(Map){ 0 }, address);
	RsSource *source = android->perf->ftrace->source;

	if (!*name)
		return;
	if (!source->recorded_names)
		source->recorded_names =
			rs_recorded_names_new(android->perf->ftrace->capture->pool);
	rs_recorded_names_add_in_file(source->recorded_names,
				      file->type <= FILE_MODULE ? RS_KERNEL_FILE : file->path,
				      start, start + MIN(size, UINT64_MAX - start), name);
}

static void note_map(PerfAndroid *android, const PerfRecord *record)
{
	RsReader body = rs_reader_of_memory(record->body, record->size, android->perf->swap);
	Map map = { 0 };
	const char *path;

	rs_reader_number(&body, 8); /* the task */
	map.start = rs_reader_number(&body, 8);
	rs_reader_number(&body, 8); /* its length */
	map.offset = rs_reader_number(&body, 8);
	if (record->type == PERF_RECORD_MMAP2) {
		rs_reader_slice(&body, 24);
		map.is_jit = rs_reader_number(&body, 4) & PERF_MAP_OF_JIT_CODE;
		rs_reader_number(&body, 4);
	}
	path = take_string(&body);
	if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA) &&
	    !g_hash_table_contains(android->maps, path))
		g_hash_table_insert(android->maps, g_strdup(path), g_memdup2(&map, sizeof(map)));
}

/* The list is split over many records, so it gets a file of its own. */
static void keep_kernel_symbols(const PerfAndroid *android, RsReader *body)
{
	const RsFtrace *ftrace = android->perf->ftrace;
	RsReader text = rs_reader_slice(body, rs_reader_number(body, 4));
	RsFile *file;

	if (body->overran || ftrace->source->kallsyms.file)
		return;
	file = rs_file_new_temporary(ftrace->source->path, NULL);
	if (!file ||
	    !rs_file_append(file, text.memory + text.at, (size_t)rs_reader_left(&text), NULL)) {
		rs_ftrace_note(ftrace, RS_HEALTH_UNRESOLVED,
			       "cannot keep its kernel symbols in %s: %s", g_get_tmp_dir(),
			       g_strerror(errno));
		rs_file_free(file);
		return;
	}
	g_ptr_array_add(ftrace->capture->files, file);
	ftrace->source->kallsyms = rs_blob_of_file(file);
}

static void read_file_record(PerfAndroid *android, RsReader *body)
{
	File file = { .type = rs_reader_number(body, 8), .offset = NO_OFFSET };
	uint64_t id = rs_reader_number(body, 8);

	file.lowest = rs_reader_number(body, 8);
	file.path = g_strdup(take_string(body));
	g_hash_table_insert(android->files, g_memdup2(&id, sizeof(id)),
			    g_memdup2(&file, sizeof(file)));
}

static void read_symbol_record(const PerfAndroid *android, RsReader *body)
{
	uint64_t address = rs_reader_number(body, 8), size = rs_reader_number(body, 8);
	uint64_t id = rs_reader_number(body, 8);
	const File *file = g_hash_table_lookup(android->files, &id);

	if (file)
		add_symbol(android, file, address, size, take_string(body));
}

/* A CPU that comes online during the recording gets new ids. */
static void read_event_ids(Perf *perf, RsReader *body)
{
	for (uint64_t left = rs_reader_number(body, 8); left && !body->overran; left--) {
		uint64_t attr = rs_reader_number(body, 8), id = rs_reader_number(body, 8);

		if (!body->overran && attr < perf->attrs->len &&
		    !rs_map_find(&perf->attrs_by_id, id))
			rs_map_add(&perf->attrs_by_id, id, (uint32_t)attr + 1);
	}
}

static void read_whole_record(PerfAndroid *android, uint32_t type, RsReader *body)
{
	if (type == RECORD_KERNEL_SYMBOLS) {
		keep_kernel_symbols(android, body);
	} else if (type == RECORD_FILE) {
		read_file_record(android, body);
	} else if (type == RECORD_SYMBOL) {
		read_symbol_record(android, body);
	} else if (type == RECORD_EVENT_IDS) {
		read_event_ids(android->perf, body);
	} else if (type == RECORD_TRACING_DATA || type == PERF_TRACING_DATA) {
		RsReader data = rs_reader_slice(body, rs_reader_number(body, 4));

		rs_perf_read_tracing_data(android->perf, &data);
	}
	android->is_malformed |= body->overran;
}

void rs_perf_android_read_record(PerfAndroid *android, const RsFile *file, const PerfRecord *record)
{
	GByteArray *joined = android->joined;
	bool swap = android->perf->swap;
	RsReader body = rs_reader_of_memory(record->body, record->size, swap);
	uint32_t type = record->type;
	g_autofree char *trailer = NULL;

	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		note_map(android, record);
	if (type < RECORD_KERNEL_SYMBOLS && (type != PERF_TRACING_DATA || record->trailer_size))
		return;
	if (record->trailer_size) {
		RsReader after = rs_reader_of_file(file, record->trailer, swap);

		trailer = rs_reader_text(&after, record->trailer_size, LONGEST_ENTRY);
		body = rs_reader_of_memory(trailer, after.overran ? 0 : record->trailer_size, swap);
	}
	if (type == RECORD_SPLIT) {
		if (joined->len < LONGEST_ENTRY)
			g_byte_array_append(joined, record->body, (guint)record->size);
		return;
	}
	if (type == RECORD_SPLIT_END) {
		body = rs_reader_of_memory(joined->data, joined->len, swap);
		type = (uint32_t)rs_reader_number(&body, 4);
		rs_reader_number(&body, 4); /* its size */
	}
	read_whole_record(android, type, &body);
	g_byte_array_set_size(joined, 0);
}

static void read_symbols(const PerfAndroid *android, const File *file, RsReader *entry)
{
	for (uint64_t left = rs_reader_number(entry, 4); left && !entry->overran; left--) {
		uint64_t address = rs_reader_number(entry, 8), size = rs_reader_number(entry, 4);
		const char *name = take_string(entry);

		if (file)
			add_symbol(android, file, address, size, name);
	}
}

static void read_file_entry(const PerfAndroid *android, RsReader *entry)
{
	g_auto(File) file = { .path = g_strdup(take_string(entry)), .offset = NO_OFFSET };
	RsReader symbols;

	file.type = rs_reader_number(entry, 4);
	file.lowest = rs_reader_number(entry, 8);
	symbols = *entry;
	read_symbols(android, NULL, entry);
	if (file.type != FILE_DEX && rs_reader_left(entry) >= 8)
		file.offset = rs_reader_number(entry, 8);
	read_symbols(android, &file, &symbols);
}

static char *text_of(RsWireField *field)
{
	return rs_reader_text(&field->bytes, rs_reader_left(&field->bytes), LONGEST_ENTRY);
}

static void read_symbol_message(const PerfAndroid *android, const File *file, RsReader *message)
{
	uint64_t address = 0, size = 0;
	g_autofree char *name = NULL;
	RsWireField field;

	while (rs_wire_next(message, &field)) {
		if (field.number == 1)
			address = field.value;
		else if (field.number == 2)
			size = field.value;
		else if (field.number == 3 && !name)
			name = text_of(&field);
	}
	if (name)
		add_symbol(android, file, address, size, name);
}

/* The same as a protobuf message, in which a zero is left out. */
static void read_file_message(const PerfAndroid *android, RsReader *message)
{
	enum {
		PATH = 1,
		TYPE,
		LOWEST,
		SYMBOL,
		ELF = 6,
		MODULE
	};
	g_auto(File) file = { 0 };
	RsReader again = *message;
	RsWireField field, inner;

	while (rs_wire_next(message, &field)) {
		if (field.number == PATH && !file.path)
			file.path = text_of(&field);
		else if (field.number == TYPE)
			file.type = field.value;
		else if (field.number == LOWEST)
			file.lowest = field.value;
		else if ((field.number == ELF || field.number == MODULE) &&
			 rs_wire_next(&field.bytes, &inner))
			file.offset = inner.value;
	}
	while (file.path && rs_wire_next(&again, &field))
		if (field.number == SYMBOL)
			read_symbol_message(android, &file, &field.bytes);
}

/* Each line is NAME,TYPE,CONFIG, and a name may hold commas. */
static void name_events(const Perf *perf, const char *list)
{
	g_autofree char *copy = g_strdup(list);
	char *rest = copy, *line;

	for (unsigned int n = 0; n < 2 * perf->attrs->len && (line = rs_next_line(&rest)); n++) {
		char *config = strrchr(line, ',');
		char *type = config ? memrchr(line, ',', (size_t)(config - line)) : NULL;
		uint64_t numbers[2];

		if (!type || type == line)
			continue;
		numbers[0] = g_ascii_strtoull(type + 1, NULL, 10);
		numbers[1] = g_ascii_strtoull(config + 1, NULL, 10);
		for (unsigned int i = 0; i < perf->attrs->len; i++) {
			PerfAttr *attr = perf_attr(perf, i);

			if (!attr->name && attr->type == numbers[0] && attr->config == numbers[1])
				attr->name = g_strndup(line, (size_t)(type - line));
		}
	}
}

static void read_meta_info(Perf *perf, RsReader *pairs)
{
	while (rs_reader_left(pairs)) {
		const char *key = take_string(pairs), *value = take_string(pairs);

		if (g_str_equal(key, "event_type_info"))
			name_events(perf, value);
	}
}

void rs_perf_android_read_feature(PerfAndroid *android, uint64_t id, RsReader *feature)
{
	if (id != FEATURE_FILES && id != FEATURE_FILES2 && id != FEATURE_META_INFO)
		return;
	android->perf->is_android = true;
	while (rs_reader_left(feature)) {
		uint64_t size = id == FEATURE_META_INFO ? rs_reader_left(feature) :
							  rs_reader_number(feature, 4);
		g_autofree char *bytes = rs_reader_text(feature, size, LONGEST_ENTRY);
		RsReader entry = rs_reader_of_memory(bytes, feature->overran ? 0 : (size_t)size,
						     feature->swap);

		if (id == FEATURE_META_INFO)
			read_meta_info(android->perf, &entry);
		else if (id == FEATURE_FILES)
			read_file_entry(android, &entry);
		else
			read_file_message(android, &entry);
		android->is_malformed |= entry.overran || feature->overran;
	}
}
