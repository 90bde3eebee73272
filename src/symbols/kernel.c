// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kernel.h"

#include "base/limits.h"
#include "base/text.h"
#include "symbols/address_space.h"
#include "symbols/kernel_fit.h"

#define TEXT_MAP "[kernel.kallsyms]"
#define LONGEST_NOTES 65536
#define BUILD_ID_NOTE 3
/* A traced call's address is that of its fentry hook, at most a prologue into the function. */
#define LONGEST_PROLOGUE 64

/* A name from symbols that are not known to belong to the traced kernel. */
typedef struct {
	RsFunctionId function;
	uint64_t address;
} Guess;

struct RsKernel {
	const RsCapture *capture;
	const RsSource *source;
	const RsSymbolOptions *options;

	/* From the trace. */
	const RsLastBoot *last_boot; /* NULL if the addresses are of the boot that saved it */
	RsKernelText text;
	RsBuildId build_id;
	RsSpace *modules, *made_at_run_time; /* each range's module is its name */
	GStringChunk *names;

	RsKallsyms *kallsyms; /* NULL until it is needed */
	bool is_consulted; /* other than by rs_kernel_peek() */
	uint64_t slide; /* from the list's addresses to the trace's */
	bool has_own_place; /* the input's list has been relocated to the previous boot */
	uint64_t own_slide; /* the size of that relocation */
	RsBinary *vmlinux; /* the user's, if it may be used */
	uint64_t vmlinux_slide;
	bool vmlinux_is_proven; /* by its build id */
	GArray *guesses; /* Guess items; NULL unless the symbols are unverified */

	const char *list_path, *list_remark, *vmlinux_remark;
	const char *damaged_list;
	int64_t unresolved;
};

RsKernel *rs_kernel_new(const RsCapture *capture, const RsSource *source,
			const RsSymbolOptions *options)
{
	RsKernel *kernel = g_new0(RsKernel, 1);

	kernel->capture = capture;
	kernel->source = source;
	kernel->options = options;
	kernel->names = g_string_chunk_new(1024);
	kernel->list_path = source->path;
	return kernel;
}

void rs_kernel_free(RsKernel *kernel)
{
	rs_kallsyms_free(kernel->kallsyms);
	g_clear_pointer(&kernel->guesses, g_array_unref);
	rs_space_unref(kernel->modules);
	rs_space_unref(kernel->made_at_run_time);
	g_string_chunk_free(kernel->names);
	g_free(kernel);
}

void rs_kernel_set_last_boot(RsKernel *kernel, const RsLastBoot *boot)
{
	kernel->last_boot = boot;
}

/* "/lib/modules/6.1/nf-log.ko.xz" and "[nf_log]" are both what kallsyms calls "nf_log". */
static char *name_module(RsKernel *kernel, const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path + (*path == '[');

	return g_strdelimit(
		g_string_chunk_insert_len(kernel->names, name, (gssize)strcspn(name, ".]")), "-",
		'_');
}

void rs_kernel_map(RsKernel *kernel, RsMapChange change, const RsMapping *mapping)
{
	const char *anchor = rs_after_prefix(mapping->path, TEXT_MAP);
	RsMappedRange range = { mapping->start, mapping->start + mapping->length - 1, 0, NULL };

	if (change == RS_MAP_KERNEL && anchor) {
		/* The offset is the run-time address of the symbol that the name ends with. */
		if (*anchor && mapping->offset)
			kernel->text = (RsKernelText){
				g_string_chunk_insert(kernel->names, anchor), mapping->offset,
				mapping->start == mapping->offset ? mapping->length : 0
			};
		kernel->build_id = mapping->build_id;
	} else if (!mapping->length || range.last < range.start) {
		return;
	} else if (change == RS_MAP_KERNEL_SYMBOL) {
		range.module = g_string_chunk_insert_const(kernel->names, mapping->path);
		kernel->made_at_run_time = rs_space_map(kernel->made_at_run_time, &range);
	} else {
		range.module = name_module(kernel, mapping->path);
		kernel->modules = rs_space_map(kernel->modules, &range);
	}
}

void rs_kernel_rewind(RsKernel *kernel)
{
	g_clear_pointer(&kernel->made_at_run_time, rs_space_unref);
}

static char *read_file(const char *path, size_t limit, size_t *size)
{
	g_autoptr(RsFile) file = rs_file_open(path, NULL);

	return file ? rs_file_read_text(file, limit, size) : NULL;
}

