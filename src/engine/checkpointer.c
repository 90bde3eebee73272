// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/checkpointer.h"

#define PIECE_SIZE (4U << 10)

/* These keep the cost of the checkpoints to a tenth of the read at most. */
#define FEWEST_EVENTS 131072
#define INPUT_BYTES_PER_EVENT 256 /* records that are only counted take time too */
#define COMPARED_BYTES_PER_EVENT 24
#define PACKED_BYTES_PER_EVENT 8
#define SPARSER 12 /* for a read that no look is known to follow */

/* A section as the last checkpoint has it. */
typedef struct RsSavedSection {
	RsSection section;
	uint64_t *words; /* paged, because most of a large section is dead tasks */
	uint32_t capacity;
	GArray *pieces;
	bool is_ahead, is_held;
} Saved;

void rs_checkpointer_init(RsCheckpointer *taker, RsCheckpoints *checkpoints, const GArray *sections,
			  unsigned int n_ahead, uint64_t input_size)
{
	uint32_t count = checkpoints->items->len, n_saved = 0;

	*taker = (RsCheckpointer){
		.checkpoints = checkpoints,
		.saved = g_new(Saved, checkpoints->sections->len),
		.plain = g_byte_array_new(),
		.reaches_ahead = g_array_new(FALSE, FALSE, sizeof(RsReach)),
		.reaches_behind = g_array_new(FALSE, FALSE, sizeof(RsReach)),
		.begun_reaches = g_array_new(FALSE, FALSE, sizeof(RsReach)),
		.bytes_left =
			count ? rs_checkpoint_at(checkpoints, count - 1)->bytes_left : input_size,
	};
	/* Of several sections with one id, the first stands for all. */
	for (unsigned int i = 0; n_saved < checkpoints->sections->len; i++) {
		const RsSection *section = &g_array_index(sections, RsSection, i);

		if (section->id == g_array_index(checkpoints->sections, RsHeldSection, n_saved).id)
			taker->saved[n_saved++] =
				(Saved){ *section,    NULL,
					 0,	      g_array_new(FALSE, TRUE, sizeof(RsPiece)),
					 i < n_ahead, false };
	}
}

void rs_checkpointer_clear(RsCheckpointer *taker)
{
	if (!taker->checkpoints)
		return;
	for (unsigned int i = 0; i < taker->checkpoints->sections->len; i++) {
		rs_paged_free(taker->saved[i].words);
		g_array_unref(taker->saved[i].pieces);
	}
	g_free(taker->saved);
	g_byte_array_unref(taker->plain);
	g_array_unref(taker->reaches_ahead);
	g_array_unref(taker->reaches_behind);
	g_array_unref(taker->begun_reaches);
	*taker = (RsCheckpointer){ 0 };
}

void rs_checkpointer_advance(RsCheckpointer *taker, uint64_t bytes)
{
	taker->bytes += bytes;
	taker->bytes_left -= MIN(bytes, taker->bytes_left);
}

static uint64_t work_done(const RsCheckpointer *taker)
{
	return (taker->events + taker->bytes / INPUT_BYTES_PER_EVENT) /
	       (taker->is_sparse ? SPARSER : 1);
}

bool rs_checkpointer_is_near(const RsCheckpointer *taker)
{
	return taker->spacing ? taker->events >= taker->spacing : work_done(taker) >= FEWEST_EVENTS;
}

/* Checkpoints grow with the living tasks, so those to come are planned into half of the room. */
bool rs_checkpointer_is_due(const RsCheckpointer *taker)
{
	uint32_t room = RS_MOST_CHECKPOINT_BYTES - taker->checkpoints->pieces.size;

	if (taker->spacing)
		return rs_checkpointer_is_near(taker);
	return work_done(taker) >= MAX(FEWEST_EVENTS, taker->cost) && room / 4 > taker->growth &&
	       (double)taker->bytes * room >= 2.0 * (double)taker->bytes_left * taker->growth;
}

static bool add_piece(RsCheckpointer *taker, const void *plain, size_t size, RsPiece *piece)
{
	taker->cost += size / PACKED_BYTES_PER_EVENT;
	return size <= RS_LARGEST_SNAPSHOT &&
	       rs_packed_file_add(&taker->checkpoints->pieces, plain, (uint32_t)size,
				  RS_MOST_CHECKPOINT_BYTES, piece);
}

