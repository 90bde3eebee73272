// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/bundle/unwinding.h"

/* Only these samples are resolved, so every binary that is looked for is in such a stack. */
static void take_batch(void *symbols, const RsBatch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		RsEvent *event = batch->events[i];
		const RsSample *sample = (const RsSample *)(const void *)event->payload;

		if ((RS_KIND(event->kind) & RS_KINDS_SAMPLE) && sample->register_mask)
			rs_symbols_take(symbols, event);
	}
}

static void note_missing_binaries(const RsSymbols *symbols, RsHealth *health)
{
	const GPtrArray *modules = rs_processes_modules(symbols->processes);
	const RsModule *busiest = NULL;
	unsigned int count = 0;

	for (unsigned int i = 0; i < modules->len; i++) {
		const RsModule *module = modules->pdata[i];

		if (!module->searched || !rs_module_problem(module))
			continue;
		count++;
		if (!busiest || module->samples > busiest->samples)
			busiest = module;
	}
	if (busiest)
		rs_health_add(
			health, RS_HEALTH_UNRESOLVED, RS_ANY_CPU, count,
			"stacks may end early, for want of %u binar%s (%s%s), and this capture "
			"cannot unwind them again: import with --symfs, or with "
			"--keep-stack-memory, which also keeps any secrets on the stacks",
			count, count == 1 ? "y" : "ies", busiest->path,
			count == 1 ? "" : " and others");
}

bool rs_unwind_capture(RsDriver *driver, const RsSymbolOptions *options, RsHealth *health,
		       GError **error)
{
	g_autoptr(RsSymbols) symbols = rs_symbols_new(driver->capture, options);
	RsLook look = { RS_KINDS_SAMPLE | RS_KIND(RS_EVENT_MAP), .consume = take_batch,
			.data = symbols };

	if (!rs_driver_look(driver, symbols, &look, 1, error))
		return false;
	note_missing_binaries(symbols, health);
	return true;
}
