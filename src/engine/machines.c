// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/machines.h"

#include "base/fail.h"

static bool is_host_of(const RsMachine *host, const RsMachine *guest)
{
	for (unsigned int i = 0; guest->id && i < host->guest_ids->len; i++)
		if (g_array_index(host->guest_ids, uint64_t, i) == guest->id)
			return true;
	if (!guest->is_guest)
		return false;
	return (host->id && guest->host_id == host->id) ||
	       (host->guest_ids->len && !host->is_guest);
}

/* One run of trace-cmd on a host makes one recording of each guest. */
static bool are_two_guests(const RsMachine *one, const RsMachine *other)
{
	return one->is_guest && other->is_guest && one->id != other->id &&
	       one->host_id == other->host_id;
}

/* NULL if nothing says that they differ. */
static const char *tell_apart(const RsBuffer *one, const RsBuffer *other)
{
	const RsMachine *first = &one->source->machine, *second = &other->source->machine;

	if (is_host_of(first, second))
		return "a host and its guest";
	if (is_host_of(second, first))
		return "a guest and its host";
	if (are_two_guests(first, second))
		return "two guests";
	return !one->last_boot == !other->last_boot ? NULL : "from two boots";
}

bool rs_machines_admit(RsMachines *machines, const RsBuffer *buffer, GError **error)
{
	const RsMachine *machine = &buffer->source->machine;
	unsigned int sort = 2U * machine->is_guest + (machine->guest_ids->len > 0);

	for (size_t i = 0; i < G_N_ELEMENTS(machines->firsts); i++) {
		const RsBuffer *first = machines->firsts[i];
		const char *what = first ? tell_apart(first, buffer) : NULL;

		if (what)
			return rs_fail(
				error, RS_ERROR_INPUT,
				"%s and %s are %s, so their tasks and CPUs are not the same\n"
				"Read each alone. 'ringside batch' does so for many traces, "
				"also in an archive",
				first->source->path, buffer->source->path, what);
	}
	if (!machines->firsts[sort])
		machines->firsts[sort] = buffer;
	return true;
}
