// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/uftrace/uftrace.h"

#include "base/fail.h"
#include "base/scan.h"
#include "base/text.h"
#include "import/common/vfs.h"
#include "import/uftrace/private.h"

#define MAGIC "Ftrace!"
#define HEADER_SIZE 40
#define OLDEST_VERSION 3
#define NEWEST_VERSION 4
#define BIG_ENDIAN_MARK 2 /* these two are as in ELF */
#define CLASS_32 1
#define USUAL_PAGE_SIZE 4096
#define SCAN_VIEW (256 << 10)
#define FIRST_BUILT_IN_EVENT 100001

#define FIELD(declaration, offset, size, sign) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #sign ";\n"
#define COMMON_FIELDS \
	FIELD("unsigned short common_type", 0, 2, 0) \
	FIELD("unsigned char common_flags", 2, 1, 0) \
	FIELD("unsigned char common_preempt_count", 3, 1, 0) FIELD("int common_pid", 4, 4, 1) "\n"
#define CALL_FIELDS FIELD("u64 func", 8, 8, 0) FIELD("int depth", 16, 4, 1)
#define TIME_FIELDS FIELD("u64 calltime", 24, 8, 0) FIELD("u64 rettime", 32, 8, 0)

/* User records get formats, which describe UftracePayload, so that they are like the kernel's. */
static const struct {
	const char *name, *fields;
	RsEventKind kind;
} own_types[UFTRACE_TYPES] = {
	[UFTRACE_ENTRY] = { "entry",
			    CALL_FIELDS "\nprint fmt: \"--> %ps (%d)\", REC->func, REC->depth",
			    RS_EVENT_CALL_ENTRY },
	[UFTRACE_EXIT] = { "exit",
			   CALL_FIELDS TIME_FIELDS
			   "\nprint fmt: \"<-- %ps (%d)\", REC->func, REC->depth",
			   RS_EVENT_CALL_EXIT },
	[UFTRACE_EVENT] = { "event",
			    FIELD("char name[64]", 8, 64, 0) "\nprint fmt: \"%s\", REC->name",
			    RS_EVENT_GENERIC },
	[UFTRACE_SWITCH] = { "switch", NULL, RS_EVENT_GENERIC },
	[UFTRACE_FORK] = { "fork", NULL, RS_EVENT_GENERIC },
	[UFTRACE_TASK_EXIT] = { "task_exit", NULL, RS_EVENT_GENERIC },
	[UFTRACE_COMM] = { "comm", NULL, RS_EVENT_GENERIC },
};

static bool probe_directory(const RsCapture *capture, const char *path)
{
	g_autoptr(RsFile) info = rs_vfs_open_in(capture, path, "info");
	char start[sizeof(MAGIC)] = { 0 };

	return info && rs_file_read(info, 0, start, strlen(MAGIC)) && g_str_equal(start, MAGIC);
}

static Uftrace *new_uftrace(RsCapture *capture, const char *path)
{
	g_autoptr(GPtrArray) names = rs_vfs_list(capture, path);
	Uftrace *uftrace = RS_POOL_NEW(capture->pool, Uftrace, 1);

	*uftrace = (Uftrace){
		.pool = capture->pool,
		.ftrace = rs_ftrace_new(capture, path, "uftrace"),
		.names = rs_pool_table(capture->pool, g_str_hash, g_str_equal, g_free, NULL),
		.sites = RS_POOL_ARRAY(capture->pool, UftraceSite),
		.event_names = rs_pool_table(capture->pool, NULL, NULL, NULL, g_free),
		.perf_files = RS_POOL_ADD(capture->pool, rs_members_new(), g_array_unref),
	};
	rs_pool_init_map(capture->pool, &uftrace->site_ids);
	for (unsigned int i = 0; i < names->len; i++)
		g_hash_table_add(uftrace->names, g_steal_pointer(&names->pdata[i]));
	uftrace->ftrace->source->named_code = rs_named_code_new(capture->pool);
	return uftrace;
}

/* Returns the text after the header, for g_free(). */
static char *read_info(Uftrace *uftrace, GError **error)
{
	size_t size = 0;
	g_autofree char *content = rs_uftrace_read_text(uftrace, "info", &size);
	const uint8_t *header = (const uint8_t *)content;
	bool is_big;
	uint32_t version;

	if (!content || size < HEADER_SIZE) {
		rs_set_error(error, RS_ERROR_INPUT, "its info file is cut short");
		return NULL;
	}
	is_big = header[14] == BIG_ENDIAN_MARK;
	uftrace->swap = is_big != RS_HOST_IS_BIG;
	uftrace->long_size = header[15] == CLASS_32 ? 4 : 8;
	uftrace->ftrace->layout =
		(RsPageLayout){ USUAL_PAGE_SIZE, (uint8_t)uftrace->long_size, is_big, false };
	version = rs_load32(header + sizeof(MAGIC), uftrace->swap);
	if (version < OLDEST_VERSION || version > NEWEST_VERSION) {
		rs_set_error(error, RS_ERROR_INPUT,
			     "uftrace's format has version %u here; only %d and %d can be read",
			     version, OLDEST_VERSION, NEWEST_VERSION);
		return NULL;
	}
	if (size == HEADER_SIZE || content[size - 1] != '\n')
		rs_ftrace_note(uftrace->ftrace, RS_HEALTH_TRUNCATED, "its info file is cut short");
	return g_strconcat("\n", content + HEADER_SIZE, NULL);
}

