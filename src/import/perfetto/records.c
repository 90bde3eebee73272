// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perfetto/records.h"

#define N_ARGUMENTS 6

typedef struct {
	uint8_t *record;
	uint32_t size;
	unsigned int n_arguments;
	const RsRecordSetting *setting;
} Builder;

/* Perfetto gives a device in the C library's layout. The kernel has 20 bits of minor. */
static uint32_t kernel_device(uint64_t device)
{
	uint64_t major = device >> 8 & 0xfff, minor = (device & 0xff) | (device >> 12 & 0xfff00);

	return (uint32_t)(major << 20 | minor);
}

static uint64_t function_of(const RsSymbolTable *symbols, uint64_t value)
{
	if (value < symbols->count)
		return symbols->addresses[value];
	return rs_is_pointer_index(value) ? 0 : value;
}

/* The idle tasks all have the tid 0. */
static uint64_t number_for_task(const RsRecordSetting *setting)
{
	return setting->tid ? (uint32_t)setting->tid : (setting->cpu + UINT64_C(1)) << 32;
}

static void put_text(Builder *builder, uint8_t *at, RsWire text)
{
	size_t length;

	if (builder->size == RS_MAX_RECORD)
		return;
	length = MIN(rs_wire_size(text), RS_MAX_RECORD - builder->size - 1);
	memcpy(builder->record + builder->size, text.at, length);
	builder->record[builder->size + length] = '\0';
	rs_record_put32(at, (uint32_t)(length + 1) << 16 | builder->size);
	builder->size += (uint32_t)length + 1;
}

static void put_arguments(Builder *builder, uint8_t *at, RsProtoField field)
{
	bool is_packed = field.type == RS_WIRE_BYTES;

	while (builder->n_arguments < N_ARGUMENTS &&
	       (!is_packed || rs_wire_varint(&field.bytes, &field.value))) {
		rs_record_put64(at + sizeof(uint64_t) * builder->n_arguments++, field.value);
		if (!is_packed)
			break;
	}
}

RS_HOT_INLINE void put(Builder *builder, const RsSlot *slot, const RsProtoField *field)
{
	uint8_t *at = builder->record + slot->offset;

	if (G_LIKELY(slot->is_plain32)) {
		rs_record_put32(at, (uint32_t)field->value);
		return;
	}
	if (G_LIKELY(slot->letter == 'c')) {
		rs_record_put_comm(at, field->bytes.at, rs_wire_size(field->bytes));
		return;
	}
	if (slot->letter == 's')
		put_text(builder, at, field->bytes);
	else if (slot->letter == 'd')
		rs_record_put32(at, kernel_device(field->value));
	else if (slot->letter == 'f')
		rs_record_put64(at, function_of(&builder->setting->symbols, field->value));
	else if (slot->letter == 'a')
		put_arguments(builder, at, *field);
	else if (slot->letter == 'z')
		rs_record_put64(at, number_for_task(builder->setting));
	else
		rs_record_put64(at, field->value);
}

static bool put_named_fields(Builder *builder, const RsLayout *layout, RsWire payload)
{
	RsWire message;

	for (unsigned int i = 0; rs_wire_each(&payload, GENERIC_FIELD, &message); i++) {
		RsProtoField field, value = { 0 };
		const RsSlot *slot = NULL;

		while (rs_wire_field(&message, &field)) {
			if (field.number == GENERIC_FIELD_NAME)
				slot = rs_layout_find_slot(layout, field.bytes, i);
			else
				value = field;
		}
		if (slot && value.number)
			put(builder, slot, &value);
	}
	return rs_wire_is_empty(payload);
}

uint32_t rs_record_build(const RsLayout *layout, RsWire payload, const RsRecordSetting *setting,
			 uint8_t *record)
{
	Builder builder = { record, layout->size, 0, setting };
	RsProtoField field;

	memcpy(record, layout->blank->data, layout->size);
	for (size_t i = 0; i < G_N_ELEMENTS(layout->tid_places) && layout->tid_places[i]; i++)
		rs_record_put32(record + layout->tid_places[i], (uint32_t)setting->tid);
	if (G_UNLIKELY(layout->has_named_fields))
		return put_named_fields(&builder, layout, payload) ? builder.size : 0;
	while (rs_wire_field(&payload, &field))
		if (G_LIKELY(field.number <= RS_MAX_SLOTS && layout->by_number[field.number]))
			put(&builder, &layout->slots[layout->by_number[field.number] - 1], &field);
	return rs_wire_is_empty(payload) ? builder.size : 0;
}
