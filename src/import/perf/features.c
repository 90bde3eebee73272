// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "base/fail.h"
#include "import/perf/private.h"
#include "import/tracedat/tracedat.h"

#define MAX_ATTRS 16384
#define MAX_IDS (1 << 22)
#define LONGEST_STRING 65536
#define KNOWN_ATTR_SIZE 96 /* what we use of it: newer kernels only add to its end */
#define BUILD_ID_HAS_SIZE (1 << 15)
#define UPDATE_NAME 2

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_RELEASE = 4,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_CPUS,
	FEATURE_EVENTS = 12,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK = 29,
};

enum {
	FLAG_FREQUENCY = 10,
	FLAG_ENABLE_ON_EXEC = 12,
	FLAG_SAMPLE_ID = 18,
	FLAG_CLOCK = 25,
	FLAG_SWITCH_RECORDS = 26
};

/* A big-endian compiler fills each byte of a bit-field from its top. */
static bool has_flag(const Perf *perf, const uint8_t *attr, unsigned int flag)
{
	return attr[40 + flag / 8] >> (perf->big_endian ? 7 - flag % 8 : flag % 8) & 1;
}

bool rs_perf_add_attr(Perf *perf, RsReader *attr, RsReader *ids, GError **error)
{
	uint8_t bytes[KNOWN_ATTR_SIZE] = { 0 };
	bool swap = perf->swap;
	PerfAttr parsed;

	if (perf->attrs->len == MAX_ATTRS ||
	    rs_reader_left(ids) / 8 > MAX_IDS - perf->attrs_by_id.count)
		return rs_fail(error, RS_ERROR_INPUT,
			       "more than the limit of %d events or %d event ids", MAX_ATTRS,
			       MAX_IDS);
	if (rs_reader_left(attr) < 48 || ids->overran ||
	    !rs_reader_bytes(attr, bytes, (size_t)MIN(sizeof(bytes), rs_reader_left(attr))))
		return rs_fail(error, RS_ERROR_INPUT, "cut short or damaged in its list of events");
	parsed = (PerfAttr){
		.type = rs_load32(bytes, swap),
		.config = rs_load64(bytes + 8, swap),
		.period = rs_load64(bytes + 16, swap),
		.sample_type = rs_load64(bytes + 24, swap),
		.read_format = rs_load64(bytes + 32, swap),
		.branch_type = rs_load64(bytes + 72, swap),
		.register_mask = rs_load64(bytes + 80, swap),
		.clock = (int32_t)rs_load32(bytes + 92, swap),
		.by_frequency = has_flag(perf, bytes, FLAG_FREQUENCY),
		.has_sample_id = has_flag(perf, bytes, FLAG_SAMPLE_ID),
		.has_clock = has_flag(perf, bytes, FLAG_CLOCK),
		.waits_for_exec = has_flag(perf, bytes, FLAG_ENABLE_ON_EXEC),
		.has_switch_records = has_flag(perf, bytes, FLAG_SWITCH_RECORDS),
	};
	g_array_append_val(perf->attrs, parsed);
	while (rs_reader_left(ids) >= 8) {
		uint64_t id = rs_reader_number(ids, 8);

		if (!rs_map_find(&perf->attrs_by_id, id))
			rs_map_add(&perf->attrs_by_id, id, perf->attrs->len);
	}
	return true;
}

char *rs_perf_usual_name(const PerfAttr *attr)
{
	static const char *const names[2][10] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses", "bus-cycles",
					 "stalled-cycles-frontend", "stalled-cycles-backend",
					 "ref-cycles" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults",
					 "major-faults", "alignment-faults", "emulation-faults",
					 "dummy" },
	};

	if (attr->type < G_N_ELEMENTS(names) && attr->config < G_N_ELEMENTS(names[0]))
		return g_strdup(names[attr->type][attr->config]);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return g_strdup_printf("tracepoint-%" PRIu64, attr->config);
	return g_strdup_printf("type-%u/0x%" PRIx64, attr->type, attr->config);
}

static char *read_string(RsReader *reader)
{
	return rs_reader_text(reader, rs_reader_number(reader, 4), LONGEST_STRING);
}

static char *read_rest(RsReader *reader)
{
	return rs_reader_text(reader, rs_reader_left(reader), LONGEST_STRING);
}

/* Takes the text, but an empty one does not replace the old. */
static void replace(char **slot, char *text)
{
	if (*text) {
		g_free(*slot);
		*slot = text;
	} else {
		g_free(text);
	}
}

static void read_build_id(Perf *perf, RsReader *body, uint16_t misc)
{
	RsBuildId id = { .size = RS_PERF_BUILD_ID_SIZE };
	uint8_t bytes[24];
	char *path;

	rs_reader_number(body, 4); /* the machine's pid */
	rs_reader_bytes(body, bytes, sizeof(bytes));
	path = read_rest(body);
	if (misc & BUILD_ID_HAS_SIZE)
		id.size = MIN(bytes[RS_PERF_BUILD_ID_SIZE], RS_PERF_BUILD_ID_SIZE);
	memcpy(id.bytes, bytes, id.size);
	g_hash_table_insert(perf->build_ids, path, g_memdup2(&id, sizeof(id)));
}

