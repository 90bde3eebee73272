// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_search.h"

#include <elfutils/libdwelf.h>

#include "base/text.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define DELETED_SUFFIX " (deleted)"

/* After .build-id/ab/rest: the packages' layout, then that of perf's cache. */
static const char *const build_id_endings[] = { "", ".debug", "/elf", "/vdso", "/debug" };
static const char *const debuginfod_names[] = { "executable", "debuginfo" };

typedef struct {
	const RsBuildId *build_id;
	RsElf *binary, *debug_only;
	RsBinaryProblem problem;
} Search;

static bool is_zero_from(const RsBuildId *id, size_t start)
{
	for (size_t i = start; i < id->size; i++)
		if (id->bytes[i])
			return false;
	return true;
}

/* Returns an absolute path without "..", so that it stays inside any directory put before it. */
static char *confine(const char *path)
{
	g_autofree char *absolute = g_strconcat("/", path + strspn(path, "/"), NULL);

	return g_canonicalize_filename(absolute, "/");
}

static void add_under(GPtrArray *list, const char *directory, const char *rest)
{
	if (directory && *directory)
		g_ptr_array_add(list, g_build_filename(directory, rest, NULL));
}

static bool add_from_environment(GPtrArray *list, const char *variable, const char *rest)
{
	const char *directory = g_getenv(variable);

	add_under(list, directory, rest);
	return directory && *directory;
}

static GPtrArray *debug_directories(const RsSearchPaths *paths)
{
	GPtrArray *list = g_ptr_array_new_with_free_func(g_free);

	for (const char *const *directory = paths->debug_dirs; directory && *directory; directory++)
		add_under(list, *directory, NULL);
	add_under(list, paths->symfs, SYSTEM_DEBUG_DIR);
	add_under(list, SYSTEM_DEBUG_DIR, NULL);
	return list;
}

static void add_places_of_hex(GPtrArray *places, const RsSearchPaths *paths, const char *hex)
{
	g_autoptr(GPtrArray) stores = debug_directories(paths);
	g_autoptr(GPtrArray) caches = g_ptr_array_new_with_free_func(g_free);

	if (!add_from_environment(stores, "PERF_BUILDID_DIR", NULL))
		add_from_environment(stores, "HOME", ".debug");
	for (guint i = 0; i < stores->len; i++)
		for (size_t j = 0; j < G_N_ELEMENTS(build_id_endings); j++)
			g_ptr_array_add(places, g_strdup_printf("%s/.build-id/%.2s/%s%s",
								(char *)stores->pdata[i], hex,
								hex + 2, build_id_endings[j]));

	if (!add_from_environment(caches, "DEBUGINFOD_CACHE_PATH", NULL)) {
		if (!add_from_environment(caches, "XDG_CACHE_HOME", "debuginfod_client"))
			add_from_environment(caches, "HOME", ".cache/debuginfod_client");
		add_from_environment(caches, "HOME", ".debuginfod_client_cache");
	}
	for (guint i = 0; i < caches->len; i++)
		for (size_t j = 0; j < G_N_ELEMENTS(debuginfod_names); j++)
			g_ptr_array_add(places, g_build_filename(caches->pdata[i], hex,
								 debuginfod_names[j], NULL));
}

static GPtrArray *places_of_build(const RsSearchPaths *paths, const RsBuildId *id)
{
	/* An id that perf has padded is an MD5 sum or a UUID, or lld's short hash. */
	const size_t sizes[] = { id->size, 16, 8 };
	GPtrArray *places = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; id->size && i < G_N_ELEMENTS(sizes); i++) {
		g_autofree char *hex = NULL;
		RsBuildId shortened = *id;

		if (i && (id->size != RS_PERF_BUILD_ID_SIZE || !is_zero_from(id, sizes[i])))
			break;
		shortened.size = (uint8_t)sizes[i];
		hex = rs_build_id_to_hex(&shortened);
		add_places_of_hex(places, paths, hex);
	}
	return places;
}

static void add_mapped(GPtrArray *places, const char *map, const char *path)
{
	const char *equals = strchr(map, '='), *rest;
	g_autofree char *given = equals ? g_strndup(map, equals - map) : NULL;
	g_autofree char *from = given ? confine(given) : NULL;

	if (!from)
		return;
	rest = g_str_equal(from, "/") ? path : rs_after_prefix(path, from);
	if (rest && (!*rest || *rest == '/'))
		add_under(places, equals + 1, rest);
}

static GPtrArray *places_of_user(const RsSearchPaths *paths, const char *path)
{
	GPtrArray *places = g_ptr_array_new_with_free_func(g_free);

	for (const char *const *map = paths->path_maps; map && *map; map++)
		add_mapped(places, *map, path);
	add_under(places, paths->symfs, path);
	return places;
}

static void note_problem(Search *search, RsBinaryProblem problem)
{
	if (search->problem == RS_BINARY_NOT_FOUND)
		search->problem = problem;
}

