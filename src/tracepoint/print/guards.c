// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/print/guards.h"

typedef struct {
	RsPrintk *printk;
	bool is_refused;
} Printing;

/* libtraceevent passes its functions no context. */
static _Thread_local Printing printing;

static const char *const plugin_functions[] = { "jiffies_to_msecs", "jbd2_dev_to_name",
						"xen_hypercall_name", "is_writable_pte", NULL };

/* NOLINTBEGIN(readability-non-const-parameter): the signature is libtraceevent's. */
static unsigned long long refuse(G_GNUC_UNUSED struct trace_seq *out,
				 G_GNUC_UNUSED unsigned long long *args)
{
	printing.is_refused = true;
	return 0;
}

static unsigned long long divide(struct trace_seq *out, unsigned long long *args)
{
	return args[1] ? args[0] / args[1] : refuse(out, args);
}

static unsigned long long take_remainder(struct trace_seq *out, unsigned long long *args)
{
	return args[1] ? args[0] % args[1] : refuse(out, args);
}

static unsigned long long at_most(struct trace_seq *out, unsigned long long *args)
{
	return args[0] <= args[1] ? args[0] : refuse(out, args);
}

static unsigned long long print_letter(struct trace_seq *out, unsigned long long *args)
{
	if ((unsigned char)args[0])
		trace_seq_putc(out, (unsigned char)args[0]);
	return 0;
}

static unsigned long long print_string_at(struct trace_seq *out, unsigned long long *args)
{
	const char *text = rs_printk_string(printing.printk, args[0]);

	if (text)
		trace_seq_puts(out, text);
	else
		trace_seq_printf(out, "%llx", args[0]);
	return 0;
}
/* NOLINTEND(readability-non-const-parameter) */

static void add(struct tep_handle *tep, const char *name, tep_func_handler function, int arguments)
{
	tep_register_print_function(
		tep, function, TEP_FUNC_ARG_LONG, (char *)name, TEP_FUNC_ARG_LONG,
		arguments > 1 ? TEP_FUNC_ARG_LONG : TEP_FUNC_ARG_VOID,
		arguments > 2 ? TEP_FUNC_ARG_LONG : TEP_FUNC_ARG_VOID, TEP_FUNC_ARG_VOID);
}

void rs_guards_register(struct tep_handle *tep)
{
	add(tep, "rs_divide", divide, 2);
	add(tep, "rs_remainder", take_remainder, 2);
	add(tep, "rs_at_most", at_most, 2);
	add(tep, "rs_refuse", refuse, 1);
	add(tep, "rs_letter", print_letter, 1);
	add(tep, "rs_string_at", print_string_at, 1);
	/*
	 * Register stand-ins, since a plugin may be missing and libtraceevent's error paths are
	 * unsafe.
	 */
	for (const char *const *name = plugin_functions; *name; name++)
		add(tep, *name, refuse, 1);
	add(tep, "scsi_trace_parse_cdb", refuse, 3);
}

bool rs_guards_allow_function(const char *name)
{
	return g_strv_contains(plugin_functions, name);
}

bool rs_guards_print(struct tep_handle *tep, RsPrintk *printk, struct tep_record *record,
		     struct trace_seq *out)
{
	printing = (Printing){ printk, false };
	trace_seq_reset(out);
	tep_print_event(tep, out, record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(out);
	return !printing.is_refused && out->state == TRACE_SEQ__GOOD;
}
