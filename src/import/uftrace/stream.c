// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One stream for the whole recording. It merges the tasks' files, the kernel's pages and perf's
 * records, because each needs the others: the kernel counts its depths from the user call that it
 * was entered in, and only the kernel and perf know a task's CPU.
 */
#include "base/heap.h"
#include "import/uftrace/private.h"

#define VIEWS_BUDGET (8 << 20)
#define SMALLEST_VIEW 1024
#define LARGEST_VIEW (64 << 10)

typedef enum {
	FROM_TASK,
	FROM_PAGES,
	FROM_PERF,
} InputKind;

typedef struct {
	RsHeapItem item; /* by the time of its next record */
	InputKind kind;
} Input;

typedef struct {
	Input input;
	UftraceCursor cursor;
	bool has_started;
	bool is_after_gap; /* none of its open calls is known to go on */
	uint16_t cpu;
	uint32_t user_depth, kernel_depth; /* the calls that are open */
	uint32_t cut_depth; /* kernel calls that were open at a user record, and so ended there */
	const RsWindow *window;
	int64_t *entry_times; /* by depth; 0 if not known */
	uint32_t capacity;
} Task;

typedef struct {
	Input input;
	void *reader;
	RsBlock block;
	size_t next;
} Pages;

typedef struct {
	Input input;
	UftracePerfCursor cursor;
	uint16_t cpu;
} Perf;

typedef struct {
	Pages pages;
	Perf perf;
	int64_t first_time, last_time; /* of the records that are not in its pages */
} Cpu;

typedef struct {
	RsPool *pool;
	const Uftrace *uftrace;
	const RsStream *stream;
	RsStreamOptions options;
	RsStreamStats *stats;
	Task *tasks;
	RsMap task_ids; /* by tid: the index plus one */
	Cpu *cpus;
	unsigned int n_cpus;
	RsHeap inputs;
	bool has_started;
	int64_t sent_up_to;
	/* These last for one fill. */
	RsBlock *block;
	RsWorkspace *workspace;
	size_t used;
} Reader;

static void queue(Reader *reader, Input *input, int64_t time)
{
	input->item.key = time;
	rs_heap_add(&reader->inputs, &input->item);
}

static void put(Reader *reader, const RsEvent *event)
{
	RsBlock *block = reader->block;
	uint8_t *data =
		rs_scratch_reserve(&block->data, reader->used + rs_round_up(event->size, 8) + 1);
	RsEvent *events = rs_scratch_reserve(&block->storage, (block->count + 1) * sizeof(*event));

	if (event->size)
		memcpy(data + reader->used, event->payload, event->size);
	reader->used += rs_round_up(event->size, 8);
	events[block->count++] = *event;
}

/* Sends an event as its own kind if that is wanted, or else as a plain record if that is. */
static void send(Reader *reader, RsEvent *event)
{
	const RsStreamOptions *options = &reader->options;

	if (event->kind == RS_EVENT_GENERIC || !(options->kinds & RS_KIND(event->kind))) {
		if (event->flags & RS_EVENT_SECOND)
			return;
		event->flags &= ~RS_EVENT_AFTER_GAP;
		event->kind = rs_decoder_wanted_kind(&(RsEventDecoder){ .kind = RS_EVENT_GENERIC },
						     event->type, options);
	}
	if (event->kind != RS_EVENT_KINDS)
		put(reader, event);
}

/* Sets the CPU and stream of an event that is not from a page, and counts it. */
static void set_stream(Reader *reader, RsEvent *event, uint16_t cpu)
{
	unsigned int index = cpu == RS_NO_CPU ? 0 : 1 + cpu;

	event->cpu = cpu;
	event->stream = (uint16_t)(reader->stream->index + index);
	if (event->kind == RS_EVENT_LOSS || (event->flags & RS_EVENT_SECOND))
		return;
	reader->stats[index].records++;
	reader->stats[index].type_counts[event->type]++;
	reader->stats->last_time = MAX(reader->stats->last_time, event->time);
	if (index) {
		reader->cpus[cpu].first_time = MIN(reader->cpus[cpu].first_time, event->time);
		reader->cpus[cpu].last_time = MAX(reader->cpus[cpu].last_time, event->time);
	}
}

static Task *find_task(const Reader *reader, int32_t tid)
{
	uint32_t id = rs_map_find(&reader->task_ids, (uint64_t)tid);

	return id ? &reader->tasks[id - 1] : NULL;
}