static void read_build_ids(Perf *perf, RsReader *feature)
{
	while (rs_reader_left(feature)) {
		RsReader body;
		uint16_t misc;

		rs_reader_number(feature, 4);
		misc = (uint16_t)rs_reader_number(feature, 2);
		body = rs_reader_slice(feature, rs_reader_number(feature, 2) - PERF_HEADER_SIZE);
		read_build_id(perf, &body, misc);
		feature->overran |= body.overran;
	}
}

/* In a pipe this can come before the attrs, so the names wait in their order. */
static void read_event_names(Perf *perf, RsReader *feature)
{
	uint64_t count = rs_reader_number(feature, 4), attr_size = rs_reader_number(feature, 4);

	g_ptr_array_set_size(perf->event_names, 0);
	for (uint64_t i = 0; i < MIN(count, MAX_ATTRS) && !feature->overran; i++) {
		uint64_t n_ids;

		rs_reader_slice(feature, attr_size);
		n_ids = rs_reader_number(feature, 4);
		g_ptr_array_add(perf->event_names, read_string(feature));
		rs_reader_slice(feature, 8 * n_ids);
	}
}

void rs_perf_read_tracing_data(Perf *perf, RsReader *data)
{
	g_autoptr(GError) error = NULL;

	if (perf->has_formats || !rs_reader_left(data))
		return;
	perf->has_formats = true;
	if (!rs_tracedat_read_embedded(perf->ftrace, data, &error))
		rs_ftrace_note(perf->ftrace, RS_HEALTH_DAMAGED, "its tracepoints' formats: %s",
			       error->message);
}

static void read_cpus(Perf *perf, RsReader *feature)
{
	uint64_t available = rs_reader_number(feature, 4), online = rs_reader_number(feature, 4);

	feature->overran |= MAX(available, online) > RS_MAX_CPUS;
	if (feature->overran)
		return;
	perf->ftrace->source->n_cpus = (unsigned int)MAX(available, online);
	perf->n_online = (unsigned int)MIN(available, online);
}

static void read_clock(Perf *perf, RsReader *feature)
{
	uint64_t wall, own;

	rs_reader_number(feature, 8); /* the version, and the clock's id */
	wall = rs_reader_number(feature, 8);
	own = rs_reader_number(feature, 8);
	perf->knows_date = !feature->overran && wall < RS_MAX_TIME && own < RS_MAX_TIME;
	perf->date_offset = (int64_t)(wall - own);
}

void rs_perf_read_feature(Perf *perf, uint64_t id, RsReader *feature)
{
	/* Old versions of perf set the bits of features that they then leave empty. */
	if (!rs_reader_left(feature))
		return;
	switch (id) {
	case FEATURE_TRACING_DATA:
		rs_perf_read_tracing_data(perf, feature);
		return;
	case FEATURE_BUILD_ID:
		read_build_ids(perf, feature);
		break;
	case FEATURE_RELEASE:
		replace(&perf->release, read_string(feature));
		break;
	case FEATURE_VERSION:
		replace(&perf->version, read_string(feature));
		break;
	case FEATURE_ARCH:
		replace(&perf->arch, read_string(feature));
		break;
	case FEATURE_CPUS:
		read_cpus(perf, feature);
		break;
	case FEATURE_EVENTS:
		read_event_names(perf, feature);
		break;
	case FEATURE_COMPRESSED:
		perf->is_compressed = true;
		break;
	case FEATURE_CLOCK:
		read_clock(perf, feature);
		break;
	default:
		break;
	}
	if (feature->overran)
		rs_ftrace_note(perf->ftrace, RS_HEALTH_DAMAGED,
			       "feature %" PRIu64 " of its header is malformed", id);
}

static bool read_attr_record(Perf *perf, RsReader *body, GError **error)
{
	RsReader ahead = *body, attr;

	rs_reader_number(&ahead, 4);
	attr = rs_reader_slice(body, rs_reader_number(&ahead, 4));
	return rs_perf_add_attr(perf, &attr, body, error);
}

static void read_update(Perf *perf, RsReader *body)
{
	uint64_t kind = rs_reader_number(body, 8);
	uint32_t number = rs_map_find(&perf->attrs_by_id, rs_reader_number(body, 8));

	if (kind == UPDATE_NAME && number)
		replace(&perf_attr(perf, number - 1)->name, read_rest(body));
}

bool rs_perf_read_header_record(Perf *perf, const RsFile *file, const PerfRecord *record,
				GError **error)
{
	RsReader body = rs_reader_of_memory(record->body, record->size, perf->swap);
	RsReader after = rs_reader_of_file(file, record->trailer, perf->swap);

	if (record->type == PERF_ATTR)
		return read_attr_record(perf, &body, error);
	if (record->type == PERF_FEATURE) {
		rs_perf_read_feature(perf, rs_reader_number(&body, 8), &body);
	} else if (record->type == PERF_BUILD_ID) {
		read_build_id(perf, &body, record->misc);
	} else if (record->type == PERF_EVENT_UPDATE) {
		read_update(perf, &body);
	} else if (record->type == PERF_TRACING_DATA) {
		RsReader data = rs_reader_slice(record->trailer_size ? &after : &body,
						rs_reader_number(&body, 4));

		rs_perf_read_tracing_data(perf, &data);
	}
	perf->is_compressed |= record->type == PERF_COMPRESSED || record->type == PERF_COMPRESSED2;
	return true;
}
