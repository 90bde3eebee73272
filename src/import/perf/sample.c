// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>

#include "import/perf/private.h"

#define BRANCH_COUNTERS (1 << 19)
#define BRANCH_WORDS 3
#define CONTEXT_DEFERRED ((uint64_t)-640) /* what follows is a cookie, not an address */
#define OFF_CPU_TIMES (UINT64_MAX << 32) /* from here on, so that perf sorts them last */
#define X86_64_REGISTERS 0xff0fff
#define ARM64_REGISTERS UINT64_C(0x1ffffffff)

/* Leaner than RsReader, because every sample goes through it. */
typedef struct {
	const uint8_t *at;
	size_t left;
	bool swap, overran;
} Scanner;

RS_HOT_INLINE const uint8_t *skip(Scanner *scanner, uint64_t count, size_t unit)
{
	static const uint8_t zeros[8];
	const uint8_t *start = scanner->at;

	if (G_UNLIKELY(count > scanner->left / unit)) {
		scanner->overran = true;
		return zeros;
	}
	scanner->at += count * unit;
	scanner->left -= (size_t)count * unit;
	return start;
}

RS_HOT_INLINE uint64_t word(Scanner *scanner)
{
	return rs_load64(skip(scanner, 1, 8), scanner->swap);
}

RS_HOT_INLINE uint32_t half(Scanner *scanner)
{
	return rs_load32(skip(scanner, 1, 4), scanner->swap);
}

static unsigned int count_bits(uint64_t bits)
{
	return (unsigned int)__builtin_popcountll(bits);
}

/* Gives a field its offset, if the type has it. */
static int lay(PerfLayout *layout, uint64_t type, uint64_t field)
{
	if (!(type & field))
		return -1;
	layout->size += 8;
	return layout->size - 8;
}

/* Returns the offset of the event's id, or -1. */
static int lay_out_fields(PerfLayout *layout, uint64_t type, bool is_sample)
{
	int id, identifier;

	*layout = (PerfLayout){ 0 };
	type &= is_sample ? UINT64_MAX :
			    ~(uint64_t)(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD);
	identifier = is_sample ? lay(layout, type, PERF_SAMPLE_IDENTIFIER) : -1;
	layout->ip = (int8_t)lay(layout, type, PERF_SAMPLE_IP);
	layout->tid = (int8_t)lay(layout, type, PERF_SAMPLE_TID);
	layout->time = (int8_t)lay(layout, type, PERF_SAMPLE_TIME);
	lay(layout, type, PERF_SAMPLE_ADDR);
	id = lay(layout, type, PERF_SAMPLE_ID);
	lay(layout, type, PERF_SAMPLE_STREAM_ID);
	layout->cpu = (int8_t)lay(layout, type, PERF_SAMPLE_CPU);
	layout->period = (int8_t)lay(layout, type, PERF_SAMPLE_PERIOD);
	identifier = is_sample ? identifier : lay(layout, type, PERF_SAMPLE_IDENTIFIER);
	return identifier >= 0 ? identifier : id;
}

void rs_perf_lay_out(Perf *perf)
{
	PerfLayout *common = &perf->common_head;

	for (unsigned int i = 0; i < perf->attrs->len; i++) {
		PerfAttr *attr = perf_attr(perf, i);
		int in_head = lay_out_fields(&attr->head, attr->sample_type, true);
		int in_tail = lay_out_fields(&attr->tail, attr->sample_type, false);

		/* Every event has its id at the same offset. A lone event needs no id. */
		if (!i) {
			perf->sample_id_at = perf->attrs->len > 1 ? in_head : -1;
			perf->other_id_back =
				perf->sample_id_at < 0 ? -1 : attr->tail.size - in_tail;
			*common = attr->head;
		}
		common->size = MIN(common->size, attr->head.size);
		if (attr->head.time < 0 || attr->head.time != common->time ||
		    attr->head.cpu != common->cpu)
			common->size = 0;
	}
}

/* `id_at` is negative if the records have no id. */
RS_HOT_INLINE const PerfAttr *find_attr(const Perf *perf, const PerfRecord *record, int id_at)
{
	uint32_t number;
	uint64_t id;

	if (id_at < 0 || (size_t)id_at + 8 > record->size)
		return perf_attr(perf, 0);
	id = rs_load64(record->body + id_at, perf->swap);
	number = rs_map_find(&perf->attrs_by_id, id);
	/* The records that perf makes up have id 0. */
	if (!number)
		return record->type == PERF_RECORD_SAMPLE && id ? NULL : perf_attr(perf, 0);
	return perf_attr(perf, number - 1);
}

