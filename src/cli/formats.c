// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/formats.h"

#include <sys/stat.h>

#include "base/fail.h"

#define COMPRESS "give -o - and pipe it to the compressor"

/* If several formats share an extension, the last one that the command can write wins. */
static const Format formats[] = {
	{ RS_FORMAT_TEXT, "text", .extensions = { ".txt", ".text" } },
	{ RS_FORMAT_JSON, "json", .extensions = { ".json" } },
	{ RS_FORMAT_JSON_LINES, "jsonl", { ".jsonl", ".ndjson" }, .holds_one_table = true },
	{ RS_FORMAT_CSV, "csv", { ".csv" }, .holds_one_table = true },
	{ RS_FORMAT_HTML, "html", .extensions = { ".html", ".htm" } },
	{ RS_FORMAT_FOLDED, "folded", { ".folded" }, .uses = { { "callgraph", "tree" } } },
	{ RS_FORMAT_SVG,
	  "svg",
	  { ".svg" },
	  .uses = { { "callgraph", "tree" }, { "diff", "tree_changes" } } },
	{ RS_FORMAT_PPROF,
	  "pprof",
	  { ".pprof", ".pb.gz", ".pprof.gz" },
	  .is_binary = true,
	  .uses = { { "callgraph", "tree" } } },
	{ RS_FORMAT_SPEEDSCOPE,
	  "speedscope",
	  { ".speedscope.json", ".speedscope" },
	  .uses = { { "callgraph", "tree" } } },
	{ RS_FORMAT_DOT, "dot", { ".dot", ".gv" }, .uses = { { "callgraph", "tree" } } },
	{ RS_FORMAT_PERFETTO,
	  "perfetto",
	  { ".pftrace", ".perfetto-trace", ".perfetto" },
	  .is_binary = true,
	  .uses = { { "export", "activity" } } },
	{ RS_FORMAT_CHROME, "chrome", { ".json" }, .uses = { { "export", "activity" } } },
	{ RS_FORMAT_JUNIT, "junit", { ".xml", ".junit" }, .uses = { { "check", "rules" } } },
};

#define FOR_FORMATS(format) \
	for (const Format *(format) = formats; (format) < formats + G_N_ELEMENTS(formats); \
	     (format)++)

const char *format_table(const Format *format, const Command *command)
{
	for (size_t i = 0; i < G_N_ELEMENTS(format->uses); i++)
		if (!g_strcmp0(format->uses[i].command, command->name))
			return format->uses[i].table;
	return NULL;
}

static bool is_written_by(const Format *format, const Command *command)
{
	if (format->uses[0].command)
		return format_table(format, command);
	return !command->own_formats_only;
}

GStrv list_formats(const Command *command)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	FOR_FORMATS (format)
		if (is_written_by(format, command))
			g_strv_builder_add(names, format->name);
	return g_strv_builder_end(names);
}

static bool has_extension(const char *path, const char *const *extensions)
{
	g_autofree char *lower = g_ascii_strdown(path ? path : "", -1);

	for (; *extensions; extensions++)
		if (g_str_has_suffix(lower, *extensions))
			return true;
	return false;
}

bool names_a_format(const char *path)
{
	FOR_FORMATS (format)
		if (has_extension(path, format->extensions))
			return true;
	return false;
}

static const Format *find_format(const Command *command, const char *name, const char *output)
{
	const Format *found = NULL;

	FOR_FORMATS (format)
		if ((name ? g_str_equal(name, format->name) :
			    has_extension(output, format->extensions)) &&
		    (!found || is_written_by(format, command)))
			found = format;
	return found;
}

static const Format *refuse(const Format *format, const Command *command, GError **error)
{
	if (!format->uses[0].command)
		rs_set_error(error, RS_ERROR_USAGE, "%s writes perfetto or chrome, not %s",
			     command->name, format->name);
	else if (format->uses[1].command)
		rs_set_error(error, RS_ERROR_USAGE, "only %s and %s write %s",
			     format->uses[0].command, format->uses[1].command, format->name);
	else
		rs_set_error(error, RS_ERROR_USAGE, "only %s writes %s", format->uses[0].command,
			     format->name);
	return NULL;
}

