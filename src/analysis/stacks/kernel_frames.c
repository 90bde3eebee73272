// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/stacks/kernel_frames.h"

const RsFunctionId *rs_find_interrupted_frames(const RsSymbols *symbols, const RsFunctionId *frames)
{
	const RsFunctionId *struck = NULL;

	for (; *frames && *frames != symbols->kernel_label; frames++)
		if (rs_functions_role(&symbols->functions, *frames) == RS_FRAME_INTERRUPT_ENTRY)
			struck = frames + 1;
	return struck && *struck == symbols->kernel_label ? struck + 1 : struck;
}

bool rs_frames_are_schedulers(const RsSymbols *symbols, const RsFunctionId *frames)
{
	static const char *const names[] = {
		"__schedule", "schedule", "try_to_wake_up", "wake_up_new_task", "update_curr",
		"update_se",  NULL
	};

	for (; *frames && *frames != symbols->kernel_label; frames++)
		if (g_strv_contains(names, rs_symbols_get(symbols, *frames)->name))
			return true;
	return false;
}
