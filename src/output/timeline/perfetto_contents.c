// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/timeline/perfetto_contents.h"

#include "model/export_hints.h"

#define BUNDLE_SIZE (16 << 10)
#define GROUP_SIZE (1 << 20)

/* Bundles of events that were held back overlap, so the importer may have to keep many at once. */
#define LATE_BUNDLE_SIZE (4 << 10)

typedef struct {
	int64_t time, delay;
	size_t at, size;
} Event;

typedef struct {
	GString *bytes;
	GArray *events; /* by time, and then in the order that they came */
	size_t begun_at;
	int64_t written_until;
	bool has_loss;
	bool is_unlisted; /* the importer must see these events, such as its first of a type */
} Cpu;

struct RsContents {
	GString *out, *group, *list;
	RsPool *pool;
	Cpu *cpus;
	uint32_t cpu_capacity;
	RsMap types;
};

RsContents *rs_contents_new(const RsWriter *writer)
{
	RsContents *contents = RS_POOL_NEW(writer->pool, RsContents, 1);

	contents->out = writer->out.text;
	contents->group = rs_pool_string(writer->pool);
	contents->list = rs_pool_string(writer->pool);
	contents->pool = writer->pool;
	rs_pool_add_growing(writer->pool, &contents->cpus);
	rs_pool_init_map(writer->pool, &contents->types);
	return contents;
}

/* This may reallocate the array, which invalidates other Cpu pointers. */
static Cpu *add_cpu(RsContents *contents, uint16_t number)
{
	RS_RESERVE(contents->cpus, contents->cpu_capacity, number + 1U);
	if (!contents->cpus[number].bytes) {
		contents->cpus[number].bytes = rs_pool_string(contents->pool);
		contents->cpus[number].events = RS_POOL_ARRAY(contents->pool, Event);
	}
	return &contents->cpus[number];
}

static void write_list(RsContents *contents)
{
	GString *out = contents->out;
	size_t packet = rs_proto_open(out, TRACE_PACKET), body, list;

	rs_proto_number(out, PACKET_SEQUENCE, RS_PERFETTO_MAIN_SEQUENCE);
	body = rs_proto_open(out, RS_PACKET_CONTENTS);
	if (contents->group->len) {
		rs_proto_number(out, RS_CONTENTS_SIZE, (int64_t)contents->group->len);
		list = rs_proto_open(out, RS_CONTENTS_BUNDLES);
		g_string_append_len(out, contents->list->str, (gssize)contents->list->len);
		rs_proto_close(out, list);
	}
	rs_proto_close(out, body);
	rs_proto_close(out, packet);
}

static void write_group(RsContents *contents)
{
	if (!contents->group->len)
		return;
	write_list(contents);
	g_string_append_len(contents->out, contents->group->str, (gssize)contents->group->len);
	g_string_truncate(contents->group, 0);
	g_string_truncate(contents->list, 0);
	write_list(contents);
}

static void list_bundle(RsContents *contents, uint16_t cpu, size_t size, const Event *first,
			const Event *end)
{
	RsWindow times = { INT64_MAX, 0 };

	for (const Event *event = first; event < end; event++)
		times = (RsWindow){ MIN(times.from, event->time - event->delay),
				    MAX(times.to, event->time - event->delay) };
	rs_proto_append_varint(contents->list, cpu);
	rs_proto_append_varint(contents->list, contents->group->len - size);
	rs_proto_append_varint(contents->list, size);
	rs_proto_append_varint(contents->list, (uint64_t)first->time);
	rs_proto_append_varint(contents->list, (uint64_t)times.from);
	rs_proto_append_varint(contents->list, (uint64_t)times.to);
}

/* Writes the CPU's events from `from` up to `to`. */
static void write_bundle(RsContents *contents, uint16_t number, unsigned int from, unsigned int to)
{
	Cpu *cpu = &contents->cpus[number];
	const Event *events = (const Event *)(void *)cpu->events->data;
	bool is_listed = !cpu->is_unlisted && from < to;
	GString *out = is_listed ? contents->group : contents->out;
	size_t packet, bundle, size;

	/* Events of one time keep the order of the file. */
	if (!is_listed || contents->group->len >= GROUP_SIZE)
		write_group(contents);
	packet = rs_proto_open(out, TRACE_PACKET);
	rs_proto_number(out, PACKET_SEQUENCE, RS_PERFETTO_MAIN_SEQUENCE);
	bundle = rs_proto_open(out, PACKET_FTRACE_EVENTS);
	rs_proto_number(out, BUNDLE_CPU, number);
	for (unsigned int i = from; i < to; i++)
		g_string_append_len(out, cpu->bytes->str + events[i].at, (gssize)events[i].size);
	if (cpu->has_loss)
		rs_proto_number(out, BUNDLE_LOST_EVENTS, true);
	size = out->len - bundle;
	rs_proto_close(out, bundle);
	rs_proto_close(out, packet);
	if (is_listed)
		list_bundle(contents, number, size, events + from, events + to);
	cpu->has_loss = false;
}

static void write_cpu(RsContents *contents, uint16_t number)
{
	Cpu *cpu = &contents->cpus[number];
	const Event *events = (const Event *)(void *)cpu->events->data;
	unsigned int from = 0, count = cpu->events->len;
	size_t size = 0;

	for (unsigned int i = 0; i + 1 < count && events[i].time < cpu->written_until; i++) {
		size += events[i].size;
		if (size < LATE_BUNDLE_SIZE && events[i + 1].time < cpu->written_until)
			continue;
		write_bundle(contents, number, from, i + 1);
		from = i + 1;
		size = 0;
	}
	write_bundle(contents, number, from, count);
	if (count)
		cpu->written_until = MAX(cpu->written_until, events[count - 1].time);
	g_string_truncate(cpu->bytes, 0);
	g_array_set_size(cpu->events, 0);
	cpu->is_unlisted = false;
}

GString *rs_contents_begin_event(RsContents *contents, uint16_t number)
{
	Cpu *cpu = add_cpu(contents, number);

	cpu->begun_at = cpu->bytes->len;
	return cpu->bytes;
}

void rs_contents_end_event(RsContents *contents, uint16_t number, int64_t time, int64_t delay,
			   uint64_t type)
{
	Cpu *cpu = &contents->cpus[number];
	Event event = { time, delay, cpu->begun_at, cpu->bytes->len - cpu->begun_at };
	unsigned int place = cpu->events->len;
	Event *events = (Event *)(void *)g_array_append_val(cpu->events, event)->data;

	for (; place && events[place - 1].time > time; place--)
		events[place] = events[place - 1];
	events[place] = event;
	/* A list cannot hold a time before 0. */
	cpu->is_unlisted |=
		rs_map_insert(&contents->types, rs_digest_add(type, number)) || time < delay;
	if (cpu->bytes->len >= BUNDLE_SIZE)
		write_cpu(contents, number);
}

void rs_contents_note_loss(RsContents *contents, uint16_t cpu)
{
	add_cpu(contents, cpu)->has_loss = true;
}

GString *rs_contents_drawn_only(RsContents *contents)
{
	if (contents->group->len >= GROUP_SIZE)
		write_group(contents);
	return contents->group;
}

void rs_contents_finish(RsContents *contents)
{
	for (uint32_t i = 0; i < contents->cpu_capacity; i++)
		if (contents->cpus[i].bytes &&
		    (contents->cpus[i].bytes->len || contents->cpus[i].has_loss))
			write_cpu(contents, (uint16_t)i);
	write_group(contents);
}
