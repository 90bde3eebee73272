// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/syscall_names.h"

#include "model/filter.h"

typedef struct {
	bool is_decided, was_missed;
	char **names; /* NULL if the architecture is not known */
	unsigned int count;
} Naming;

struct RsSyscalls {
	RsSymbols *symbols;
	const char *arch;
	Naming *namings; /* for each source */
};

/* Three ways to recognise an architecture, surest first, and its 32-bit and 64-bit tables. */
static const struct Family {
	const char *machines[2]; /* the end of uname */
	const char *system; /* of events that only it has */
	const char *symbols[2];
	const char *narrow, *wide;
} families[] = {
	{ { "x86_64", "i?86" },
	  "irq_vectors",
	  { "do_syscall_64", "startup_32" },
	  "i386",
	  "x86_64" },
	{ { "aarch64*", "arm*" }, NULL, { "el0t_64_sync", "__irq_svc" }, "arm", "arm64" },
	{ { "arm64" }, NULL, { "el0_sync", "__arm64_sys_read" }, "arm", "arm64" },
	{ { "s390*" }, "s390", { "__s390x_sys_read" }, NULL, "s390x" },
	{ { "ppc*" }, "powerpc", { "system_call_common" }, NULL, "ppc64" },
	{ { "riscv*" },
	  NULL,
	  { "riscv_of_processor_hartid", "__riscv_sys_read" },
	  "riscv32",
	  "riscv64" },
};

RsSyscalls *rs_syscalls_new(RsSymbols *symbols, const char *arch)
{
	RsSyscalls *syscalls = g_new(RsSyscalls, 1);

	*syscalls = (RsSyscalls){ symbols, arch, g_new0(Naming, symbols->capture->sources->len) };
	return syscalls;
}

void rs_syscalls_free(RsSyscalls *syscalls)
{
	for (unsigned int i = 0; i < syscalls->symbols->capture->sources->len; i++)
		g_strfreev(syscalls->namings[i].names);
	g_free(syscalls->namings);
	g_free(syscalls);
}

typedef bool SignFunc(const RsSyscalls *syscalls, const RsSource *source,
		      const struct Family *family);

static bool has_machine(G_GNUC_UNUSED const RsSyscalls *syscalls, const RsSource *source,
			const struct Family *family)
{
	const char *space = source->kernel ? strrchr(source->kernel, ' ') : NULL;

	for (size_t i = 0; space && i < G_N_ELEMENTS(family->machines); i++)
		if (family->machines[i] && rs_name_matches(family->machines[i], space + 1))
			return true;
	return false;
}

static bool has_system(G_GNUC_UNUSED const RsSyscalls *syscalls, const RsSource *source,
		       const struct Family *family)
{
	for (unsigned int i = 0; i < source->types->len; i++)
		if (!g_strcmp0(rs_source_type(source, i)->system, family->system))
			return true;
	return false;
}

static bool has_symbol(const RsSyscalls *syscalls, const RsSource *source,
		       const struct Family *family)
{
	for (size_t i = 0; i < G_N_ELEMENTS(family->symbols); i++)
		if (family->symbols[i] &&
		    rs_kernel_has_symbol(syscalls->symbols->kernels[source->index],
					 family->symbols[i]))
			return true;
	return false;
}

static const char *find_arch(const RsSyscalls *syscalls, const RsSource *source)
{
	static SignFunc *const signs[] = { has_machine, has_system, has_symbol };

	for (size_t sign = 0; sign < G_N_ELEMENTS(signs); sign++)
		for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
			if (signs[sign](syscalls, source, &families[i]))
				return source->long_size == 8 ? families[i].wide :
								families[i].narrow;
	return NULL;
}

static void decide(const RsSyscalls *syscalls, const RsSource *source, Naming *naming)
{
	const char *arch = syscalls->arch ? syscalls->arch : find_arch(syscalls, source);

	naming->is_decided = true;
	for (const RsSyscallTable *table = rs_syscall_tables; table->arch; table++) {
		if (!g_strcmp0(table->arch, arch)) {
			naming->names = g_strsplit(table->names, " ", 0);
			naming->count = g_strv_length(naming->names) - 1;
		}
	}
}

const char *rs_syscalls_name(RsSyscalls *syscalls, const RsSource *source, int64_t number,
			     bool is_needed)
{
	Naming *naming = &syscalls->namings[source->index];

	if (!naming->is_decided)
		decide(syscalls, source, naming);
	naming->was_missed |= is_needed && !naming->names;
	if (!naming->names || (uint64_t)number >= naming->count || *naming->names[number] == '-')
		return NULL;
	return naming->names[number];
}

void rs_syscalls_add_health(const RsSyscalls *syscalls, RsHealth *health)
{
	const RsCapture *capture = syscalls->symbols->capture;

	for (unsigned int i = 0; i < capture->sources->len; i++)
		if (syscalls->namings[i].was_missed)
			rs_health_add(health, RS_HEALTH_UNRESOLVED, RS_ANY_CPU, RS_NO_COUNT,
				      "%s: its architecture is not recorded, or has no table, so "
				      "system calls keep their numbers; --arch names one",
				      rs_capture_source(capture, i)->path);
}
