// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/atrace.h"

#include <inttypes.h>

RsAtraceHead rs_atrace_head(const char *text, size_t size)
{
	int32_t pid = 0;
	size_t at = 2;

	if (size < 4 || !text[0] || !strchr("BCSFGHIN", text[0]) || text[1] != '|')
		return (RsAtraceHead){ 0 };
	for (; at < size && g_ascii_isdigit(text[at]); at++)
		pid = pid > RS_MAX_TID ? pid : 10 * pid + (text[at] - '0');
	if (at == 2 || at == size || text[at] != '|')
		return (RsAtraceHead){ 0 };
	return (RsAtraceHead){ text[0], pid && pid <= RS_MAX_TID ? pid : RS_NO_PID, at + 1 };
}

static int64_t number_in(const RsField *field, const RsEvent *marker)
{
	return rs_field_exists(field) ? rs_field_signed(field, marker->payload) : 0;
}

/* Returns 0 for a phase that is not known. */
static char drivers_phase(const RsMarkerFields *fields, const RsEvent *marker)
{
	int64_t letter = number_in(&fields->phase, marker);
	int64_t flags = number_in(&fields->flags, marker);

	if (letter)
		return letter == 'B' || letter == 'E' || letter == 'C' || letter == 'I' ?
			       (char)letter :
			       0;
	if (rs_field_exists(&fields->flags))
		return flags & 1 ? 'B' : flags & 2 ? 'E' : flags & 4 ? 'C' : 0;
	if (rs_field_exists(&fields->begins))
		return number_in(&fields->begins, marker) ? 'B' : 'E';
	return rs_field_exists(&fields->value) && !rs_field_exists(&fields->phase) ? 'C' : 0;
}

/* Some drivers give the writer's tid as the pid, so it is used only to tell counters apart. */
static RsAtraceHead drivers_head(const RsMarkerFields *fields, const RsEvent *marker)
{
	char phase = drivers_phase(fields, marker);
	int32_t pid = rs_as_tid((uint64_t)number_in(&fields->pid, marker));

	return (RsAtraceHead){ phase, phase == 'C' && pid > 0 ? pid : RS_NO_PID, 0 };
}

static bool append_text(GString *text, const RsField *field, const RsEvent *marker)
{
	size_t size;
	const char *raw = rs_field_text(field, marker->payload, marker->size, &size);

	size = raw ? strnlen(raw, size) : 0;
	if (size)
		g_string_append_len(text, raw, (gssize)size);
	return size;
}

void rs_atrace_read(GString *text, const RsEventType *type, const RsEvent *marker)
{
	RsAtraceHead head = { 0 };

	g_string_truncate(text, 0);
	if (rs_field_exists(&type->marker.pid))
		head = drivers_head(&type->marker, marker);
	if (head.phase)
		g_string_append_printf(text, "%c|%d|", head.phase, MAX(head.pid, 0));
	if (!append_text(text, &type->text[0], marker))
		append_text(text, &type->text[1], marker);
	if (head.phase == 'C')
		g_string_append_printf(text, "|%" PRId64, number_in(&type->marker.value, marker));
}

static RsAtraceHead head_of(const RsEventType *type, const RsEvent *marker)
{
	size_t size;
	const char *text;

	if (rs_field_exists(&type->marker.pid))
		return drivers_head(&type->marker, marker);
	text = rs_field_text(type->text, marker->payload, marker->size, &size);
	return text ? rs_atrace_head(text, size) : (RsAtraceHead){ 0 };
}

RsTaskId rs_atrace_identify(RsIdentity *identity, const RsEvent *marker)
{
	RsAtraceHead head = head_of(&identity->types[marker->stream][marker->type], marker);
	/* Markers of the other phases may be written on behalf of another process. */
	bool is_writers = head.phase == 'B' || head.phase == 'I';
	RsTaskId task;

	if (!head.phase || head.pid == RS_NO_PID)
		return 0;
	task = rs_identity_find(identity, is_writers ? marker->tid : head.pid, marker);
	/* A pid in a marker may be that of a namespace, so the kernel's pid comes first. */
	if (identity->tasks->items[task].pid == RS_NO_PID)
		rs_identity_note_pid(identity, task, head.pid);
	return is_writers ? 0 : task;
}
