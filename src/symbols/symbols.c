// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symbols.h"

#include "base/limits.h"
#include "symbols/unwind.h"

#define DEEPEST_TRACER 16
/* ftrace writes this in place of an address in one of its trampolines, which may be freed. */
#define TRAMPOLINE_MARKER 0x7fffffff

RsSymbols *rs_symbols_new(const RsCapture *capture, const RsSymbolOptions *options)
{
	RsPool *pool = rs_pool_new();
	RsSymbols *symbols = RS_POOL_NEW(pool, RsSymbols, 1);

	symbols->pool = pool;
	symbols->capture = capture;
	symbols->options = options;
	rs_pool_add_growing(pool, &symbols->frames);
	rs_functions_init(RS_POOL_ADD(pool, &symbols->functions, rs_functions_clear));
	symbols->kernel_label = rs_symbols_label(symbols, RS_KERNEL_MODULE);
	symbols->interrupt_label = rs_symbols_label(symbols, "[interrupt]");
	symbols->trampoline =
		rs_functions_add(&symbols->functions, "return_to_handler", RS_KERNEL_MODULE, false);
	symbols->kernels = RS_POOL_NEW(pool, RsKernel *, capture->sources->len);
	symbols->kernel_addresses = RS_POOL_NEW(pool, RsMap, capture->sources->len);
	for (unsigned int i = 0; i < capture->sources->len; i++) {
		symbols->kernels[i] = RS_POOL_ADD(
			pool, rs_kernel_new(capture, rs_capture_source(capture, i), options),
			rs_kernel_free);
		rs_pool_init_map(pool, &symbols->kernel_addresses[i]);
	}
	symbols->processes = rs_processes_new(pool, capture, options, &symbols->functions);
	return symbols;
}

void rs_symbols_free(RsSymbols *symbols)
{
	if (symbols)
		rs_pool_free(symbols->pool);
}

void rs_symbols_choose_boot(RsSymbols *symbols, const RsReading *reading)
{
	for (unsigned int i = 0; i < reading->capture->buffers->len; i++) {
		const RsBuffer *buffer = rs_capture_buffer(reading->capture, i);

		if (buffer->last_boot && reading->plans[i].on_timeline)
			rs_kernel_set_last_boot(symbols->kernels[buffer->source->index],
						buffer->last_boot);
	}
}

static bool is_padding(const char *name)
{
	return g_str_has_prefix(name, "__pfx_") || g_str_has_prefix(name, "__cfi_");
}

RsFunctionId rs_symbols_resolve_new(RsSymbols *symbols, unsigned int source, uint64_t address,
				    bool is_return)
{
	RsFunctionId id = rs_kernel_resolve(symbols->kernels[source], &symbols->functions, address,
					    is_return);

	/* Padding makes no calls, so an interrupt arrived at a function's first byte. */
	if (is_return && is_padding(rs_symbols_get(symbols, id)->name))
		return rs_symbols_in_kernel(symbols, source, address, false);
	rs_map_add(&symbols->kernel_addresses[source], address - is_return, id);
	return id;
}

/* The state while one event's stack is resolved. */
typedef struct {
	RsSymbols *symbols;
	const RsSource *source;
	RsProcess *process;
	int32_t pid;
	uint32_t first; /* where its frames start */
	bool in_kernel; /* the last frame was the kernel's */
	bool has_kernel_frames;
	RsModule *innermost;
	const RsMappedRange *range; /* of the last user frame */
} Walk;

static void append(RsSymbols *symbols, RsFunctionId id)
{
	RS_RESERVE(symbols->frames, symbols->frame_capacity, symbols->n_frames + 1);
	symbols->frames[symbols->n_frames++] = id;
}

static void leave_kernel(Walk *walk)
{
	if (walk->in_kernel)
		append(walk->symbols, walk->symbols->kernel_label);
	walk->in_kernel = false;
}