/* Any gap in a task's user records, even a cut by `import --time`, ends all of its open calls. */
static void send_call(Reader *reader, Task *task, RsEvent *event)
{
	const RsBuffer *buffer = reader->stream->buffer;

	if (event->call.depth >= RS_MAX_DEPTH) {
		event->kind = RS_EVENT_GENERIC;
		send(reader, event);
		return;
	}
	if (buffer->windows) {
		const RsWindow *window = rs_buffer_has_time(buffer, event->time) ?
						 rs_buffer_window_from(buffer, event->time) :
						 NULL;

		task->is_after_gap |= window != task->window;
		task->window = window;
	}
	if (task->is_after_gap) {
		event->flags |= RS_EVENT_AFTER_GAP;
		event->call.kept = 0;
	}
	task->is_after_gap = false;
	send(reader, event);
}

static uint32_t in_order32(const Reader *reader, uint32_t value)
{
	return rs_load32((const uint8_t *)&value, reader->uftrace->swap);
}

static uint64_t in_order64(const Reader *reader, uint64_t value)
{
	return rs_load64((const uint8_t *)&value, reader->uftrace->swap);
}

/* Returns the payload's size: an exit whose entry was not seen has no times. */
static uint32_t describe_call(const Reader *reader, Task *task, UftracePayload *payload)
{
	const UftraceRecord *record = &task->cursor.record;
	int64_t entered;

	RS_RESERVE(task->entry_times, task->capacity, record->depth + 1);
	entered = record->type == UFTRACE_EXIT ? task->entry_times[record->depth] : 0;
	task->entry_times[record->depth] = record->type == UFTRACE_EXIT ? 0 : record->time;
	payload->function = in_order64(reader, record->address);
	payload->depth = in_order32(reader, record->depth);
	payload->entered = in_order64(reader, (uint64_t)entered);
	payload->left = in_order64(reader, (uint64_t)record->time);
	return entered ? offsetof(UftracePayload, left) + sizeof(payload->left) :
			 offsetof(UftracePayload, entered);
}

/*
 * A user record ends any deeper open calls, which have no exit after longjmp() or exec. It ends
 * kernel calls too: without a vDSO, its timestamp is read inside a system call.
 */
static void send_user_call(Reader *reader, Task *task, RsEvent *event)
{
	const UftraceRecord *record = &task->cursor.record;
	uint32_t open = record->depth + (record->type == UFTRACE_EXIT);

	event->kind = record->type == UFTRACE_EXIT ? RS_EVENT_CALL_EXIT : RS_EVENT_CALL_ENTRY;
	event->call.address = record->address;
	event->call.depth = record->depth;
	event->call.kept = (uint16_t)open;
	event->call.is_user = true;
	if (task->kernel_depth > task->cut_depth || task->user_depth > open)
		event->flags |= RS_EVENT_AFTER_GAP;
	task->cut_depth = task->kernel_depth;
	task->user_depth = record->depth + (record->type == UFTRACE_ENTRY);
	send_call(reader, task, event);
}

static void take_user_record(Reader *reader, Task *task)
{
	const UftraceRecord *record = &task->cursor.record;
	UftracePayload payload = { .tid = in_order32(reader, (uint32_t)task->cursor.task->tid) };
	RsEvent event = { .time = record->time,
			  .payload = (const uint8_t *)&payload,
			  .tid = task->cursor.task->tid,
			  .type = reader->uftrace->types[record->type] };
	const char *name;

	set_stream(reader, &event, task->cpu);
	if (record->type != UFTRACE_EVENT) {
		event.size = describe_call(reader, task, &payload);
		send_user_call(reader, task, &event);
		return;
	}
	name = g_hash_table_lookup(reader->uftrace->event_names,
				   GUINT_TO_POINTER((unsigned int)record->address));
	if (name)
		g_strlcpy(payload.name, name, sizeof(payload.name));
	else
		g_snprintf(payload.name, sizeof(payload.name), "%u", (unsigned int)record->address);
	event.size = sizeof(payload);
	send(reader, &event);
}

static bool advance_task(Reader *reader, Task *task)
{
	UftraceCursor *cursor = &task->cursor;
	uint64_t before = cursor->offset;
	bool found;

	do {
		found = rs_uftrace_advance(cursor);
		if (cursor->record.follows_damage || cursor->record.type == UFTRACE_LOST) {
			task->is_after_gap = true;
			task->user_depth = 0;
			g_clear_pointer(&task->entry_times, g_free);
			task->capacity = 0;
		}
	} while (found && cursor->record.type == UFTRACE_LOST);
	reader->block->stored_size += cursor->offset - before;
	return found;
}

/* A task's file is first opened when its time comes. */
static void take_from_task(Reader *reader, Task *task)
{
	if (task->has_started)
		take_user_record(reader, task);
	task->has_started = true;
	if (advance_task(reader, task))
		queue(reader, &task->input, task->cursor.record.time);
}

