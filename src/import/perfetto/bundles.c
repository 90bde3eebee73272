// SPDX-License-Identifier: GPL-2.0-or-later
/* Notes where each bundle of ftrace events lies, what it holds, and what is lost before it. */
#include "import/perfetto/index.h"

typedef struct {
	RsIndex *index;
	const RsPacket *packet;
	uint64_t cpu, clock, clock_time, boot_time;
	uint64_t previous_end, last_read;
	bool has_previous_end, follows_loss, has_error, is_described;
	RsWindow times; /* of the first event and the last */
	int64_t first_place; /* the time by which the first is sorted */
} Survey;

RS_DEFINE_ORDER(by_first_time, RsBundle, first_time)
RS_DEFINE_ORDER(by_start, RsWindow, from)

RsLane *rs_lane_new(RsPool *pool)
{
	RsLane *lane = RS_POOL_NEW(pool, RsLane, 1);

	lane->bundles = RS_POOL_ARRAY(pool, RsBundle);
	lane->gaps = RS_POOL_ARRAY(pool, RsWindow);
	lane->first_time = RS_AFTER_ALL_TIME;
	lane->last_time = RS_BEFORE_ALL_TIME;
	return lane;
}

void rs_lane_add_bundle(RsLane *lane, const RsBundle *bundle, RsWindow times)
{
	g_array_append_vals(lane->bundles, bundle, 1);
	lane->first_time = MIN(lane->first_time, times.from);
	lane->last_time = MAX(lane->last_time, times.to);
	lane->size += bundle->size;
}

void rs_lane_sort(RsLane *lane)
{
	g_array_sort(lane->bundles, by_first_time);
	g_array_sort(lane->gaps, by_start);
}

RsLane *rs_index_lane(RsIndex *index, RsFtraceSequence *ftrace, unsigned int cpu)
{
	if (cpu >= ftrace->lanes->len) {
		rs_index_spend(index, (cpu + 1 - ftrace->lanes->len) * sizeof(RsLane *));
		g_ptr_array_set_size(ftrace->lanes, (int)cpu + 1);
	}
	if (!ftrace->lanes->pdata[cpu]) {
		ftrace->lanes->pdata[cpu] = rs_lane_new(index->trace->pool);
		rs_index_spend(index, 4 * sizeof(RsLane));
	}
	index->n_cpus = MAX(index->n_cpus, cpu + 1);
	return ftrace->lanes->pdata[cpu];
}

static RsFtraceSequence *ftrace_of(RsIndex *index, RsSequence *sequence, const RsPacket *packet)
{
	if (!sequence->ftrace) {
		sequence->ftrace = RS_POOL_NEW(index->pool, RsFtraceSequence, 1);
		sequence->ftrace->id = packet->sequence;
		sequence->ftrace->lanes = rs_pool_pointers(index->pool, NULL);
		g_ptr_array_add(index->ftrace, sequence->ftrace);
		rs_index_spend(index, 8 * sizeof(RsFtraceSequence));
	}
	return sequence->ftrace;
}

/* The descriptors come after the events that need them. */
static void describe_events(Survey *survey)
{
	RsWire bundle = survey->packet->content, entry;

	while (rs_wire_each(&bundle, BUNDLE_DESCRIPTOR, &entry))
		rs_layouts_describe(&survey->index->trace->layouts, survey->packet->sequence,
				    entry);
	survey->is_described = true;
}

RS_HOT_INLINE void note_time(Survey *survey, int64_t place, int64_t delay)
{
	survey->first_place = MIN(survey->first_place, place);
	survey->times.from = MIN(survey->times.from, place - delay);
	survey->times.to = MAX(survey->times.to, place - delay);
}