/* The fields that a sample starts with and other records end with. */
RS_HOT_INLINE void read_shared(const uint8_t *start, const PerfLayout *layout, bool swap,
			       PerfFields *fields)
{
	if (layout->tid >= 0) {
		fields->pid = rs_as_tid(rs_load32(start + layout->tid, swap));
		fields->tid = rs_as_tid(rs_load32(start + layout->tid + 4, swap));
	}
	if (layout->time >= 0) {
		fields->stamp.timing = PERF_TIMED;
		fields->stamp.time = rs_load64(start + layout->time, swap);
	}
	if (layout->cpu >= 0 && rs_load32(start + layout->cpu, swap) != UINT32_MAX)
		fields->stamp.cpu = rs_load32(start + layout->cpu, swap);
}

static void skip_counter_values(Scanner *scanner, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? word(scanner) : 1;

	skip(scanner,
	     count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)),
	     8);
	skip(scanner, count, 8 * (1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
}

static void read_user_state(Scanner *scanner, const PerfAttr *attr, PerfFields *fields)
{
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		uint64_t count = word(scanner);

		skip(scanner, (attr->branch_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0, 8);
		skip(scanner, count,
		     8 * (BRANCH_WORDS + ((attr->branch_type & BRANCH_COUNTERS) != 0)));
	}
	fields->user_state = scanner->at;
	fields->register_abi = attr->sample_type & PERF_SAMPLE_REGS_USER ? word(scanner) : 0;
	if (fields->register_abi)
		fields->registers = skip(scanner, count_bits(attr->register_mask), 8);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		uint64_t size = word(scanner), used;

		fields->stack = skip(scanner, size, 1);
		used = size ? word(scanner) : 0;
		fields->stack_size = fields->registers ? (size_t)MIN(used, size) : 0;
	}
	fields->rest = scanner->at;
}

/* One by one: compilers clear a struct of this size with an instruction that starts slowly. */
RS_HOT_INLINE void start_fields(PerfFields *fields, const PerfAttr *attr, PerfTiming timing)
{
	fields->attr = attr;
	fields->pid = RS_NO_PID;
	fields->tid = RS_NO_TID;
	fields->stamp = (PerfStamp){ 0, RS_NO_CPU, timing };
	fields->is_deferred = false;
	fields->ip = fields->period = fields->register_abi = fields->cookie = 0;
	fields->frames = fields->raw = fields->registers = fields->stack = NULL;
	fields->n_frames = fields->raw_size = fields->stack_size = 0;
}

/* A long sleep is reported by a BPF program, whose raw data stands for the sample's own fields. */
static void read_off_cpu_data(const Perf *perf, PerfFields *fields)
{
	Scanner scanner = { fields->raw, fields->raw_size, perf->swap, false };
	const uint8_t *ids, *frames;
	uint64_t period, count;

	ids = skip(&scanner, 1, 8);
	period = word(&scanner);
	count = word(&scanner);
	frames = skip(&scanner, count, 8);
	if (scanner.overran)
		return;
	fields->pid = rs_as_tid(rs_load32(ids, perf->swap));
	fields->tid = rs_as_tid(rs_load32(ids + 4, perf->swap));
	fields->period = period;
	fields->frames = frames;
	fields->n_frames = (size_t)count;
}

bool rs_perf_read_sample(const Perf *perf, const PerfRecord *record, PerfFields *fields)
{
	Scanner scanner = { record->body, record->size, perf->swap, false };
	const PerfAttr *attr = find_attr(perf, record, perf->sample_id_at);
	uint64_t type;

	start_fields(fields, attr, PERF_UNTIMED_SAMPLE);
	if (!attr)
		return true;
	type = attr->sample_type;
	skip(&scanner, attr->head.size, 1);
	if (scanner.overran)
		return false;
	if (attr->head.ip >= 0)
		fields->ip = rs_load64(record->body + attr->head.ip, perf->swap);
	read_shared(record->body, &attr->head, perf->swap, fields);
	if (attr->head.period >= 0)
		fields->period = rs_load64(record->body + attr->head.period, perf->swap);
	else
		fields->period = attr->by_frequency || !attr->period ? 1 : attr->period;
	if (type & PERF_SAMPLE_READ)
		skip_counter_values(&scanner, attr->read_format);
	fields->chain = scanner.at;
	if (type & PERF_SAMPLE_CALLCHAIN) {
		uint64_t count = word(&scanner);

		fields->frames = skip(&scanner, count, 8);
		fields->is_deferred =
			!scanner.overran && count >= 2 &&
			rs_load64(fields->frames + 8 * (count - 2), perf->swap) == CONTEXT_DEFERRED;
		fields->n_frames = (size_t)count - (fields->is_deferred ? 2 : 0);
		if (fields->is_deferred)
			fields->cookie = rs_load64(fields->frames + 8 * (count - 1), perf->swap);
	}
	if (type & PERF_SAMPLE_RAW) {
		fields->raw_size = half(&scanner);
		fields->raw = skip(&scanner, fields->raw_size, 1);
	}
	if (type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER))
		read_user_state(&scanner, attr, fields);
	if (G_UNLIKELY(attr->is_off_cpu) && fields->raw && !scanner.overran)
		read_off_cpu_data(perf, fields);
	/* The sums that perf adds at the end belong to no moment or CPU. */
	if (G_UNLIKELY(fields->stamp.time >= OFF_CPU_TIMES) && attr->is_off_cpu)
		fields->stamp = (PerfStamp){ 0, RS_NO_CPU, PERF_UNTIMED_SAMPLE };
	return !scanner.overran;
}

