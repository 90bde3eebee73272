// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/text/json_trace.h"

#include <jansson.h>

#include "base/encoding.h"
#include "base/fail.h"
#include "import/text/private.h"

#define KEY "systemTraceEvents"
#define PIECE_SIZE (64 << 10)
#define TELLING_SIZE 2048 /* of the string's start */
#define WAY_ROUND "\nRead the kernel's text alone: jq -r ." KEY " FILE | ringside -"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static const char *skip_space(const char *at)
{
	return at ? at + strspn(at, " \t\r\n") : NULL;
}

/* Windows puts ETW's records under the same key, and some programs a placeholder. */
static bool starts_text(const char *after_key)
{
	const char *at = rs_scan_text(skip_space(rs_scan_text(skip_space(after_key), ":")), "\"");
	g_autofree char *start = at ? g_strndup(at, MIN(strcspn(at, "\""), TELLING_SIZE)) : NULL;

	return start && (strstr(start, "# tracer: ") || rs_text_has_parts(start));
}

/* Returns how many of the file's bytes the piece stands for. */
static size_t read_piece(const RsFile *file, uint64_t offset, const char *mark, char *piece)
{
	size_t size = rs_file_read(file, offset, piece, PIECE_SIZE);
	size_t taken = rs_decode_piece(mark, piece, &size);

	piece[size] = '\0';
	return taken;
}

/* The key may come after all of Chrome's own events. */
bool rs_json_trace_has_text(const RsFile *file)
{
	g_autofree char *piece = g_malloc(2 * PIECE_SIZE + 1);
	char mark[2] = { 0 };
	const char *start;
	size_t taken;

	rs_file_read(file, 0, mark, sizeof(mark));
	taken = read_piece(file, 0, mark, piece);
	start = rs_scan_text(piece, RS_UTF8_MARK);
	if (!rs_scan_text(skip_space(rs_scan_text(skip_space(start ? start : piece), "{")), "\""))
		return false;
	for (uint64_t offset = 0;; taken = read_piece(file, offset, mark, piece)) {
		for (const char *at = piece; (at = strstr(at, "\"" KEY "\""));)
			if (starts_text(at += strlen("\"" KEY "\"")))
				return true;
		if (taken < PIECE_SIZE / 2 || offset > RS_MAX_JSON_SIZE)
			return false;
		/* The pieces overlap, so that one has the key together with the string's start. */
		offset += taken - 4 * TELLING_SIZE;
	}
}

/* Each value follows one of these, and takes up to 250 bytes in Jansson's tree. */
static size_t count_values(const GString *json)
{
	size_t count = 0;

	for (size_t i = 0; i < json->len; i++)
		count += json->str[i] == ',' || json->str[i] == '[' || json->str[i] == '{';
	return count;
}

static json_t *parse(const RsFile *file, GError **error)
{
	g_autoptr(GString) json = NULL;
	g_autofree char *repaired = NULL;
	json_error_t problem;
	json_t *root;

	if (file->size > RS_MAX_JSON_SIZE) {
		rs_set_error(error, RS_ERROR_INPUT,
			     "%s: the JSON is larger than the limit of %d MiB" WAY_ROUND,
			     file->path, RS_MAX_JSON_SIZE >> 20);
		return NULL;
	}
	json = g_string_set_size(g_string_new(NULL), (size_t)file->size);
	g_string_truncate(json, rs_file_read(file, 0, json->str, json->len));
	rs_decode_text(json);
	if (count_values(json) > RS_MAX_JSON_VALUES) {
		rs_set_error(error, RS_ERROR_INPUT,
			     "%s: the JSON has more than the limit of %d commas and opening "
			     "brackets" WAY_ROUND,
			     file->path, RS_MAX_JSON_VALUES);
		return NULL;
	}
	/* The kernel cuts a task's name in the middle of a character, and converters pass it on. */
	root = json_loads(rs_as_utf8(json->str, &repaired),
			  JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &problem);
	if (!root) {
		g_autoptr(GString) reason = g_string_new(NULL);

		rs_append_escaped(reason, problem.text);
		rs_set_error(error, RS_ERROR_INPUT,
			     "%s: the file looks like JSON with ftrace's text in " KEY
			     ", but is cut short or damaged at line %d, column %d: %s",
			     file->path, problem.line, problem.column, reason->str);
	}
	return root;
}

static bool append_string(RsFile *text, const json_t *string, GError **error)
{
	return !json_string_length(string) || (rs_file_append(text, json_string_value(string),
							      json_string_length(string), error) &&
					       rs_file_append(text, "\n", 1, error));
}

RsFile *rs_json_trace_extract(const RsFile *file, size_t *n_others, GError **error)
{
	g_autoptr(json_t) root = parse(file, error);
	g_autoptr(RsFile) text = NULL;

	if (!root)
		return NULL;
	if (!json_string_length(json_object_get(root, KEY))) {
		rs_set_error(error, RS_ERROR_INPUT,
			     "%s: the file is JSON, but its " KEY " is not in the outermost object",
			     file->path);
		return NULL;
	}
	*n_others = json_array_size(json_object_get(root, "traceEvents"));
	text = rs_file_new_temporary(file->path, error);
	return text && append_string(text, json_object_get(root, KEY), error) &&
			       append_string(text, json_object_get(root, "androidProcessDump"),
					     error) ?
		       g_steal_pointer(&text) :
		       NULL;
}
