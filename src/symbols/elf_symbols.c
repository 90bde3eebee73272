// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_symbols.h"

#include "base/numbers.h"

/* Names may share one huge string, which would make sorting them quadratic. */
#define COMPARED_LENGTH 1024

typedef enum {
	BINDING_LOCAL,
	BINDING_WEAK,
	BINDING_GLOBAL,
} Binding;

typedef struct {
	uint64_t address, size, section_end;
	const char *name;
	uint8_t binding;
	bool is_code; /* a function, or a label among instructions */
	bool is_function;
} Symbol;

void rs_elf_symbols_init(RsPool *pool, RsElfSymbols *symbols)
{
	symbols->symbols = RS_POOL_ARRAY(pool, Symbol);
	symbols->pool = pool;
	symbols->functions = RS_POOL_ADD(pool, rs_ranges_new(), g_array_unref);
}

const char *rs_elf_symbols_keep_names(RsElfSymbols *symbols, const RsElf *elf,
				      const RsElfSection *table, size_t *size)
{
	RsElfSection section;
	const Elf_Data *data;
	char *names;

	if (!rs_elf_section_at(elf, table->header.sh_link, &section) ||
	    section.header.sh_type != SHT_STRTAB || !(data = rs_elf_section_data(&section)))
		return NULL;
	*size = data->d_size;
	names = g_malloc(*size + 1);
	memcpy(names, data->d_buf, *size);
	names[*size] = '\0';
	for (char *at = names; (at = memchr(at, '@', names + *size - at));)
		*at = '\0';
	return rs_pool_add(symbols->pool, names, g_free);
}

/* Marks for disassemblers ($a, $t, $x, $d) and the assembler's own labels. */
static bool is_marker(const RsElf *elf, const char *name)
{
	unsigned int machine = elf->header.e_machine;

	if (name[0] != '$')
		return name[0] == '.' && name[1] == 'L';
	if (!name[1] || !strchr("adtx", name[1]))
		return false;
	return machine == EM_RISCV ||
	       ((machine == EM_ARM || machine == EM_AARCH64) && (!name[2] || name[2] == '.'));
}

static bool convert(const RsElf *elf, const GElf_Sym *entry, size_t section_index, Symbol *symbol)
{
	unsigned int type = GELF_ST_TYPE(entry->st_info), binding = GELF_ST_BIND(entry->st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	GElf_Shdr section;

	if (entry->st_shndx == SHN_UNDEF || !*symbol->name || is_marker(elf, symbol->name) ||
	    (!is_function && type != STT_NOTYPE && type != STT_OBJECT))
		return false;
	symbol->address = entry->st_value;
	/* The low bit says that the function is in Thumb code. */
	if (is_function && elf->header.e_machine == EM_ARM)
		symbol->address &= ~UINT64_C(1);
	symbol->size = entry->st_size;
	if (binding != STB_LOCAL)
		symbol->binding = binding == STB_WEAK ? BINDING_WEAK : BINDING_GLOBAL;

	if (gelf_getshdr(elf_getscn(elf->handle, section_index), &section) &&
	    section.sh_flags & SHF_EXECINSTR &&
	    symbol->address - section.sh_addr < section.sh_size) {
		symbol->section_end = section.sh_addr + section.sh_size;
		symbol->is_code = type != STT_OBJECT;
		symbol->is_function = is_function;
	}
	return true;
}

bool rs_elf_symbols_add(RsElfSymbols *symbols, const RsElf *elf, uint32_t type)
{
	Elf_Data *entries, *large_indices = NULL;
	RsElfSection table, section;
	bool has_code = false;
	Elf32_Word index = 0;
	const char *names;
	size_t names_size;
	GElf_Sym entry;

	if (!rs_elf_section_of_type(elf, type, &table) ||
	    !(entries = rs_elf_section_data(&table)) ||
	    !(names = rs_elf_symbols_keep_names(symbols, elf, &table, &names_size)))
		return false;
	if (type == SHT_SYMTAB && rs_elf_section_of_type(elf, SHT_SYMTAB_SHNDX, &section))
		large_indices = rs_elf_section_data(&section);

	for (int i = 1; gelf_getsymshndx(entries, large_indices, i, &entry, &index); i++) {
		Symbol symbol = { .name = names + MIN(entry.st_name, names_size) };

		if (entry.st_shndx != SHN_XINDEX)
			index = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : SHN_UNDEF;
		if (!convert(elf, &entry, index, &symbol))
			continue;
		g_array_append_val(symbols->symbols, symbol);
		has_code |= symbol.is_code;
	}
	return has_code;
}

static int count_underscores(const char *name)
{
	int count = 0;

	while (count < COMPARED_LENGTH && name[count] == '_')
		count++;
	return count;
}

/* Sorts by address. Of several names for one address, the preferred one comes last. */
static int compare_symbols(const void *a, const void *b)
{
	const Symbol *first = a, *second = b;
	int order;

	if (first->address != second->address)
		return first->address > second->address ? 1 : -1;
	order = (first->size > 0) - (second->size > 0);
	if (!order)
		order = first->is_function - second->is_function;
	if (!order)
		order = first->binding - second->binding;
	if (!order)
		order = count_underscores(second->name) - count_underscores(first->name);
	if (!order)
		order = (int)strnlen(first->name, COMPARED_LENGTH) -
			(int)strnlen(second->name, COMPARED_LENGTH);
	return order ? order : strncmp(second->name, first->name, COMPARED_LENGTH);
}

void rs_elf_symbols_finish(RsElfSymbols *symbols)
{
	size_t count = symbols->symbols->len, above = 0;
	uint64_t sized_end = 0;
	const Symbol *all;

	g_array_sort(symbols->symbols, compare_symbols);
	all = (const Symbol *)(void *)symbols->symbols->data;
	for (size_t i = 0; i < count; i++) {
		const Symbol *symbol = &all[i];
		uint64_t room = symbol->section_end - symbol->address;

		for (; above < count && all[above].address <= symbol->address; above++)
			if (all[above].is_code && all[above].size)
				sized_end = MAX(sized_end,
						all[above].address + MIN(all[above].size, room));
		if (!symbol->is_code)
			continue;
		if (symbol->size) {
			room = MIN(room, symbol->size);
		} else if (symbol->address < sized_end) {
			continue; /* a label inside a function does not split it */
		} else if (above < count) {
			room = MIN(room, all[above].address - symbol->address);
		}
		rs_ranges_add(symbols->functions, symbol->address, room, symbol->name);
	}
	rs_ranges_flatten(symbols->functions);
}

uint64_t rs_elf_symbols_find(const RsElfSymbols *symbols, const char *name)
{
	const Symbol *best = NULL;

	for (guint i = 0; i < symbols->symbols->len; i++) {
		const Symbol *symbol = &g_array_index(symbols->symbols, Symbol, i);

		if (g_str_equal(symbol->name, name) && (!best || symbol->binding > best->binding))
			best = symbol;
	}
	return best ? best->address : 0;
}

bool rs_elf_symbols_entry(const RsElfSymbols *symbols, uint64_t address, uint64_t *entry)
{
	const RsRange *range = rs_ranges_find(symbols->functions, address);
	const Symbol *all = (const Symbol *)(void *)symbols->symbols->data;
	size_t next;

	/* A function's .cold part is entered by a jump, after the frame has been set up. */
	if (!range || strstr(range->name, ".cold"))
		return false;
	next = RS_BISECT(i, symbols->symbols->len, all[i].address > range->start);
	*entry = range->start;
	return next && all[next - 1].address == range->start && all[next - 1].is_function;
}
