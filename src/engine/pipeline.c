// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/pipeline.h"

#include <stdatomic.h>

#include "engine/stage_time.h"

#define PARCELS 32
#define MESSAGES (2 * PARCELS)
/* Waking a thread is costly, so a stage that sleeps is left until it has this many to go on with.
 */
#define MESSAGES_TO_WAKE_FOR 16

typedef struct {
	RsBatchRoom room;
	GArray *changes; /* of the tasks, since the parcel before */
	uint64_t free_at; /* it may be filled again once this many messages have been taken */
} Parcel;

typedef struct {
	enum {
		BATCH,
		NEXT_BLOCK,
		CALL,
		END_OF_RUN
	} kind;
	int64_t end; /* of the reading, so far */
	union {
		const Parcel *parcel;
		struct {
			unsigned int stream;
			uint64_t stored_size;
		};
		struct {
			void (*call)(void *data);
			void *data;
		};
	};
} Message;

struct RsPipeline {
	RsPipelineOptions options;
	RsDecodePool *pool;
	GThread *thread; /* or NULL */
	RsWorkspace callers_workspace, threads_workspace;
	atomic_bool is_stopped;
	bool is_timed;
	double ahead_seconds, behind_seconds;

	/* The run under way. The thread ends on one without `work`. */
	bool (*work)(void *data);
	void *work_data;
	bool is_on_thread, has_succeeded;
	RsTally runs;

	Message ring[MESSAGES];
	RsTally sent, taken;

	/* The rest belongs to the stage ahead. */
	RsReading reading; /* which shares its arrays with the other */
	RsTasks *tasks;
	Parcel *parcels;
	unsigned int n_parcels, filling;
	uint64_t called_at;
};

RsPipeline *rs_pipeline_new(const RsPipelineOptions *options)
{
	RsPipeline *pipeline = g_new0(RsPipeline, 1);

	pipeline->options = *options;
	pipeline->is_timed = options->jobs == 1 && rs_stages_are_timed();
	pipeline->reading = *options->reading;
	pipeline->tasks = options->has_thread ? rs_tasks_new_ahead(options->tasks) : options->tasks;
	pipeline->n_parcels = options->has_thread ? PARCELS : 1;
	/* In one piece they can have huge pages, which spares a short read hundreds of faults. */
	pipeline->parcels = rs_alloc_large(pipeline->n_parcels * sizeof(Parcel));
	for (unsigned int i = 0; i < pipeline->n_parcels; i++) {
		rs_batch_room_init(&pipeline->parcels[i].room);
		pipeline->parcels[i].changes = g_array_new(FALSE, FALSE, sizeof(RsTaskChange));
		pipeline->parcels[i].free_at = 0;
	}
	return pipeline;
}

void rs_pipeline_free(RsPipeline *pipeline)
{
	for (unsigned int i = 0; i < pipeline->n_parcels; i++) {
		rs_batch_room_clear(&pipeline->parcels[i].room);
		g_array_unref(pipeline->parcels[i].changes);
	}
	g_free(pipeline->parcels);
	if (pipeline->options.has_thread)
		rs_tasks_free(pipeline->tasks);
	g_free(pipeline);
}

RsReading *rs_pipeline_reading(RsPipeline *pipeline)
{
	return &pipeline->reading;
}

RsTasks *rs_pipeline_tasks(RsPipeline *pipeline)
{
	return pipeline->tasks;
}

void rs_pipeline_catch_up(RsPipeline *pipeline)
{
	*pipeline->options.reading = pipeline->reading;
	if (pipeline->options.has_thread)
		rs_tasks_catch_up(pipeline->options.tasks, pipeline->tasks);
}

/* Once the read is stopped, the stage behind only frees the blocks that the other may wait for. */
static void take(RsPipeline *pipeline, const Message *message)
{
	const RsPipelineOptions *options = &pipeline->options;

	if (message->kind == NEXT_BLOCK)
		rs_decode_pool_move_on(pipeline->pool, message->stream);
	if (pipeline->is_stopped)
		return;
	options->reading->end = message->end;
	if (message->kind == BATCH) {
		rs_tasks_apply_changes(options->tasks, message->parcel->changes);
		if (message->parcel->room.batch.count)
			options->consume(options->data, &message->parcel->room.batch);
	} else if (message->kind == CALL) {
		message->call(message->data);
	} else if (message->kind == NEXT_BLOCK &&
		   !options->advance(options->data, message->stored_size)) {
		pipeline->is_stopped = true;
	}
}

/* `count` must have been sent. */
static void await_taken(RsPipeline *pipeline, uint64_t count)
{
	rs_decode_pool_await(pipeline->pool, &pipeline->threads_workspace, &pipeline->taken, count,
			     MIN(count + MESSAGES_TO_WAKE_FOR, pipeline->sent));
}

static void send(RsPipeline *pipeline, Message message)
{
	uint64_t sent = pipeline->sent;

	message.end = pipeline->reading.end;
	if (!pipeline->is_on_thread) {
		double began = rs_stage_clock(pipeline->is_timed);

		take(pipeline, &message);
		pipeline->behind_seconds += rs_stage_clock(pipeline->is_timed) - began;
		return;
	}
	if (sent >= MESSAGES)
		await_taken(pipeline, sent - MESSAGES + 1);
	pipeline->ring[sent % MESSAGES] = message;
	rs_decode_pool_count(pipeline->pool, &pipeline->sent);
}

