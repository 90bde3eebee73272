// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/layouts.h"

#include "import/perfetto/proto.h"

#define LONGEST_NAME 56
#define UNKNOWN_SYSTEM "perfetto"

/* FieldDescriptorProto's types. */
enum {
	TYPE_INT64 = 3,
	TYPE_INT32 = 5,
	TYPE_STRING = 9,
	TYPE_BYTES = 12
};

static void free_layout(void *data)
{
	RsLayout *layout = data;

	for (unsigned int i = 0; i < layout->n_slots; i++)
		g_free(layout->slots[i].name);
	g_byte_array_unref(layout->blank);
	g_free(layout->system);
	g_free(layout->name);
	g_free(layout);
}

void rs_layouts_init(RsPool *pool, RsLayouts *layouts)
{
	layouts->all = rs_pool_pointers(pool, free_layout);
	rs_pool_init_map(pool, &layouts->others);
	rs_schema_init(pool, &layouts->schema);
}

/* Names go into a format's text, so they may hold nothing but an identifier. */
static char *identifier_of(RsWire name)
{
	char *text = rs_wire_text(name, LONGEST_NAME);

	if (!*text) {
		g_free(text);
		return g_strdup("_");
	}
	return g_strcanon(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
}

static RsLayout *new_layout(RsLayouts *layouts, const char *system, const char *name,
			    const RsPerfettoEvent *known)
{
	RsLayout *layout;

	if (layouts->all->len == RS_MAX_PERFETTO_TYPES)
		return NULL;
	layout = g_new0(RsLayout, 1);
	layout->type = (uint16_t)layouts->all->len;
	layout->system = g_strdup(system);
	layout->name = g_strdup(name);
	layout->known = known;
	layout->part = known ? known->part : RS_PLAYS_NO_PART;
	layout->size = sizeof(RsRecordHead);
	layout->blank = g_byte_array_append(
		g_byte_array_new(), (const uint8_t *)&(RsRecordHead){ .type = layout->type },
		sizeof(RsRecordHead));
	g_ptr_array_add(layouts->all, layout);
	return layout;
}

static unsigned int size_of(char letter)
{
	if (letter == 'a')
		return 6 * sizeof(uint64_t);
	if (letter == 'c')
		return RS_COMM_BYTES;
	return strchr("iusdtnp", letter) ? 4 : 8;
}

static void note_place(RsLayout *layout, const RsSlot *slot)
{
	static const struct {
		const char *name, *letters;
	} places[RS_N_PLACES] = {
		[RS_AT_TIMER] = { "hrtimer", "h" },
		[RS_AT_FUNCTION] = { "function", "f" },
		[RS_AT_NOW] = { "now", "l" },
		[RS_AT_EXPIRES] = { "expires", "l" },
		[RS_AT_SOFTEXPIRES] = { "softexpires", "l" },
		[RS_AT_MODE] = { "mode", "u" },
		[RS_AT_PID] = { "pid", "it" },
		[RS_AT_OLD_PID] = { "old_pid", "t" },
		[RS_AT_NEWCOMM] = { "newcomm", "c" },
		[RS_AT_VECTOR] = { "vec", "u" },
	};

	for (size_t i = 0; i < RS_N_PLACES; i++)
		if (g_str_equal(places[i].name, slot->name) &&
		    strchr(places[i].letters, slot->letter))
			layout->places[i] = slot->offset;
	if (slot->letter == 't')
		layout->tid_places[layout->tid_places[0] != 0] = slot->offset;
}

/* Takes the name. */
static void add_slot(RsLayout *layout, char *name, char letter, uint64_t number)
{
	/* A missing text is the empty one in the head's last byte before the tid. */
	int32_t missing = letter == 'n' ? -1 :
			  letter == 'p' ? RS_NO_PRIO :
			  letter == 's' ? 1 << 16 | (int)offsetof(RsRecordHead, preempt_count) :
					  0;
	uint8_t blank[6 * sizeof(uint64_t)] = { 0 };

	if (layout->n_slots == RS_MAX_SLOTS) {
		g_free(name);
		return;
	}
	layout->slots[layout->n_slots] =
		(RsSlot){ name, letter, strchr("iutnp", letter) != NULL, layout->size };
	note_place(layout, &layout->slots[layout->n_slots++]);
	if (number <= RS_MAX_SLOTS)
		layout->by_number[number] = (uint8_t)layout->n_slots;
	memcpy(blank, &missing, sizeof(missing));
	layout->size = (uint16_t)g_byte_array_append(layout->blank, blank, size_of(letter))->len;
}

RsLayout *rs_layouts_add(RsLayouts *layouts, const RsPerfettoEvent *event)
{
	RsLayout *layout = new_layout(layouts, event->system, event->name, event);
	g_auto(GStrv) fields = g_strsplit(event->fields, " ", 0);

	for (unsigned int i = 0; layout && fields[i]; i++) {
		const char *colon = strchr(fields[i], ':');

		if (colon)
			add_slot(layout, g_strndup(fields[i], (size_t)(colon - fields[i])),
				 colon[1], i + 1);
	}
	return layout;
}

static RsLayout *add_typed(RsLayouts *layouts, uint32_t number)
{
	const RsPerfettoEvent *known = rs_perfetto_event_numbered(number);
	g_autofree char *name = NULL;
	char *colon;

	if (known)
		return rs_layouts_add(layouts, known);
	name = rs_perfetto_event_name(number);
	name = name ? name : g_strdup_printf(UNKNOWN_SYSTEM ":event_%u", number);
	colon = strchr(name, ':');
	*colon = '\0';
	return new_layout(layouts, name, colon + 1, NULL);
}

/* A generic event has its system only in newer versions. Our table adds what its fields mean. */
static RsLayout *add_generic(RsLayouts *layouts, RsWire raw_name, RsWire group)
{
	g_autofree char *name = identifier_of(raw_name);
	g_autofree char *system = rs_wire_is_empty(group) ? NULL : identifier_of(group);
	const RsPerfettoEvent *known = rs_perfetto_event_named(name);

	if (known && system && !g_str_equal(system, known->system))
		known = NULL;
	return new_layout(layouts,
			  system ? system :
			  known	 ? known->system :
				   UNKNOWN_SYSTEM,
			  name, known);
}

static void add_generic_slot(RsLayout *layout, RsWire raw_name, char letter, uint64_t number)
{
	char *name = identifier_of(raw_name);
	g_autofree char *wanted = g_strconcat(" ", name, ":", NULL);
	g_autofree char *fields =
		g_strconcat(" ", layout->known ? layout->known->fields : "", NULL);
	const char *found = strstr(fields, wanted);

	if (found && !strchr("sc", found[strlen(wanted)]) == (letter != 's'))
		letter = found[strlen(wanted)];
	add_slot(layout, name, letter, number);
}

const RsSlot *rs_layout_find_slot(const RsLayout *layout, RsWire name, unsigned int expected)
{
	if (expected < layout->n_slots && rs_wire_is(name, layout->slots[expected].name))
		return &layout->slots[expected];
	for (unsigned int i = 0; i < layout->n_slots; i++)
		if (rs_wire_is(name, layout->slots[i].name))
			return &layout->slots[i];
	return NULL;
}

static void meet_named_fields(RsLayout *layout, RsWire payload)
{
	RsWire field;

	for (unsigned int i = 0; rs_wire_each(&payload, GENERIC_FIELD, &field); i++) {
		RsWire name = rs_wire_bytes(field, GENERIC_FIELD_NAME);
		g_autofree char *identifier = NULL;

		if (rs_layout_find_slot(layout, name, i))
			continue;
		identifier = identifier_of(name);
		if (rs_wire_is(name, identifier))
			add_generic_slot(layout, name,
					 rs_wire_has(field, GENERIC_FIELD_TEXT)	  ? 's' :
					 rs_wire_has(field, GENERIC_FIELD_SIGNED) ? 'l' :
										    'x',
					 UINT64_MAX);
	}
}

/* A recorder numbers its described events as it likes, so a number holds for one sequence. */
static uint64_t key_of(uint64_t sequence, uint32_t number, RsWire payload)
{
	RsWire name = { 0 };

	if (number != FTRACE_GENERIC)
		return rs_digest_add(rs_digest_add(1, sequence), number);
	rs_wire_each(&payload, GENERIC_NAME, &name);
	return rs_digest_add_text(0, (const char *)name.at, rs_wire_size(name));
}

RsLayout *rs_layouts_find_other(const RsLayouts *layouts, uint64_t sequence, uint32_t number,
				RsWire payload)
{
	uint32_t id = rs_map_find(&layouts->others, key_of(sequence, number, payload));

	return id ? layouts->all->pdata[id - 1] : NULL;
}

RsLayout *rs_layouts_meet(RsLayouts *layouts, uint64_t sequence, uint32_t number, RsWire payload)
{
	RsLayout *layout = rs_layouts_find(layouts, sequence, number, payload);
	bool is_generic = number == FTRACE_GENERIC;

	if (!layout) {
		layout = is_generic ? add_generic(layouts, rs_wire_bytes(payload, GENERIC_NAME),
						  (RsWire){ 0 }) :
				      add_typed(layouts, number);
		if (!layout)
			return NULL;
		layout->has_named_fields = is_generic;
		if (number < RS_TYPED_EVENTS && !is_generic)
			layouts->typed[number] = layout;
		else
			rs_map_add(&layouts->others, key_of(sequence, number, payload),
				   layout->type + 1U);
	}
	if (is_generic)
		meet_named_fields(layout, payload);
	return layout;
}

static char letter_of_type(uint64_t type)
{
	if (type == TYPE_STRING || type == TYPE_BYTES)
		return 's';
	return type == TYPE_INT64 || type == TYPE_INT32 ? 'l' : 'x';
}

void rs_layouts_describe(RsLayouts *layouts, uint64_t sequence, RsWire entry)
{
	uint32_t number = (uint32_t)rs_wire_number(entry, DESCRIBED_NUMBER);
	RsWire message = rs_wire_bytes(entry, DESCRIBED_MESSAGE), member;
	RsLayout *layout;

	if (number < RS_TYPED_EVENTS || rs_layouts_find(layouts, sequence, number, message))
		return;
	layout = add_generic(layouts, rs_wire_bytes(message, MESSAGE_NAME),
			     rs_wire_bytes(entry, DESCRIBED_GROUP));
	if (!layout)
		return;
	rs_map_add(&layouts->others, key_of(sequence, number, message), layout->type + 1U);
	while (rs_wire_each(&message, MESSAGE_FIELD, &member))
		add_generic_slot(layout, rs_wire_bytes(member, MEMBER_NAME),
				 letter_of_type(rs_wire_number(member, MEMBER_TYPE)),
				 rs_wire_number(member, MEMBER_NUMBER));
}
