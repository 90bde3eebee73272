// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables that hold the timeline of an HTML report. */
#include "analysis/timeline/tracks.h"

static const RsColumn lane_columns[] = {
	{ "id", RS_COLUMN_ID, "Lane", RS_KEEP },     { "kind", RS_COLUMN_TEXT, "Kind", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },     { "task", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "tid", RS_COLUMN_ID, "TID", RS_KEEP },     { "comm", RS_COLUMN_TEXT, "Task", RS_KEEP },
	{ "name", RS_COLUMN_TEXT, "Name", RS_KEEP },
};

static const RsColumn segment_columns[] = {
	{ "lane", RS_COLUMN_ID, "Lane", RS_KEEP },
	{ "start_ns", RS_COLUMN_TIME, "Start", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	{ "count", RS_COLUMN_COUNT, "Parts", RS_KEEP },
	{ "filled_ns", RS_COLUMN_DURATION, "Filled", RS_IF_ROOM },
	{ "labelled_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_IF_ROOM },
	{ "task", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "tid", RS_COLUMN_ID, "TID", RS_IF_ROOM },
	{ "comm", RS_COLUMN_TEXT, "Task", RS_KEEP },
	{ "name", RS_COLUMN_TEXT, "Name", RS_KEEP },
	{ "cut_start", RS_COLUMN_TEXT, "Start cut", RS_IF_ROOM },
	{ "cut_end", RS_COLUMN_TEXT, "End cut", RS_IF_ROOM },
};

static const RsColumn level_columns[] = {
	{ "lane", RS_COLUMN_ID, "Lane", RS_KEEP },
	{ "start_ns", RS_COLUMN_TIME, "Start", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	{ "count", RS_COLUMN_COUNT, "Parts", RS_KEEP },
	{ "low", RS_COLUMN_REAL, "Low", RS_KEEP },
	{ "high", RS_COLUMN_REAL, "High", RS_KEEP },
	{ "last", RS_COLUMN_REAL, "Last", RS_KEEP },
	{ "known_ns", RS_COLUMN_DURATION, "Known for", RS_KEEP },
};

#define TABLE(table, heading, columns) \
	{ \
		.name = (table), .title = (heading), RS_COLUMNS(columns), .limit = RS_LIMIT_TEXT, \
		.fixed_order = true \
	}

const RsTable rs_lanes_table = TABLE("lanes", "Lanes", lane_columns);
const RsTable rs_segments_table = TABLE("segments", "Segments", segment_columns);
const RsTable rs_levels_table = TABLE("levels", "Levels", level_columns);

static const char *const kind_names[RS_LANE_KINDS] = {
	"extent",  "busy",     "hardirq", "softirq", "unknown", "suspended", "lost",
	"running", "runnable", "sleep",	  "blocked", "marks",	"counter",
};

static const char *const cut_names[] = {
	[RS_NOT_CUT] = NULL,
	[RS_CUT_BY_WINDOW] = "window",
	[RS_CUT_UNSEEN] = "unseen",
};

static RsCell known_cell(const RsSegment *level)
{
	bool is_doubted = level->known_until != RS_AFTER_ALL_TIME;

	return rs_number_if(is_doubted, is_doubted ? level->known_until - level->start : 0);
}

#define LABEL_CELLS(lanes, label) \
	rs_number_if((label).cpu != RS_NO_CPU, (label).cpu), \
		rs_number_if((label).task, (label).task), \
		rs_number_if((label).task, (lanes)->context->tasks->items[(label).task].tid), \
		rs_text(rs_task_name((lanes)->context->tasks, (label).task)), \
		rs_text(rs_names_get((lanes)->texts, (label).text))

#define TIME_CELLS(id, segment) \
	rs_number(id), rs_number((segment)->start), rs_number((segment)->end - (segment)->start), \
		rs_number((segment)->count)

static void emit_segments(const RsLanes *lanes, unsigned int id, const RsTrack *track, RsSink *sink)
{
	for (const RsSegment *segment = track->items;
	     track->count && segment < track->items + track->count && !sink->failed; segment++) {
		bool is_merged = segment->count > 1;

		if (track->has_values)
			RS_ROW(sink, TIME_CELLS(id, segment), rs_real_if(is_merged, segment->low),
			       rs_real_if(is_merged, segment->high),
			       rs_real_if(true, segment->last), known_cell(segment));
		else
			RS_ROW(sink, TIME_CELLS(id, segment),
			       rs_number_if(is_merged, segment->filled),
			       rs_number_if(is_merged, segment->labelled),
			       LABEL_CELLS(lanes, segment->label),
			       rs_text(cut_names[segment->cuts.start]),
			       rs_text(cut_names[segment->cuts.end]));
	}
}

void rs_lanes_emit(const RsLanes *lanes, const RsTable *table, RsSink *sink)
{
	sink->begin(sink, table);
	for (unsigned int i = 0; i < lanes->lanes->len; i++) {
		const RsLane *lane = lanes->lanes->pdata[i];

		if (table == &rs_lanes_table)
			RS_ROW(sink, rs_number(i + 1), rs_text(kind_names[lane->kind]),
			       LABEL_CELLS(lanes, lane->owner));
		else if (lane->track->has_values == (table == &rs_levels_table))
			emit_segments(lanes, i + 1, lane->track, sink);
	}
	sink->end(sink, 0);
}
