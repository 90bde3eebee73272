// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linkers order and pad the entries as they like, so each is decoded to find the slot that it
 * jumps through. The slot's relocation gives the name.
 */
#include "symbols/elf_plt.h"

#include "base/map.h"

#define ARM64_BTI_C 0xd503245f
#define ARM64_BR_X17 0xd61f0220

typedef struct {
	const RsElf *elf;
	RsElfSymbols *symbols;
	GArray *entries;
	RsMap name_of_slot; /* an index into `names`, plus one */
	GPtrArray *names;
	GArray *lazy_slots; /* in the order of the PLT's own relocations */
	uint64_t got;
} Plt;

typedef struct {
	Elf_Data *entries;
	const char *names;
	size_t names_size;
} DynamicSymbols;

typedef struct {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
} Code;

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static const char *name_of_target(const Plt *plt, const DynamicSymbols *dynamic,
				  const GElf_Rela *relocation, bool is_lazy)
{
	size_t index = GELF_R_SYM(relocation->r_info);
	const RsRange *chooser;
	GElf_Sym symbol;

	if (index)
		return dynamic->names && gelf_getsym(dynamic->entries, (int)index, &symbol) ?
			       dynamic->names + MIN(symbol.st_name, dynamic->names_size) :
			       NULL;
	/* An IFUNC is named after its resolver. */
	chooser = is_lazy ? rs_ranges_find(plt->symbols->functions, relocation->r_addend) : NULL;
	return chooser && chooser->start == (uint64_t)relocation->r_addend ? chooser->name : NULL;
}

static void read_relocations(Plt *plt, const DynamicSymbols *dynamic, const char *section_name)
{
	bool is_lazy = g_str_has_suffix(section_name, ".plt");
	RsElfSection section;
	GElf_Rela relocation;
	Elf_Data *data;

	if (!rs_elf_section_named(plt->elf, section_name, &section) ||
	    !(data = rs_elf_section_data(&section)))
		return;
	for (int i = 0; get_relocation(data, i, &relocation); i++) {
		const char *name = name_of_target(plt, dynamic, &relocation, is_lazy);

		if (is_lazy)
			g_array_append_val(plt->lazy_slots, relocation.r_offset);
		if (!name || !*name || rs_map_find(&plt->name_of_slot, relocation.r_offset))
			continue;
		g_ptr_array_add(plt->names, (char *)name);
		rs_map_add(&plt->name_of_slot, relocation.r_offset, plt->names->len);
	}
}

static void add_entry(Plt *plt, uint64_t address, uint64_t size, uint64_t slot)
{
	uint32_t id;

	if (plt->elf->header.e_ident[EI_CLASS] == ELFCLASS32)
		slot = (uint32_t)slot;
	id = rs_map_find(&plt->name_of_slot, slot);
	if (id)
		rs_ranges_add(plt->entries, address, size, plt->names->pdata[id - 1]);
}

/* Returns 0 past the end, which matches none of the instructions that we look for. */
static uint32_t word_at(const Code *code, size_t at, bool is_big)
{
	return at + 4 <= code->size ? rs_load32(code->bytes + at, is_big != RS_HOST_IS_BIG) : 0;
}

static bool is_endbr(const Code *code, size_t at)
{
	return (word_at(code, at, true) & ~1U) == 0xf30f1efa;
}

static uint64_t x86_slot(const Plt *plt, const Code *code, size_t at)
{
	bool is_i386 = plt->elf->header.e_machine == EM_386;
	uint32_t opcode, operand;

	at += is_endbr(code, at) ? 4 : 0;
	at += word_at(code, at, true) >> 24 == 0xf2; /* bnd */
	opcode = word_at(code, at, true) >> 16;
	operand = word_at(code, at + 2, false);
	if (opcode == 0xff25) /* jmp *slot, or jmp *slot(%rip) */
		return is_i386 ? operand : code->address + at + 6 + (int32_t)operand;
	if (opcode == 0xffa3 && is_i386) /* jmp *slot(%ebx) */
		return plt->got + operand;
	if (opcode >> 8 != 0x68)
		return 0;
	/* Beside a .plt.sec, the entries of .plt only push their relocation for the loader. */
	operand = word_at(code, at + 1, false) / (is_i386 ? sizeof(Elf32_Rel) : 1);
	return operand < plt->lazy_slots->len ? g_array_index(plt->lazy_slots, uint64_t, operand) :
						0;
}

