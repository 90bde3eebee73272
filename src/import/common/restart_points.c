// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/common/restart_points.h"

#include "model/capture.h"

#define WIDEST_SPACING (1 << 20) /* of input */
#define FEWEST_POINTS 32 /* in a small stream */
#define MOST_POINTS 32 /* at one time */
#define LARGEST_POINT (512 << 10) /* it is copied for every block */
/* Its events take up to three times as much, and the sorter can always hold 12 MiB. */
#define MOST_UNSETTLED (3 << 20)

typedef struct {
	int64_t latest; /* of the records before it */
	GByteArray *state; /* empty if it could not be saved */
} Point;

typedef struct {
	int64_t latest;
	size_t size;
} Piece;

struct RsRestartPoints {
	const RsStream *stream;
	RsStreamStats *stats;
	RsVisitFunc *visit;
	void *reader;
	GArray *points; /* oldest first. There are none until a place is asked for */
	GArray *unsettled; /* pieces */
	int64_t latest;
	uint64_t since_point;
};

static void clear_point(void *point)
{
	g_byte_array_unref(((Point *)point)->state);
}

RsRestartPoints *rs_restart_points_new(const RsStream *stream, RsStreamStats *stats,
				       RsVisitFunc *visit, void *reader)
{
	RsRestartPoints *points = g_new(RsRestartPoints, 1);

	*points = (RsRestartPoints){ .stream = stream,
				     .stats = stats,
				     .visit = visit,
				     .reader = reader,
				     .points = g_array_new(FALSE, FALSE, sizeof(Point)),
				     .unsettled = g_array_new(FALSE, FALSE, sizeof(Piece)),
				     .latest = RS_BEFORE_ALL_TIME };
	g_array_set_clear_func(points->points, clear_point);
	return points;
}

void rs_restart_points_free(RsRestartPoints *points)
{
	g_array_unref(points->points);
	g_array_unref(points->unsettled);
	g_free(points);
}

/* Only the shared stream's own statistics count the types. */
static void visit_state(RsRestartPoints *points, RsSnapshot *snapshot)
{
	RS_SNAPSHOT_VALUE(snapshot, points->latest);
	for (unsigned int i = 0; i < rs_stream_places(points->stream); i++)
		rs_stats_visit(&points->stats[i],
			       i ? 0 : points->stream->buffer->source->types->len, snapshot);
	points->visit(points->reader, snapshot);
}

static Point *point_at(const RsRestartPoints *points, unsigned int index)
{
	return &g_array_index(points->points, Point, index);
}

static void add_point(RsRestartPoints *points)
{
	Point point = { points->latest, g_byte_array_new() };
	RsSnapshot snapshot = rs_snapshot_to(point.state);
	unsigned int count = points->points->len;

	visit_state(points, &snapshot);
	if (snapshot.has_failed || point.state->len > LARGEST_POINT)
		g_byte_array_set_size(point.state, 0);
	if (count == MOST_POINTS || (count && point_at(points, count - 1)->latest == point.latest))
		g_array_remove_index(points->points, count - 1);
	g_array_append_val(points->points, point);
}

static uint64_t count_unsettled(RsRestartPoints *points, int64_t settled)
{
	uint64_t size = 0;

	for (unsigned int i = points->unsettled->len; i-- > 0;) {
		const Piece *piece = &g_array_index(points->unsettled, Piece, i);

		if (piece->latest > settled)
			size += piece->size;
		else
			g_array_remove_index_fast(points->unsettled, i);
	}
	return size;
}

bool rs_restart_points_pass(RsRestartPoints *points, int64_t latest, size_t size, int64_t settled)
{
	points->latest = MAX(points->latest, latest);
	points->since_point += size;
	if (size)
		g_array_append_vals(points->unsettled, &(Piece){ latest, size }, 1);
	if (points->since_point < MIN(points->stream->stored_size / FEWEST_POINTS, WIDEST_SPACING))
		return true;
	points->since_point = 0;
	/* Until the trace's start is known, earlier events have yet to be moved to it. */
	if (points->points->len && settled >= points->stats->first_time)
		add_point(points);
	return count_unsettled(points, settled) <= MOST_UNSETTLED;
}

void rs_restart_points_visit(RsRestartPoints *points, int64_t sent_up_to, RsSnapshot *snapshot)
{
	GByteArray *state;

	if (rs_snapshot_restores(snapshot)) {
		g_array_set_size(points->points, 0);
		g_array_set_size(points->unsettled, 0);
		points->since_point = 0;
		visit_state(points, snapshot);
		return;
	}
	/* Nothing has been read since the start or the last jump. */
	if (!points->points->len)
		add_point(points);
	while (points->points->len > 1 && point_at(points, 1)->latest <= sent_up_to)
		g_array_remove_index(points->points, 0);
	state = point_at(points, 0)->state;
	if (rs_snapshot_expect(snapshot, state->len > 0))
		rs_snapshot_bytes(snapshot, state->data, state->len);
}
