// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/processes.h"

#include "base/limits.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/ranges.h"

#define JIT_MODULE "[jit]"
#define MOST_OVERLAYS 1024

typedef struct {
	char *seen, *on_host;
} Overlay;

struct RsProcess {
	RsProcesses *owner;
	int32_t pid;
	RsSpace *space;
	GArray *overlays; /* shared with its parent; NULL if there are none */
	char *jit_text;
	GArray *jit_map; /* ranges, whose names are in that text */
	RsMap unmapped; /* functions by address, made on first use */
};

struct RsProcesses {
	const RsCapture *capture;
	const RsSymbolOptions *options;
	RsFunctions *functions;
	GHashTable *by_pid;
	GPtrArray *modules;
	GHashTable *modules_by_key;
	GStringChunk *texts;
	int64_t unresolved; /* distinct addresses outside any file */
};

static void forget_code(RsProcess *process)
{
	g_clear_pointer(&process->space, rs_space_unref);
	g_clear_pointer(&process->jit_map, g_array_unref);
	g_clear_pointer(&process->jit_text, g_free);
	rs_map_clear(&process->unmapped);
}

static void free_process(void *data)
{
	RsProcess *process = data;

	forget_code(process);
	g_clear_pointer(&process->overlays, g_array_unref);
	g_free(process);
}

static void free_module(void *data)
{
	RsModule *module = data;

	g_clear_pointer(&module->binary, rs_binary_free);
	rs_map_clear(&module->functions);
	g_free(module->path);
	g_free(module->name);
	g_free(module->host_path);
	g_free(module->identity);
	g_free(module);
}

RsProcesses *rs_processes_new(RsPool *pool, const RsCapture *capture,
			      const RsSymbolOptions *options, RsFunctions *functions)
{
	RsProcesses *processes = RS_POOL_NEW(pool, RsProcesses, 1);

	processes->capture = capture;
	processes->options = options;
	processes->functions = functions;
	processes->by_pid = rs_pool_table(pool, NULL, NULL, NULL, free_process);
	processes->modules = rs_pool_pointers(pool, free_module);
	processes->modules_by_key = rs_pool_table(pool, g_str_hash, g_str_equal, g_free, NULL);
	processes->texts = rs_pool_chunk(pool);
	return processes;
}

void rs_processes_rewind(RsProcesses *processes)
{
	g_hash_table_remove_all(processes->by_pid);
}

RsProcess *rs_processes_find(RsProcesses *processes, int32_t pid)
{
	RsProcess *process = g_hash_table_lookup(processes->by_pid, GINT_TO_POINTER(pid));

	if (G_UNLIKELY(!process)) {
		process = g_new0(RsProcess, 1);
		process->owner = processes;
		process->pid = pid;
		g_hash_table_insert(processes->by_pid, GINT_TO_POINTER(pid), process);
	}
	return process;
}

/* Memory with no file behind it, where a JIT compiler puts its code. */
static bool is_anonymous(const char *path)
{
	static const char *const starts[] = { "//anon",	   "[anon",	     "[heap]",	"[stack",
					      "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV" };

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (g_str_has_prefix(path, starts[i]))
			return true;
	return !*path;
}

/*
 * Returns the path in the first container layer that has the file, or else in the first that fits.
 */
static char *find_on_host(const RsProcess *process, const char *path)
{
	const char *symfs = process->owner->options->paths.symfs;
	char *fallback = NULL;

	for (unsigned int i = 0; process->overlays && i < process->overlays->len; i++) {
		const Overlay *overlay = &g_array_index(process->overlays, Overlay, i);
		const char *rest = rs_after_prefix(path, overlay->seen);
		g_autofree char *candidate = NULL, *here = NULL;

		if (!rest || (*rest != '/' && !g_str_has_suffix(overlay->seen, "/")))
			continue;
		candidate = g_build_filename(overlay->on_host, rest, NULL);
		here = g_build_filename(symfs ? symfs : "/", candidate, NULL);
		if (g_file_test(here, G_FILE_TEST_EXISTS)) {
			g_free(fallback);
			return g_steal_pointer(&candidate);
		}
		if (!fallback)
			fallback = g_steal_pointer(&candidate);
	}
	return fallback ? fallback : g_strdup(path);
}

static RsModule *find_module(const RsProcess *process, const RsMapping *mapping)
{
	RsProcesses *processes = process->owner;
	g_autofree char *path = rs_binary_plain_path(mapping->path);
	g_autofree char *host_path = find_on_host(process, path);
	g_autofree char *hex = rs_build_id_to_hex(&mapping->build_id);
	g_autofree char *key = g_strconcat(hex, ":", host_path, NULL);
	RsModule *module = g_hash_table_lookup(processes->modules_by_key, key);

	if (module)
		return module;
	module = g_new0(RsModule, 1);
	module->identity = g_strjoin(
		":", hex, path,
		process->overlays ? g_array_index(process->overlays, Overlay, 0).on_host : NULL,
		NULL);
	module->name = g_path_get_basename(path);
	module->path = g_steal_pointer(&path);
	module->host_path = g_steal_pointer(&host_path);
	module->build_id = mapping->build_id;
	g_ptr_array_add(processes->modules, module);
	g_hash_table_insert(processes->modules_by_key, g_steal_pointer(&key), module);
	return module;
}

