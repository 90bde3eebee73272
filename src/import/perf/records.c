// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/records.h"

#define MISC_FILTERED (1 << 15) /* LOST_SAMPLES: --filter dropped them on purpose */
#define KERNEL_TEXT "[kernel.kallsyms]"

/* The state of decoding one record. */
typedef struct {
	PerfReader *reader;
	uint16_t misc;
	PerfFields fields;
	RsReader body;
	RsEvent event; /* the members that all of its events share */
	bool counted; /* one of its events has been counted already */
} Step;

static bool wants(const Step *step, RsEventKind kind)
{
	return step->reader->options.kinds & RS_KIND(kind);
}

static const RsEvent *complete(Step *step, RsEvent *event, RsEventKind kind, size_t size)
{
	event->kind = kind;
	event->size = (uint32_t)size;
	event->flags |= step->counted ? RS_EVENT_SECOND : 0;
	step->counted = true;
	return event;
}

/* Returns the room for its payload. */
static void *add(Step *step, RsEvent *event, RsEventKind kind, size_t size)
{
	return rs_reorder_add(step->reader->reorder, complete(step, event, kind, size));
}

void rs_perf_add_gap(PerfReader *reader, unsigned int cpu, int64_t until)
{
	RsEvent loss = rs_loss_event((uint16_t)(reader->stream->index + 1 + cpu), (uint16_t)cpu,
				     MIN(reader->cpus[cpu].last_time, until), until, 0);

	rs_reorder_add(reader->reorder, &loss);
	reader->cpus[cpu].running = RS_NO_TID;
}

void rs_perf_add_gaps(PerfReader *reader, int64_t until)
{
	for (unsigned int cpu = 0; cpu < reader->n_cpus; cpu++)
		rs_perf_add_gap(reader, cpu, until);
}

static RsStreamStats *stats_of(const Step *step)
{
	return step->reader->stats + (step->event.cpu == RS_NO_CPU ? 0 : 1 + step->event.cpu);
}

/* Only samples and switches set the trace's first and last times. */
static void mark_time(const Step *step)
{
	RsStreamStats *stats = stats_of(step);
	int64_t time = step->event.time;

	rs_reorder_note_time(step->reader->reorder, time);
	if (step->event.cpu == RS_NO_CPU)
		return;
	step->reader->cpus[step->event.cpu].last_time = time;
	stats->first_time = MIN(stats->first_time, time);
	stats->last_time = MAX(stats->last_time, time);
}

static void keep_to_followed(PerfReader *reader, RsEvent *event)
{
	PerfCpu *cpu = &reader->cpus[event->cpu];

	rs_keep_to_followed(event, &reader->have_left, reader->perf->has_switch_records);
	cpu->left = event->change.prev_tid;
	cpu->running = event->change.next_tid;
	cpu->follows_task = true;
}

static bool take_tracepoint(Step *step)
{
	const RsSchema *schema = &step->reader->perf->ftrace->schema;
	const RsEventDecoder *decoder = &schema->decoders[step->event.type];
	const PerfFields *fields = &step->fields;
	RsEventKind kind =
		rs_decoder_wanted_kind(decoder, step->event.type, &step->reader->options);
	RsRecordResult result;
	RsEvent event;

	rs_stats_note_size(step->reader->stats, step->event.type, (uint32_t)fields->raw_size);
	if (fields->raw_size <
	    rs_decoder_needed_size(decoder, step->event.type, &step->reader->options))
		return false;
	/* The sample's own tid is -1 for a task that is exiting. */
	event = step->event;
	event.tid = rs_read_tid(&schema->common.pid, fields->raw);
	if (fields->tid == RS_NO_TID)
		step->event.tid = event.tid;
	step->reader->stats->foreign_tids += step->event.tid != event.tid;
	step->event.flags = event.flags = rs_read_context(&schema->common, fields->raw);
	if (kind == RS_EVENT_GENERIC || kind == RS_EVENT_KINDS || event.cpu == RS_NO_CPU)
		return true;
	event.kind = kind;

	event.payload = fields->raw;
	event.size = (uint32_t)fields->raw_size;
	result = rs_decoder_decode(decoder, &schema->states, &event);
	if (result == RS_RECORD_DECODED && kind == RS_EVENT_SWITCH &&
	    step->reader->perf->follows_tasks)
		keep_to_followed(step->reader, &event);
	if (result == RS_RECORD_DECODED)
		memcpy(add(step, &event, kind, fields->raw_size), fields->raw, fields->raw_size);
	return result != RS_RECORD_IMPOSSIBLE;
}

