// SPDX-License-Identifier: GPL-2.0-or-later
/* Where binaries and their symbols are found, and which files are refused. */
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "support/elf_image.h"
#include "support/suite.h"

#define T IMAGE_TEXT
#define APP "/no-such-dir/app"
#define ID_PATH ".build-id/ab/cd0102"

static const RsBuildId no_id, id = { 4, { 0xab, 0xcd, 1, 2 } },
			      other_id = { 4, { 0xab, 0xcd, 1, 3 } };

/* Stripped, if the function has no name. */
static Image *new_app(const RsBuildId *build_id, const char *function)
{
	Image *image = image_new(EM_S390, 8, true);

	if (build_id->size)
		image_build_id(image, build_id);
	if (function)
		image_function(image, function, T, 8);
	return image;
}

static const char *write_app(const char *name, const RsBuildId *build_id, const char *function)
{
	g_autoptr(Image) image = new_app(build_id, function);

	return image_write(image, name);
}

static RsBinary *find(const char *path, const RsBuildId *build_id, RsBinaryProblem *problem)
{
	g_autofree char *map = g_strconcat("/no-such-dir/=", scratch_path("mapped"), NULL);
	const char *maps[] = { "malformed", map, NULL },
		   *directories[] = { scratch_path("debug"), NULL };

	return rs_binary_find(&(RsSearchPaths){ scratch_path("root"), maps, directories }, path,
			      build_id, problem);
}

static void expect_found(const char *path, const RsBuildId *build_id, const char *function)
{
	RsBinaryProblem problem;
	g_autoptr(RsBinary) binary = find(path, build_id, &problem);

	expect_function(binary, T, function);
}

static void expect_refused(const char *path, const RsBuildId *build_id, RsBinaryProblem wanted)
{
	RsBinaryProblem problem = -1;
	g_autoptr(RsBinary) binary = find(path, build_id, &problem);

	expect(!binary);
	expect_int(problem, wanted);
}