static void add_frame(Walk *walk, uint64_t context, uint64_t address, bool is_return)
{
	RsSymbols *symbols = walk->symbols;
	RsModule *module = NULL;
	RsFunctionId id;

	if (!address || symbols->n_frames - walk->first >= RS_MAX_DEPTH)
		return;
	if (context == RS_CONTEXT_KERNEL) {
		if (address == TRAMPOLINE_MARKER)
			return;
		id = rs_symbols_in_kernel(symbols, walk->source->index, address, is_return);
		/* While function_graph is on, its trampoline stands in for return addresses. */
		if (is_return && id == symbols->trampoline)
			return;
		walk->in_kernel = walk->has_kernel_frames = true;
	} else if (G_UNLIKELY(walk->source->named_code) &&
		   rs_named_code_find(walk->source->named_code, address)) {
		leave_kernel(walk);
		id = rs_symbols_in_kernel(symbols, walk->source->index, address, false);
	} else if (context == RS_CONTEXT_USER) {
		leave_kernel(walk);
		id = rs_process_resolve(walk->process, walk->source, address, is_return,
					&walk->range);
		module = walk->range ? walk->range->module : NULL;
	} else {
		leave_kernel(walk);
		/* A guest's or a hypervisor's addresses mean nothing in the host's lists. */
		id = rs_functions_add_address(&symbols->functions, address, "[guest]");
	}
	if (symbols->n_frames == walk->first)
		walk->innermost = module;
	append(symbols, id);
}

/* Uses the stored stack, unless the binaries that the user now gives unwind further. */
static size_t unwind(const Walk *walk, const RsSample *sample, uint64_t *frames)
{
	const RsSymbolOptions *options = walk->symbols->options;
	const RsSymbolCache *stored = walk->symbols->capture->findings;
	uint64_t hash = stored || options->findings ? rs_symbol_cache_hash(walk->pid, sample) : 0;
	size_t count = rs_symbol_cache_find_stack(stored, hash, frames);

	if (!count || options->paths.symfs || options->paths.path_maps) {
		size_t found =
			rs_unwind(sample, rs_process_locate, walk->process, frames, RS_MAX_DEPTH);

		count = found >= count ? found : rs_symbol_cache_find_stack(stored, hash, frames);
	}
	rs_symbol_cache_add_stack(options->findings, hash, frames, count);
	return count;
}

static void walk_sample(Walk *walk, const RsSample *sample)
{
	uint64_t unwound[RS_MAX_DEPTH], context = RS_CONTEXT_USER;
	size_t n_unwound = 0, n_user = 0;
	bool is_return = false;

	for (uint32_t i = 0; sample->register_mask && i < sample->n_frames; i++) {
		context = sample->words[i] >= RS_CONTEXT_LOWEST ? sample->words[i] : context;
		n_user += context == RS_CONTEXT_USER && sample->words[i] < RS_CONTEXT_LOWEST;
	}
	if (sample->register_mask && n_user <= 1)
		n_unwound = unwind(walk, sample, unwound);

	context = RS_CONTEXT_USER;
	for (uint32_t i = 0; i < sample->n_frames; i++) {
		uint64_t word = sample->words[i];

		/* A context's first address is where it stopped, not a return address. */
		if (word >= RS_CONTEXT_LOWEST)
			context = word;
		else if (context != RS_CONTEXT_USER || !n_unwound)
			add_frame(walk, context, word, is_return);
		is_return = word < RS_CONTEXT_LOWEST;
	}
	for (size_t i = 0; i < n_unwound; i++)
		add_frame(walk, RS_CONTEXT_USER, unwound[i], i > 0);
}

static void walk_stack_record(Walk *walk, const RsEvent *event)
{
	const RsEventType *type = rs_source_type(walk->source, event->type);

	/* The kernel's innermost frame is a return address too: into the function that traced. */
	for (size_t i = 0; i < event->sample.n_frames; i++)
		add_frame(walk, type->is_user_stack ? RS_CONTEXT_USER : RS_CONTEXT_KERNEL,
			  rs_field_unsigned(&type->stack, event->payload + i * type->stack.size),
			  i > 0 || !type->is_user_stack);
}