bool rs_perf_read_sample_id(const Perf *perf, PerfRecord *record, PerfFields *fields)
{
	int back = perf->other_id_back;
	const PerfAttr *attr =
		perf_attr(perf, 0)->has_sample_id ?
			find_attr(perf, record, back < 0 ? -1 : (int)record->size - back) :
			NULL;

	start_fields(fields, attr, PERF_UNTIMED);
	if (!attr)
		return true;
	if (attr->tail.size > record->size)
		return false;
	record->size -= attr->tail.size;
	read_shared(record->body + record->size, &attr->tail, perf->swap, fields);
	if (fields->stamp.timing == PERF_TIMED &&
	    (!fields->stamp.time || fields->stamp.time == UINT64_MAX))
		fields->stamp = (PerfStamp){ 0, RS_NO_CPU, PERF_MADE_UP };
	return true;
}

PerfStamp rs_perf_read_stamp(const Perf *perf, const PerfRecord *record)
{
	PerfRecord shortened = *record;
	PerfFields fields;
	bool is_read = record->type == PERF_RECORD_SAMPLE ?
			       rs_perf_read_sample(perf, record, &fields) && fields.attr :
			       record->type < PERF_KERNEL_TYPES &&
				       rs_perf_read_sample_id(perf, &shortened, &fields);

	return is_read ? fields.stamp : (PerfStamp){ 0, RS_NO_CPU, PERF_UNTIMED };
}

size_t rs_perf_sample_size(const PerfFields *fields)
{
	size_t n_registers = fields->registers ? count_bits(fields->attr->register_mask) : 0;

	return sizeof(RsSample) + 8 * (2 + fields->n_frames + n_registers) + fields->stack_size;
}

/* An old pipe does not name its architecture, but perf asks each for its own set of registers. */
RsArch rs_perf_find_arch(const Perf *perf, const PerfAttr *attr)
{
	const char *name = perf->arch ? perf->arch : "";
	uint64_t mask = perf->arch ? 0 : attr->register_mask;

	if (g_str_equal(name, "x86_64") || !fnmatch("i?86", name, 0) || mask == X86_64_REGISTERS)
		return RS_ARCH_X86_64;
	if (g_str_equal(name, "aarch64") || g_str_equal(name, "arm64") || mask == ARM64_REGISTERS)
		return RS_ARCH_ARM64;
	return RS_ARCH_OTHER;
}

static RsArch arch_of(const PerfFields *fields)
{
	if (fields->register_abi != PERF_SAMPLE_REGS_ABI_32)
		return fields->attr->arch;
	return fields->attr->arch == RS_ARCH_X86_64 ? RS_ARCH_I386 : RS_ARCH_OTHER;
}

static uint64_t context_of(uint16_t misc)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode >= PERF_RECORD_MISC_HYPERVISOR)
		return PERF_CONTEXT_GUEST;
	return mode == PERF_RECORD_MISC_KERNEL ? RS_CONTEXT_KERNEL : RS_CONTEXT_USER;
}

void rs_perf_build_sample(const Perf *perf, const PerfFields *fields, uint16_t misc,
			  RsSample *sample)
{
	uint64_t *next = sample->words;
	bool has_address = false;

	*sample = (RsSample){ .stack_size = (uint32_t)fields->stack_size };
	*next++ = context_of(misc);
	for (size_t i = 0; i < fields->n_frames; i++) {
		uint64_t frame = rs_load64(fields->frames + 8 * i, perf->swap);

		/* The chain may leave out the context that was interrupted. */
		if (!has_address && frame >= RS_CONTEXT_LOWEST && frame != context_of(misc))
			*next++ = fields->ip;
		has_address |= frame != context_of(misc);
		*next++ = frame;
	}
	/* A deferred chain starts with the user address that was sampled. */
	if (!has_address && !(fields->is_deferred && context_of(misc) == RS_CONTEXT_USER))
		*next++ = fields->ip;
	sample->n_frames = (uint32_t)(next - sample->words);

	if (!fields->registers)
		return;
	sample->arch = arch_of(fields);
	sample->register_mask = fields->attr->register_mask;
	for (size_t i = 0; i < count_bits(sample->register_mask); i++)
		*next++ = rs_load64(fields->registers + 8 * i, perf->swap);
	if (fields->stack_size)
		memcpy(next, fields->stack, fields->stack_size);
}
