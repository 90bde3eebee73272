// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/fail.h"
#include "base/text.h"
#include "import/tracedat/private.h"

#define CPU_ENTRY_SIZE 20
#define TSC2NSEC_SIZE 16
#define TIME_SHIFT_HEAD_SIZE 16
#define TEXT_PROBE_SIZE 64
#define VENDOR_TGIDS 32

static bool add_offset(Dat *dat, const char *text, uint64_t unit)
{
	char *end;
	int64_t value = g_ascii_strtoll(text, &end, 0);

	dat->ftrace->timebase.offset += (uint64_t)value * unit;
	return end != text;
}

static DatStats *add_stats(Dat *dat, const char *name, size_t length)
{
	if (dat->stats->len < RS_MAX_INSTANCES) {
		DatStats stats = { .cpus = RS_POOL_ARRAY(dat->pool, DatCpuStats) };

		g_strlcpy(stats.name, name, MIN(length + 1, sizeof(stats.name)));
		g_array_append_val(dat->stats, stats);
	}
	return &g_array_index(dat->stats, DatStats, dat->stats->len - 1);
}

/* One option for each CPU; one that names an instance comes before that instance's. */
static void read_cpu_stats(Dat *dat, const char *text)
{
	const char *instance = rs_after_prefix(text + strspn(text, "\n"), "Buffer: ");
	const char *number = rs_after_prefix(text, "CPU:");
	guint64 cpu = number ? g_ascii_strtoull(number, NULL, 10) : RS_MAX_CPUS;
	GArray *cpus;

	if (instance)
		add_stats(dat, instance, strcspn(instance, "\n"));
	if (cpu >= RS_MAX_CPUS)
		return;
	if (!dat->stats->len)
		add_stats(dat, "", 0);
	cpus = g_array_index(dat->stats, DatStats, dat->stats->len - 1).cpus;
	if (!cpus->len || g_array_index(cpus, DatCpuStats, cpus->len - 1).id < cpu)
		g_array_append_vals(cpus, &(DatCpuStats){ (uint32_t)cpu, rs_cpu_stats_read(text) },
				    1);
}

static void read_text_option(Dat *dat, unsigned int id, RsReader *option)
{
	g_autofree char *text = rs_reader_text(option, rs_reader_left(option), RS_MAX_FORMAT_SIZE);
	RsSource *source = dat->ftrace->source;

	if (id == DAT_DATE || id == DAT_OFFSET) {
		option->overran |= !add_offset(dat, text, id == DAT_DATE ? 1000 : 1);
		dat->has_date |= id == DAT_DATE;
	} else if (id == DAT_CPUSTAT) {
		read_cpu_stats(dat, text);
	} else if (id == DAT_TRACECLOCK && !dat->has_clock_option) {
		dat->has_clock_option = true;
		rs_ftrace_read_clock(text, dat->clock);
	} else if (id == DAT_UNAME && !source->kernel) {
		source->kernel = g_strchomp(g_steal_pointer(&text));
	} else if (id == DAT_LAST_BOOT && strchr(text, ':') &&
		   g_hash_table_size(dat->last_boots) < RS_MAX_INSTANCES) {
		g_hash_table_insert(dat->last_boots, g_strndup(text, strcspn(text, ":")),
				    g_strdup(strchr(text, ':') + 1));
	}
}

static bool read_buffer(Dat *dat, RsReader *option, GError **error)
{
	uint64_t offset = rs_reader_number(option, 8), count;
	char name[DAT_NAME_SIZE];
	DatBuffer *buffer;

	if (dat->buffers->len == RS_MAX_INSTANCES)
		return rs_fail(error, RS_ERROR_INPUT, "more than the limit of %d instances",
			       RS_MAX_INSTANCES);
	rs_reader_string(option, name, sizeof(name));
	buffer = rs_dat_add_buffer(dat, name);
	buffer->offset = offset;
	if (dat->version == 6)
		return true;

	rs_reader_string(option, buffer->clock, sizeof(buffer->clock));
	buffer->page_size = (uint32_t)rs_reader_number(option, 4);
	count = rs_reader_number(option, 4);
	if (option->overran || count > RS_MAX_CPUS ||
	    count > rs_reader_left(option) / CPU_ENTRY_SIZE ||
	    (count && !rs_page_size_is_possible(buffer->page_size)))
		return rs_dat_fail_in("list of CPUs", error);
	while (count--) {
		DatCpu cpu = { .id = (uint32_t)rs_reader_number(option, 4) };

		cpu.offset = rs_reader_number(option, 8);
		cpu.size = rs_reader_number(option, 8);
		g_array_append_val(buffer->cpus, cpu);
	}
	return true;
}