static RsBatchRoom *send_batch(void *data)
{
	RsPipeline *pipeline = data;
	Parcel *parcel = &pipeline->parcels[pipeline->filling];

	rs_tasks_take_changes(pipeline->tasks, parcel->changes);
	if (!parcel->room.batch.count && !parcel->changes->len)
		return &parcel->room;
	send(pipeline, (Message){ .kind = BATCH, .parcel = parcel });
	if (pipeline->is_on_thread) {
		parcel->free_at = pipeline->sent;
		pipeline->filling = (pipeline->filling + 1) % pipeline->n_parcels;
		parcel = &pipeline->parcels[pipeline->filling];
		await_taken(pipeline, parcel->free_at);
	}
	rs_batch_room_empty(&parcel->room);
	return &parcel->room;
}

RsBatchOutlet rs_pipeline_outlet(RsPipeline *pipeline)
{
	return (RsBatchOutlet){ &pipeline->parcels[pipeline->filling].room, send_batch, pipeline };
}

bool rs_pipeline_next_block(RsPipeline *pipeline, unsigned int stream, RsBlock **block)
{
	*block = rs_decode_pool_next(pipeline->pool,
				     pipeline->is_on_thread ? &pipeline->threads_workspace :
							      &pipeline->callers_workspace,
				     stream);
	send(pipeline, (Message){ .kind = NEXT_BLOCK,
				  .stream = stream,
				  .stored_size = (*block)->stored_size });
	return !pipeline->is_stopped;
}

void rs_pipeline_call(RsPipeline *pipeline, void (*call)(void *data), void *data)
{
	send(pipeline, (Message){ .kind = CALL, .call = call, .data = data });
	pipeline->called_at = pipeline->sent;
}

bool rs_pipeline_await_call(RsPipeline *pipeline)
{
	if (pipeline->is_on_thread)
		await_taken(pipeline, pipeline->called_at);
	return !pipeline->is_stopped;
}

static void *work_ahead(void *data)
{
	RsPipeline *pipeline = data;

	for (uint64_t run = 1;; run++) {
		rs_decode_pool_await(pipeline->pool, &pipeline->threads_workspace, &pipeline->runs,
				     run, run);
		if (!pipeline->work)
			return NULL;
		pipeline->has_succeeded = pipeline->work(pipeline->work_data);
		send(pipeline, (Message){ .kind = END_OF_RUN });
	}
}

static void work_behind(RsPipeline *pipeline)
{
	for (bool is_over = false; !is_over;) {
		uint64_t taken = pipeline->taken;
		const Message *message = &pipeline->ring[taken % MESSAGES];

		rs_decode_pool_await(pipeline->pool, &pipeline->callers_workspace, &pipeline->sent,
				     taken + 1, taken + MESSAGES_TO_WAKE_FOR);
		take(pipeline, message);
		is_over = message->kind == END_OF_RUN;
		rs_decode_pool_count(pipeline->pool, &pipeline->taken);
	}
}

/* It stands still while the thread does the work of another stage. */
static double clock_ahead(const RsPipeline *pipeline)
{
	return rs_stage_clock(pipeline->is_timed) - pipeline->behind_seconds -
	       rs_decode_pool_seconds(pipeline->pool);
}

static void work_alone(RsPipeline *pipeline)
{
	double began = clock_ahead(pipeline);

	pipeline->has_succeeded = pipeline->work(pipeline->work_data);
	send(pipeline, (Message){ .kind = END_OF_RUN });
	pipeline->ahead_seconds += clock_ahead(pipeline) - began;
}

bool rs_pipeline_run(RsPipeline *pipeline, bool (*work)(void *data), void *data)
{
	pipeline->work = work;
	pipeline->work_data = data;
	if (pipeline->thread) {
		pipeline->is_on_thread = true;
		rs_decode_pool_count(pipeline->pool, &pipeline->runs);
		work_behind(pipeline);
		pipeline->is_on_thread = false;
	} else {
		work_alone(pipeline);
	}
	return pipeline->has_succeeded && !pipeline->is_stopped;
}

RsDecodePool *rs_pipeline_open(RsPipeline *pipeline, bool keeps_places)
{
	const RsPipelineOptions *options = &pipeline->options;

	pipeline->pool = rs_decode_pool_new(options->reading, options->decoder, options->jobs,
					    1 + options->has_thread, keeps_places);
	/* Without the thread the work is only slower. */
	if (options->has_thread)
		pipeline->thread = g_thread_try_new("ringside-track", work_ahead, pipeline, NULL);
	return pipeline->pool;
}

void rs_pipeline_close(RsPipeline *pipeline)
{
	if (pipeline->thread) {
		pipeline->work = NULL;
		rs_decode_pool_count(pipeline->pool, &pipeline->runs);
		g_thread_join(g_steal_pointer(&pipeline->thread));
	}
	if (pipeline->is_timed)
		g_log(RS_TIME_DOMAIN, G_LOG_LEVEL_DEBUG,
		      "decoding took %.0f us of CPU time, tracking %.0f us and the passes %.0f us",
		      rs_decode_pool_seconds(pipeline->pool) * G_USEC_PER_SEC,
		      pipeline->ahead_seconds * G_USEC_PER_SEC,
		      pipeline->behind_seconds * G_USEC_PER_SEC);
	g_clear_pointer(&pipeline->pool, rs_decode_pool_free);
	rs_workspace_clear(&pipeline->callers_workspace);
	rs_workspace_clear(&pipeline->threads_workspace);
}
