// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/trace_files.h"

#include "support/suite.h"

char *header_page_text(const Layout *layout)
{
	unsigned int start = 8 + layout->long_size;

	if (layout->old_format)
		return g_strdup("");
	return g_strdup_printf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
			       "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
			       "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
			       "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
			       layout->long_size, start, layout->page_size - start);
}

char *trace_clock_text(const Instance *instance)
{
	return g_strdup_printf("uptime [%s] perf\n", instance->clock);
}

static void save_text(const char *directory, const char *name, const GString *text)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);

	scratch_write(path, text->str, text->len);
}

static void save_new_text(const char *directory, const char *name, char *text)
{
	g_autoptr(GString) string = g_string_new(text);

	save_text(directory, name, string);
	g_free(text);
}

static void save_instance(const Trace *trace, const Instance *instance, const char *root)
{
	g_autofree char *home =
		g_build_filename(root, *instance->name ? "instances" : NULL, instance->name, NULL);

	save_new_text(home, "trace_clock", trace_clock_text(instance));
	for (unsigned int cpu = 0; cpu < trace->config.cpus; cpu++) {
		g_autofree char *path =
			g_strdup_printf("%s/per_cpu/cpu%u/trace_pipe_raw", home, cpu);
		const GByteArray *pages = instance->rings[cpu]->pages.array;

		scratch_write(path, pages->data, pages->len);
	}
}

static const char *save_directory(const Trace *trace, const char *root)
{
	save_new_text(root, "events/header_page", header_page_text(&trace->config.layout));
	save_text(root, "kallsyms", trace->kallsyms);
	save_text(root, "saved_cmdlines", trace->cmdlines);
	save_text(root, "saved_tgids", trace->tgids);
	for (unsigned int i = 0; i < trace->formats->len; i++) {
		const EventFormat *format = trace->formats->pdata[i];
		g_autofree char *name =
			g_build_filename("events", format->system, format->name, "format", NULL);

		save_text(root, name, format->text);
	}
	for (unsigned int i = 0; i < trace->instances->len; i++)
		save_instance(trace, trace->instances->pdata[i], root);
	return scratch_path(root);
}

const char *trace_save(const Trace *trace, const char *name)
{
	g_auto(Bytes) file = { 0 };

	scratch_remove(name);
	if (trace->config.container == AS_DIRECTORY)
		return save_directory(trace, name);
	file = trace_as_dat(trace);
	return scratch_write(name, file.array->data, file.array->len);
}
