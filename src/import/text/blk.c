// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The blk tracer's lines: "MAJOR,MINOR [CGROUP] ACTION RWBS ...". Each action is written by a probe
 * on one of the block layer's tracepoints, so its record gets that tracepoint's name.
 */
#include "import/text/private.h"

#define SECTOR_SIZE 512

typedef enum {
	ENDS_IN_TASK, /* "SECTOR + COUNT [TASK]", "[TASK]" or "BYTES (COMMAND) [TASK]" */
	ENDS_IN_ERROR, /* "SECTOR + COUNT [ERROR]", "SECTOR [ERROR]" or "(COMMAND) [ERROR]" */
	ENDS_FREELY,
} Ending;

typedef struct {
	const char *letters, *word; /* the option `verbose` prints the word */
	const char *event;
	Ending ending;
} Action;

static const Action actions[] = {
	{ "Q", "queue", "block_bio_queue", ENDS_IN_TASK },
	{ "G", "getrq", "block_getrq", ENDS_IN_TASK },
	{ "I", "insert", "block_rq_insert", ENDS_IN_TASK },
	{ "D", "issue", "block_rq_issue", ENDS_IN_TASK },
	{ "C", "complete", "block_rq_complete", ENDS_IN_ERROR },
	{ "R", "requeue", "block_rq_requeue", ENDS_IN_ERROR },
	{ "M", "backmerge", "block_bio_backmerge", ENDS_IN_TASK },
	{ "F", "frontmerge", "block_bio_frontmerge", ENDS_IN_TASK },
	{ "S", "sleeprq", "block_sleeprq", ENDS_IN_TASK },
	{ "B", "bounce", "block_bio_bounce", ENDS_IN_TASK },
	{ "P", "plug", "block_plug", ENDS_IN_TASK },
	{ "U", "unplug_io", "block_unplug", ENDS_FREELY },
	{ "UT", "unplug_timer", "block_unplug", ENDS_FREELY },
	{ "X", "split", "block_split", ENDS_FREELY },
	{ "A", "remap", "block_bio_remap", ENDS_FREELY },
	{ "m", "message", "block_message", ENDS_FREELY },
};

/* In the order of rs_blk_pattern. */
enum {
	DEVICE,
	RWBS,
	SECTOR,
	SECTORS,
	BYTES,
	ERROR
};

const RsEventPattern rs_blk_pattern = {
	TEXT_BLK_SYSTEM, NULL, "dev:D rwbs:s sector:d? nr_sector:d? bytes:d? error:d?", { NULL }
};

static void set(RsTextValues *values, unsigned int field, uint64_t number)
{
	values->numbers[field] = number;
	values->found |= 1U << field;
}

static const char *scan_device(const char *at, RsTextValues *values)
{
	uint64_t major = 0, minor = 0;

	values->found = values->numeric = 0;
	at = rs_scan_decimal(rs_scan_text(rs_scan_decimal(at, &major), ","), &minor);
	if (!at || !rs_is_blank(*at) || major > UINT32_MAX >> RS_MINOR_BITS ||
	    minor >> RS_MINOR_BITS)
		return NULL;
	set(values, DEVICE, major << RS_MINOR_BITS | minor);
	return rs_scan_blanks(at);
}

/* "ACTION RWBS" */
static const char *scan_action(const char *at, const Action **action, RsTextValues *values)
{
	RsStringView name = { at, strcspn(at, " \t") };
	const char *letters = rs_scan_blanks(at + name.length), *end = rs_scan_token(letters);

	if (end == letters || letters + strspn(letters, G_CSET_A_2_Z) != end)
		return NULL;
	for (*action = actions; *action < actions + G_N_ELEMENTS(actions); ++*action) {
		if (rs_string_view_is(name, (*action)->letters) ||
		    rs_string_view_is(name, (*action)->word)) {
			values->texts[RWBS] = rs_span(letters, end);
			set(values, RWBS, 0);
			return rs_scan_blanks(end);
		}
	}
	return NULL;
}

/* A flush or a passthrough command has no extent. Its tracepoint prints "0 + 0". */
static bool read_request(const char *at, Ending ending, RsTextValues *values, RsStringView *task)
{
	uint64_t first = 0, sectors = 0, error = 0;
	const char *rest = rs_scan_decimal(at, &first), *extent_end, *end;

	at = rest ? rs_scan_blanks(rest) : at;
	extent_end = rest ? rs_scan_decimal(rs_scan_text(at, "+ "), &sectors) : NULL;
	at = extent_end ? rs_scan_blanks(extent_end) : at;
	if (sectors > UINT32_MAX)
		return false;
	set(values, SECTOR, extent_end || ending == ENDS_IN_ERROR ? first : 0);
	set(values, SECTORS, sectors);
	if (ending == ENDS_FREELY)
		return true;
	if (*at == '(')
		at = rs_scan_blanks(rs_scan_text(strchr(at, ')'), ")"));
	at = rs_scan_text(at, "[");
	end = at ? strchr(at, '\0') - 1 : NULL;
	if (!end || *end != ']')
		return false;
	if (ending == ENDS_IN_TASK) {
		set(values, BYTES, extent_end ? sectors * SECTOR_SIZE : first);
		*task = rs_span(at, end);
		return true;
	}
	at = rs_scan_integer(at, &error);
	/* The kernel keeps the negative errno in 16 bits, and prints them without a sign. */
	set(values, ERROR, (uint64_t)(int16_t)error);
	return at == end;
}

static bool read_action(Text *text, TextPrefix *prefix, const char *own, const char *at,
			RsTextValues *values)
{
	const Action *action = NULL;
	const char *rest = scan_action(at, &action, values);
	RsStringView task = { 0 };

	/* The option blk_cgroup adds a column. */
	rest = rest ? rest : scan_action(rs_scan_blanks(at + strcspn(at, " \t")), &action, values);
	if (!rest ||
	    (*action->letters != 'm' && !read_request(rest, action->ending, values, &task)))
		return false;
	if (!prefix->comm.length)
		prefix->comm = task;
	rs_text_add_values(text, prefix, TEXT_BLK_SYSTEM, action->event, own, values);
	return true;
}

bool rs_text_read_blk(Text *text, TextPrefix *prefix, const char *own)
{
	RsTextValues values;
	const char *at = scan_device(own, &values);

	return at && read_action(text, prefix, own, at, &values);
}

/* With the option blk_classic: "MAJOR,MINOR CPU SECONDS TID ACTION RWBS ...". */
bool rs_text_read_classic_blk(Text *text, const char *line)
{
	TextPrefix prefix = TEXT_NO_PREFIX;
	RsTextValues values;
	const char *own = rs_scan_blanks(line);
	const char *time = rs_scan_blanks(rs_scan_decimal(scan_device(own, &values), &prefix.cpu));
	const char *at = rs_scan_time(time, RS_IN_SECONDS, &prefix.time);

	if (!at || !memchr(time, '.', (size_t)(at - time)))
		return false;
	at = rs_scan_blanks(rs_scan_tid(rs_scan_blanks(at), &prefix.tid));
	if (!at)
		return false;
	prefix.clock = TEXT_SECONDS;
	rs_text_end_stack(text);
	if (!read_action(text, &prefix, own, at, &values))
		rs_text_note_unreadable(text, &prefix);
	return true;
}
