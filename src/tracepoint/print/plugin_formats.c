// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/print/plugin_formats.h"

#include <dlfcn.h>

#include "tracepoint/fields.h"

#define SCHED "/plugin_sched_switch.so"
#define HRTIMER "/plugin_hrtimer.so"

/* A number under %s is a word. The plugin's versions differ on states and on negative priorities.
 */
#define WAKEUP "\"%s:%u [%s] CPU:%03u\", REC->comm, REC->pid, REC->prio, REC->target_cpu"
#define OLD_WAKEUP \
	"\"%s:%u [%s] success=%u CPU:%03u\", REC->comm, REC->pid, REC->prio, REC->success, " \
	"REC->target_cpu"

/* The first that fits is used. */
static const struct {
	const char *plugin, *event, *needed_field, *format;
} formats[] = {
	{ SCHED, "sched_switch", "prev_state",
	  "\"%s:%u [%d] %s ==> %s:%u [%d]\", REC->prev_comm, REC->prev_pid, REC->prev_prio, "
	  "REC->prev_state, REC->next_comm, REC->next_pid, REC->next_prio" },
	{ SCHED, "sched_wakeup", "success", OLD_WAKEUP },
	{ SCHED, "sched_wakeup", "prio", WAKEUP },
	{ SCHED, "sched_wakeup_new", "success", OLD_WAKEUP },
	{ SCHED, "sched_wakeup_new", "prio", WAKEUP },
	{ HRTIMER, "hrtimer_expire_entry", "function",
	  "\"hrtimer=0x%llx now=%llu %s\", REC->hrtimer, REC->now, REC->function" },
	{ HRTIMER, "hrtimer_start", "function",
	  "\"hrtimer=0x%llx %s expires=%llu softexpires=%llu\", REC->hrtimer, REC->function, "
	  "REC->expires, REC->softexpires" },
};

const char *rs_plugin_format(const struct tep_event *event, const GArray *fields)
{
	Dl_info place;

	if (!dladdr((void *)event->handler, &place) || !place.dli_fname)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (g_str_has_suffix(place.dli_fname, formats[i].plugin) &&
		    g_str_equal(event->name, formats[i].event) &&
		    rs_find_named_field(fields, formats[i].needed_field))
			return formats[i].format;
	return NULL;
}