static void send_kernel_call(Reader *reader, Task *task, RsEvent *event)
{
	uint32_t depth = event->call.depth;
	bool is_exit = event->kind == RS_EVENT_CALL_EXIT, was_cut = depth < task->cut_depth;

	task->kernel_depth = depth + !is_exit;
	task->cut_depth = MIN(task->cut_depth, depth);
	if (is_exit && was_cut) {
		event->kind = RS_EVENT_GENERIC;
		send(reader, event);
		return;
	}
	event->call.depth = task->user_depth + depth - task->cut_depth;
	event->call.kept = (uint16_t)task->user_depth;
	send_call(reader, task, event);
}

static void advance_pages(Reader *reader, Pages *pages)
{
	while (pages->next == pages->block.count && !pages->block.is_last) {
		rs_page_stream_class.fill(pages->reader, &pages->block, reader->workspace);
		reader->block->stored_size += pages->block.stored_size;
		pages->next = 0;
	}
	if (pages->next < pages->block.count)
		queue(reader, &pages->input, rs_block_events(&pages->block)[pages->next].time);
}

static void take_from_pages(Reader *reader, Pages *pages)
{
	RsEvent *event = &rs_block_events(&pages->block)[pages->next++];
	Task *task = find_task(reader, event->tid);

	if (RS_KIND(event->kind) & RS_KINDS_CALL) {
		if (task) {
			task->cpu = event->cpu;
			send_kernel_call(reader, task, event);
		} else {
			send(reader, event);
		}
	} else if (event->kind == RS_EVENT_SWITCH) {
		task = find_task(reader, event->change.next_tid);
		if (task)
			task->cpu = event->cpu;
		send(reader, event);
	} else {
		put(reader, event);
	}
	advance_pages(reader, pages);
}

static void advance_perf(Reader *reader, Perf *perf)
{
	uint64_t before = perf->cursor.offset;

	if (rs_uftrace_advance_perf(&perf->cursor))
		queue(reader, &perf->input, perf->cursor.event.time);
	reader->block->stored_size += perf->cursor.offset - before;
}

static void take_from_perf(Reader *reader, Perf *perf)
{
	const RsEventType *switches = rs_source_type(reader->stream->buffer->source,
						     reader->uftrace->types[UFTRACE_SWITCH]);
	RsEvent event = perf->cursor.event;
	Task *task = find_task(reader, event.tid);

	event.payload = (const uint8_t *)perf->cursor.comm;
	set_stream(reader, &event, perf->cpu);
	if (task)
		task->cpu = perf->cpu;
	if (event.kind == RS_EVENT_SWITCH)
		event.kind = switches->kind;
	if (event.kind == RS_EVENT_LOSS)
		put(reader, &event);
	else
		send(reader, &event);
	advance_perf(reader, perf);
}

static void start(Reader *reader)
{
	const GPtrArray *tasks = reader->uftrace->recorded_tasks;
	int64_t *first_time = &reader->stats->first_time;

	reader->has_started = true;
	for (unsigned int i = 0; i < reader->n_cpus; i++) {
		Cpu *cpu = &reader->cpus[i];
		const RsEvent *event = &cpu->perf.cursor.event;

		advance_pages(reader, &cpu->pages);
		advance_perf(reader, &cpu->perf);
		*first_time = MIN(*first_time, cpu->pages.block.first_time);
		if (event->kind == RS_EVENT_LOSS)
			*first_time = MIN(*first_time, event->loss.until);
		else if (event->time != RS_BEFORE_ALL_TIME)
			*first_time = MIN(*first_time, event->time);
	}
	for (unsigned int i = 0; i < tasks->len; i++) {
		Task *task = &reader->tasks[i];
		int64_t time = task->cursor.task->first_time;

		*first_time = MIN(*first_time, time);
		/* One that has no records may still have damage to report. */
		queue(reader, &task->input, time == RS_AFTER_ALL_TIME ? RS_BEFORE_ALL_TIME : time);
	}
}

static void finish(Reader *reader)
{
	for (unsigned int i = 0; i < reader->n_cpus; i++) {
		RsStreamStats *stats = &reader->stats[1 + i];

		stats->first_time = MIN(stats->first_time, reader->cpus[i].first_time);
		stats->last_time = MAX(stats->last_time, reader->cpus[i].last_time);
		stats->truncated |= reader->cpus[i].perf.cursor.is_cut;
		reader->stats->last_time = MAX(reader->stats->last_time, stats->last_time);
	}
	reader->sent_up_to = reader->stats->last_time;
}

