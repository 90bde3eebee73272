// SPDX-License-Identifier: GPL-2.0-or-later
/* The files of a uftrace directory. */
#include "base/scan.h"
#include "base/text.h"
#include "import/common/vfs.h"
#include "import/uftrace/private.h"

RsFile *rs_uftrace_open(const Uftrace *uftrace, const char *name)
{
	RsCapture *capture = uftrace->ftrace->capture;
	g_autofree char *path = g_build_filename(uftrace->ftrace->source->path, name, NULL);
	g_autoptr(GError) error = NULL;
	RsFile *file;

	if (!g_hash_table_contains(uftrace->names, name))
		return NULL;
	file = rs_vfs_open(capture, path, &error);
	if (!file)
		rs_health_remark(capture->health, RS_HEALTH_DAMAGED, "%s", error->message);
	return file;
}

char *rs_uftrace_read_text(const Uftrace *uftrace, const char *name, size_t *size)
{
	g_autoptr(RsFile) file = rs_uftrace_open(uftrace, name);
	char *text = file ? rs_file_read_text(file, RS_MAX_SECTION_SIZE, size) : NULL;

	if (file)
		rs_capture_note_file(uftrace->ftrace->capture, file);
	if (file && !text)
		rs_health_remark(uftrace->ftrace->capture->health, RS_HEALTH_DAMAGED,
				 "%s: past the limit on a table's size", file->path);
	return text;
}

char *rs_uftrace_info_value(const char *info, const char *key)
{
	for (const char *line = info; *line; line += strspn(line, "\n")) {
		const char *value = rs_after_prefix(line, key);

		line = strchrnul(line, '\n');
		if (value && !g_str_has_prefix(value, "lines="))
			return g_strndup(value, (size_t)(line - value));
	}
	return NULL;
}

static int compare_numbers(const void *a, const void *b)
{
	uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;

	return RS_COMPARE(first, second);
}

GArray *rs_uftrace_list_numbers(const Uftrace *uftrace, const char *prefix, uint32_t most)
{
	GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	GHashTableIter names;
	void *name;

	g_hash_table_iter_init(&names, uftrace->names);
	while (g_hash_table_iter_next(&names, &name, NULL)) {
		const char *digits = rs_after_prefix(name, prefix);
		uint64_t number = 0;
		const char *end = rs_scan_decimal(digits, &number);

		if (end && (*digits != '0' || digits[1] == '.') && number <= most &&
		    g_str_equal(end, ".dat"))
			g_array_append_vals(numbers, &(uint32_t){ (uint32_t)number }, 1);
	}
	g_array_sort(numbers, compare_numbers);
	return numbers;
}

void rs_uftrace_find_file(Uftrace *uftrace, const char *prefix, uint32_t number, RsMember *file)
{
	g_autofree char *name = g_strdup_printf("%s%u.dat", prefix, number);
	g_autoptr(RsFile) opened = rs_uftrace_open(uftrace, name);
	const RsMember *member;

	if (!opened)
		return;
	rs_capture_note_file(uftrace->ftrace->capture, opened);
	member = rs_vfs_member(uftrace->ftrace->capture, opened->path);
	*file = (RsMember){ g_strdup(opened->path), member ? member->holder : NULL,
			    member ? member->start : 0, opened->size };
}

static size_t read_file(const RsMember *file, uint64_t offset, void *into, size_t size)
{
	g_autoptr(RsFile) opened = file->holder ? NULL : rs_file_open(file->path, NULL);

	if (file->holder)
		return rs_file_read(file->holder, file->start + offset, into, size);
	return opened ? rs_file_read(opened, offset, into, size) : 0;
}

const uint8_t *rs_uftrace_look(UftraceView *view, uint64_t offset, size_t size)
{
	const RsMember *file = view->file;

	if (G_LIKELY(offset >= view->offset && offset - view->offset + size <= view->size))
		return view->bytes + (offset - view->offset);
	if (offset + size > file->size)
		return NULL;
	view->capacity = (size_t)MIN(view->capacity, file->size);
	view->bytes = view->bytes ? view->bytes : g_malloc(view->capacity);
	view->offset = offset;
	view->size = read_file(file, offset, view->bytes,
			       (size_t)MIN(view->capacity, file->size - offset));
	return view->size >= size ? view->bytes : NULL;
}