/* Only the command line tells. */
static const char *find_clock(const char *info)
{
	static const char *const clocks[] = { "mono_raw", "boot" };
	g_autofree char *command = rs_uftrace_info_value(info, "cmdline:");
	const char *option = command ? strstr(command, " --clock") : NULL;
	const char *separator = option ? strpbrk(option + 1, " =") : NULL;

	for (size_t i = 0; separator && i < G_N_ELEMENTS(clocks); i++)
		if (g_str_has_prefix(separator + 1, clocks[i]))
			return clocks[i];
	return "mono";
}

static void find_cpus(Uftrace *uftrace, const char *info)
{
	g_autofree char *online = rs_uftrace_info_value(info, "cpuinfo:nr_cpus=");
	g_autoptr(GArray) cpus = rs_uftrace_list_numbers(uftrace, "perf-cpu", RS_MAX_CPUS - 1);
	RsSource *source = uftrace->ftrace->source;
	uint64_t count = online ? g_ascii_strtoull(online, NULL, 10) : 0;

	source->n_cpus = MAX(source->n_cpus, count && count <= RS_MAX_CPUS ? count : 1);
	if (cpus->len)
		source->n_cpus =
			MAX(source->n_cpus, g_array_index(cpus, uint32_t, cpus->len - 1) + 1);
	g_array_set_size(uftrace->perf_files, source->n_cpus);
	for (uint32_t cpu = 0; cpu < source->n_cpus; cpu++)
		rs_uftrace_find_file(uftrace, "perf-cpu", cpu,
				     &g_array_index(uftrace->perf_files, RsMember, cpu));
}

/* events.txt has a line "EVENT: ID PROVIDER:NAME" for each of the program's own. */
static void read_event_names(Uftrace *uftrace)
{
	static const char *const built_in[] = {
		"read:proc/statm", "read:page-fault", "diff:proc/statm", "diff:page-fault",
		"read:pmu-cycle",  "diff:pmu-cycle",  "read:pmu-cache",	 "diff:pmu-cache",
		"read:pmu-branch", "diff:pmu-branch", "watch:cpu",	 "watch:var",
	};
	g_autofree char *text = rs_uftrace_read_text(uftrace, "events.txt", NULL);
	char *rest = text, *line;

	for (unsigned int i = 0; i < G_N_ELEMENTS(built_in); i++)
		g_hash_table_insert(uftrace->event_names,
				    GUINT_TO_POINTER(FIRST_BUILT_IN_EVENT + i),
				    g_strdup(built_in[i]));
	while (rest && (line = rs_next_line(&rest))) {
		uint64_t id = 0;
		const char *name =
			rs_scan_text(rs_scan_decimal(rs_scan_text(line, "EVENT: "), &id), " ");

		if (name && id)
			g_hash_table_insert(uftrace->event_names, GUINT_TO_POINTER(id),
					    g_strdup(name));
	}
}

/* They get no id in the schema, so that no record in a page can pass for one of them. */
static bool add_own_types(Uftrace *uftrace, GError **error)
{
	RsFtrace *ftrace = uftrace->ftrace;

	for (size_t own = 0; own < UFTRACE_TYPES; own++) {
		int index;

		if (!own_types[own].name)
			continue;
		index = rs_source_add_type(ftrace->source, "uftrace", own_types[own].name,
					   own_types[own].kind);
		if (index < 0)
			return rs_fail(error, RS_ERROR_INPUT, "it has too many event formats");
		uftrace->types[own] = (uint16_t)index;
		if (own_types[own].fields)
			rs_source_type(ftrace->source, (unsigned int)index)->format =
				g_strdup_printf("name: %s\nID: %d\nformat:\n%s%s\n",
						own_types[own].name, RS_MAX_EVENT_ID - (int)own,
						COMMON_FIELDS, own_types[own].fields);
	}
	rs_source_type(ftrace->source, uftrace->types[UFTRACE_COMM])->text[0] =
		(RsField){ 0, UFTRACE_COMM_SIZE, RS_FIELD_INLINE, false };
	return true;
}

