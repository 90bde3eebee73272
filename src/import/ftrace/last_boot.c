// SPDX-License-Identifier: GPL-2.0-or-later
/* last_boot_info: whether a persistent ring buffer holds the previous boot, and where that lay. */
#include "base/text.h"
#include "import/ftrace/source.h"

RsLastBoot *rs_ftrace_read_last_boot(RsPool *pool, const char *text)
{
	g_autofree char *copy = g_strstrip(g_strdup(text));
	const char *delta = rs_after_prefix(copy, "text delta:");
	RsLastBoot boot = { 0 };
	char *name;
	uint64_t address = g_ascii_strtoull(copy, &name, 16);

	/* Linux 6.12 gives how far the kernel has moved, and 0 once this boot has written. */
	if (delta)
		boot.moved_by = g_ascii_strtoll(delta, NULL, 10);
	if (!*copy || rs_after_prefix(copy, "# Current") || (delta && !boot.moved_by))
		return NULL;
	/* Later kernels give "ADDRESS\t[kernel]", and then a line for each module. */
	if (rs_after_prefix(name + strspn(name, " \t"), "[kernel]"))
		boot.text = address;
	return rs_pool_add(pool, g_memdup2(&boot, sizeof(boot)), g_free);
}