static void places_are_tried_in_order(void)
{
	static const char *const places[] = {
		"mapped/app",
		"root" APP,
		"debug/" ID_PATH ".debug",
		"debug/" ID_PATH "/elf",
		"root/usr/lib/debug/" ID_PATH,
		"home/.debug/" ID_PATH "/elf",
		"home/.debug/" ID_PATH "/debug",
		"home/.cache/debuginfod_client/abcd0102/executable",
		"home/.cache/debuginfod_client/abcd0102/debuginfo",
		"home/.debuginfod_client_cache/abcd0102/debuginfo",
	};

	isolate_caches();
	expect_refused(APP, &id, RS_BINARY_NOT_FOUND);
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
		write_app(places[i], &id, places[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		expect_found(APP, &id, places[i]);
		write_app(places[i], &other_id, "wrong");
	}
	expect_refused(APP, &id, RS_BINARY_WRONG_BUILD);
}

static void the_environment_moves_the_caches(void)
{
	static const char *const cases[][2] = {
		{ "PERF_BUILDID_DIR", "cache/" ID_PATH "/elf" },
		{ "DEBUGINFOD_CACHE_PATH", "cache/abcd0102/executable" },
		{ "XDG_CACHE_HOME", "cache/debuginfod_client/abcd0102/executable" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		isolate_caches();
		write_app(cases[i][1], &id, cases[i][0]);
		expect_refused(APP, &id, RS_BINARY_NOT_FOUND);
		g_setenv(cases[i][0], scratch_path("cache"), TRUE);
		expect_found(APP, &id, cases[i][0]);
	}
}

static void the_hosts_files_need_proof(void)
{
	const char *path = write_app("host/app", &id, "host");

	isolate_caches();
	expect_found(path, &id, "host");
	expect_refused(path, &no_id, RS_BINARY_UNPROVEN);
	expect_refused(path, &other_id, RS_BINARY_WRONG_BUILD);
	write_app("root" APP, &no_id, "named");
	expect_found(APP, &no_id, "named");
	expect_found(APP " (deleted)", &no_id, "named");
	expect_refused(APP, &id, RS_BINARY_WRONG_BUILD);
}

static void padded_build_ids_match(void)
{
	RsBuildId md5 = { 16, { 0xab, [15] = 0xcd } }, padded = md5;

	isolate_caches();
	padded.size = 20;
	write_app("debug/.build-id/ab/0000000000000000000000000000cd.debug", &md5, "padded");
	expect_found(APP, &padded, "padded");
	write_app("root" APP, &md5, "padded");
	padded.bytes[19] = 1;
	expect_refused(APP, &padded, RS_BINARY_WRONG_BUILD);
}

static void the_vdso_is_found_by_build_id(void)
{
	isolate_caches();
	expect_refused("[vdso]", &no_id, RS_BINARY_UNPROVEN);
	expect_refused("[vdso]", &id,
		       getauxval(AT_SYSINFO_EHDR) ? RS_BINARY_WRONG_BUILD : RS_BINARY_NOT_FOUND);
	write_app("home/.debug/" ID_PATH "/vdso", &id, "cached");
	expect_found("[vdso]", &id, "cached");
}

static void the_hosts_vdso_is_used_if_it_matches(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	const struct {
		uint32_t name_size, size, type;
		char name[4];
	} note = { 4, 20, NT_GNU_BUILD_ID, "GNU" };
	const char *found = header ? memmem(header, header->e_shoff, &note, sizeof(note)) : NULL;
	g_autoptr(RsBinary) binary = NULL;
	RsBuildId own = { .size = 20 };
	RsBinaryProblem problem;

	if (!found) {
		g_test_skip("this host has no vdso with a build id");
		return;
	}
	isolate_caches();
	memcpy(own.bytes, found + sizeof(note), own.size);
	binary = find("[vdso]", &own, &problem);
	expect(binary);
}

static void paths_stay_inside_their_directories(void)
{
	g_autoptr(Image) debug = new_app(&no_id, "outside");
	g_autoptr(Image) app = new_app(&no_id, NULL);

	isolate_caches();
	image_write(debug, "outside");
	write_app("mapped/app", &no_id, "inside");
	image_debug_link(app, "../outside", debug, 0);
	image_write(app, "root/linked");

	expect_refused("/../outside", &no_id, RS_BINARY_NOT_FOUND);
	expect_refused("../outside", &no_id, RS_BINARY_NOT_FOUND);
	expect_refused("/no-such-dir/../outside", &no_id, RS_BINARY_NOT_FOUND);
	expect_refused("/no-such-dirapp", &no_id, RS_BINARY_NOT_FOUND);
	expect_found("/no-such-dir/bin/../app", &no_id, "inside");
	expect_found("/linked", &no_id, NULL);
}

static void only_regular_elf_files_are_read(void)
{
	const char *text = scratch_write("root/text", LITERAL("#!/bin/sh\n"));
	g_autoptr(GError) error = NULL;

	isolate_caches();
	g_assert_no_errno(mkfifo(scratch_path("root/fifo"), 0600));
	expect_refused("/fifo", &no_id, RS_BINARY_NOT_FOUND);
	expect_refused("/", &no_id, RS_BINARY_NOT_FOUND);
	expect_refused("", &no_id, RS_BINARY_NOT_FOUND);
	expect_refused("/text", &no_id, RS_BINARY_UNREADABLE);
	expect(!rs_binary_open(&(RsSearchPaths){ 0 }, text, &error));
	expect_contains(error ? error->message : NULL, "not an ELF");
}

static void debug_links_are_followed_and_checked(void)
{
	static const char *const places[] = {
		"root/no-such-dir/app.dbg",
		"root/no-such-dir/.debug/app.dbg",
		"debug/no-such-dir/app.dbg",
		"debug/app.dbg",
		"root/usr/lib/debug/no-such-dir/app.dbg",
	};

	isolate_caches();
	for (size_t i = 0; i < 3 * G_N_ELEMENTS(places); i++) {
		bool has_bad_crc = i % 3 == 1, is_other_build = i % 3 == 2;
		g_autoptr(Image) debug = new_app(is_other_build ? &other_id : &id, "linked");
		g_autoptr(Image) app = new_app(&id, NULL);

		set_case("%s, variant %zu", places[i / 3], i % 3);
		debug->is_debug_only = true;
		image_write(debug, places[i / 3]);
		image_debug_link(app, "app.dbg", debug, has_bad_crc);
		image_write(app, "root" APP);
		expect_found(APP, &no_id, i % 3 ? NULL : "linked");
		scratch_remove(places[i / 3]);
	}
}

static void symbol_sources_rank_in_order(void)
{
	g_autoptr(Image) linked = new_app(&id, "linked");
	g_autoptr(Image) mini = new_app(&no_id, "mini");
	g_autoptr(Image) app = new_app(&id, NULL);
	g_auto(Bytes) plain = image_bytes(mini);
	g_autoptr(RsBinary) binary = NULL;

	image_symbol(app, SHT_DYNSYM, "exported", T + 8, 8, STB_GLOBAL, STT_FUNC);
	image_mini_debug_info(app, plain.array->data, plain.array->len);
	image_debug_link(app, "app.dbg", linked, 0);
	binary = image_load(app, "root" APP);
	expect_function(binary, T, "mini");
	expect_function(binary, T + 8, "exported");

	image_write(linked, "debug/app.dbg");
	write_app("debug/" ID_PATH ".debug", &other_id, "wrong");
	write_app("debug/" ID_PATH "/elf", &id, NULL);
	expect_found(APP, &no_id, "linked");
	write_app("debug/" ID_PATH ".debug", &id, "by_id");
	expect_found(APP, &no_id, "by_id");
	image_function(app, "own", T, 8);
	image_write(app, "root" APP);
	expect_found(APP, &no_id, "own");
}

static void huge_mini_debug_info_is_left_out(void)
{
	g_autoptr(Image) mini = new_app(&no_id, "mini");
	g_autoptr(Image) app = new_app(&no_id, NULL);
	g_auto(Bytes) plain = image_bytes(mini);
	size_t size = 65 << 20;
	g_autofree void *padded = g_malloc0(size);
	g_autoptr(RsBinary) binary = NULL;

	image_mini_debug_info(app, memcpy(padded, plain.array->data, plain.array->len), size);
	image_symbol(app, SHT_DYNSYM, "exported", T + 8, 8, STB_GLOBAL, STT_FUNC);
	binary = image_load(app, "app");
	expect_function(binary, T, NULL);
	expect_function(binary, T + 8, "exported");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(places_are_tried_in_order),
		TEST(the_environment_moves_the_caches),
		TEST(the_hosts_files_need_proof),
		TEST(padded_build_ids_match),
		TEST(the_vdso_is_found_by_build_id),
		TEST(the_hosts_vdso_is_used_if_it_matches),
		TEST(paths_stay_inside_their_directories),
		TEST(only_regular_elf_files_are_read),
		TEST(debug_links_are_followed_and_checked),
		TEST(symbol_sources_rank_in_order),
		TEST(huge_mini_debug_info_is_left_out),
	};

	return RUN_TESTS(argc, argv, "binary_search", tests);
}