/* Takes ownership of `elf`. */
static void consider(Search *search, RsElf *elf)
{
	if (search->build_id->size && !rs_build_id_equal(search->build_id, &elf->build_id))
		note_problem(search, RS_BINARY_WRONG_BUILD);
	else if (!elf->is_debug_only)
		search->binary = g_steal_pointer(&elf);
	else if (!search->debug_only)
		search->debug_only = g_steal_pointer(&elf);
	rs_elf_free(elf);
}

static void try_place(Search *search, const char *place)
{
	RsElf *elf;

	if (search->binary || !g_file_test(place, G_FILE_TEST_IS_REGULAR))
		return;
	elf = rs_elf_open(place, NULL);
	if (elf)
		consider(search, elf);
	else
		note_problem(search, RS_BINARY_UNREADABLE);
}

/* Frees the list. */
static void try_places(Search *search, GPtrArray *places)
{
	for (guint i = 0; i < places->len; i++)
		try_place(search, places->pdata[i]);
	g_ptr_array_unref(places);
}

static void try_host_file(Search *search, const char *path)
{
	if (search->build_id->size)
		try_place(search, path);
	else if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		note_problem(search, RS_BINARY_UNPROVEN);
}

static void try_host_vdso(Search *search)
{
	RsElf *vdso;

	if (!search->build_id->size)
		note_problem(search, RS_BINARY_UNPROVEN);
	else if (!search->binary && (vdso = rs_elf_open_host_vdso()))
		consider(search, vdso);
}

char *rs_binary_plain_path(const char *path)
{
	bool is_deleted = g_str_has_suffix(path, DELETED_SUFFIX);

	return g_strndup(path, strlen(path) - (is_deleted ? strlen(DELETED_SUFFIX) : 0));
}

RsElf *rs_search_binary(const RsSearchPaths *paths, const char *path, const RsBuildId *build_id,
			RsBinaryProblem *problem)
{
	static const RsBuildId none;
	Search search = { .build_id = build_id && !is_zero_from(build_id, 0) ? build_id : &none,
			  .problem = RS_BINARY_NOT_FOUND };
	g_autofree char *name = rs_binary_plain_path(path), *file = NULL;

	if (*name != '[') {
		file = confine(name);
		try_places(&search, places_of_user(paths, file));
	}
	if (*name == '/')
		try_host_file(&search, file);
	else if (g_str_equal(name, "[vdso]"))
		try_host_vdso(&search);
	try_places(&search, places_of_build(paths, search.build_id));

	if (problem)
		*problem = search.problem;
	if (!search.binary)
		return search.debug_only;
	rs_elf_free(search.debug_only);
	return search.binary;
}

static void add_beside(GPtrArray *places, const char *file, const char *link)
{
	g_autofree char *directory = g_path_get_dirname(file);

	g_ptr_array_add(places, g_build_filename(directory, link, NULL));
	g_ptr_array_add(places, g_build_filename(directory, ".debug", link, NULL));
}

static GPtrArray *places_of_link(const RsSearchPaths *paths, const char *path, const RsElf *binary,
				 const char *link)
{
	g_autoptr(GPtrArray) stores = debug_directories(paths);
	g_autofree char *file = confine(path), *directory = g_path_get_dirname(file);
	GPtrArray *places = g_ptr_array_new_with_free_func(g_free);

	if (binary->origin.path)
		add_beside(places, binary->origin.path, link);
	for (guint i = 0; i < stores->len; i++) {
		g_ptr_array_add(places, g_build_filename(stores->pdata[i], directory, link, NULL));
		add_under(places, stores->pdata[i], link);
	}
	return places;
}

/* Frees the list. A debug file whose CRC matches needs no build id. */
static RsElf *first_debug_file(GPtrArray *list, const RsBuildId *id, const uint32_t *crc,
			       bool (*useful)(const RsElf *debug))
{
	g_autoptr(GPtrArray) places = list;

	for (guint i = 0; i < places->len; i++) {
		g_autoptr(RsElf) debug = rs_elf_open(places->pdata[i], NULL);

		if (!debug || !useful(debug))
			continue;
		if ((!crc || (id->size && debug->build_id.size)) &&
		    !rs_build_id_equal(id, &debug->build_id))
			continue;
		if (!crc || rs_elf_crc(debug) == *crc)
			return g_steal_pointer(&debug);
	}
	return NULL;
}

RsElf *rs_search_debug_file(const RsSearchPaths *paths, const char *path, const RsElf *binary,
			    bool (*useful)(const RsElf *debug))
{
	const RsBuildId *id = &binary->build_id;
	RsElf *debug = first_debug_file(places_of_build(paths, id), id, NULL, useful);
	const char *link;
	uint32_t crc;

	if (debug || !(link = dwelf_elf_gnu_debuglink(binary->handle, &crc)) || strchr(link, '/'))
		return debug;
	return first_debug_file(places_of_link(paths, path, binary, link), id, &crc, useful);
}