static bool host_runs(const RsBuildId *wanted)
{
	size_t size = 0;
	char *notes = read_file("/sys/kernel/notes", LONGEST_NOTES, &size);
	const uint8_t *bytes = (const uint8_t *)notes;
	RsBuildId own = { 0 };

	for (uint64_t at = 0; at + 16 <= size && !own.size;) {
		uint64_t name_size = rs_load32(bytes + at, false);
		uint64_t length = rs_load32(bytes + at + 4, false);

		if (rs_load32(bytes + at + 8, false) == BUILD_ID_NOTE && name_size == 4 &&
		    !memcmp(bytes + at + 12, "GNU", 4) &&
		    length <= MIN(sizeof(own.bytes), size - at - 16)) {
			own.size = (uint8_t)length;
			memcpy(own.bytes, bytes + at + 16, own.size);
		}
		at += 12 + (name_size + 3) / 4 * 4 + (length + 3) / 4 * 4;
	}
	g_free(notes);
	return rs_build_id_equal(wanted, &own);
}

/* Reads kallsyms from perf's build-id cache, or from the running kernel if it is the same build. */
static char *read_by_build_id(const RsKernel *kernel)
{
	const char *const *directories = kernel->options->paths.debug_dirs;
	const char *cache = g_getenv("PERF_BUILDID_DIR");
	g_autofree char *usual =
		cache ? g_strdup(cache) : g_build_filename(g_get_home_dir(), ".debug", NULL);
	g_autofree char *hex = rs_build_id_to_hex(&kernel->build_id);

	for (size_t i = 0;; i++) {
		bool is_users = directories && directories[i];
		g_autofree char *path = g_build_filename(is_users ? directories[i] : usual,
							 TEXT_MAP, hex, "kallsyms", NULL);
		char *text = read_file(path, RS_MAX_SECTION_SIZE, NULL);

		if (text)
			return text;
		if (!is_users)
			return host_runs(&kernel->build_id) ?
				       read_file("/proc/kallsyms", RS_MAX_SECTION_SIZE, NULL) :
				       NULL;
	}
}

/* Inputs that share a timeline come from one boot, so any input's kallsyms will do. */
static const RsSource *find_source_with_list(const RsKernel *kernel)
{
	const RsSource *source = kernel->source;

	for (unsigned int i = 0; !source->kallsyms.stored_size; i++) {
		if (i == kernel->capture->sources->len)
			return NULL;
		source = rs_capture_source(kernel->capture, i);
	}
	return source;
}

static void set_list(RsKernel *kernel, RsKallsyms *list, const char *path, uint64_t slide)
{
	rs_kallsyms_free(kernel->kallsyms);
	kernel->kallsyms = list ? list : rs_kallsyms_new(g_strdup(""));
	kernel->list_path = list ? path : kernel->source->path;
	kernel->slide = list ? slide : 0;
}

static void load_inputs_list(RsKernel *kernel)
{
	const RsSource *source = find_source_with_list(kernel);
	char *text = NULL;
	size_t size;
	bool fits;

	if (source) {
		text = rs_blob_load(&source->kallsyms, &size);
		kernel->damaged_list = text ? NULL : source->path;
	} else if (kernel->build_id.size) {
		text = read_by_build_id(kernel);
	}
	set_list(kernel, text ? rs_kallsyms_new(text) : NULL,
		 (source ? source : kernel->source)->path, 0);
	fits = rs_fit_list(&kernel->text, kernel->kallsyms, &kernel->slide);
	/*
	 * A borrowed list that needs a slide is from another boot, and perhaps from another kernel.
	 */
	if (source && source != kernel->source && (kernel->slide || !fits))
		set_list(kernel, NULL, NULL, 0);
}

/*
 * The input's kallsyms is from the boot that saved it, so it must be relocated to the previous one.
 */
static void move_to_last_boot(RsKernel *kernel)
{
	const RsLastBoot *boot = kernel->last_boot;
	uint64_t now = rs_kallsyms_address_of(kernel->kallsyms, "_stext");

	if (boot->text)
		kernel->text = (RsKernelText){ "_text", boot->text, 0 };
	else if (boot->moved_by && now)
		kernel->text = (RsKernelText){ "_stext", now - (uint64_t)boot->moved_by, 0 };
	kernel->has_own_place = kernel->text.anchor &&
				rs_kallsyms_address_of(kernel->kallsyms, kernel->text.anchor) &&
				rs_fit_list(&kernel->text, kernel->kallsyms, &kernel->slide);
	kernel->own_slide = kernel->slide;
	if (!kernel->has_own_place)
		set_list(kernel, NULL, NULL, 0);
}