const Format *choose_format(const Command *command, const char *name, const char *output,
			    GError **error)
{
	const Format *found = find_format(command, name, output);
	g_auto(GStrv) names = list_formats(command);

	if (found)
		return is_written_by(found, command) ? found : refuse(found, command, error);
	if (name && rs_choose("--format", name, (const char *const *)names, error) < 0)
		return NULL;
	return find_format(command, *names, NULL);
}

/* Extensions of other kinds of file, which would mislead as the name of our output. */
static const struct {
	const char *what;
	const char *extensions[24];
	const char *kept_by[3]; /* the formats that are files of this kind */
	bool may_be_text; /* -f may put any text there */
	const char *advice;
} promises[] = {
	{ "an archive", .extensions = { ".tar", ".tar.gz", ".tgz", ".txz", ".tbz2", ".tzst", ".zip",
					".7z", ".rar", ".cpio" } },
	{ "compressed JSON or text",
	  .extensions = { ".json.gz", ".jsonl.gz", ".csv.gz", ".txt.gz", ".html.gz", ".svg.gz",
			  ".svgz" },
	  .advice = COMPRESS },
	{ "a gzip file", .extensions = { ".gz", ".gzip" }, { "pprof" }, .advice = COMPRESS },
	{ "a compressed file",
	  .extensions = { ".zst", ".zstd", ".xz", ".bz2", ".lz4", ".lz", ".lzma", ".lzo", ".br",
			  ".z" },
	  .advice = COMPRESS },
	{ "a store",
	  .extensions = { ".sqlite", ".sqlite3", ".db" },
	  { "sqlite" },
	  .advice = "only batch and merge write sqlite files" },
	{ "a Sysprof capture",
	  .extensions = { ".syscap" },
	  { "syscap" },
	  .advice = "only import writes syscap files" },
	{ "a protobuf message",
	  .extensions = { ".pb", ".binpb", ".protobuf" },
	  { "perfetto", "pprof" } },
	{ "a recording",
	  .extensions = { ".dat", ".data", ".data.old", ".perf", ".ctrace", ".systrace" },
	  .may_be_text = true },
	{ "a recording", .extensions = { ".etl", ".pcap", ".pcapng", ".ctf" } },
	{ "a picture", .extensions = { ".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif",
				       ".tiff", ".ps", ".eps" } },
	{ "a document", .extensions = { ".pdf", ".doc", ".docx", ".odt", ".rtf", ".xls", ".xlsx",
					".ods", ".pptx" } },
	{ "a binary table", .extensions = { ".parquet", ".arrow", ".feather", ".orc", ".avro",
					    ".h5", ".hdf5", ".npy", ".npz", ".pkl", ".duckdb" } },
	{ "another format of text",
	  .extensions = { ".tsv", ".yaml", ".yml", ".toml", ".md", ".sql", ".tex", ".xhtml",
			  ".vcd" },
	  .may_be_text = true },
};

static bool refuse_name(const Command *command, const char *output, const char *promised,
			const char *written, const char *advice, GError **error)
{
	return rs_fail(error, RS_ERROR_USAGE, "the name %s promises %s, but %s would write %s%s%s",
		       output, promised, command->name, written, advice ? "; " : "",
		       advice ? advice : "");
}

/* An existing store may have any name. Opening it refuses a file that is not a store. */
static bool has_content(const char *path)
{
	struct stat status;

	return path && !stat(path, &status) && S_ISREG(status.st_mode) && status.st_size;
}

/* With -f, one text format may use the extension of another, since that is harmless. */
bool check_output_name(const Command *command, const char *output, const Format *written,
		       bool is_chosen, GError **error)
{
	const char *name = written ? written->name : command->stores;
	bool is_chosen_text = written && !written->is_binary && is_chosen;

	if (written ? has_extension(output, written->extensions) :
		      g_str_equal(name, "sqlite") && has_content(output))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(promises); i++)
		if (has_extension(output, promises[i].extensions))
			return g_strv_contains(promises[i].kept_by, name) ||
			       (promises[i].may_be_text && is_chosen_text) ||
			       refuse_name(command, output, promises[i].what, name,
					   promises[i].advice, error);
	FOR_FORMATS (format)
		if (has_extension(output, format->extensions))
			return (is_chosen_text && !format->is_binary) ||
			       refuse_name(command, output, format->name, name, NULL, error);
	return true;
}