static void add_overlay(RsProcess *process, const RsMapping *mapping)
{
	GStringChunk *texts = process->owner->texts;
	Overlay overlay = { g_string_chunk_insert_const(texts, mapping->path),
			    g_string_chunk_insert_const(texts, strchr(mapping->path, '\0') + 1) };
	GArray *shared = process->overlays;

	if (shared && shared->len == MOST_OVERLAYS)
		return;
	process->overlays =
		shared ? g_array_copy(shared) : g_array_new(FALSE, FALSE, sizeof(Overlay));
	g_array_append_val(process->overlays, overlay);
	if (shared)
		g_array_unref(shared);
}

void rs_processes_map(RsProcesses *processes, const RsEvent *event)
{
	RsProcess *process = rs_processes_find(processes, event->map.pid);
	const RsMapping *mapping = (const RsMapping *)(const void *)event->payload;

	if (event->map.change == RS_MAP_RESET) {
		forget_code(process);
	} else if (event->map.change == RS_MAP_INHERIT) {
		const RsProcess *parent = rs_processes_find(processes, event->map.parent_pid);

		if (parent == process)
			return;
		forget_code(process);
		g_clear_pointer(&process->overlays, g_array_unref);
		process->space = rs_space_ref(parent->space);
		process->overlays = parent->overlays ? g_array_ref(parent->overlays) : NULL;
	} else if (event->map.change == RS_MAP_OVERLAY) {
		add_overlay(process, mapping);
	} else if (mapping->length && mapping->length - 1 <= UINT64_MAX - mapping->start) {
		RsMappedRange range = {
			mapping->start, mapping->start + mapping->length - 1, mapping->offset,
			is_anonymous(mapping->path) ? NULL : find_module(process, mapping)
		};

		/* The vdso is mapped whole, whatever offset old kernels report. */
		if (g_str_equal(mapping->path, "[vdso]"))
			range.offset = 0;
		process->space = rs_space_map(process->space, &range);
	}
}

static RsBinary *binary_of(const RsProcesses *processes, RsModule *module)
{
	if (G_UNLIKELY(!module->searched)) {
		RsSymbolCacheKey key = { .kind = RS_FOUND_BINARY, .binary = module->identity };

		module->searched = true;
		module->was_found = rs_symbol_cache_find(processes->capture->findings, key);
		module->binary = rs_binary_find(&processes->options->paths, module->host_path,
						&module->build_id, &module->problem);
		rs_map_init(&module->functions);
		if (module->binary)
			rs_binary_narrow_audience(module->binary, processes->options->audience);
		if (module->binary || module->was_found)
			rs_symbol_cache_add(processes->options->findings, key, "", "");
	}
	return module->binary;
}

RsBinary *rs_process_locate(void *data, uint64_t address, uint64_t *in_binary)
{
	RsProcess *process = data;
	const RsMappedRange *range = rs_space_find(process->space, address);
	RsBinary *binary = range && range->module ? binary_of(process->owner, range->module) : NULL;

	return binary && rs_binary_address_at(binary, address - range->start + range->offset,
					      in_binary) ?
		       binary :
		       NULL;
}

/* For g_free(). `in_process` is the run-time address that corresponds to `offset`. */
static char *name_in_module(const RsProcess *process, const RsSource *source,
			    const RsModule *module, uint64_t offset, uint64_t in_process)
{
	RsSymbolCacheKey key = { .kind = RS_FOUND_IN_BINARY,
				 .address = offset,
				 .binary = module->identity };
	const RsCachedSymbol *stored = rs_symbol_cache_find(process->owner->capture->findings, key);
	char *name = stored ? g_strdup(stored->name) : NULL;
	uint64_t address;

	if (!name && module->binary && rs_binary_address_at(module->binary, offset, &address))
		name = rs_binary_function_at(module->binary, address);
	if (!name) {
		const char *in_file = rs_recorded_names_find_in_file(source->recorded_names,
								     module->path, offset);

		return in_file ? rs_demangle(in_file) :
				 g_strdup(rs_recorded_names_find(source->recorded_names,
								 process->pid, in_process));
	}
	rs_symbol_cache_add(process->owner->options->findings, key, name, "");
	return name;
}

static RsFunctionId resolve_in_module(const RsProcess *process, const RsSource *source,
				      const RsMappedRange *range, uint64_t address, bool is_return)
{
	RsProcesses *processes = process->owner;
	RsModule *module = range->module;
	uint64_t offset = address - range->start + range->offset;
	g_autofree char *name = NULL;
	RsFunctionId id;

	binary_of(processes, module);
	id = rs_map_find(&module->functions, offset);
	if (G_LIKELY(id))
		return id;
	name = name_in_module(process, source, module, offset, address);
	module->unresolved += !name;
	/* The offset, unlike the address, is the same in every process. */
	id = name ? rs_functions_add(processes->functions, name, module->name, false) :
		    rs_functions_add_address(processes->functions, offset + is_return,
					     module->name);
	rs_map_add(&module->functions, offset, id);
	return id;
}