RS_HOT_INLINE bool survey_event(Survey *survey, RsWire message)
{
	RsPerfetto *trace = survey->index->trace;
	const RsLayout *layout;
	RsPlainEvent event;

	if (!rs_plain_event_read(message, &event))
		return false;
	note_time(survey, (int64_t)event.time, (int64_t)event.delay);
	if (G_UNLIKELY(event.number >= RS_TYPED_EVENTS) && !survey->is_described)
		describe_events(survey);
	layout = event.number < RS_TYPED_EVENTS ? trace->layouts.typed[event.number] : NULL;
	if (G_UNLIKELY(!layout) && event.number)
		layout = rs_layouts_meet(&trace->layouts, survey->packet->sequence, event.number,
					 event.payload);
	if (G_UNLIKELY(!layout))
		return true;
	trace->has_part[layout->part] = true;
	if (layout->part == RS_WAKES)
		survey->index->has_bare_wakes |= event.flags == RS_NO_FLAGS;
	else if (layout->part == RS_MARKS)
		rs_map_insert(&survey->index->marker_writers, (uint32_t)event.tid);
	else if (layout->part >= RS_ARMS_TIMER)
		rs_cancels_take(survey->index, layout, &event);
	return true;
}

static bool survey_compact(Survey *survey, RsWire compact)
{
	RsIndex *index = survey->index;
	RsContent *content = &index->scratch;
	RsPerfetto *trace = index->trace;

	content->n_entries = content->n_compacts = 0;
	if (!rs_content_add_compact(content, compact.at, compact))
		return false;
	for (uint32_t i = 0; i < content->n_entries; i++) {
		bool is_switch = content->entries[i].form == RS_ENTRY_SWITCH;
		uint32_t number = is_switch ? FTRACE_SCHED_SWITCH : FTRACE_SCHED_WAKING;

		if (G_UNLIKELY(!trace->layouts.typed[number]))
			rs_layouts_meet(&trace->layouts, 0, number, compact);
		note_time(survey, content->entries[i].time, 0);
		trace->has_part[is_switch ? RS_SWITCHES : RS_WAKES] = true;
		trace->has_compact = true;
		index->has_compact_switches |= is_switch;
		if (!is_switch)
			*(content->compacts[i].flags == RS_NO_FLAGS ? &index->has_bare_wakes :
								      &index->has_wake_flags) =
				true;
	}
	return true;
}

static bool survey_field(Survey *survey, const RsProtoField *field)
{
	switch (field->number) {
	case BUNDLE_COMPACT:
		return survey_compact(survey, field->bytes);
	case BUNDLE_LOST_EVENTS:
		survey->follows_loss = field->value;
		break;
	case BUNDLE_CLOCK:
		survey->clock = field->value;
		break;
	case BUNDLE_CLOCK_TIME:
		survey->clock_time = field->value;
		break;
	case BUNDLE_BOOT_TIME:
		survey->boot_time = field->value;
		break;
	case BUNDLE_ERROR:
		survey->has_error = true;
		break;
	case BUNDLE_LAST_READ:
		survey->last_read = field->value;
		break;
	case BUNDLE_PREVIOUS_END:
		survey->previous_end = field->value;
		survey->has_previous_end = true;
		break;
	default:
		break;
	}
	return true;
}

static bool survey_bundle(Survey *survey)
{
	RsWire bundle = survey->packet->content;
	RsProtoField field;

	while (rs_wire_field(&bundle, &field))
		if (!(rs_is_plain_event(&field) ? survey_event(survey, field.bytes) :
						  survey_field(survey, &field)))
			return false;
	return rs_wire_is_empty(bundle);
}

/* Newer versions say where the last bundle ended. In others, any drop may have hit this CPU. */
static bool follows_drop(const Survey *survey, const RsSequence *sequence, const RsLane *lane)
{
	bool is_first = !lane->bundles->len;

	if (survey->has_previous_end)
		return survey->previous_end != (is_first ? 0 : (uint64_t)lane->last_time);
	return lane->drops_seen != sequence->drops || (is_first && survey->last_read) ||
	       lane->damage_seen != survey->index->damaged_places;
}