/* Stores the pieces in which the new state differs from the saved one. */
static bool store_changes(RsCheckpointer *taker, Saved *saved)
{
	const GByteArray *new = taker->plain;

	taker->cost += new->len / COMPARED_BYTES_PER_EVENT;
	RS_RESERVE_PAGED(saved->words, saved->capacity, new->len / (uint32_t)sizeof(uint64_t) + 1);
	g_array_set_size(saved->pieces, (new->len + PIECE_SIZE - 1) / PIECE_SIZE);
	for (unsigned int at = 0; at < new->len; at += PIECE_SIZE) {
		RsPiece *piece = &g_array_index(saved->pieces, RsPiece, at / PIECE_SIZE);
		unsigned int size = MIN(PIECE_SIZE, new->len - at);

		if (piece->plain_size == size &&
		    !memcmp((uint8_t *)saved->words + at, new->data + at, size))
			continue;
		memcpy((uint8_t *)saved->words + at, new->data + at, size);
		if (!add_piece(taker, new->data + at, size, piece))
			return false;
	}
	if (saved->capacity > RS_MOST_UNPAGED)
		rs_page_out();
	return true;
}

/* Returns false if there is no room. */
static bool save_section(RsCheckpointer *taker, Saved *saved, const RsHeldSection *held)
{
	RsSnapshot snapshot = rs_snapshot_to(taker->plain);

	if (rs_snapshot_expect(&snapshot, saved->section.visit &&
						  held->held == taker->checkpoints->items->len))
		saved->section.visit(saved->section.state, &snapshot);
	saved->is_held = !snapshot.has_failed;
	if (!saved->is_held)
		g_byte_array_set_size(taker->plain, 0);
	return store_changes(taker, saved);
}

static bool save_reaches(RsCheckpointer *taker, RsCheckpoint *checkpoint)
{
	uint32_t count = taker->checkpoints->items->len;
	int64_t start =
		count ? rs_checkpoint_at(taker->checkpoints, count - 1)->cut : RS_BEFORE_ALL_TIME;
	RsReach *reaches = (RsReach *)(void *)taker->begun_reaches->data;
	size_t kept = 0;

	for (unsigned int i = 0; i < taker->begun_reaches->len; i++)
		if (reaches[i].start < start || reaches[i].end >= checkpoint->cut)
			reaches[kept++] = reaches[i];
	return add_piece(taker, reaches, kept * sizeof(RsReach), &checkpoint->reaches);
}

/* Saves one stage's sections, and takes over its reaches. */
static bool save_stage(RsCheckpointer *taker, bool is_ahead)
{
	const GArray *sections = taker->checkpoints->sections;
	GArray *reaches = is_ahead ? taker->reaches_ahead : taker->reaches_behind;

	g_array_append_vals(taker->begun_reaches, reaches->data, reaches->len);
	g_array_set_size(reaches, 0);
	for (unsigned int i = 0; i < sections->len; i++) {
		Saved *saved = &taker->saved[i];

		if (saved->is_ahead == is_ahead &&
		    (!save_section(taker, saved, &g_array_index(sections, RsHeldSection, i)) ||
		     (i < RS_ESSENTIAL_SECTIONS && !saved->is_held)))
			return false;
	}
	return true;
}

bool rs_checkpointer_begin(RsCheckpointer *taker, int64_t cut)
{
	taker->begun = (RsCheckpoint){ .cut = cut, .bytes_left = taker->bytes_left };
	taker->size_before = taker->checkpoints->pieces.size;
	taker->cost = taker->events = taker->bytes = 0;
	g_array_set_size(taker->begun_reaches, 0);
	return save_stage(taker, true);
}

bool rs_checkpointer_end(RsCheckpointer *taker)
{
	RsCheckpoints *checkpoints = taker->checkpoints;
	g_autoptr(GByteArray) layout = g_byte_array_new();
	RsSnapshot snapshot = rs_snapshot_to(layout);

	if (!save_stage(taker, false))
		return false;
	for (unsigned int i = 0; i < checkpoints->sections->len; i++)
		rs_snapshot_array(&snapshot, taker->saved[i].pieces);
	if (snapshot.has_failed || !save_reaches(taker, &taker->begun) ||
	    !add_piece(taker, layout->data, layout->len, &taker->begun.layout))
		return false;
	for (unsigned int i = 0; i < checkpoints->sections->len; i++)
		g_array_index(checkpoints->sections, RsHeldSection, i).held +=
			taker->saved[i].is_held;
	g_array_append_val(checkpoints->items, taker->begun);
	taker->growth = checkpoints->pieces.size - taker->size_before;
	return true;
}