/* Names every address before the first read, since reads share the names and change nothing. */
static bool scan_tasks(Uftrace *uftrace, const RsCancel *cancel, GError **error)
{
	RsHealth *health = uftrace->ftrace->capture->health;
	const char *path = uftrace->ftrace->source->path;
	RsStreamStats unused = { 0 };
	int64_t lost = 0;

	for (unsigned int i = 0; i < uftrace->recorded_tasks->len; i++) {
		UftraceTask *task = uftrace->recorded_tasks->pdata[i];
		UftraceCursor cursor = rs_uftrace_cursor(uftrace, task, SCAN_VIEW, &unused);
		const UftraceRecord *record = &cursor.record;

		cursor.learner = uftrace;
		while (!rs_cancel_triggered(cancel) && rs_uftrace_advance(&cursor)) {
			if (record->type == UFTRACE_LOST) {
				rs_accumulate(&lost, (int64_t)MAX(record->address, 1));
			} else if (task->first_time == RS_AFTER_ALL_TIME) {
				task->first_time = record->time;
				task->first_depth = record->depth + (record->type == UFTRACE_EXIT);
			}
		}
		g_free(cursor.view.bytes);
	}
	if (lost)
		rs_health_add(health, RS_HEALTH_LOST_EVENTS, RS_ANY_CPU, lost,
			      "%s: uftrace lost records of user calls; a larger buffer (uftrace "
			      "record -b) helps",
			      path);
	if (uftrace->unnamed_sites)
		rs_health_add(health, RS_HEALTH_UNRESOLVED, RS_ANY_CPU,
			      (int64_t)uftrace->unnamed_sites,
			      "%s: user addresses that its .map and .sym files do not name", path);
	return !rs_cancel_triggered(cancel) || rs_fail_cancelled(error);
}

static uint64_t size_of_records(const Uftrace *uftrace)
{
	uint64_t size = 0;

	for (unsigned int i = 0; i < uftrace->recorded_tasks->len; i++)
		size += ((const UftraceTask *)uftrace->recorded_tasks->pdata[i])->file.size;
	for (unsigned int i = 0; i < uftrace->perf_files->len; i++)
		size += g_array_index(uftrace->perf_files, RsMember, i).size;
	return size;
}

/* The CPUs' streams stay streams of pages, but only the shared one reads them. */
static bool add_streams(Uftrace *uftrace, const char *info, bool has_pages, GError **error)
{
	RsFtrace *ftrace = uftrace->ftrace;
	RsCapture *capture = ftrace->capture;
	RsBuffer *buffer = rs_capture_add_buffer(capture, ftrace->source, "", find_clock(info));
	UftraceStream *shared = g_new(UftraceStream, 1);
	g_autofree char *version = rs_uftrace_info_value(info, "uftrace_version:");
	g_autofree char *variant =
		g_strdup_printf("%.*s%s%s", version ? (int)MIN(strcspn(version, " "), 32) : 0,
				version ? version : "", version ? ", " : "",
				has_pages ? "user and kernel records" : "user records");

	buffer->has_ragged_start = true;
	*shared = (UftraceStream){
		{ .class = &rs_uftrace_stream_class, .buffer = buffer, .cpu = RS_NO_CPU }, uftrace
	};
	if (!rs_capture_add_stream(capture, &shared->stream, error) ||
	    !rs_uftrace_add_cpus(uftrace, buffer, has_pages, error) ||
	    !rs_ftrace_finish(ftrace, variant, error))
		return false;
	shared->stream.stored_size = size_of_records(uftrace);
	for (unsigned int i = shared->stream.index + 1U; i < capture->streams->len; i++)
		((RsStream *)capture->streams->pdata[i])->class = NULL;
	return true;
}

/* The kernel's own switches say more than perf's. */
static void choose_switches(const Uftrace *uftrace)
{
	const RsSource *source = uftrace->ftrace->source;

	for (unsigned int i = 0; i < source->types->len; i++)
		if (rs_source_type(source, i)->kind == RS_EVENT_SWITCH)
			return;
	rs_source_type(source, uftrace->types[UFTRACE_SWITCH])->kind = RS_EVENT_SWITCH;
}

static bool read_directory(Uftrace *uftrace, const RsCancel *cancel, GError **error)
{
	g_autofree char *info = read_info(uftrace, error);
	bool has_pages;

	if (!info)
		return false;
	uftrace->ftrace->source->kernel = rs_uftrace_info_value(info, "osinfo:kernel=");
	uftrace->specs = rs_uftrace_specs_new(uftrace->pool, info, uftrace->long_size);
	has_pages = rs_uftrace_read_kernel_header(uftrace);
	find_cpus(uftrace, info);
	read_event_names(uftrace);
	rs_uftrace_read_tasks(uftrace);
	if (!add_own_types(uftrace, error) || !scan_tasks(uftrace, cancel, error) ||
	    !add_streams(uftrace, info, has_pages, error))
		return false;
	choose_switches(uftrace);
	return true;
}

static bool open_directory(const RsImport *import, const char *path, GError **error)
{
	if (read_directory(new_uftrace(import->capture, path), import->options->cancel, error))
		return true;
	g_prefix_error(error, "%s: ", path);
	return false;
}

const RsImporterClass rs_uftrace_importer = {
	.probe_directory = probe_directory,
	.open_directory = open_directory,
	.trim = rs_trim_pages,
};
