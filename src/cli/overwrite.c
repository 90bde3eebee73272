// SPDX-License-Identifier: GPL-2.0-or-later
/* Guards against `-o run*.dat`, where the shell makes the first recording the output. */
#include "base/fail.h"
#include "cli/print_results.h"
#include "fleet/sql/store.h"
#include "import/detect.h"
#include "import/import.h"
#include "import/nested_bundle.h"
#include "import/perfetto/perfetto.h"
#include "import/text/text.h"
#include "import/unpack/unpack.h"
#include "import/unsupported.h"
#include "output/atomic_file.h"

#define PROBE_SIZE (64 << 10)
#define DEEPEST_MEMBER 5 /* instances/NAME/per_cpu/cpuN/stats */
#define OWN_CHROME_START "{\"displayTimeUnit\":\"ns\","
#define OWN_JSON_START "{\"schema\": "
#define CPU_AND_TIME "\\[[0-9]{3}\\].{1,64}[0-9]\\.[0-9]{6,9}:"
#define RECORDING "a recording"

static bool is_import(const RsFile *file)
{
	g_autoptr(RsPool) pool = rs_pool_new();
	RsSyscapIndex *index = rs_syscap_index_new(pool, file, NULL, NULL);

	return index && rs_is_stored(index);
}

static bool is_foreign(const RsFile *file, const char *format)
{
	const char *what = rs_unsupported_name_file(file);

	return what && strstr(what, format);
}

static bool is_pprof(const RsFile *file)
{
	g_autoptr(RsCapture) scratch = rs_capture_new();
	g_autoptr(RsUnpacked) unpacked = rs_unpack(scratch, file, PROBE_SIZE, NULL, NULL);
	g_autoptr(RsFile) plain = NULL;

	if (unpacked && !unpacked->is_archive && unpacked->members->len)
		plain = rs_member_open(&g_array_index(unpacked->members, RsMember, 0), NULL);
	return plain && is_foreign(plain, "pprof");
}

static bool is_chrome_recording(const char *start)
{
	if (g_str_has_prefix(start, OWN_CHROME_START) || g_str_has_prefix(start, OWN_JSON_START))
		return false;
	return (*start == '{' && strstr(start, "\"traceEvents\"")) ||
	       (*start == '[' && strstr(start, "\"ph\""));
}

/* The output of `events` parses as a trace, but no recorder ends with a Health table. */
static bool ends_with_health(const RsFile *file)
{
	char end[PROBE_SIZE + 1] = { 0 };
	const char *table;

	rs_file_read(file, file->size - MIN(file->size, PROBE_SIZE), end, PROBE_SIZE);
	table = g_strrstr(end, "\n\nHealth\n  ");
	return table && !strstr(table + 1, "\n\n");
}

/* This also finds a trace that a mailer has mangled, or that is deep in a console log. */
static bool is_text_trace(const RsFile *file, const char *start)
{
	g_autoptr(RsCapture) scratch = rs_capture_new();
	RsImport import = { .capture = scratch, .options = &(RsImportOptions){ 0 } };

	return !ends_with_health(file) &&
	       (g_regex_match_simple(CPU_AND_TIME, start, G_REGEX_RAW, 0) ||
		rs_text_importer.probe_file(file) ||
		rs_text_importer.open_file(&import, file, NULL));
}

/* A text file of a tracefs copy, such as a format, is recognised only by its directory. */
static bool is_in_recording(const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	struct stat status;

	if (!real || stat(real, &status))
		return false;
	for (int up = 0; up < DEEPEST_MEMBER && strrchr(real, '/') != real; up++) {
		g_autoptr(RsCapture) scratch = rs_capture_new();

		*strrchr(real, '/') = '\0';
		if (!rs_detect_directory(scratch, real))
			continue;
		(void)rs_import_into(scratch, (const char *const[]){ real, NULL },
				     &(RsImportOptions){ 0 }, NULL);
		if (rs_capture_has_file(scratch, &status))
			return true;
	}
	return false;
}

/* Describes a file that must be kept, or returns NULL. Binary data may be a damaged trace. */
static const char *name_if_precious(const Job *job, const char *path)
{
	g_autoptr(RsFile) file = rs_file_open(path, NULL);
	char start[PROBE_SIZE + 1] = { 0 };
	const RsImporterClass *importer;
	size_t size;

	if (!file)
		return "unreadable, so it may be a recording";
	if (!file->size || rs_atomic_file_is_marked(file->fd))
		return NULL;
	size = rs_file_read(file, 0, start, PROBE_SIZE);
	importer = rs_detect_file(file);
	if (rs_is_database(path))
		return "a store";
	if (importer == &rs_perfetto_importer && rs_perfetto_is_export(file))
		return NULL;
	if (importer && importer != &rs_text_importer)
		return importer == &rs_syscap_importer && job->stores && is_import(file) ?
			       NULL :
			       RECORDING;
	if (rs_is_packed(file))
		return job_writes(job, RS_FORMAT_PPROF) && is_pprof(file) ?
			       NULL :
			       "an archive or a compressed file";
	if (strlen(start) < size)
		return "binary data, perhaps a recording";
	if (is_in_recording(path))
		return "part of a recording";
	return is_chrome_recording(start) || is_text_trace(file, start) ? RECORDING : NULL;
}

bool check_output_may_be_replaced(const Job *job, GError **error)
{
	const char *what;

	/* A store is only ever added to, and a snapshot replaces nothing. */
	if ((job->stores && !g_str_equal(job->command->stores, "syscap")) || !job->output ||
	    !g_file_test(job->output, G_FILE_TEST_IS_REGULAR))
		return true;
	what = name_if_precious(job, job->output);
	if (!what)
		return true;
	for (const char *const *input = job->inputs; *input; input++)
		if (!check_output_is_not(job, *input, error))
			return false;
	return rs_fail(error, RS_ERROR_USAGE,
		       "%s is %s, and will not be overwritten\n"
		       "Give -o another name, or remove the file first",
		       job->output, what);
}
