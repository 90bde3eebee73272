// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes each layout as a kernel would in an event's format. */
#include "import/perfetto/layouts.h"
#include "import/perfetto/proto.h"

#define LETTERS_BEFORE_4_14 \
	"{ 16, \"X\" }, { 32, \"Z\" }, { 64, \"x\" }, { 128, \"K\" }, { 256, \"W\" }, " \
	"{ 512, \"P\" }, { 1024, \"N\" }"
#define LETTERS "{ 16, \"X\" }, { 32, \"Z\" }, { 64, \"P\" }, { 128, \"I\" }"

typedef struct {
	const char *letters, *declaration, *conversion;
	unsigned int size;
	bool is_signed;
} Form;

static const Form *form_of(const RsSlot *slot)
{
	static const Form forms[] = {
		{ "itnp", "s32", "%d", 4, true },
		{ "u", "u32", "%u", 4, false },
		{ "d", "dev_t", "%u,%u", 4, false },
		{ "l", "s64", "%lld", 8, true },
		{ "f", "u64", "%ps", 8, false },
		{ "hz", "u64", "0x%llx", 8, false },
		{ "c", "char", "%s", RS_COMM_BYTES, false },
		{ "s", "__data_loc char[]", "%s", 4, false },
		{ "a", "u64", NULL, 6 * sizeof(uint64_t), false },
		{ "xo", "u64", "%llu", 8, false },
	};
	const Form *form = forms;

	while (!strchr(form->letters, slot->letter))
		form++;
	return form;
}

static void append_field(GString *format, const char *declaration, const char *name, size_t offset,
			 size_t size, bool is_signed)
{
	g_string_append_printf(format, "\tfield:%s %s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
			       declaration, name, offset, size, is_signed);
}

static void append_slot(GString *format, GString *text, GString *arguments, const RsSlot *slot)
{
	const Form *form = form_of(slot);
	char letter = slot->letter;
	g_autofree char *name = g_strconcat(slot->name, letter == 'o' ? "_index" : "", NULL);
	g_autofree char *declared = g_strconcat(name,
						letter == 'c' ? "[16]" :
						letter == 'a' ? "[6]" :
								"",
						NULL);

	append_field(format, form->declaration, declared, slot->offset, form->size,
		     form->is_signed);
	if (!form->conversion)
		return;
	g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", name, form->conversion);
	if (letter == 'd')
		g_string_append_printf(arguments, ", REC->%s >> 20, REC->%s & 0xfffff", name, name);
	else if (letter == 's')
		g_string_append_printf(arguments, ", __get_str(%s)", name);
	else
		g_string_append_printf(arguments, ", REC->%s", name);
}

/* The trace holds prev_state as the kernel wrote it, so its bits depend on the version. */
static void append_switch_format(GString *format, unsigned int version)
{
	bool is_old = version < RS_KERNEL_VERSION(4, 14);
	unsigned int preempted = !is_old					? 0x100 :
				 version >= RS_KERNEL_VERSION(4, 8)		? 0x1000 :
				 version >= RS_KERNEL_VERSION(4, 2) || !version ? 0x800 :
										  0x400;

	g_string_append_printf(
		format,
		"\"prev_comm=%%s prev_pid=%%d prev_prio=%%d prev_state=%%s%%s ==> next_comm=%%s "
		"next_pid=%%d next_prio=%%d\", REC->prev_comm, REC->prev_pid, REC->prev_prio, "
		"REC->prev_state & %u ? __print_flags(REC->prev_state & %u, \"|\", { 1, \"S\" }, "
		"{ 2, \"D\" }, { 4, \"T\" }, { 8, \"t\" }, %s) : \"R\", "
		"REC->prev_state & %u ? \"+\" : \"\", REC->next_comm, REC->next_pid, "
		"REC->next_prio",
		preempted - 1, preempted - 1, is_old ? LETTERS_BEFORE_4_14 : LETTERS, preempted);
}

static char *describe(const RsLayouts *layouts, const RsLayout *layout, unsigned int version)
{
	GString *format = g_string_new(NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) arguments = g_string_new(NULL);
	const RsPerfettoEvent *known = layout->known;
	bool is_typed = known && (layouts->typed[known->number] == layout || !known->number);

	g_string_printf(format, "name: %s\nID: %u\nformat:\n", layout->name, layout->type);
	append_field(format, "u16", "common_type", offsetof(RsRecordHead, type), 2, false);
	append_field(format, "u8", "common_flags", offsetof(RsRecordHead, flags), 1, false);
	append_field(format, "s32", "common_pid", offsetof(RsRecordHead, tid), 4, true);
	for (unsigned int i = 0; i < layout->n_slots; i++)
		append_slot(format, text, arguments, &layout->slots[i]);
	g_string_append(format, "\nprint fmt: ");
	if (layout->part == RS_SWITCHES)
		append_switch_format(format, version);
	else if (is_typed && known->print)
		g_string_append(format, known->print);
	else
		g_string_append_printf(format, "\"%s\"%s", text->str, arguments->str);
	return g_string_free(g_string_append_c(format, '\n'), FALSE);
}

/*
 * Perfetto takes a kernel that is not named for 4.4. But older kernels never switch with 0x80 or
 * 0x100 alone, so those are a newer one's. 0x40 is a dead task in the first and a parked one in the
 * second.
 */
static void allow_any_kernel(RsStateMap *states)
{
	states->table[0x40] = RS_STATE_UNKNOWN;
	states->table[0x80] = RS_STATE_IDLE;
	states->table[0x100] = RS_STATE_PREEMPTED;
	states->preempted |= 0x1000;
}

bool rs_layouts_bind(RsLayouts *layouts, RsSource *source, unsigned int version, GError **error)
{
	for (unsigned int i = 0; i < layouts->all->len; i++) {
		const RsLayout *layout = layouts->all->pdata[i];

		rs_schema_add(&layouts->schema, source, layout->system,
			      describe(layouts, layout, version));
	}
	if (!rs_schema_bind(&layouts->schema, source, sizeof(uint64_t), RS_HOST_IS_BIG, error))
		return false;
	layouts->has_old_states = version < RS_KERNEL_VERSION(4, 14);
	if (!version)
		allow_any_kernel(&layouts->schema.states);
	return true;
}