/* gpuvis and SteamOS save the kernel's saved_tgids, first under id 8 and later under 32. */
static bool read_vendor_tgids(Dat *dat, RsReader option)
{
	uint64_t size = rs_reader_left(&option);
	g_autofree char *text = rs_reader_text(&option, size, RS_MAX_SECTION_SIZE);
	size_t length = strspn(text, G_CSET_DIGITS " \n");

	if (!length || length + 1 < size || text[length] || !strchr(text, ' '))
		return false;
	rs_ftrace_read_tgids(dat->ftrace, text);
	return true;
}

static bool is_text(RsReader option)
{
	uint64_t size = MIN(rs_reader_left(&option), TEXT_PROBE_SIZE);
	g_autofree char *text = rs_reader_text(&option, size, TEXT_PROBE_SIZE);

	for (uint64_t i = 0; i + 1 < size; i++)
		if (!g_ascii_isprint(text[i]) && !g_ascii_isspace(text[i]))
			return false;
	return size > 1;
}

/* Vendors number their own options after upstream's last, and upstream later reuses those ids. */
static bool is_upstreams(const Dat *dat, unsigned int id, const RsReader *option)
{
	uint64_t size = rs_reader_left(option);

	if (id == DAT_CPUCOUNT)
		return size == 4 && !is_text(*option);
	if (id == DAT_TSC2NSEC)
		return size == TSC2NSEC_SIZE && !is_text(*option);
	if (id == DAT_TRACEID)
		return size == 8;
	if (id == DAT_TIME_SHIFT)
		return size >= TIME_SHIFT_HEAD_SIZE && !is_text(*option);
	if (id >= DAT_HEADERS && id <= DAT_CMDLINES)
		return dat->version == 7 && size == 8;
	return id != DAT_BUFFER_TEXT || dat->version == 7;
}

static void read_guest(RsMachine *host, RsReader option)
{
	char name[DAT_NAME_SIZE];
	uint64_t id;

	rs_reader_string(&option, name, sizeof(name));
	id = rs_reader_number(&option, 8);
	if (!option.overran)
		g_array_append_val(host->guest_ids, id);
}

static bool read_option(Dat *dat, unsigned int id, RsReader *option, GError **error)
{
	RsTimebase *timebase = &dat->ftrace->timebase;
	RsMachine *machine = &dat->ftrace->source->machine;

	if (((id == DAT_CPUCOUNT || id == VENDOR_TGIDS) && read_vendor_tgids(dat, *option)) ||
	    !is_upstreams(dat, id, option))
		return true;
	switch (id) {
	case DAT_DATE:
	case DAT_CPUSTAT:
	case DAT_TRACECLOCK:
	case DAT_UNAME:
	case DAT_OFFSET:
	case DAT_LAST_BOOT:
		read_text_option(dat, id, option);
		break;
	case DAT_BUFFER:
		return read_buffer(dat, option, error);
	case DAT_CPUCOUNT:
		return rs_dat_set_cpus(dat, rs_reader_number(option, 4), error);
	case DAT_TRACEID:
		machine->id = rs_reader_number(option, 8);
		break;
	case DAT_GUEST:
		read_guest(machine, *option);
		break;
	case DAT_TIME_SHIFT:
		machine->is_guest = true;
		machine->host_id = rs_reader_number((RsReader[]){ *option }, 8);
		rs_timebase_read_shifts(timebase, option);
		break;
	case DAT_TSC2NSEC:
		/* An offset follows, which trace-cmd does not apply either. */
		timebase->tsc_multiplier = (uint32_t)rs_reader_number(option, 4);
		timebase->tsc_shift = (uint32_t)rs_reader_number(option, 4);
		break;
	case DAT_BUFFER_TEXT:
		dat->text_at = rs_reader_number(option, 8);
		break;
	default:
		if (id >= DAT_HEADERS && id <= DAT_CMDLINES)
			dat->sections[id] = rs_reader_number(option, 8);
	}
	return true;
}

bool rs_dat_read_options(Dat *dat, RsReader *reader, uint64_t *next, GError **error)
{
	for (;;) {
		unsigned int id = (unsigned int)rs_reader_number(reader, 2);
		RsReader option;

		if (id == DAT_DONE && dat->version == 6)
			break;
		option = rs_reader_slice(reader, rs_reader_number(reader, 4));
		if (id == DAT_DONE || reader->overran) {
			*next = rs_reader_number(&option, 8);
			reader->overran |= option.overran;
			break;
		}
		if (!read_option(dat, id, &option, error))
			return false;
		if (option.overran)
			rs_dat_note(dat, RS_HEALTH_DAMAGED, "option %u is malformed", id);
	}
	return !reader->overran || rs_dat_fail_in("options", error);
}
