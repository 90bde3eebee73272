// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kallsyms.h"

#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

/* The list has no sizes. An address further than this from a symbol is in unlisted code. */
#define LARGEST_FUNCTION (256 << 10)
/* Nothing marks the end of a module's last function, or of the list's. */
#define LARGEST_LAST_FUNCTION (16 << 10)
#define USUAL_LINE 32 /* or longer */

/* Kept small, because page faults are much of the cost of loading 100,000 symbols. */
typedef struct {
	uint64_t address;
	uint32_t name; /* these two are offsets into the text */
	uint32_t module : 31; /* 0 for the kernel itself */
	uint32_t is_function : 1;
} Symbol;

struct RsKallsyms {
	char *text;
	Symbol *symbols;
	size_t count;
	bool has_hidden;
};

static bool ends_text(const char *name)
{
	return name[0] == '_' && (g_str_equal(name, "_etext") || g_str_equal(name, "_einittext"));
}

/* Leaner than rs_scan_hex(), because this loop is most of the cost of reading the list. */
static uint64_t read_address(char **line)
{
	uint64_t address = 0;
	char *at = *line;

	/* The low four bits of a hex letter are nine below its value. */
	for (; g_ascii_isxdigit(*at); at++)
		address = address << 4 | ((*at & 15U) + 9 * ((unsigned int)*at >> 6));
	*line = at;
	return address;
}

/* "ADDRESS TYPE NAME", then perhaps a tab and "[MODULE]". */
static bool parse_line(const char *text, char *line, Symbol *symbol)
{
	uint64_t address = read_address(&line);
	char type, *name, *end, *module = NULL;

	if (line[0] != ' ' || !line[1] || line[2] != ' ')
		return false;
	type = (char)(line[1] | ('a' - 'A'));
	name = line + 3;
	end = name + strcspn(name, "\t\r ");
	if (*end) {
		module = strchr(end + 1, '[');
		*end = '\0';
		if (module)
			*strchrnul(module, ']') = '\0';
	}
	*symbol = (Symbol){ address, (uint32_t)(name - text),
			    module ? (uint32_t)(module + 1 - text) : 0,
			    (type == 't' || type == 'w') && !ends_text(name) };
	/* Absolute symbols are not addresses, and arm's mapping symbols are not functions. */
	return type != 'a' && *name && *name != '$';
}

static int compare_addresses(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
	uint64_t first = ((const Symbol *)a)->address, second = ((const Symbol *)b)->address;

	return RS_COMPARE(first, second);
}

/* The index of the first symbol above an address. */
static size_t first_above(const Symbol *symbols, size_t count, uint64_t address)
{
	return RS_BISECT(i, count, symbols[i].address > address);
}

/*
 * The kernel's own symbols come first and are already sorted, so only the tail needs sorting. The
 * sort is stable because, of several names for one address, the kernel prints the first.
 */
static void sort(Symbol *symbols, size_t count)
{
	uint64_t lowest = UINT64_MAX;
	size_t sorted = 1;

	while (sorted < count && symbols[sorted - 1].address <= symbols[sorted].address)
		sorted++;
	if (sorted >= count)
		return;
	for (size_t i = sorted; i < count; i++)
		lowest = MIN(lowest, symbols[i].address);
	sorted = first_above(symbols, sorted, lowest);
	g_qsort_with_data(symbols + sorted, (int)(count - sorted), sizeof(Symbol),
			  compare_addresses, NULL);
}

RsKallsyms *rs_kallsyms_new(char *text)
{
	RsKallsyms *kallsyms = g_new0(RsKallsyms, 1);
	size_t capacity = strlen(text) / USUAL_LINE;

	kallsyms->text = text;
	kallsyms->symbols = rs_alloc_large(capacity * sizeof(Symbol));
	for (char *rest = text, *line; (line = rs_next_line(&rest));) {
		Symbol *symbol;

		if (kallsyms->count == capacity) {
			capacity = 2 * capacity + 1;
			kallsyms->symbols = g_renew(Symbol, kallsyms->symbols, capacity);
		}
		symbol = &kallsyms->symbols[kallsyms->count];
		if (!parse_line(text, line, symbol))
			continue;
		kallsyms->has_hidden |= !symbol->address;
		kallsyms->count += symbol->address != 0;
	}
	sort(kallsyms->symbols, kallsyms->count);
	return kallsyms;
}

