// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/atrace.h"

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

RsTaskId rs_atrace_identify(RsIdentity *identity, const RsEvent *marker)
{
	const RsField *field = identity->types[marker->stream][marker->type].text;
	size_t size;
	const char *text = rs_field_text(field, marker->payload, marker->size, &size);
	RsAtraceHead head = text ? rs_atrace_head(text, size) : (RsAtraceHead){ 0 };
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