static void note_gap(const Survey *survey, const RsSequence *sequence, RsLane *lane)
{
	RsIndex *index = survey->index;
	bool is_dropped = follows_drop(survey, sequence, lane);
	int64_t first = survey->times.from, until = first;

	if (!is_dropped && !lane->awaits_gap)
		return;
	/* A session that joins an earlier one also starts in mid-stream. */
	index->dropped_places += is_dropped && !lane->skipped_bundle &&
				 lane->damage_seen == index->damaged_places &&
				 (lane->bundles->len || sequence->lacks_start || sequence->drops);
	if (!lane->awaits_gap && survey->previous_end && survey->previous_end < (uint64_t)first &&
	    (int64_t)survey->previous_end > lane->last_time)
		until = (int64_t)survey->previous_end;
	g_array_append_vals(
		lane->gaps,
		&(RsWindow){ MIN(lane->last_time, first - 1), MAX(until, lane->last_time) }, 1);
	rs_index_spend(index, sizeof(RsWindow));
}

static void add_bundle(const Survey *survey, const RsSequence *sequence, RsLane *lane,
		       const RsBundle *bundle)
{
	RsIndex *index = survey->index;
	RsWindow *extent = &index->trace->extent;

	/* An export has no intervals across its gaps, and its flag is not where the gap is. */
	if (!index->trace->is_export || lane->skipped_bundle ||
	    lane->damage_seen != index->damaged_places)
		note_gap(survey, sequence, lane);
	lane->drops_seen = sequence->drops;
	lane->damage_seen = index->damaged_places;
	lane->awaits_gap = lane->skipped_bundle = false;
	rs_index_spend(index, 2 * sizeof(RsBundle));
	rs_lane_add_bundle(lane, bundle, survey->times);
	*extent = (RsWindow){ MIN(extent->from, survey->times.from),
			      MAX(extent->to, survey->times.to) };
}

/* The CPU nearly always comes first. */
static uint64_t cpu_of(RsWire bundle)
{
	RsProtoField field;

	while (rs_wire_field(&bundle, &field))
		if (field.number == BUNDLE_CPU)
			return field.value;
	return 0;
}

void rs_index_take_bundle(RsIndex *index, RsSequence *sequence, const RsPacket *packet)
{
	RsFtraceSequence *ftrace = ftrace_of(index, sequence, packet);
	Survey survey = { index, packet, cpu_of(packet->content),
			  .times = { RS_AFTER_ALL_TIME, RS_BEFORE_ALL_TIME },
			  .first_place = RS_AFTER_ALL_TIME };
	RsLane *lane;
	bool is_sound;

	rs_index_take_symbols(index, ftrace, packet);
	if (survey.cpu >= RS_MAX_CPUS) {
		rs_index_note_damage(index, "a bundle's CPU is past the limit of 8192");
		return;
	}
	lane = rs_index_lane(index, ftrace, (unsigned int)survey.cpu);
	is_sound = survey_bundle(&survey);
	rs_cancels_end_bundle(index);
	rs_strays_end_bundle(index, (uint16_t)survey.cpu);
	lane->kernel_gaps += survey.follows_loss && !index->trace->is_export;
	lane->awaits_gap |= survey.follows_loss;
	/* After a page that Perfetto could not parse, the compact switches name the wrong tasks. */
	if (!is_sound || survey.has_error) {
		index->unparsed_bundles += is_sound;
		if (!is_sound)
			rs_index_note_damage(index, "a bundle of ftrace events is malformed");
		lane->awaits_gap = lane->skipped_bundle = true;
		return;
	}
	if (survey.times.from > survey.times.to)
		return;
	rs_index_spend(index, rs_clocks_take_ftrace(&index->clocks, survey.clock, survey.clock_time,
						    survey.boot_time));
	ftrace->marks_ends |= survey.has_previous_end || survey.last_read;
	add_bundle(&survey, sequence, lane,
		   &(RsBundle){ survey.first_place, survey.times.to, packet->offset,
				(uint32_t)rs_wire_size(packet->content), ftrace->symbols_at,
				ftrace->n_symbols });
}

void rs_index_take_listed(RsIndex *index, RsSequence *sequence, const RsPacket *packet,
			  unsigned int cpu, const RsBundle *bundle, RsWindow times)
{
	add_bundle(&(Survey){ .index = index, .times = times }, sequence,
		   rs_index_lane(index, ftrace_of(index, sequence, packet), cpu), bundle);
}