void rs_kallsyms_free(RsKallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_free(kallsyms->symbols);
	g_free(kallsyms->text);
	g_free(kallsyms);
}

size_t rs_kallsyms_count(const RsKallsyms *kallsyms)
{
	return kallsyms->count;
}

bool rs_kallsyms_is_hidden(const RsKallsyms *kallsyms)
{
	return kallsyms->has_hidden && !kallsyms->count;
}

uint64_t rs_kallsyms_address_of(const RsKallsyms *kallsyms, const char *name)
{
	for (size_t i = 0; i < kallsyms->count; i++)
		if (g_str_equal(kallsyms->text + kallsyms->symbols[i].name, name))
			return kallsyms->symbols[i].address;
	return 0;
}

uint64_t rs_kallsyms_start_of(const RsKallsyms *kallsyms, uint64_t address)
{
	size_t next = first_above(kallsyms->symbols, kallsyms->count, address);

	return next ? kallsyms->symbols[next - 1].address : 0;
}

static const char *module_of(const RsKallsyms *kallsyms, size_t index)
{
	uint32_t offset = kallsyms->symbols[index].module;

	return offset ? kallsyms->text + offset : NULL;
}

bool rs_kallsyms_kernel_function(const RsKallsyms *kallsyms, size_t index, uint64_t *address)
{
	*address = kallsyms->symbols[index].address;
	return kallsyms->symbols[index].is_function && !kallsyms->symbols[index].module;
}

/* From each name to its function, or to NULL if several have it. */
static GHashTable *index_functions(const RsKallsyms *kallsyms)
{
	GHashTable *functions = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < kallsyms->count; i++) {
		Symbol *symbol = &kallsyms->symbols[i];
		char *name = kallsyms->text + symbol->name;

		if (symbol->is_function && !g_hash_table_insert(functions, name, symbol))
			g_hash_table_insert(functions, name, NULL);
	}
	return functions;
}

/* BPF programs and trampolines come and go within one boot, so they prove nothing. */
static bool is_comparable(const RsKallsyms *kallsyms, const Symbol *symbol, uint64_t slide)
{
	const char *module = kallsyms->text + symbol->module;

	return !symbol->module ||
	       (!slide && !g_str_equal(module, "bpf") && !g_str_has_prefix(module, "__builtin__"));
}

bool rs_kallsyms_agree(const RsKallsyms *first, const RsKallsyms *second, uint64_t slide)
{
	g_autoptr(GHashTable) ours = index_functions(first);
	g_autoptr(GHashTable) theirs = index_functions(second);
	bool has_common = false;

	for (size_t i = 0; i < first->count; i++) {
		const Symbol *symbol = &first->symbols[i];
		const char *name = first->text + symbol->name;
		const Symbol *twin = g_hash_table_lookup(theirs, name);

		if (!twin || g_hash_table_lookup(ours, name) != symbol ||
		    !is_comparable(first, symbol, slide))
			continue;
		if (twin->address + slide != symbol->address)
			return false;
		has_common = true;
	}
	return has_common;
}

bool rs_kallsyms_find(const RsKallsyms *kallsyms, uint64_t address, const char **name,
		      const char **module)
{
	const Symbol *symbols = kallsyms->symbols;
	size_t next = first_above(symbols, kallsyms->count, address), index;
	bool is_last;

	if (!next)
		return false;
	index = first_above(symbols, next, symbols[next - 1].address - 1);
	while (index < next && !symbols[index].is_function)
		index++;
	if (index == next)
		return false;

	*name = kallsyms->text + symbols[index].name;
	*module = module_of(kallsyms, index);
	is_last = next == kallsyms->count || g_strcmp0(module_of(kallsyms, next), *module) != 0;
	return address - symbols[index].address <
	       (is_last ? LARGEST_LAST_FUNCTION : LARGEST_FUNCTION);
}