static void fill_block(void *data, RsBlock *block, RsWorkspace *workspace)
{
	Reader *reader = data;
	const uint8_t *payload;

	reader->block = block;
	reader->workspace = workspace;
	reader->used = block->count = block->stored_size = 0;
	if (!reader->has_started)
		start(reader);
	for (size_t left = reader->options.block_size / sizeof(RsEvent);
	     left && reader->inputs.count; left--) {
		Input *input = rs_heap_take(&reader->inputs);

		reader->sent_up_to = MAX(reader->sent_up_to, input->item.key);
		if (input->kind == FROM_TASK)
			take_from_task(reader, (Task *)input);
		else if (input->kind == FROM_PAGES)
			take_from_pages(reader, (Pages *)input);
		else
			take_from_perf(reader, (Perf *)input);
	}
	/* The buffer may move while it grows, so the payload pointers are set last. */
	payload = block->data.bytes;
	for (size_t i = 0; i < block->count; i++) {
		rs_block_events(block)[i].payload = payload;
		payload += rs_round_up(rs_block_events(block)[i].size, 8);
	}
	block->is_last = !reader->inputs.count;
	if (block->is_last)
		finish(reader);
	block->first_time = reader->stats->first_time;
	block->last_time = reader->sent_up_to;
}

static size_t share_of_views(unsigned int sharers)
{
	return CLAMP(VIEWS_BUDGET / MAX(sharers, 1), SMALLEST_VIEW, LARGEST_VIEW);
}

static void open_cpu(Reader *reader, uint16_t number)
{
	const Uftrace *uftrace = reader->uftrace;
	RsStreamOptions options = reader->options;
	RsStreamStats *stats = &reader->stats[1 + number];
	size_t share = share_of_views(4 * reader->n_cpus);

	options.kinds |= RS_KINDS_CALL | RS_KIND(RS_EVENT_SWITCH);
	options.block_size = share;
	reader->cpus[number] = (Cpu){
		.pages = { .input.kind = FROM_PAGES,
			   .reader = rs_page_stream_class.open(
				   rs_capture_stream(uftrace->ftrace->capture,
						     reader->stream->index + 1 + number),
				   &options, stats) },
		.perf = { .input.kind = FROM_PERF,
			  .cursor = { .uftrace = uftrace,
				      .stats = stats,
				      .view = { .file = &g_array_index(uftrace->perf_files,
								       RsMember, number),
						.capacity = share },
				      .event.time = RS_BEFORE_ALL_TIME },
			  .cpu = number },
		.first_time = RS_AFTER_ALL_TIME,
		.last_time = RS_BEFORE_ALL_TIME,
	};
	rs_pool_add(reader->pool, reader->cpus[number].pages.reader, rs_page_stream_class.close);
	RS_POOL_ADD(reader->pool, &reader->cpus[number].pages.block, rs_block_clear);
	rs_pool_add_growing(reader->pool, &reader->cpus[number].perf.cursor.view.bytes);
}

static void *open_reader(const RsStream *stream, const RsStreamOptions *options,
			 RsStreamStats *stats)
{
	const Uftrace *uftrace = ((const UftraceStream *)stream)->uftrace;
	const GPtrArray *tasks = uftrace->recorded_tasks;
	unsigned int n_cpus = stream->buffer->source->n_cpus;
	RsPool *pool = rs_pool_new();
	Reader *reader = RS_POOL_NEW(pool, Reader, 1);

	*reader = (Reader){ .pool = pool,
			    .uftrace = uftrace,
			    .stream = stream,
			    .options = *options,
			    .stats = stats,
			    .tasks = RS_POOL_NEW(pool, Task, tasks->len),
			    .cpus = RS_POOL_NEW(pool, Cpu, n_cpus),
			    .n_cpus = n_cpus,
			    .sent_up_to = RS_BEFORE_ALL_TIME };
	RS_POOL_ADD(pool, &reader->inputs, rs_heap_clear);
	rs_pool_init_map(pool, &reader->task_ids);
	for (unsigned int i = 0; i < tasks->len; i++) {
		const UftraceTask *task = tasks->pdata[i];

		reader->tasks[i] =
			(Task){ .input.kind = FROM_TASK,
				.cursor = rs_uftrace_cursor(uftrace, task,
							    share_of_views(tasks->len), stats),
				.is_after_gap = true,
				.cpu = RS_NO_CPU,
				.user_depth = task->first_depth };
		rs_map_add(&reader->task_ids, (uint64_t)task->tid, i + 1);
		rs_pool_add_growing(pool, &reader->tasks[i].cursor.view.bytes);
		rs_pool_add_growing(pool, &reader->tasks[i].entry_times);
	}
	for (unsigned int cpu = 0; cpu < n_cpus; cpu++)
		open_cpu(reader, (uint16_t)cpu);
	return reader;
}

static void close_reader(void *reader)
{
	rs_pool_free(((Reader *)reader)->pool);
}

const RsStreamClass rs_uftrace_stream_class = { open_reader, fill_block, close_reader, NULL };
