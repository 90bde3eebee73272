// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/fast_path.h"

#define MOST_IDS 65536
#define NEEDED (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW)
#define UNSUITED (PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER)

/* What depends on a sample's id, in one table entry. */
typedef struct {
	uint32_t min_size; /* of the tracepoint's record; 0 if it needs the slow path */
	uint16_t type;
	uint8_t kind; /* RS_EVENT_KINDS if it is only counted */
	uint8_t head_size : 7, has_chain : 1;
} Cut;

struct PerfFastPath {
	const Perf *perf;
	uint64_t first_id, n_ids; /* the kernel numbers the events that perf opens in turn */
	bool wants_writers;
	Cut by_id[];
};

static Cut cut_for(const Perf *perf, const PerfAttr *attr, const RsStreamOptions *options)
{
	const RsEventDecoder *decoder;

	if (!attr->has_format || (attr->sample_type & (NEEDED | UNSUITED)) != NEEDED)
		return (Cut){ 0 };
	decoder = &perf->ftrace->schema.decoders[attr->event_type];
	return (Cut){ rs_decoder_needed_size(decoder, attr->event_type, options), attr->event_type,
		      rs_decoder_wanted_kind(decoder, attr->event_type, options), attr->head.size,
		      (attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0 };
}

PerfFastPath *rs_perf_fast_path_new(const Perf *perf, const RsStreamOptions *options)
{
	const RsMap *ids = &perf->attrs_by_id;
	uint64_t first = UINT64_MAX, last = 0;
	PerfFastPath *cuts;

	if (options->kinds & (RS_KIND(RS_EVENT_GENERIC) | RS_KIND(RS_EVENT_TRACEPOINT_SAMPLE)) ||
	    (perf->follows_tasks && perf->has_switch_tracepoint))
		return NULL;
	for (const RsMapSlot *slot = ids->slots; slot <= ids->slots + ids->mask; slot++) {
		first = slot->id ? MIN(first, slot->key) : first;
		last = slot->id ? MAX(last, slot->key) : last;
	}
	if (perf->sample_id_at < 0)
		first = last = 0;
	if (first > last || last - first >= MOST_IDS)
		return NULL;
	cuts = g_malloc0(sizeof(*cuts) + (size_t)(last - first + 1) * sizeof(Cut));
	*cuts = (PerfFastPath){ perf, first, last - first + 1,
				options->kinds & RS_KIND(RS_EVENT_WRITER) };
	for (uint64_t i = 0; i < cuts->n_ids; i++) {
		uint32_t number = perf->sample_id_at < 0 ? 1 : rs_map_find(ids, first + i);

		if (number)
			cuts->by_id[i] = cut_for(perf, perf_attr(perf, number - 1), options);
	}
	return cuts;
}

/* The tracepoint's record in the next sample, or NULL if that does not hold all of it. */
RS_HOT_INLINE const uint8_t *find_raw(const PerfRun *run, Cut cut, uint32_t *raw_size)
{
	size_t at = PERF_HEADER_SIZE + (size_t)cut.head_size, size = run->next_size;

	if (cut.has_chain) {
		if (at + 8 > size || rs_load64(run->at + at, false) > size)
			return NULL;
		at += 8 + 8 * (size_t)rs_load64(run->at + at, false);
	}
	if (!cut.min_size || at + 4 > size)
		return NULL;
	*raw_size = rs_load32(run->at + at, false);
	return *raw_size >= cut.min_size && *raw_size <= size - at - 4 ? run->at + at + 4 : NULL;
}

uint64_t rs_perf_take_plain_samples(const PerfFastPath *cuts, PerfRun *run, uint16_t stream,
				    RsReorder *reorder, RsStreamStats *stats,
				    RsStreamStats *cpu_stats)
{
	const RsSchema *schema = &cuts->perf->ftrace->schema;
	const RsCommonFields common = schema->common;
	const int id_at = cuts->perf->sample_id_at;
	PerfRun walk = *run; /* a copy can stay in registers */
	uint64_t *type_counts = stats->type_counts, count = 0;
	int32_t writer = 0; /* a tid that the tracker will know by then */

	if (id_at >= walk.head.size)
		return 0;
	for (; perf_run_has_next(&walk); perf_run_pass(&walk), count++) {
		const uint8_t *body = walk.at + PERF_HEADER_SIZE, *raw;
		uint64_t index = id_at < 0 ? 0 : rs_load64(body + id_at, false) - cuts->first_id;
		Cut cut = index < cuts->n_ids ? cuts->by_id[index] : (Cut){ 0 };
		uint32_t size;
		int32_t tid;

		raw = find_raw(&walk, cut, &size);
		if (!raw)
			break;
		/* The sample's own tid lies just before its time. */
		tid = rs_read_tid(&common.pid, raw);
		if ((uint32_t)tid != rs_load32(body + walk.head.time - 4, false))
			break;
		if (cut.kind != RS_EVENT_KINDS) {
			RsEvent *event = rs_reorder_draft(reorder, size);

			*event = (RsEvent){ .time = (int64_t)walk.next_time,
					    .payload = raw,
					    .size = size,
					    .tid = tid,
					    .type = cut.type,
					    .stream = stream,
					    .cpu = (uint16_t)walk.cpu,
					    .kind = cut.kind,
					    .flags = rs_read_context(&common, raw) };
			if (rs_decoder_decode(&schema->decoders[cut.type], &schema->states,
					      event) != RS_RECORD_DECODED)
				break;
			writer = event->kind == RS_EVENT_SWITCH ? event->change.next_tid : tid;
			memcpy(rs_reorder_keep(reorder, event), raw, size);
		} else if (G_UNLIKELY(tid != writer) && cuts->wants_writers) {
			rs_reorder_add_writer(reorder, &(RsEvent){ .time = (int64_t)walk.next_time,
								   .tid = writer = tid,
								   .type = cut.type,
								   .stream = stream,
								   .cpu = (uint16_t)walk.cpu });
		}
		rs_stats_note_size(stats, cut.type, size);
		type_counts[cut.type]++;
		rs_stats_note_writer(cpu_stats, tid);
	}
	*run = walk;
	return count;
}
