// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/perf_machine.h"

const RsBuildId app_id = { .size = 20, .bytes = { 0xa1, 0xa2, [19] = 0xaf } };
const RsBuildId lib_id = { .size = 8, .bytes = { 0xb1, 0xb2, [7] = 0xbf } };

Image *machine_image(const char *functions, const RsBuildId *id)
{
	g_auto(GStrv) names = g_strsplit(functions, " ", 0);
	Image *image = image_new(EM_X86_64, 8, false);

	for (size_t i = 0; names[i]; i++)
		image_function(image, names[i], IMAGE_TEXT + 0x100 * i, 0x100);
	image_build_id(image, id);
	return image;
}

void machine_install(void)
{
	g_autoptr(Image) app = machine_image("main f g", &app_id);
	g_autoptr(Image) lib = machine_image("pack crc", &lib_id);

	isolate_caches();
	image_write(app, "root" APP_PATH);
	image_write(lib, "root" LIB_PATH);
	scratch_write("kallsyms", LITERAL("ffffffff81000000 T _text\n"
					  "ffffffff81000100 T entry\n"
					  "ffffffff81000200 t read\n"
					  "ffffffff81000300 W net_rx\n"
					  "ffffffff81000400 T _etext\n"
					  "ffffffffc0000000 t hook\t[nf_log]\n"
					  "ffffffffc0000100 t unhook\t[nf_log]\n"));
}

void map_code(Recording *perf, const Origin *at, uint64_t start, const char *path,
	      const RsBuildId *id)
{
	perf_map(perf, at, start, IMAGE_CODE_END - IMAGE_TEXT, IMAGE_TEXT - IMAGE_BASE, path, id);
}

void start_process(Recording *perf, int pid, const char *name)
{
	perf_comm(perf, AT(0, pid), name, false);
	map_code(perf, AT(0, pid), APP_START, APP_PATH, NULL);
	map_code(perf, AT(0, pid), LIB_START, LIB_PATH, NULL);
}

Result *analyse_on_machine(const char *const *paths, const Query *query)
{
	g_autoptr(RsFile) kallsyms = rs_file_open(scratch_path("kallsyms"), NULL);
	Query whole = *query;

	g_assert_nonnull(kallsyms);
	whole.request.symbols.kallsyms = kallsyms;
	whole.request.symbols.paths.symfs = scratch_path("root");
	return analyse_files(paths, &whole);
}

Result *analyse_perf(const Recording *perf, const Query *query)
{
	return analyse_on_machine(PATHS(perf_save(perf, "perf.data")), query);
}
