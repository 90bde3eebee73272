// SPDX-License-Identifier: GPL-2.0-or-later
/* From the addresses in user records to functions, through the .sym and .dbg files. */
#include <inttypes.h>

#include "base/text.h"
#include "import/uftrace/private.h"
#include "symbols/demangle.h"

#define PATH_COMMENT "# path name: "
#define PYTHON_MODULE "python.fake" /* its addresses are the numbers of Python's functions */

/* "ADDRESS [SIZE] TYPE NAME", where a type is one character. */
static bool parse_symbol(char *line, UftraceSymbol *symbol)
{
	char *at;

	*symbol = (UftraceSymbol){ .address = g_ascii_strtoull(line, &at, 16) };
	if (at == line || *at != ' ' || !at[1])
		return false;
	if (at[2] != ' ')
		symbol->size = g_ascii_strtoull(at + 1, &at, 16);
	if (*at != ' ' || !at[1] || at[2] != ' ')
		return false;
	if (at[1] != '?' && !(g_str_has_prefix(at + 3, "__") && g_str_has_suffix(at, "sym_end")))
		symbol->name = at + 3;
	*strchrnul(at, '\t') = '\0';
	return true;
}

static int compare_symbols(const void *a, const void *b)
{
	const UftraceSymbol *first = a, *second = b;

	if (first->address != second->address)
		return first->address < second->address ? -1 : 1;
	return !!first->name - !!second->name;
}

static bool is_of_another(const char *text, const UftraceModule *module)
{
	const char *path = strstr(text, PATH_COMMENT);
	const char *rest = path ? rs_after_prefix(path + strlen(PATH_COMMENT), module->path) : "\n";

	return !rest || *rest != '\n';
}

/* Where two modules have one name, the second one's files are "NAME-1a2b". Returns that stem. */
static char *read_symbol_file(const Uftrace *uftrace, UftraceModule *module)
{
	g_autofree char *plain = g_strconcat(module->name, ".sym", NULL);
	GHashTableIter names;
	void *name;

	module->text = rs_uftrace_read_text(uftrace, plain, NULL);
	g_hash_table_iter_init(&names, uftrace->names);
	while (module->text && is_of_another(module->text, module) &&
	       g_hash_table_iter_next(&names, &name, NULL)) {
		const char *rest = rs_after_prefix(name, module->name);
		g_autofree char *text = rest && *rest == '-' && g_str_has_suffix(rest, ".sym") ?
						rs_uftrace_read_text(uftrace, name, NULL) :
						NULL;

		if (text && !is_of_another(text, module)) {
			g_free(module->text);
			module->text = g_steal_pointer(&text);
			return g_strndup(name, strlen(name) - strlen(".sym"));
		}
	}
	return g_strdup(module->name);
}

/* "F: ADDRESS NAME" is followed by "A: @SPECS" and "R: @SPEC". */
static void read_debug_file(const Uftrace *uftrace, UftraceModule *module, const char *stem)
{
	g_autofree char *name = g_strconcat(stem, ".dbg", NULL);
	char *rest = rs_pool_add(uftrace->pool, rs_uftrace_read_text(uftrace, name, NULL), g_free),
	     *line;
	uint64_t address = 0;

	for (size_t side = 0; side < G_N_ELEMENTS(module->specs); side++)
		module->specs[side] =
			rs_pool_table(uftrace->pool, g_int64_hash, g_int64_equal, g_free, NULL);
	while (rest && (line = rs_next_line(&rest))) {
		if (g_str_has_prefix(line, "F: "))
			address = g_ascii_strtoull(line + 3, NULL, 16);
		else if (g_str_has_prefix(line, "A: @") || g_str_has_prefix(line, "R: @"))
			g_hash_table_insert(module->specs[*line == 'R'],
					    g_memdup2(&address, sizeof(address)), line + 4);
	}
}

static void load(const Uftrace *uftrace, UftraceModule *module)
{
	g_autofree char *stem = read_symbol_file(uftrace, module);
	char *rest = rs_pool_add(uftrace->pool, module->text, g_free), *line;
	UftraceSymbol symbol;

	module->symbols = RS_POOL_ARRAY(uftrace->pool, UftraceSymbol);
	while (rest && (line = rs_next_line(&rest)))
		if (parse_symbol(line, &symbol))
			g_array_append_val(module->symbols, symbol);
	g_array_sort(module->symbols, compare_symbols);
	if (uftrace->specs)
		read_debug_file(uftrace, module, stem);
}

