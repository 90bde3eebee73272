// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/key_names.h"

#include <inttypes.h>

#include "base/text.h"
#include "state/irq_names.h"

#define FIRST RS_PAIRING_FIELDS
#define SECOND (RS_PAIRING_FIELDS + 1)
#define MINOR_BITS 20

/* contention_begin's flags. */
enum {
	LOCK_SPINS = 1 << 0,
	LOCK_READS = 1 << 1,
	LOCK_WRITES = 1 << 2,
	LOCK_IS_RT = 1 << 3,
	LOCK_IS_PERCPU = 1 << 4,
	LOCK_IS_MUTEX = 1 << 5,
};

static int64_t number(const RsKeySource *from, size_t field)
{
	return rs_hook_number(from->hook, field, from->event);
}

void rs_append_device(GString *out, uint32_t device)
{
	g_string_append_printf(out, "%u,%u", device >> MINOR_BITS,
			       device & ((1U << MINOR_BITS) - 1));
}

void rs_key_irq(GString *out, const RsKeySource *from)
{
	rs_append_irq_name(out, from->hook, FIRST, from->event);
}

void rs_key_vector(GString *out, const RsKeySource *from)
{
	rs_append_vector_name(out, from->hook->type);
}

void rs_key_softirq(GString *out, const RsKeySource *from)
{
	rs_append_softirq_name(out, number(from, FIRST));
}

/* The table comes first, because an event is named after the kernel's function: newfstat. */
void rs_key_syscall(GString *out, const RsKeySource *from)
{
	const char *type = from->hook->type->name;
	const char *own = rs_after_prefix(type, g_str_has_prefix(type, "sys_exit") ? "sys_exit_" :
										     "sys_enter_");
	const char *name = rs_field_exists(&from->hook->fields[FIRST]) ?
				   rs_syscalls_name(from->syscalls, from->hook->source,
						    number(from, FIRST), !own) :
				   NULL;

	if (name || own)
		g_string_append(out, name ? name : own);
	else
		g_string_append_printf(out, "syscall %" PRId64, number(from, FIRST));
}

/* A leading F is a flush before the operation; a flush by itself is "FF", or "F". */
static const char *name_operation(const char *letters, size_t length)
{
	switch (length ? letters[length > 1 && letters[0] == 'F'] : 'N') {
	case 'R':
		return "read";
	case 'W':
		return "write";
	case 'D':
		return "discard";
	default:
		return length && letters[0] == 'F' ? "flush" : "other";
	}
}

void rs_key_request(GString *out, const RsKeySource *from)
{
	size_t length;
	const char *letters = rs_hook_text(from->hook, SECOND, from->event, &length);

	rs_append_device(out, (uint32_t)number(from, FIRST));
	g_string_append_printf(out, " %s", name_operation(letters, length));
}

void rs_key_function(GString *out, const RsKeySource *from)
{
	RsFunctionId function = rs_symbols_in_kernel(from->symbols, from->hook->source->index,
						     (uint64_t)number(from, FIRST), false);

	g_string_append(out, rs_symbols_get(from->symbols, function)->name);
}

bool rs_kernel_names_are_fixed(const RsSymbols *symbols)
{
	for (unsigned int i = 0; i < symbols->capture->sources->len; i++) {
		const RsSource *source = rs_capture_source(symbols->capture, i);

		for (unsigned int type = 0; type < source->types->len; type++)
			if (rs_source_type(source, type)->kind == RS_EVENT_MAP ||
			    rs_type_matches(rs_source_type(source, type), "perf:MMAP"))
				return false;
	}
	return !symbols->options->kallsyms && !symbols->options->vmlinux;
}

const char *rs_lock_type_name(int64_t flags)
{
	if (flags & LOCK_IS_MUTEX)
		return "mutex";
	if (flags & LOCK_IS_PERCPU)
		return "percpu-rwsem";
	if (flags & (LOCK_READS | LOCK_WRITES))
		return flags & LOCK_SPINS ? "rwlock" : flags & LOCK_IS_RT ? "rt-rwlock" : "rwsem";
	if (flags & LOCK_IS_RT)
		return "rt-mutex";
	return flags & LOCK_SPINS ? "spinlock" : "semaphore";
}

bool rs_lock_is_spinlock(const RsHook *hook, const RsEvent *event)
{
	return rs_hook_number(hook, SECOND, event) == LOCK_SPINS;
}

void rs_key_lock(GString *out, const RsKeySource *from)
{
	g_string_append_printf(out, "%s 0x%" PRIx64, rs_lock_type_name(number(from, SECOND)),
			       (uint64_t)number(from, FIRST));
}

/* A large number without a sign is an address. */
static void append_value(GString *out, const RsKeySource *from, size_t field)
{
	int64_t value = number(from, field);

	if (from->hook->is_text[field])
		rs_hook_append_text(out, from->hook, field, from->event);
	else if (!from->hook->is_signed[field] && (uint64_t)value >> 40)
		g_string_append_printf(out, "0x%" PRIx64, (uint64_t)value);
	else
		g_string_append_printf(out, "%" PRId64, value);
}

void rs_key_value(GString *out, const RsKeySource *from)
{
	if (rs_field_exists(&from->hook->fields[FIRST]))
		append_value(out, from, FIRST);
	else
		g_string_append(out, from->hook->type->name);
	if (rs_field_exists(&from->hook->fields[SECOND]))
		append_value(g_string_append_c(out, ' '), from, SECOND);
}

static void append_with_cpu(GString *out, const char *name, const RsKeySource *from)
{
	g_string_append_printf(out, "%s:%u", name, from->event->cpu);
}

void rs_key_cpu(GString *out, const RsKeySource *from)
{
	g_string_append_printf(out, "%u", from->event->cpu);
}

void rs_key_timerlat(GString *out, const RsKeySource *from)
{
	int64_t context = number(from, FIRST);

	append_with_cpu(out, context == 0 ? "irq" : context == 1 ? "thread" : "user", from);
}

void rs_key_period_noise(GString *out, const RsKeySource *from)
{
	append_with_cpu(out, "period", from);
}

void rs_key_longest_noise(GString *out, const RsKeySource *from)
{
	append_with_cpu(out, "longest", from);
}

void rs_key_sample_noise(GString *out, const RsKeySource *from)
{
	append_with_cpu(out, "sample", from);
}

void rs_key_irq_noise(GString *out, const RsKeySource *from)
{
	rs_key_irq(g_string_append(out, "irq "), from);
}

void rs_key_softirq_noise(GString *out, const RsKeySource *from)
{
	rs_key_softirq(g_string_append(out, "softirq "), from);
}

void rs_key_thread_noise(GString *out, const RsKeySource *from)
{
	rs_hook_append_text(g_string_append(out, "thread "), from->hook, FIRST, from->event);
	g_string_append_printf(out, ":%" PRId64, number(from, SECOND));
}

void rs_key_nmi_noise(GString *out, G_GNUC_UNUSED const RsKeySource *from)
{
	g_string_append(out, "nmi");
}
