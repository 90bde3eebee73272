// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kallsyms.h"

#include <string.h>

#include "base/text.h"

/* The list has no sizes. An address further than this from a symbol is in unlisted code. */
#define LARGEST_FUNCTION (256 << 10)
/* Nothing marks the end of a module's last function, or of the list's. */
#define LARGEST_LAST_FUNCTION (16 << 10)

typedef struct {
	uint64_t address;
	const char *name, *module;
	bool is_function;
} Symbol;

struct RsKallsyms {
	char *text;
	GArray *symbols;
	bool has_hidden;
};

static bool ends_text(const char *name)
{
	return name[0] == '_' && (g_str_equal(name, "_etext") || g_str_equal(name, "_einittext"));
}

/* "ADDRESS TYPE NAME", then perhaps a tab and "[MODULE]". */
static bool parse_line(char *line, Symbol *symbol)
{
	char type, *end;

	*symbol = (Symbol){ 0 };
	/* The low four bits of a hex letter are nine below its value. */
	for (; g_ascii_isxdigit(*line); line++)
		symbol->address = symbol->address << 4 | ((*line & 15U) + (*line > '9' ? 9 : 0));
	if (line[0] != ' ' || !(type = g_ascii_tolower(line[1])) || line[2] != ' ')
		return false;
	symbol->name = line + 3;
	end = line + 3 + strcspn(line + 3, "\t\r ");
	if (*end) {
		char *module = strchr(end + 1, '[');

		*end = '\0';
		if (module) {
			symbol->module = module + 1;
			*strchrnul(module, ']') = '\0';
		}
	}
	symbol->is_function = (type == 't' || type == 'w') && !ends_text(symbol->name);
	/* Absolute values are no places, and arm's mapping symbols no functions. */
	return type != 'a' && *symbol->name && *symbol->name != '$';
}

static int compare_addresses(const void *a, const void *b)
{
	uint64_t first = ((const Symbol *)a)->address, second = ((const Symbol *)b)->address;

	return (first > second) - (first < second);
}

RsKallsyms *rs_kallsyms_new(char *text)
{
	RsKallsyms *kallsyms = g_new0(RsKallsyms, 1);
	uint64_t highest = 0;
	bool in_order = true;
	char *line;

	kallsyms->text = text;
	kallsyms->symbols = g_array_new(FALSE, FALSE, sizeof(Symbol));
	while ((line = rs_next_line(&text))) {
		Symbol symbol;

		if (!parse_line(line, &symbol))
			continue;
		kallsyms->has_hidden |= !symbol.address;
		if (!symbol.address)
			continue;
		in_order &= symbol.address >= highest;
		highest = symbol.address;
		g_array_append_val(kallsyms->symbols, symbol);
	}
	/* The sort is stable: of several names for one address, the kernel prints the first. */
	if (!in_order)
		g_array_sort(kallsyms->symbols, compare_addresses);
	return kallsyms;
}

void rs_kallsyms_free(RsKallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_array_unref(kallsyms->symbols);
	g_free(kallsyms->text);
	g_free(kallsyms);
}

size_t rs_kallsyms_count(const RsKallsyms *kallsyms)
{
	return kallsyms->symbols->len;
}

bool rs_kallsyms_is_hidden(const RsKallsyms *kallsyms)
{
	return kallsyms->has_hidden && !kallsyms->symbols->len;
}

bool rs_kallsyms_address_of(const RsKallsyms *kallsyms, const char *name, uint64_t *address)
{
	for (unsigned int i = 0; i < kallsyms->symbols->len; i++) {
		const Symbol *symbol = &g_array_index(kallsyms->symbols, Symbol, i);

		if (g_str_equal(symbol->name, name)) {
			*address = symbol->address;
			return true;
		}
	}
	return false;
}

/* The index of the first symbol above an address. */
static size_t first_above(const RsKallsyms *kallsyms, uint64_t address)
{
	size_t low = 0, high = kallsyms->symbols->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (g_array_index(kallsyms->symbols, Symbol, middle).address > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

uint64_t rs_kallsyms_start_of(const RsKallsyms *kallsyms, uint64_t address)
{
	size_t next = first_above(kallsyms, address);

	return next ? g_array_index(kallsyms->symbols, Symbol, next - 1).address : 0;
}

bool rs_kallsyms_find(const RsKallsyms *kallsyms, uint64_t address, const char **name,
		      const char **module)
{
	const Symbol *symbols = (const Symbol *)(void *)kallsyms->symbols->data;
	size_t next = first_above(kallsyms, address), index;
	bool is_last;

	if (!next)
		return false;
	index = first_above(kallsyms, symbols[next - 1].address - 1);
	while (index < next && !symbols[index].is_function)
		index++;
	if (index == next)
		return false;

	is_last = next == kallsyms->symbols->len ||
		  g_strcmp0(symbols[next].module, symbols[index].module) != 0;
	*name = symbols[index].name;
	*module = symbols[index].module;
	return address - symbols[index].address <
	       (is_last ? LARGEST_LAST_FUNCTION : LARGEST_FUNCTION);
}