static bool take_sample(Step *step)
{
	const PerfFields *fields = &step->fields;
	RsEventKind kind = fields->attr->type == PERF_TYPE_TRACEPOINT ? RS_EVENT_TRACEPOINT_SAMPLE :
									RS_EVENT_SAMPLE;
	size_t size;
	RsSample *sample;
	RsEvent event;

	mark_time(step);
	/* Such a sample is held back only in a read that wants it. */
	if (fields->is_deferred)
		rs_reorder_forbid_places(step->reader->reorder);
	if (fields->attr->has_format && !take_tracepoint(step))
		return false;
	if (!wants(step, kind))
		return true;
	event = step->event;
	event.sample.weight = (int64_t)MIN(fields->period, INT64_MAX);
	event.sample.pid = fields->pid;
	size = rs_perf_sample_size(fields);
	sample = fields->is_deferred ? g_malloc(size) : add(step, &event, kind, size);
	rs_perf_build_sample(step->reader->perf, fields, step->misc, sample);
	if (fields->is_deferred)
		rs_perf_deferred_add_sample(step->reader->deferred,
					    complete(step, &event, kind, size), fields->cookie,
					    sample);
	return true;
}

static int32_t read_id(Step *step)
{
	return rs_as_tid(rs_reader_number(&step->body, 4));
}

/* The string that fills the rest of the record. */
static const char *rest_of(const Step *step, size_t *length)
{
	const char *text = (const char *)step->body.memory + step->body.at;

	*length = strnlen(text, (size_t)rs_reader_left(&step->body));
	return text;
}

static void add_change(Step *step, RsMapChange change, int32_t pid, int32_t parent_pid)
{
	RsEvent event = step->event;

	event.map.change = change;
	event.map.pid = pid;
	event.map.parent_pid = parent_pid;
	if (wants(step, RS_EVENT_MAP) && !step->body.overran)
		add(step, &event, RS_EVENT_MAP, 0);
}

static void add_mapping(Step *step, RsMapChange change, int32_t pid, const RsMapping *head)
{
	size_t length;
	const char *path = rest_of(step, &length);
	RsEvent event = step->event;
	const RsBuildId *listed;
	RsMapping *mapping;

	if (!wants(step, RS_EVENT_MAP) || step->body.overran)
		return;
	event.map.change = change;
	event.map.pid = pid;
	mapping = add(step, &event, RS_EVENT_MAP, sizeof(*mapping) + length + 1);
	*mapping = *head;
	memcpy(mapping->path, path, length);
	mapping->path[length] = '\0';
	listed = g_hash_table_lookup(step->reader->perf->build_ids,
				     g_str_has_prefix(mapping->path, KERNEL_TEXT) ? KERNEL_TEXT :
										    mapping->path);
	if (listed && !head->build_id.size)
		mapping->build_id = *listed;
}

static void take_mmap(Step *step, bool is_second_form)
{
	unsigned int mode = step->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	int32_t pid = read_id(step);
	RsMapping head = { 0 };
	uint8_t identity[24];

	read_id(step);
	head.start = rs_reader_number(&step->body, 8);
	head.length = rs_reader_number(&step->body, 8);
	head.offset = rs_reader_number(&step->body, 8);
	if (is_second_form) {
		rs_reader_bytes(&step->body, identity, sizeof(identity));
		/* Several methods share such a file, whose symbols have run-time addresses. */
		if (rs_reader_number(&step->body, 4) & PERF_MAP_OF_JIT_CODE)
			head.offset = head.start;
		rs_reader_number(&step->body, 4); /* its flags */
		head.build_id.size = step->misc & PERF_RECORD_MISC_MMAP_BUILD_ID ?
					     MIN(identity[0], RS_PERF_BUILD_ID_SIZE) :
					     0;
		memcpy(head.build_id.bytes, identity + 4, head.build_id.size);
	}
	if (mode == PERF_RECORD_MISC_KERNEL)
		add_mapping(step, RS_MAP_KERNEL, pid, &head);
	/* Android's interpreted frames point into maps of data. */
	else if (mode <= PERF_RECORD_MISC_USER &&
		 (!(step->misc & PERF_RECORD_MISC_MMAP_DATA) || step->reader->perf->is_android))
		add_mapping(step, RS_MAP_USER, pid, &head);
}

