// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/match.h"

#include "base/limits.h"
#include "base/map.h"

static bool part_matches(const char *pattern, size_t length, const char *name)
{
	const char *star = memchr(pattern, '*', length);
	size_t head = star ? (size_t)(star - pattern) : length, tail = length - head - !!star, size;

	if (strncmp(pattern, name, head) != 0)
		return false;
	size = strlen(name);
	return star ? size >= head + tail && !memcmp(star + 1, name + size - tail, tail) :
		      size == length;
}

bool rs_type_matches(const RsEventType *type, const char *events)
{
	for (const char *word = events, *end; *word; word = end + (*end == ' ')) {
		const char *colon;

		end = strchrnul(word, ' ');
		/* A quick rejection, since each word is tried on thousands of types. */
		if (*word != *type->system && *word != *type->name && *word != '*')
			continue;
		colon = memchr(word, ':', (size_t)(end - word));
		if (colon && !part_matches(word, (size_t)(colon - word), type->system))
			continue;
		word = colon ? colon + 1 : word;
		if (part_matches(word, (size_t)(end - word), type->name))
			return true;
	}
	return false;
}

void rs_probes_init(RsProbes *probes, const RsCapture *capture)
{
	*probes = (RsProbes){
		.capture = capture,
		.by_source = g_new(RsHook **, capture->sources->len),
		.by_stream = g_new(RsHook **, capture->streams->len),
		.hooks = g_ptr_array_new_with_free_func(g_free),
		.owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	for (unsigned int i = 0; i < capture->sources->len; i++)
		probes->by_source[i] = g_new0(RsHook *, rs_capture_source(capture, i)->types->len);
	for (unsigned int i = 0; i < capture->streams->len; i++)
		probes->by_stream[i] =
			probes->by_source[rs_capture_stream(capture, i)->buffer->source->index];
}

void rs_probes_clear(RsProbes *probes)
{
	for (unsigned int i = 0; i < probes->capture->sources->len; i++)
		g_free(probes->by_source[i]);
	g_free(probes->by_source);
	g_free(probes->by_stream);
	g_ptr_array_unref(probes->hooks);
	g_hash_table_unref(probes->owners);
}

static const RsNamedField *find_field(const GArray *fields, const char *names)
{
	for (const char *name = names, *end; *name; name = end + (*end == '|')) {
		end = strchrnul(name, '|');
		for (unsigned int i = 0; i < fields->len; i++)
			if (part_matches(name, (size_t)(end - name),
					 g_array_index(fields, RsNamedField, i).name))
				return &g_array_index(fields, RsNamedField, i);
	}
	return NULL;
}

static bool bind_fields(RsHook *hook, const RsProbe *probe)
{
	g_autoptr(GArray) fields = NULL;

	for (size_t i = 0; i < RS_PROBE_FIELDS; i++) {
		const char *name = probe->fields[i];
		const RsNamedField *found;

		if (!name)
			continue;
		/* A probe without fields can match hundreds of types, whose formats are slow to
		 * parse. */
		fields = fields ? fields : hook->source->list_fields(hook->source, hook->type);
		found = find_field(fields, name + (*name == '?'));
		if (!found) {
			if (*name != '?')
				return false;
			continue;
		}
		hook->fields[i] = found->field;
		hook->is_text[i] = found->is_text;
		hook->is_signed[i] = found->is_signed;
		hook->min_size =
			MAX(hook->min_size, (uint32_t)found->field.offset + found->field.size);
	}
	return true;
}

static RsOwner *owners_of(RsProbes *probes, const RsEventType *type)
{
	g_autofree char *name = g_strconcat(type->system, ":", type->name, NULL);
	RsOwner *owners = g_hash_table_lookup(probes->owners, name);

	if (!owners) {
		owners = g_new0(RsOwner, probes->capture->n_cpus);
		g_hash_table_insert(probes->owners, g_steal_pointer(&name), owners);
	}
	return owners;
}

static void attach(RsProbes *probes, RsHook **link, const RsHook *model)
{
	RsHook *hook = g_memdup2(model, sizeof(*model));

	hook->number = probes->hooks->len;
	hook->kind = hook->type->kind == RS_EVENT_GENERIC ? RS_EVENT_PICKED : hook->type->kind;
	hook->owners = owners_of(probes, hook->type);
	probes->kinds |= RS_KIND(hook->kind);
	g_ptr_array_add(probes->hooks, hook);
	if (*link)
		(*link)->min_size = MAX((*link)->min_size, hook->min_size);
	while (*link)
		link = &(*link)->next;
	*link = hook;
}

void rs_probes_add(RsProbes *probes, const RsProbe *probe, int role, const void *data)
{
	bool may_start[UINT8_MAX + 1] = { false };

	/* A read adds hundreds of probes, so most types are ruled out by their first letters. */
	for (const char *at = probe->events; *at; at++)
		may_start[(uint8_t)*at] |= at == probe->events || at[-1] == ' ';
	for (unsigned int i = 0; i < probes->capture->sources->len; i++) {
		const RsSource *source = rs_capture_source(probes->capture, i);

		for (unsigned int index = 0; index < source->types->len; index++) {
			const RsEventType *type = rs_source_type(source, index);
			RsHook hook;

			if (!(may_start['*'] || may_start[(uint8_t)*type->system] ||
			      may_start[(uint8_t)*type->name]) ||
			    !type->format || type->problem || !rs_type_matches(type, probe->events))
				continue;
			hook = (RsHook){
				.role = role, .data = data, .source = source, .type = type
			};
			if (bind_fields(&hook, probe))
				attach(probes, &probes->by_source[i][index], &hook);
		}
	}
}

void rs_probes_keep_selected(RsProbes *probes, const RsReading *reading)
{
	for (unsigned int i = 0; i < probes->capture->streams->len; i++)
		if (!rs_reading_plan(reading, rs_capture_stream(probes->capture, i))->selected)
			probes->by_stream[i] = NULL;
}

void rs_probes_init_roles(RsProbes *probes, const RsCapture *capture, const RsProbe *by_role,
			  size_t count)
{
	rs_probes_init(probes, capture);
	for (size_t role = 0; role < count; role++)
		rs_probes_add(probes, &by_role[role], (int)role, NULL);
}

void rs_probes_subscribe(const RsProbes *probes, RsSubscription *subscription)
{
	subscription->kinds |= probes->kinds | (probes->kinds ? RS_KINDS_BREAK : 0);
	for (unsigned int i = 0; i < probes->hooks->len; i++) {
		const RsHook *hook = probes->hooks->pdata[i];

		if (hook->kind == RS_EVENT_PICKED)
			rs_subscription_pick(
				subscription, hook->source,
				(unsigned int)(hook->type - rs_source_type(hook->source, 0)),
				hook->min_size);
	}
}

void rs_subscribe_to_probes(RsSubscription *subscription, const RsProbe *probes, size_t count)
{
	RsProbes bound;

	rs_probes_init_roles(&bound, subscription->capture, probes, count);
	rs_probes_subscribe(&bound, subscription);
	rs_probes_clear(&bound);
}

void rs_probes_visit(RsProbes *probes, RsSnapshot *snapshot)
{
	const RsCapture *capture = probes->capture;

	RS_SNAPSHOT_VALUE(snapshot, probes->duplicates);
	for (unsigned int i = 0; i < probes->hooks->len; i++) {
		RsOwner *owners = ((RsHook *)probes->hooks->pdata[i])->owners;

		RS_SNAPSHOT_ITEMS(snapshot, owners, capture->n_cpus);
		for (unsigned int cpu = 0; cpu < capture->n_cpus; cpu++)
			rs_snapshot_expect(snapshot, owners[cpu] <= capture->streams->len);
	}
}

void rs_probes_end_buffer(RsProbes *probes, const RsEvent *event)
{
	const RsCapture *capture = probes->capture;
	const RsBuffer *buffer = rs_capture_stream(capture, event->stream)->buffer;

	for (unsigned int i = 0; i < probes->hooks->len; i++) {
		RsOwner *owners = ((RsHook *)probes->hooks->pdata[i])->owners;

		for (unsigned int cpu = 0; cpu < capture->n_cpus; cpu++)
			rs_owner_release(&owners[cpu], capture, buffer->index);
	}
}

int64_t rs_hook_start(const RsHook *hook, size_t field, int64_t unit_ns, const RsEvent *event)
{
	int64_t length = rs_hook_number(hook, field, event);

	return event->time -
	       unit_ns * CLAMP(length, 0, (MIN(event->time, 0) + RS_MAX_TIME - 1) / unit_ns);
}

const char *rs_hook_text(const RsHook *hook, size_t field, const RsEvent *event, size_t *length)
{
	const char *text =
		hook->is_text[field] ?
			rs_field_text(&hook->fields[field], event->payload, event->size, length) :
			NULL;

	*length = text ? strnlen(text, *length) : 0;
	return text ? text : "";
}

void rs_hook_append_text(GString *out, const RsHook *hook, size_t field, const RsEvent *event)
{
	size_t length;
	const char *text = rs_hook_text(hook, field, event, &length);

	g_string_append_len(out, text, (gssize)length);
}

uint64_t rs_hook_digest(const RsHook *hook, size_t first, size_t count, const RsEvent *event)
{
	uint64_t digest = 0;

	for (size_t field = first; field < first + count; field++) {
		size_t length;
		const char *text;

		if (!hook->is_text[field]) {
			digest =
				rs_digest_add(digest, (uint64_t)rs_hook_number(hook, field, event));
			continue;
		}
		text = rs_hook_text(hook, field, event, &length);
		digest = rs_digest_add_text(digest, text, length);
	}
	return digest;
}