/* A JIT map has no build id to check, so the host's /tmp is used only through --symfs. */
static char *load_jit_map(const RsProcess *process, const RsSource *source)
{
	const char *symfs = process->owner->options->paths.symfs;
	g_autofree char *name = g_strdup_printf("perf-%d.map", process->pid);
	g_autofree char *beside = g_path_get_dirname(
		source->origin.container ? source->origin.container : source->path);
	g_autofree char *under_symfs = symfs ? g_build_filename(symfs, "tmp", NULL) : NULL;
	const char *directories[] = { under_symfs, beside };

	for (size_t i = !symfs; i < G_N_ELEMENTS(directories); i++) {
		g_autofree char *path = g_build_filename(directories[i], name, NULL);
		g_autoptr(RsFile) file = rs_file_open(path, NULL);
		char *text = file ? rs_file_read_text(file, RS_MAX_SECTION_SIZE, NULL) : NULL;

		if (text) {
			rs_audience_narrow(process->owner->options->audience, path);
			return text;
		}
	}
	return g_strdup("");
}

static const char *name_unmapped(const RsProcess *process, const RsSource *source, uint64_t address)
{
	RsSymbolCacheKey key = { .kind = RS_FOUND_IN_JIT_MAP,
				 .source = (int)source->index + 1,
				 .pid = process->pid,
				 .address = address };
	const RsCachedSymbol *stored = rs_symbol_cache_find(process->owner->capture->findings, key);
	const RsRange *listed = rs_ranges_find(process->jit_map, address);
	const char *name = stored ? stored->name : listed ? listed->name : NULL;

	if (!name)
		return rs_recorded_names_find(source->recorded_names, process->pid, address);
	rs_symbol_cache_add(process->owner->options->findings, key, name, "");
	return name;
}

static RsFunctionId resolve_unmapped(RsProcess *process, const RsSource *source, uint64_t address,
				     bool is_return)
{
	RsFunctions *functions = process->owner->functions;
	const char *name = g_hash_table_lookup(source->jit_names, &address);
	RsFunctionId id;

	/* Sysprof's JIT addresses are tokens, so a return address is not decremented. */
	if (name)
		return rs_functions_add(functions, name, JIT_MODULE, false);
	if (!process->jit_map) {
		process->jit_text = load_jit_map(process, source);
		process->jit_map = rs_ranges_of_jit_map(process->jit_text);
		rs_map_init(&process->unmapped);
	}
	id = rs_map_find(&process->unmapped, address - is_return);
	if (id)
		return id;
	name = name_unmapped(process, source, address - is_return);
	process->owner->unresolved += !name;
	id = name ? rs_functions_add(functions, name, JIT_MODULE, false) :
		    rs_functions_add_address(functions, address, NULL);
	rs_map_add(&process->unmapped, address - is_return, id);
	return id;
}

RsFunctionId rs_process_resolve(RsProcess *process, const RsSource *source, uint64_t address,
				bool is_return, const RsMappedRange **found)
{
	const RsMappedRange *range = *found;

	if (!range || address - is_return < range->start || address - is_return > range->last)
		range = *found = rs_space_find(process->space, address - is_return);
	if (!range || !range->module)
		return resolve_unmapped(process, source, address, is_return);
	return resolve_in_module(process, source, range, address - is_return, is_return);
}

const GPtrArray *rs_processes_modules(const RsProcesses *processes)
{
	return processes->modules;
}

static const struct {
	const char *name, *advice;
} problems[] = {
	[RS_BINARY_NOT_FOUND] = { "not found", "not found; see --symfs and --map-path" },
	[RS_BINARY_WRONG_BUILD] = { "another build", "only another build was found; see --symfs" },
	[RS_BINARY_UNPROVEN] = { "no build id",
				 "no build id; --symfs / trusts this machine's copy" },
	[RS_BINARY_UNREADABLE] = { "unreadable", "the file found cannot be read as ELF" },
};

const char *rs_module_problem(const RsModule *module)
{
	return module->binary || module->was_found ? NULL : problems[module->problem].name;
}

void rs_processes_add_health(const RsProcesses *processes, RsHealth *health)
{
	for (unsigned int i = 0; i < processes->modules->len; i++) {
		const RsModule *module = processes->modules->pdata[i];

		if (module->unresolved)
			rs_health_add(health, RS_HEALTH_UNRESOLVED, RS_ANY_CPU, module->unresolved,
				      "%s: %s", module->path,
				      rs_module_problem(module) ?
					      problems[module->problem].advice :
					      "addresses without a symbol; --debug-dir DIR can add "
					      "its debug file");
	}
	if (processes->unresolved)
		rs_health_add(
			health, RS_HEALTH_UNRESOLVED, RS_ANY_CPU, processes->unresolved,
			"user addresses in no known file: code made at run time, stacks without "
			"frame pointers, or a trace without maps");
}