static void take_kernel_symbol(Step *step)
{
	RsMapping head = { .start = rs_reader_number(&step->body, 8) };

	head.length = rs_reader_number(&step->body, 4);
	rs_reader_number(&step->body, 2); /* what made it */
	if (!(rs_reader_number(&step->body, 2) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		add_mapping(step, RS_MAP_KERNEL_SYMBOL, RS_NO_PID, &head);
}

/* Returns the room for a name, which only a COMM record has. */
static char *add_life(Step *step, RsEvent *event, RsEventKind kind, int32_t pid, int32_t tid)
{
	event->life.tid = event->life.old_tid = tid;
	event->life.pid = pid;
	if (!wants(step, kind) || tid < 0 || step->body.overran)
		return NULL;
	return memset(add(step, event, kind, PERF_COMM_SIZE), 0, PERF_COMM_SIZE);
}

static void take_comm(Step *step)
{
	int32_t pid = read_id(step), tid = read_id(step);
	RsEvent event = step->event;
	size_t length;
	const char *name = rest_of(step, &length);
	char *room = add_life(step, &event, RS_EVENT_RENAME, pid, tid);

	if (room)
		memcpy(room, name, MIN(length, PERF_COMM_SIZE));
	if (step->misc & PERF_RECORD_MISC_COMM_EXEC)
		add_change(step, RS_MAP_RESET, pid, RS_NO_PID);
}

/* A task's own records stop at its exit, before it has left the CPU. */
static void end_last_run(Step *step, int32_t tid)
{
	RsEvent event = step->event;
	PerfCpu *cpu = event.cpu == RS_NO_CPU ? NULL : &step->reader->cpus[event.cpu];

	if (!cpu || !cpu->follows_task || cpu->running != tid || tid < 0)
		return;
	mark_time(step);
	cpu->running = RS_NO_TID;
	rs_set_bare_switch(&event, tid, RS_NO_TID, RS_STATE_DEAD);
	if (wants(step, RS_EVENT_SWITCH))
		add(step, &event, RS_EVENT_SWITCH, 0);
}

static void take_fork_or_exit(Step *step, bool is_fork)
{
	int32_t pid = read_id(step), parent_pid = read_id(step);
	int32_t tid = read_id(step), parent_tid = read_id(step);
	uint64_t time = rs_reader_number(&step->body, 8);
	RsEvent event = step->event;

	if (!is_fork) {
		add_life(step, &event, RS_EVENT_EXIT, pid, tid);
		end_last_run(step, tid);
	} else if (!time || time == UINT64_MAX || (step->misc & PERF_RECORD_MISC_FORK_EXEC)) {
		/* perf makes one up for each existing task, which has maps of its own. */
		add_life(step, &event, RS_EVENT_RENAME, pid, tid);
	} else {
		event.tid = parent_tid;
		event.life.fork_kind = pid == parent_pid ? RS_FORK_THREAD : RS_FORK_PROCESS;
		add_life(step, &event, RS_EVENT_FORK, pid, tid);
		if (pid != parent_pid)
			add_change(step, RS_MAP_INHERIT, pid, parent_pid);
	}
}

/* A CPU-wide switch comes as two records, and the first is enough. Others name one task. */
static void take_switch(Step *step, bool is_cpu_wide)
{
	const RsSource *source = step->reader->perf->ftrace->source;
	bool is_out = step->misc & PERF_RECORD_MISC_SWITCH_OUT, is_repeat;
	int32_t own = step->fields.tid, other = RS_NO_TID;
	RsEvent event = step->event;
	PerfCpu *cpu;

	if (is_cpu_wide) {
		read_id(step);
		other = read_id(step);
	}
	if (rs_source_type(source, event.type)->kind != RS_EVENT_SWITCH || event.cpu == RS_NO_CPU ||
	    step->body.overran || (is_cpu_wide && !is_out))
		return;
	cpu = &step->reader->cpus[event.cpu];
	mark_time(step);
	is_repeat = is_out && cpu->left == own && own != RS_NO_TID;
	cpu->left = RS_NO_TID;
	if (is_repeat)
		return;
	rs_set_bare_switch(&event,
			   !is_out	    ? RS_NO_TID :
			   own == RS_NO_TID ? cpu->running :
					      own,
			   is_out ? other : own,
			   !own || (step->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) ?
				   RS_STATE_RUNNABLE :
				   RS_STATE_SLEEPING);
	cpu->running = event.change.next_tid;
	cpu->follows_task = !is_cpu_wide;
	if (wants(step, RS_EVENT_SWITCH))
		add(step, &event, RS_EVENT_SWITCH, 0);
}

static void take_loss(Step *step)
{
	uint64_t count;

	rs_reader_number(&step->body, 8); /* the event's id */
	count = rs_reader_number(&step->body, 8);
	step->reader->lost_in_records += count;
	rs_stats_note_loss(stats_of(step), count);
	if (step->event.cpu == RS_NO_CPU)
		rs_perf_add_gaps(step->reader, step->reader->progress.latest);
	else
		rs_perf_add_gap(step->reader, step->event.cpu, step->reader->progress.latest);
}

/* The kernel writes one for samples that the hardware dropped. perf's final sums have no time. */
static void take_lost_samples(Step *step)
{
	uint64_t count = rs_reader_number(&step->body, 8);

	if (step->misc & MISC_FILTERED)
		return;
	if (step->fields.stamp.timing == PERF_TIMED)
		step->reader->lost_samples += count;
	else
		step->reader->lost_in_all += count;
}

static bool take_other(Step *step, uint32_t type)
{
	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		take_mmap(step, type == PERF_RECORD_MMAP2);
	else if (type == PERF_RECORD_COMM)
		take_comm(step);
	else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
		take_fork_or_exit(step, type == PERF_RECORD_FORK);
	else if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)
		take_switch(step, type == PERF_RECORD_SWITCH_CPU_WIDE);
	else if (type == PERF_RECORD_KSYMBOL)
		take_kernel_symbol(step);
	else if (type == PERF_CALLCHAIN_DEFERRED)
		rs_perf_deferred_add_chain(step->reader->deferred, step->event.tid, &step->body);
	else if (type == PERF_RECORD_LOST)
		take_loss(step);
	else if (type == PERF_RECORD_LOST_SAMPLES)
		take_lost_samples(step);
	step->reader->stats->throttles += type == PERF_RECORD_THROTTLE;
	return !step->body.overran;
}

static bool set_stream(Step *step)
{
	const PerfFields *fields = &step->fields;
	PerfReader *reader = step->reader;
	bool has_cpu = fields->stamp.cpu != RS_NO_CPU;

	if (!perf_stamp_is_possible(&fields->stamp, reader->n_cpus))
		return false;
	step->event.time = perf_progress_advance(&reader->progress, &fields->stamp);
	step->event.tid = fields->tid;
	step->event.cpu = (uint16_t)fields->stamp.cpu;
	step->event.stream =
		(uint16_t)(reader->stream->index + (has_cpu ? 1 + fields->stamp.cpu : 0));
	return true;
}

/* Takes the samples after the current one through the fast path. */
static void take_fast_path(Step *step)
{
	PerfReader *reader = step->reader;
	PerfRun run;
	uint64_t count;

	if (!reader->fast_path || rs_reorder_is_late(reader->reorder, step->event.time) ||
	    !perf_run_begin(&run, reader->perf, &reader->cursor, &step->fields.stamp))
		return;
	count = rs_perf_take_plain_samples(reader->fast_path, &run, step->event.stream,
					   reader->reorder, reader->stats, stats_of(step));
	if (!count)
		return;
	perf_run_end(&run, &reader->cursor, &reader->progress);
	reader->stats->samples += count;
	stats_of(step)->records += count;
	step->event.time = reader->progress.reached;
	mark_time(step);
}

bool rs_perf_take_record(PerfReader *reader, PerfRecord *record)
{
	const Perf *perf = reader->perf;
	bool is_sample = record->type == PERF_RECORD_SAMPLE, sound;
	Step step;

	/* Zeroing the whole struct would cost a tenth of the time. */
	step.reader = reader;
	step.misc = record->misc;
	step.event = (RsEvent){ 0 };
	step.counted = false;
	reader->stats->samples += is_sample;
	if (!(is_sample ? rs_perf_read_sample(perf, record, &step.fields) :
			  rs_perf_read_sample_id(perf, record, &step.fields)))
		return false;
	if (is_sample && !step.fields.attr) {
		reader->stats->unknown_records++;
		return true;
	}
	if (!set_stream(&step))
		return false;
	step.event.type =
		is_sample ? step.fields.attr->event_type : perf->record_types[record->type];
	if (!is_sample)
		step.body = rs_reader_of_memory(record->body, record->size, perf->swap);
	reader->stats->type_counts[step.event.type]++;
	stats_of(&step)->records++;

	sound = is_sample ? take_sample(&step) : take_other(&step, record->type);
	if (is_sample)
		rs_stats_note_writer(stats_of(&step), step.event.tid);
	if (!step.counted && wants(&step, RS_EVENT_GENERIC))
		add(&step, &step.event, RS_EVENT_GENERIC, 0);
	else if (!step.counted && wants(&step, RS_EVENT_WRITER))
		rs_reorder_add_writer(reader->reorder, &step.event);
	if (sound && is_sample && step.fields.attr->has_format)
		take_fast_path(&step);
	return sound;
}
