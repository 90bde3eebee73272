// SPDX-License-Identifier: GPL-2.0-or-later
/* libdw runs a function's call-frame program on every look-up, so its answers are kept. */
#include "symbols/unwind_cfi.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbols/unwind_prologue.h"

#define NO_RULES UINT32_MAX
#define UNTRACKED_REGISTER UINT8_MAX

typedef enum {
	REGISTER_UNDEFINED,
	REGISTER_UNCHANGED,
	REGISTER_SAVED,
} RegisterState;

typedef struct {
	bool was_tried;
	RsElf *elf;
	Dwarf *dwarf; /* owns `cfi`, for .debug_frame */
	Dwarf_CFI *cfi;
} Source;

typedef struct {
	Source eh_frame, debug_frame;
	RsMap at_calls, at_interruptions; /* from an address to an index into `rules`, plus one */
	GPtrArray *rules;
	GHashTable *ids; /* most addresses share their rules with many others */
} FrameTable;

static void clear_source(Source *source)
{
	if (source->dwarf)
		dwarf_end(source->dwarf);
	else if (source->cfi)
		dwarf_cfi_end(source->cfi);
	rs_elf_free(source->elf);
}

static FrameTable *new_table(RsPool *pool)
{
	FrameTable *table = RS_POOL_NEW(pool, FrameTable, 1);

	rs_pool_init_map(pool, &table->at_calls);
	rs_pool_init_map(pool, &table->at_interruptions);
	table->rules = rs_pool_pointers(pool, g_free);
	table->ids = rs_pool_table(pool, g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
				   NULL);
	RS_POOL_ADD(pool, &table->eh_frame, clear_source);
	RS_POOL_ADD(pool, &table->debug_frame, clear_source);
	return table;
}

static void open_eh_frame(const RsBinary *binary, Source *source)
{
	source->elf = rs_elf_reopen(&binary->origin);
	if (source->elf)
		source->cfi = dwarf_getcfi_elf(source->elf->handle);
}

static bool is_debug_frame(const RsElfSection *section)
{
	return section->header.sh_type != SHT_NOBITS &&
	       (g_str_equal(section->name, ".debug_frame") ||
		g_str_equal(section->name, ".zdebug_frame"));
}

static bool has_debug_frame(const RsElf *elf)
{
	for (RsElfSection section = { 0 }; rs_elf_next_section(elf, &section);)
		if (is_debug_frame(&section))
			return true;
	return false;
}

/* libdw would read and unpack all debug sections, which can take gigabytes. */
static void hide_other_debug_sections(const RsElf *elf)
{
	for (RsElfSection section = { 0 }; rs_elf_next_section(elf, &section);) {
		if (!strstr(section.name, "debug") || is_debug_frame(&section))
			continue;
		section.header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section.handle, &section.header);
	}
}

static void open_debug_frame(const RsBinary *binary, Source *source)
{
	g_autoptr(RsElf) elf = rs_elf_reopen(&binary->origin);

	if (!elf)
		return;
	source->elf = has_debug_frame(elf) ?
			      g_steal_pointer(&elf) :
			      rs_binary_open_debug_file(binary, elf, has_debug_frame);
	if (!source->elf)
		return;
	hide_other_debug_sections(source->elf);
	source->dwarf = dwarf_begin_elf(source->elf->handle, DWARF_C_READ, NULL);
	if (source->dwarf)
		source->cfi = dwarf_getcfi(source->dwarf);
}

/* For free(). */
static Dwarf_Frame *find_frame(const RsBinary *binary, Source *source,
			       void (*open_source)(const RsBinary *, Source *), uint64_t address)
{
	Dwarf_Frame *frame = NULL;

	if (!source->was_tried) {
		source->was_tried = true;
		open_source(binary, source);
		if (source->elf)
			rs_elf_detach(source->elf);
	}
	return source->cfi && !dwarf_cfi_addrframe(source->cfi, address, &frame) ? frame : NULL;
}

static uint8_t tracked(uint64_t number)
{
	return number < RS_MOST_REGISTERS ? number : UNTRACKED_REGISTER;
}

/* libdw gives every rule as an expression. The common forms are reduced to register plus offset. */
static bool compile(const Dwarf_Op *ops, size_t n_ops, RsCfiRule *rule)
{
	if (n_ops == 1 && (ops[0].atom == DW_OP_bregx || ops[0].atom == DW_OP_regx)) {
		rule->base = tracked(ops[0].number);
		rule->offset = ops[0].atom == DW_OP_bregx ? ops[0].number2 : 0;
		rule->is_address &= ops[0].atom == DW_OP_bregx;
	} else if (n_ops && ops[0].atom == DW_OP_call_frame_cfa &&
		   (n_ops == 1 || (n_ops == 2 && ops[1].atom == DW_OP_plus_uconst))) {
		rule->base = RS_CFA;
		rule->offset = n_ops == 2 ? ops[1].number : 0;
	} else if (n_ops && n_ops <= UINT8_MAX) {
		rule->ops = ops;
		rule->n_ops = n_ops;
	} else {
		return false;
	}
	return true;
}