const RsFunctionId *rs_skip_tracer_frames(const RsSymbols *symbols, const RsFunctionId *frames)
{
	const RsFunctionId *first = frames;

	for (size_t i = 0; i < DEEPEST_TRACER && frames[i] && frames[i] != symbols->kernel_label;
	     i++) {
		RsFrameRole role = rs_functions_role(&symbols->functions, frames[i]);

		/* The interrupt may have arrived while the tracer was recording another event. */
		if (role == RS_FRAME_INTERRUPT_ENTRY)
			break;
		if (role == RS_FRAME_TRACER)
			first = frames + i + 1;
	}
	return *first == symbols->kernel_label ? first + 1 : first;
}

/*
 * Strips the tracer's frames from a tracepoint's stack. Timer samples keep them as real overhead.
 */
static uint32_t first_shown(const Walk *walk, const RsEvent *event)
{
	const RsFunctionId *frames = walk->symbols->frames, *first;

	if (!walk->has_kernel_frames ||
	    (event->kind != RS_EVENT_STACK && event->kind != RS_EVENT_TRACEPOINT_SAMPLE))
		return walk->first;
	first = rs_skip_tracer_frames(walk->symbols, frames + walk->first);
	return (uint32_t)(first - frames);
}

static void resolve_stack(RsSymbols *symbols, RsEvent *event)
{
	Walk walk = { .symbols = symbols,
		      .source = rs_event_source(symbols->capture, event),
		      .process = rs_processes_find(symbols->processes, event->sample.pid),
		      .pid = event->sample.pid,
		      .first = symbols->n_frames };

	if (event->kind == RS_EVENT_STACK)
		walk_stack_record(&walk, event);
	else
		walk_sample(&walk, (const RsSample *)(const void *)event->payload);
	leave_kernel(&walk);
	append(symbols, 0);
	event->sample.resolved = first_shown(&walk, event);
	symbols->samples++;
	if (walk.innermost)
		walk.innermost->samples++;
}

static void forget_addresses(RsSymbols *symbols, unsigned int source)
{
	RsMap *addresses = &symbols->kernel_addresses[source];

	if (addresses->count) {
		rs_map_clear(addresses);
		rs_map_init(addresses);
	}
}

static void take_map(RsSymbols *symbols, const RsEvent *event)
{
	unsigned int source = rs_event_source(symbols->capture, event)->index;

	if (event->map.change != RS_MAP_KERNEL && event->map.change != RS_MAP_KERNEL_SYMBOL) {
		rs_processes_map(symbols->processes, event);
		return;
	}
	rs_kernel_map(symbols->kernels[source], event->map.change,
		      (const RsMapping *)(const void *)event->payload);
	/* New code may lie where other code lay. */
	forget_addresses(symbols, source);
}

static void take(RsSymbols *symbols, RsEvent *event, RsKindSet kinds)
{
	if (RS_KIND(event->kind) & RS_KINDS_WITH_STACK & kinds)
		resolve_stack(symbols, event);
	else if (event->kind == RS_EVENT_MAP)
		take_map(symbols, event);
}

void rs_symbols_consume(RsSymbols *symbols, const RsBatch *batch, RsKindSet kinds)
{
	if (!(batch->kinds & ((RS_KINDS_WITH_STACK & kinds) | RS_KIND(RS_EVENT_MAP))))
		return;
	symbols->n_frames = 0;
	for (size_t i = 0; i < batch->count; i++)
		take(symbols, batch->events[i], kinds);
}

RsEvent rs_symbols_take(RsSymbols *symbols, const RsEvent *event)
{
	RsEvent resolved = *event;

	symbols->n_frames = 0;
	take(symbols, &resolved, RS_KINDS_WITH_STACK);
	return resolved;
}

void rs_symbols_rewind(RsSymbols *symbols)
{
	rs_processes_rewind(symbols->processes);
	for (unsigned int i = 0; i < symbols->capture->sources->len; i++) {
		rs_kernel_rewind(symbols->kernels[i]);
		forget_addresses(symbols, i);
	}
}

void rs_symbols_add_health(const RsSymbols *symbols, RsHealth *health)
{
	for (unsigned int i = 0; i < symbols->capture->sources->len; i++)
		rs_kernel_add_health(symbols->kernels[i], health);
	rs_processes_add_health(symbols->processes, health);
}