/* A slide makes another boot's list fit the kernel, but not its modules, which move separately. */
static bool lists_modules(const RsKernel *kernel)
{
	/* Without KASLR, nothing tells the last boot's list from this one's. */
	return !kernel->slide && (!kernel->last_boot || kernel->own_slide);
}

/* The user's list must agree with the input's own, and replaces it only if it adds something. */
static void load_users_list(RsKernel *kernel, const RsFile *file)
{
	char *text = rs_file_read_text(file, RS_MAX_SECTION_SIZE, NULL);
	RsKallsyms *list = rs_kallsyms_new(text ? text : g_strdup(""));
	size_t known = rs_kallsyms_count(kernel->kallsyms);
	uint64_t slide;

	if (!text)
		kernel->damaged_list = file->path;
	if (!rs_fit_list(&kernel->text, list, &slide))
		kernel->list_remark =
			"--kallsyms is not used: its kernel has another size or place";
	else if (known && !rs_kallsyms_agree(kernel->kallsyms, list, slide - kernel->slide))
		kernel->list_remark =
			"--kallsyms is not used: it differs from the trace's own list, "
			"so it is from another boot or build";
	else if (!known || (!slide && (kernel->slide || rs_kallsyms_count(list) > known)))
		set_list(kernel, g_steal_pointer(&list), file->path, slide);
	rs_kallsyms_free(list);
}

/* Returns a remark for the user, or NULL. */
static const char *place_vmlinux(RsKernel *kernel, RsBinary *vmlinux)
{
	static const char *const anchors[] = { "_stext", "_text" };
	RsKernelText text = kernel->text;

	kernel->vmlinux_is_proven = kernel->build_id.size && vmlinux->build_id.size;
	if (kernel->vmlinux_is_proven && !rs_build_id_equal(&kernel->build_id, &vmlinux->build_id))
		return "--vmlinux is not used: its build id is not the traced kernel's";
	if (kernel->vmlinux_is_proven)
		text.size = 0;
	for (size_t i = 0; !text.anchor && i < G_N_ELEMENTS(anchors); i++)
		if ((text.start = rs_kallsyms_address_of(kernel->kallsyms, anchors[i])))
			text.anchor = anchors[i];
	if ((text.anchor && !rs_fit_vmlinux(&text, vmlinux, &kernel->vmlinux_slide)) ||
	    (!kernel->vmlinux_is_proven &&
	     !rs_vmlinux_agrees(vmlinux, kernel->kallsyms, kernel->vmlinux_slide - kernel->slide)))
		return "--vmlinux is not used: it is another build than the traced kernel";
	kernel->vmlinux = vmlinux;
	return text.anchor ? NULL :
			     "nothing says where the kernel was loaded, so the names from "
			     "--vmlinux are right only if it ran without KASLR";
}

static bool has_samples(const RsSource *source)
{
	for (unsigned int i = 0; i < source->types->len; i++)
		if (rs_source_type(source, i)->kind == RS_EVENT_SAMPLE ||
		    rs_source_type(source, i)->is_sampled)
			return true;
	return false;
}

static void load(RsKernel *kernel)
{
	kernel->is_consulted = true;
	if (kernel->kallsyms)
		return;
	load_inputs_list(kernel);
	if (kernel->last_boot)
		move_to_last_boot(kernel);
	/* The last boot may have run another build. */
	if (kernel->last_boot || (!rs_kallsyms_count(kernel->kallsyms) && !kernel->text.anchor &&
				  !has_samples(kernel->source)))
		kernel->guesses = g_array_new(FALSE, FALSE, sizeof(Guess));
	if (kernel->options->kallsyms)
		load_users_list(kernel, kernel->options->kallsyms);
	if (kernel->options->vmlinux)
		kernel->vmlinux_remark = place_vmlinux(kernel, kernel->options->vmlinux);
}