static void decode_x86(Plt *plt, const Code *code)
{
	/* An entry that is never bound lazily is a jump and two bytes of padding. */
	bool is_short =
		word_at(code, 0, true) >> 24 == 0xff && (word_at(code, 4, true) & 0xffff) == 0x6690;
	size_t size = is_short ? 8 : 16;

	for (size_t at = 0; at + size <= code->size; at += size)
		add_entry(plt, code->address + at, size, x86_slot(plt, code, at));
}

/* [bti c;] adrp x16, page; ldr x17, [x16, offset]; add; [autia1716;] br x17 */
static void decode_arm64(Plt *plt, const Code *code)
{
	for (size_t at = 0; at + 16 <= code->size; at += 4) {
		uint32_t adrp = word_at(code, at, false), ldr = word_at(code, at + 4, false);
		size_t start = at && word_at(code, at - 4, false) == ARM64_BTI_C ? at - 4 : at;
		size_t end = at + (word_at(code, at + 12, false) == ARM64_BR_X17 ? 16 : 20);
		uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		pages = ((code->address + at) >> 12) + (pages ^ 0x100000) - 0x100000;
		add_entry(plt, code->address + start, end - start,
			  (pages << 12) + (ldr >> 10 & 0xfff) * 8);
	}
}

static uint32_t arm_immediate(uint32_t instruction)
{
	uint32_t value = instruction & 0xff, rotation = instruction >> 7 & 30;

	return value >> rotation | value << (-rotation & 31);
}

/* add ip, pc, n; then add ip, ip, n once or twice; ldr pc, [ip, n]! */
static void decode_arm(Plt *plt, const Code *code)
{
	bool is_big = rs_elf_is_big_endian(plt->elf) && !(plt->elf->header.e_flags & EF_ARM_BE8);

	for (size_t at = 0; at + 12 <= code->size; at += 4) {
		uint32_t word = word_at(code, at, is_big);
		uint64_t slot = code->address + at + 8 + arm_immediate(word);
		size_t next = at + 4;

		if (word >> 12 != 0xe28fc)
			continue;
		for (; (word = word_at(code, next, is_big)) >> 12 == 0xe28cc; next += 4)
			slot += arm_immediate(word);
		if (word >> 12 == 0xe5bcf)
			add_entry(plt, code->address + at, next + 4 - at, slot + (word & 0xfff));
	}
}

/* larl %r1, slot */
static void decode_s390x(Plt *plt, const Code *code)
{
	for (size_t at = 0; at + 32 <= code->size; at += 32)
		if (word_at(code, at, true) >> 16 == 0xc010)
			add_entry(plt, code->address + at, 32,
				  code->address + at +
					  2 * (int64_t)(int32_t)word_at(code, at + 2, true));
}

static void decode(Plt *plt, const char *section_name)
{
	unsigned int machine = plt->elf->header.e_machine;
	RsElfSection section;
	const Elf_Data *data;
	Code code;

	if (!rs_elf_section_named(plt->elf, section_name, &section) ||
	    !(data = rs_elf_section_data(&section)))
		return;
	code = (Code){ data->d_buf, data->d_size, section.header.sh_addr };
	if (machine == EM_X86_64 || machine == EM_386)
		decode_x86(plt, &code);
	else if (machine == EM_AARCH64)
		decode_arm64(plt, &code);
	else if (machine == EM_ARM)
		decode_arm(plt, &code);
	else if (machine == EM_S390)
		decode_s390x(plt, &code);
}

GArray *rs_plt_read(const RsElf *elf, RsElfSymbols *symbols)
{
	static const char *const relocations[] = { ".rela.plt", ".rel.plt", ".rela.dyn",
						   ".rel.dyn" };
	static const char *const tables[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	g_autoptr(GArray) lazy_slots = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	Plt plt = { elf, symbols, rs_ranges_new(), .names = names, .lazy_slots = lazy_slots };
	DynamicSymbols dynamic = { 0 };
	RsElfSection section;

	if (rs_elf_section_of_type(elf, SHT_DYNSYM, &section)) {
		dynamic.entries = rs_elf_section_data(&section);
		dynamic.names =
			rs_elf_symbols_keep_names(symbols, elf, &section, &dynamic.names_size);
	}
	if (rs_elf_section_named(elf, ".got.plt", &section) ||
	    rs_elf_section_named(elf, ".got", &section))
		plt.got = section.header.sh_addr;

	rs_map_init(&plt.name_of_slot);
	for (size_t i = 0; i < G_N_ELEMENTS(relocations); i++)
		read_relocations(&plt, &dynamic, relocations[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		decode(&plt, tables[i]);
	rs_map_clear(&plt.name_of_slot);
	rs_ranges_flatten(plt.entries);
	return plt.entries;
}
