// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/profile/flame_layout.h"

#include "base/nth_largest.h"

/* About a tenth of a pixel. Frames too narrow to see are kept, because the reader can zoom in. */
#define LEAST_SHARE 0.0001
/* About 2 MB, which a browser still redraws at once. */
#define MOST_FRAMES 10000

typedef struct {
	double start; /* of the next child */
	double before, after; /* the weight that remains for its children */
} Room;

void rs_flame_init(RsFlame *flame, const RsWriter *writer)
{
	rs_stacks_init(&flame->stacks, writer);
	flame->before_column = rs_table_find_column(writer->table, "before");
	flame->after_column =
		rs_table_find_column(writer->table, rs_flame_compares(flame) ? "after" : "total");
	flame->frames = RS_POOL_ARRAY(writer->pool, RsFlameFrame);
	flame->room = RS_POOL_ARRAY(writer->pool, Room);
}

static double weight_in(const RsCell *cells, int column)
{
	if (column < 0 || !cells[column].known)
		return 0;
	return cells[column].type == RS_COLUMN_REAL ? cells[column].fraction :
						      (double)cells[column].number;
}

/* Drops the narrowest frames down to a tenth below the limit, so that it seldom has to run. */
static void thin_out(RsFlame *flame)
{
	g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
	unsigned int kept = 0;

	for (unsigned int i = 0; i < flame->frames->len; i++)
		g_array_append_vals(sizes, &(double){ rs_flame_size(rs_flame_frame(flame, i)) }, 1);
	flame->least = rs_cutoff(sizes, MOST_FRAMES - MOST_FRAMES / 10);
	for (unsigned int i = 0; i < flame->frames->len; i++)
		if (rs_flame_size(rs_flame_frame(flame, i)) >= flame->least)
			g_array_index(flame->frames, RsFlameFrame, kept++) =
				*rs_flame_frame(flame, i);
	flame->left_out += flame->frames->len - kept;
	g_array_set_size(flame->frames, kept);
}

void rs_flame_take(RsFlame *flame, const RsCell *cells)
{
	RsFlameFrame frame = { .before = weight_in(cells, flame->before_column),
			       .after = weight_in(cells, flame->after_column) };

	rs_stacks_take(&flame->stacks, cells);
	frame.depth = flame->stacks.depth;
	frame.function = rs_stacks_id_at(&flame->stacks, frame.depth);
	g_array_set_size(flame->room, frame.depth + 1);
	if (frame.depth) {
		Room *room = &g_array_index(flame->room, Room, frame.depth - 1);

		/* Rows from a database are untrusted, so clamp each child to its parent. */
		frame.before = MIN(frame.before, room->before);
		frame.after = MIN(frame.after, room->after);
		frame.start = room->start;
		room->start += rs_flame_size(&frame);
		room->before -= frame.before;
		room->after -= frame.after;
	} else {
		flame->least = LEAST_SHARE * rs_flame_size(&frame);
	}
	g_array_index(flame->room, Room, frame.depth) =
		(Room){ frame.start, frame.before, frame.after };
	if (rs_flame_size(&frame) <= 0)
		return;
	if (rs_flame_size(&frame) < flame->least)
		flame->left_out++;
	else
		g_array_append_val(flame->frames, frame);
	if (flame->frames->len > MOST_FRAMES)
		thin_out(flame);
}