/* Whether the symbols put the address of a traced function in the middle of one. */
static bool misses_entry(const RsKernel *kernel, uint64_t address)
{
	const char *name, *module;
	uint64_t listed = address - kernel->slide, entry;

	if (rs_kallsyms_find(kernel->kallsyms, listed, &name, &module))
		return !module &&
		       listed - rs_kallsyms_start_of(kernel->kallsyms, listed) > LONGEST_PROLOGUE;
	return kernel->vmlinux &&
	       rs_binary_entry_of(kernel->vmlinux, address - kernel->vmlinux_slide, &entry) &&
	       address - kernel->vmlinux_slide - entry > LONGEST_PROLOGUE;
}

static void withdraw_guesses(RsKernel *kernel, RsFunctions *functions)
{
	for (unsigned int i = 0; i < kernel->guesses->len; i++) {
		const Guess *guess = &g_array_index(kernel->guesses, Guess, i);

		rs_functions_withdraw_name(functions, guess->function, guess->address);
	}
	kernel->unresolved += kernel->guesses->len;
	g_clear_pointer(&kernel->guesses, g_array_unref);
	set_list(kernel, NULL, NULL, 0);
	kernel->has_own_place = false;
	kernel->vmlinux = NULL;
	kernel->vmlinux_remark = NULL;
	kernel->list_remark = "the kernel symbols are not used: traced functions do not start "
			      "where they say, so they are from another boot or build";
}

static RsFunctionId add_found(const RsKernel *kernel, RsFunctions *functions, RsSymbolCacheKey key,
			      const char *name, const char *module)
{
	if (!kernel->last_boot)
		rs_symbol_cache_add(kernel->options->findings, key, name, module);
	return rs_functions_add(functions, name, module, false);
}

/* Looks in kallsyms and vmlinux. Returns 0 if neither has the address. */
static RsFunctionId find_in_symbols(const RsKernel *kernel, RsFunctions *functions,
				    RsSymbolCacheKey key, const RsMappedRange *mapped)
{
	g_autofree char *from_vmlinux = NULL;
	const char *name, *module;
	bool is_listed =
		rs_kallsyms_find(kernel->kallsyms, key.address - kernel->slide, &name, &module) &&
		(!module ||
		 (lists_modules(kernel) && (!mapped || g_str_equal(module, mapped->module))));

	if (kernel->vmlinux && (kernel->vmlinux_is_proven || !is_listed))
		from_vmlinux =
			rs_binary_function_at(kernel->vmlinux, key.address - kernel->vmlinux_slide);
	if (from_vmlinux)
		return add_found(kernel, functions, key, from_vmlinux, RS_KERNEL_MODULE);
	if (!is_listed)
		return 0;
	return add_found(kernel, functions, key, name, module ? module : RS_KERNEL_MODULE);
}

RsFunctionId rs_kernel_resolve(RsKernel *kernel, RsFunctions *functions, uint64_t shown,
			       bool is_return)
{
	uint64_t address = shown - is_return;
	const RsMappedRange *made = rs_space_find(kernel->made_at_run_time, address);
	const RsMappedRange *mapped = rs_space_find(kernel->modules, address);
	RsSymbolCacheKey key = { .kind = RS_FOUND_IN_KERNEL,
				 .source = (int)kernel->source->index + 1,
				 .address = address };
	/* The stored names may be for the addresses of the boot that saved the trace. */
	const RsCachedSymbol *stored =
		kernel->last_boot ? NULL : rs_symbol_cache_find(kernel->capture->findings, key);
	const RsNamedFunction *named = rs_named_code_find(kernel->source->named_code, address);
	const char *recorded = rs_recorded_names_find_in_file(kernel->source->recorded_names,
							      RS_KERNEL_FILE, address);
	RsFunctionId found;

	if (named)
		return rs_functions_add(functions, named->name, named->module, false);
	if (made)
		return rs_functions_add(functions, made->module, "bpf", false);
	if (stored && !kernel->options->kallsyms && !kernel->options->vmlinux)
		return add_found(kernel, functions, key, stored->name, stored->module);
	if (recorded)
		return rs_functions_add(functions, recorded,
					mapped ? mapped->module : RS_KERNEL_MODULE, false);
	load(kernel);
	if (kernel->guesses && !is_return && misses_entry(kernel, address))
		withdraw_guesses(kernel, functions);
	found = find_in_symbols(kernel, functions, key, mapped);
	if (found && kernel->guesses)
		g_array_append_vals(kernel->guesses, &(Guess){ found, shown }, 1);
	if (found)
		return found;
	if (stored)
		return add_found(kernel, functions, key, stored->name, stored->module);
	kernel->unresolved++;
	return rs_functions_add_address(functions, shown,
					mapped ? mapped->module : RS_KERNEL_MODULE);
}