/* The last item whose first member, an address, is not above this one. NULL if there is none. */
static const void *find_below(GArray *items, uint64_t address)
{
	size_t item_size = g_array_get_element_size(items);
	size_t next = RS_BISECT(i, items->len,
				G_STRUCT_MEMBER(uint64_t, items->data, i * item_size) > address);

	return next ? items->data + (next - 1) * item_size : NULL;
}

static const UftraceSymbol *find_symbol(const Uftrace *uftrace, const UftraceMapping *mapping,
					uint64_t address)
{
	UftraceModule *module = mapping->module;
	const UftraceSymbol *first, *found;

	if (!module->symbols)
		load(uftrace, module);
	if (!module->symbols->len)
		return NULL;
	first = &g_array_index(module->symbols, UftraceSymbol, 0);
	/* Early versions give the real addresses of a program that is not position-independent. */
	if (first->address < mapping->start)
		address -= mapping->start;
	found = find_below(module->symbols, address);
	if (!found || !found->name)
		return NULL;
	if (found->size)
		return address - found->address < found->size ? found : NULL;
	/* Nothing bounds the last symbol of a mapping whose end is not known. */
	if (found == first + module->symbols->len - 1 && mapping->end == UINT64_MAX)
		return NULL;
	return found;
}

static const UftraceMapping *find_mapping(const UftraceScope *scope, uint64_t address)
{
	const UftraceMapping *mapping =
		scope->session ? find_below(scope->session->mappings, address) : NULL;

	return mapping && address < mapping->end ? mapping : NULL;
}

bool rs_uftrace_may_be_code(const UftraceScope *scope, uint64_t address)
{
	for (unsigned int i = 0; i < scope->n_loaded; i++)
		if (address - g_array_index(scope->session->loaded, UftraceMapping, i).start <
		    UINT32_MAX)
			return true;
	return !scope->session || !scope->session->mappings->len || find_mapping(scope, address);
}

/* Sets `module` if that is known, even where the symbol is not. */
static const UftraceSymbol *locate(Uftrace *uftrace, const UftraceScope *scope, uint64_t address,
				   const UftraceModule **module)
{
	const UftraceMapping *mapping = find_mapping(scope, address);
	UftraceMapping python = { .end = UINT64_MAX };
	const UftraceSymbol *symbol;

	if (mapping) {
		*module = mapping->module;
		return find_symbol(uftrace, mapping, address);
	}
	/* Try the latest library first, since it may reuse the addresses of one that was closed. */
	for (unsigned int i = scope->n_loaded; i-- > 0;) {
		mapping = &g_array_index(scope->session->loaded, UftraceMapping, i);
		symbol = address >= mapping->start ? find_symbol(uftrace, mapping, address) : NULL;
		if (symbol) {
			*module = mapping->module;
			return symbol;
		}
	}
	python.module = rs_uftrace_module(uftrace, PYTHON_MODULE);
	symbol = find_symbol(uftrace, &python, address);
	*module = symbol ? python.module : NULL;
	return symbol;
}

static uint64_t key_of(const UftraceScope *scope, uint64_t address)
{
	uint64_t session = scope->session ? scope->session->number : 0;

	return rs_digest_add(rs_digest_add(0, session << 32 | scope->n_loaded), address);
}

const UftraceSite *rs_uftrace_find_site(const Uftrace *uftrace, const UftraceScope *scope,
					uint64_t address)
{
	uint32_t id = rs_map_find(&uftrace->site_ids, key_of(scope, address));

	return id ? &g_array_index(uftrace->sites, UftraceSite, id - 1) : NULL;
}

const UftraceSite *rs_uftrace_add_site(Uftrace *uftrace, const UftraceScope *scope,
				       uint64_t address)
{
	const UftraceModule *module = NULL;
	const UftraceSymbol *symbol = locate(uftrace, scope, address, &module);
	g_autofree char *name =
		symbol ? rs_demangle(symbol->name) : g_strdup_printf("0x%" PRIx64, address);
	const char *module_name = module ? module->name : "";
	UftraceSite site = { .code = rs_named_code_add(uftrace->ftrace->source->named_code, name,
						       strlen(name), module_name,
						       strlen(module_name)) };

	uftrace->unnamed_sites += !symbol;
	for (UftraceType side = UFTRACE_ENTRY;
	     symbol && module && uftrace->specs && side <= UFTRACE_EXIT; side++)
		site.sizes[side] = rs_uftrace_value_sizes(
			uftrace->specs, side, name,
			g_hash_table_lookup(module->specs[side], &symbol->address));
	rs_map_add(&uftrace->site_ids, key_of(scope, address),
		   g_array_append_val(uftrace->sites, site)->len);
	return &g_array_index(uftrace->sites, UftraceSite, uftrace->sites->len - 1);
}
