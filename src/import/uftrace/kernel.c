// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's part of a uftrace directory: kernel_header, kernel-cpuN.dat and kallsyms. */
#include "base/text.h"
#include "import/uftrace/private.h"

/* "events/header_page", or "events/SYSTEM/EVENT/format". */
static void take_copy(RsFtrace *ftrace, const char *path, const char *content, size_t size)
{
	g_autofree char *text = g_strndup(content, size);
	g_auto(GStrv) parts = g_strsplit(path, "/", 5);

	if (g_str_equal(path, "events/header_page"))
		rs_ftrace_read_header_page(&ftrace->layout, text);
	else if (g_strv_length(parts) == 4 && g_str_equal(parts[3], "format") &&
		 size <= RS_MAX_FORMAT_SIZE)
		rs_schema_add(&ftrace->schema, ftrace->source, parts[1], g_steal_pointer(&text));
}

/* These describe the uftrace process. header_page, which comes later, describes the kernel. */
static void take_setting(RsPageLayout *layout, const char *line)
{
	const char *page = rs_after_prefix(line, "PAGE_SIZE: ");
	const char *word = rs_after_prefix(line, "LONG_SIZE: ");

	if (page && rs_page_size_is_possible(g_ascii_strtoull(page, NULL, 10)))
		layout->size = (uint32_t)g_ascii_strtoull(page, NULL, 10);
	if (word && (*word == '4' || *word == '8'))
		layout->long_size = (uint8_t)(*word - '0');
}

/* False if it is cut short. */
static bool parse_header(RsFtrace *ftrace, char *text, size_t size)
{
	char *rest = text, *line;

	while ((line = rs_next_line(&rest))) {
		const char *path = rs_after_prefix(line, "TRACEFS: ");
		char *colon = path ? strrchr(path, ':') : NULL;
		size_t left = size - (size_t)(rest - text);
		uint64_t length;

		if (!colon) {
			take_setting(&ftrace->layout, line);
			continue;
		}
		*colon = '\0';
		length = g_ascii_strtoull(colon + 1, NULL, 10);
		take_copy(ftrace, path, rest, (size_t)MIN(length, left));
		if (length > left)
			return false;
		rest += length;
	}
	return true;
}

bool rs_uftrace_read_kernel_header(Uftrace *uftrace)
{
	RsFtrace *ftrace = uftrace->ftrace;
	g_autoptr(GArray) cpus = rs_uftrace_list_numbers(uftrace, "kernel-cpu", RS_MAX_CPUS - 1);
	size_t size = 0;
	g_autofree char *text =
		cpus->len ? rs_uftrace_read_text(uftrace, "kernel_header", &size) : NULL;

	if (cpus->len && !text)
		rs_ftrace_note(ftrace, RS_HEALTH_UNSUPPORTED,
			       "the kernel's records are left out, since there is no "
			       "kernel_header with their formats");
	if (!text)
		return false;
	if (!parse_header(ftrace, text, size) || !ftrace->source->types->len)
		rs_ftrace_note(ftrace, RS_HEALTH_TRUNCATED, "its kernel_header is cut short");
	ftrace->source->n_cpus =
		MAX(ftrace->source->n_cpus, g_array_index(cpus, uint32_t, cpus->len - 1) + 1);
	ftrace->source->kallsyms = rs_blob_of_file(
		rs_capture_keep_file(ftrace->capture, rs_uftrace_open(uftrace, "kallsyms")));
	return true;
}

bool rs_uftrace_add_cpus(Uftrace *uftrace, const RsBuffer *buffer, bool has_pages, GError **error)
{
	static const RsFile no_pages = { .fd = -1 };
	RsFtrace *ftrace = uftrace->ftrace;

	for (unsigned int cpu = 0; cpu < ftrace->source->n_cpus; cpu++) {
		g_autofree char *name = g_strdup_printf("kernel-cpu%u.dat", cpu);
		const RsFile *file = rs_capture_keep_file(
			ftrace->capture, has_pages ? rs_uftrace_open(uftrace, name) : NULL);
		RsPageExtent extent = { .file = file ? file : &no_pages,
					.size = file ? file->size : 0 };

		if (!rs_ftrace_add_cpu(ftrace, buffer, cpu, ftrace->layout.size, &extent,
				       (RsCpuStats){ 0 }, error))
			return false;
	}
	return true;
}