char *rs_kernel_peek(RsKernel *kernel, uint64_t address)
{
	bool was_consulted = kernel->is_consulted;
	int64_t unresolved = kernel->unresolved;
	RsFunctions functions;
	RsFunctionId id;
	char *name;

	rs_functions_init(&functions);
	id = rs_kernel_resolve(kernel, &functions, address, false);
	name = g_strdup(g_array_index(functions.items, RsFunction, id).name);
	rs_functions_clear(&functions);
	kernel->is_consulted = was_consulted;
	kernel->unresolved = unresolved;
	return name;
}

const char *rs_kernel_find_symbol(RsKernel *kernel, uint64_t address, uint64_t *start)
{
	const RsNamedFunction *named = rs_named_code_find(kernel->source->named_code, address);
	const char *name, *module;

	if (named) {
		*start = address;
		return named->name;
	}
	load(kernel);
	if (!rs_kallsyms_find(kernel->kallsyms, address - kernel->slide, &name, &module) ||
	    (module && !lists_modules(kernel)))
		return NULL;
	*start = rs_kallsyms_start_of(kernel->kallsyms, address - kernel->slide) + kernel->slide;
	return name;
}

bool rs_kernel_place_string(RsKernel *kernel, uint64_t *address)
{
	if (!kernel->last_boot)
		return true;
	load(kernel);
	*address -= kernel->own_slide;
	return kernel->has_own_place;
}

size_t rs_kernel_count_symbols(RsKernel *kernel)
{
	load(kernel);
	return rs_kallsyms_count(kernel->kallsyms);
}

bool rs_kernel_find_text(RsKernel *kernel, uint64_t *address)
{
	load(kernel);
	*address = rs_kallsyms_address_of(kernel->kallsyms, "_stext");
	if (!*address)
		return false;
	*address += kernel->slide;
	return true;
}

bool rs_kernel_has_symbol(RsKernel *kernel, const char *name)
{
	load(kernel);
	return rs_kallsyms_address_of(kernel->kallsyms, name);
}

static const char *why_unresolved(const RsKernel *kernel)
{
	if (kernel->last_boot)
		return "addresses of the boot before, which this boot's symbols do not name; give "
		       "--kallsyms FILE from that boot";
	if (rs_kallsyms_is_hidden(kernel->kallsyms))
		return "every address in kallsyms is zero (kernel.kptr_restrict), so functions "
		       "stay addresses; give --kallsyms FILE from the same boot";
	if (!rs_kallsyms_count(kernel->kallsyms) && !kernel->vmlinux)
		return "there are no kernel symbols, so functions stay addresses; give --kallsyms "
		       "FILE from the same boot, or --vmlinux FILE";
	return "kernel addresses that lie in no known function";
}

void rs_kernel_add_health(const RsKernel *kernel, RsHealth *health)
{
	if (!kernel->is_consulted)
		return;
	if (kernel->damaged_list)
		rs_health_remark(health, RS_HEALTH_DAMAGED, "%s: its kernel symbols cannot be read",
				 kernel->damaged_list);
	if (kernel->list_remark)
		rs_health_remark(health, RS_HEALTH_UNRESOLVED, "%s: %s", kernel->source->path,
				 kernel->list_remark);
	if (kernel->slide && kernel->options->kallsyms &&
	    kernel->list_path == kernel->options->kallsyms->path)
		rs_health_remark(health, RS_HEALTH_UNRESOLVED,
				 "%s is from another boot than %s; its names are right only if the "
				 "kernel is the same build",
				 kernel->list_path, kernel->source->path);
	if (kernel->vmlinux_remark)
		rs_health_remark(health, RS_HEALTH_UNRESOLVED, "%s: %s", kernel->source->path,
				 kernel->vmlinux_remark);
	if (kernel->unresolved ||
	    (kernel->kallsyms && !kernel->vmlinux && rs_kallsyms_is_hidden(kernel->kallsyms)))
		rs_health_add(health, RS_HEALTH_UNRESOLVED, RS_ANY_CPU,
			      kernel->unresolved ? kernel->unresolved : RS_NO_COUNT, "%s: %s",
			      kernel->list_path, why_unresolved(kernel));
}