static RegisterState read_register(Dwarf_Frame *frame, int number, RsCfiRule *rule)
{
	Dwarf_Op buffer[3], *ops;
	size_t n_ops;

	memset(rule, 0, sizeof(*rule));
	if (dwarf_frame_register(frame, number, buffer, &ops, &n_ops)) {
		rule->base = UNTRACKED_REGISTER;
		return REGISTER_SAVED;
	}
	if (!n_ops)
		return ops ? REGISTER_UNDEFINED : REGISTER_UNCHANGED;
	rule->is_address = ops[n_ops - 1].atom != DW_OP_stack_value;
	if (!compile(ops, n_ops - !rule->is_address, rule) || rule->ops == buffer) {
		rule->ops = NULL;
		rule->base = UNTRACKED_REGISTER;
	}
	return REGISTER_SAVED;
}

static bool read_return_address(Dwarf_Frame *frame, const RsAbi *abi, RsFrameRules *rules)
{
	int column = dwarf_frame_info(frame, NULL, NULL, &rules->is_signal);
	RegisterState state;

	if (column < 0)
		return false;
	state = read_register(frame, column, &rules->return_address);
	if (state != REGISTER_UNCHANGED)
		return state == REGISTER_SAVED;
	rules->return_address.base = tracked(column);
	return column != abi->pc;
}

static void read_rules(Dwarf_Frame *frame, const RsAbi *abi, RsFrameRules *rules)
{
	Dwarf_Op *ops;
	size_t n_ops;

	/* A plain CFA's ops are freed with the frame, but compile() copies that form. */
	rules->is_last = dwarf_frame_cfa(frame, &ops, &n_ops) ||
			 !compile(ops, n_ops, &rules->cfa) ||
			 !read_return_address(frame, abi, rules);
	for (int number = 0; !rules->is_last && number < abi->pc; number++) {
		RsCfiRule *rule = &rules->saved[rules->n_saved];

		/* With no rule, the ABI decides: libdw's defaults miss x86-64's rbx. */
		if (read_register(frame, number, rule) != REGISTER_SAVED) {
			rules->unchanged |= abi->callee_saved & RS_BIT(number);
		} else if (rules->is_signal || number == abi->sp ||
			   abi->callee_saved & RS_BIT(number)) {
			rule->target = number;
			rules->n_saved++;
		}
	}
}

static uint32_t keep(FrameTable *table, const RsFrameRules *rules)
{
	size_t size = offsetof(RsFrameRules, saved) + rules->n_saved * sizeof(RsCfiRule);
	g_autoptr(GBytes) key = g_bytes_new(rules, size);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(table->ids, key));

	if (id)
		return id;
	g_ptr_array_add(table->rules, g_memdup2(rules, sizeof(*rules)));
	g_hash_table_insert(table->ids, g_steal_pointer(&key), GUINT_TO_POINTER(table->rules->len));
	return table->rules->len;
}

static uint32_t work_out(const RsBinary *binary, uint64_t address, bool was_interrupted)
{
	FrameTable *table = binary->unwind_cache;
	Dwarf_Frame *frame = find_frame(binary, &table->eh_frame, open_eh_frame, address);
	RsFrameRules rules;

	memset(&rules, 0, sizeof(rules));
	if (!frame)
		frame = find_frame(binary, &table->debug_frame, open_debug_frame, address);
	if (frame)
		read_rules(frame, rs_abi_of(binary->arch), &rules);
	else if (!was_interrupted || !rs_frameless_rules(binary, address, &rules))
		return NO_RULES;
	free(frame);
	return keep(table, &rules);
}

const RsFrameRules *rs_frame_rules_at(RsBinary *binary, uint64_t address, bool was_interrupted)
{
	FrameTable *table = binary->unwind_cache;
	RsMap *known;
	uint32_t id;

	if (!table)
		binary->unwind_cache = table = new_table(binary->pool);
	known = was_interrupted ? &table->at_interruptions : &table->at_calls;
	id = rs_map_find(known, address);
	if (!id) {
		id = work_out(binary, address, was_interrupted);
		rs_map_add(known, address, id);
	}
	return id == NO_RULES ? NULL : table->rules->pdata[id - 1];
}
