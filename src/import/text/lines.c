// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/text/lines.h"

#include "base/encoding.h"
#include "base/scan.h"

#define READ_SIZE (64 << 10)
#define ROOM (2 * READ_SIZE + 1 + RS_LINE_SLACK) /* for one decoded read */
#define SNIFF_SIZE 512
#define LONGEST_STAMP 40
#define LONGEST_LOG_PREFIX 96
#define KERNEL_TAG " kernel: "

static void refill(RsTextLines *lines)
{
	size_t size, taken;
	char *piece;

	lines->used -= lines->at;
	if (lines->at)
		memmove(lines->buffer, lines->buffer + lines->at, lines->used);
	lines->at = 0;
	RS_RESERVE(lines->buffer, lines->capacity, (uint32_t)lines->used + ROOM);
	piece = lines->buffer + lines->used;
	size = rs_file_read(lines->file, lines->offset, piece, READ_SIZE);
	lines->is_drained = size < READ_SIZE;
	taken = rs_decode_piece(lines->mark, piece, &size);
	lines->is_drained |= !taken;
	lines->offset += taken;
	lines->used += size;
	lines->may_be_styled = memchr(lines->buffer, '\033', lines->used) ||
			       memchr(lines->buffer, '\xa0', lines->used) ||
			       memchr(lines->buffer, '\xe2', lines->used);
}

bool rs_text_lines_init(RsTextLines *lines, const RsFile *file)
{
	*lines = (RsTextLines){ .file = file, .separator = '\n' };
	rs_file_read(file, 0, lines->mark, sizeof(lines->mark));
	refill(lines);
	if (!memchr(lines->buffer, '\n', lines->used) && memchr(lines->buffer, '\r', lines->used))
		lines->separator = '\r';
	/* A serial console can start with a stray NUL, but no text has two in a row so early. */
	return lines->used && !memmem(lines->buffer, MIN(lines->used, SNIFF_SIZE), "\0\0", 2);
}

void rs_text_lines_clear(RsTextLines *lines)
{
	g_free(lines->buffer);
}

/* Skips the timestamp of dmesg or of a terminal program, and the kernel's "[ T123]" after it. */
static const char *skip_stamp(const char *line)
{
	const char *end = memchr(line, ']', strnlen(line, LONGEST_STAMP));
	uint64_t unused;

	/* dmesg -d adds the time since the line before, in angle brackets. */
	if (!end || !rs_is_digit(end[end[-1] == '>' ? -2 : -1]) ||
	    !(memchr(line, '.', (size_t)(end - line)) || memchr(line, ':', (size_t)(end - line))))
		return NULL;
	line = rs_scan_blanks(rs_scan_text(++end, "["));
	line = line && (*line == 'T' || *line == 'C') ?
		       rs_scan_text(rs_scan_decimal(line + 1, &unused), "]") :
		       NULL;
	end = line ? line : end;
	end += *end == ' ';
	/* The CPU, as some PREEMPT_RT kernels print it. */
	line = rs_scan_text(rs_scan_decimal(end, &unused), ": ");
	if (line && line - end == strlen("000: "))
		return line;
	/* The host, as journalctl -o short-monotonic prints it. */
	line = rs_scan_text(rs_scan_token(end), KERNEL_TAG);
	return line ? line : end;
}

/* dmesg --time-format iso: "2020-01-31T12:00:00,123456+01:00". */
static const char *skip_iso_date(const char *line)
{
	uint64_t unused;

	for (const char *mark = "--T::,"; *mark && line; mark++) {
		line = rs_scan_decimal(line, &unused);
		line = line && *line == *mark ? line + 1 : NULL;
	}
	return rs_scan_text(rs_scan_token(line), " ");
}

/* dmesg -x: "kern  :warn  : ". */
static const char *skip_level(const char *line)
{
	line = rs_scan_text(line, "kern  :");
	return line ? rs_scan_text(rs_scan_blanks(rs_scan_word(line)), ": ") : NULL;
}

/* grep follows each colour with an erasure to the line's end. */
static const char *skip_colour(const char *line)
{
	line = rs_scan_text(line, "\033[");
	line = line ? line + strspn(line, "0123456789;:") : NULL;
	return line && (*line == 'm' || *line == 'K') ? line + 1 : NULL;
}

/* A program that colours a line also ends the colour. A task's name may hold a lone escape. */
static bool is_coloured(const char *line)
{
	for (const char *at = line; (at = strstr(at, "\033[")); at++) {
		const char *end = at + 2 + strspn(at + 2, "0");

		if (*end == 'm' || *end == 'K' || rs_scan_text(end, "39m"))
			return true;
	}
	return false;
}

static const char *skip_no_break_space(const char *at)
{
	static const char *const spaces[] = { "\u00a0", "\u2007", "\u202f" };

	for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++)
		if (rs_scan_text(at, spaces[i]))
			return at + strlen(spaces[i]);
	return NULL;
}

/* Drops colours and turns no-break spaces into blanks, in place. Returns the new end. */
static char *unstyle(char *line, char *end)
{
	bool has_colours;
	char *to = line;

	*end = '\0';
	has_colours = is_coloured(line);
	for (const char *at = line, *rest; at < end; at = rest) {
		if (*at == '\033' && has_colours && (rest = skip_colour(at)))
			continue;
		rest = *at & 0x80 ? skip_no_break_space(at) : NULL;
		*to++ = rest ? ' ' : *at;
		rest = rest ? rest : at + 1;
	}
	return to;
}

/* "<4>" of syslog(2), "4,120,5140900,-;" of /dev/kmsg, or a date and "HOST kernel: ". */
static const char *skip_log_prefix(const char *line, size_t length)
{
	static const char tag[] = KERNEL_TAG;
	const char *end = rs_is_digit(*line) ? skip_iso_date(line) : skip_level(line);
	uint64_t unused;

	if (end)
		return end;
	if (*line == '<')
		return rs_scan_text(rs_scan_decimal(line + 1, &unused), ">");
	length = MIN(length, LONGEST_LOG_PREFIX);
	if (rs_scan_text(rs_scan_decimal(line, &unused), ","))
		return rs_scan_text(memchr(line, ';', length), ";");
	end = g_ascii_isupper(*line) || rs_is_digit(*line) ?
		      memmem(line, length, tag, strlen(tag)) :
		      NULL;
	/* The date has no brackets, unlike the prefix of a marker that holds these words. */
	return end && !memchr(line, '[', (size_t)(end - line)) ? end + strlen(tag) : NULL;
}

/* Tracers indent a task's name, so whatever starts in the first column was added later. */
static const char *skip_prefix(const char *line, const char *end)
{
	if (*line == ' ')
		return G_UNLIKELY(line[1] == '>' && (line[2] == ' ' || !line[2])) ? line + 1 : NULL;
	if (line == end)
		return NULL;
	if (!*line)
		return line + 1;
	if (*line == '>')
		return line + 1 + (line[1] == ' ');
	if (*line == '[')
		return skip_stamp(line);
	if (*line == '\033')
		return skip_colour(line);
	if (rs_scan_text(line, RS_UTF8_MARK))
		return line + strlen(RS_UTF8_MARK);
	return skip_log_prefix(line, (size_t)(end - line));
}

static const char *clean(RsTextLines *lines, const char *line, char *end)
{
	const char *rest, *zero = memchr(line, '\0', (size_t)(end - line));

	/* A serial console can put one zero before or after a line. */
	lines->has_hole = zero && zero + 1 < end &&
			  (!zero[1] || (zero > line && zero[1] != '\r' && zero[-1] != '\r'));
	lines->is_logged = false;
	while (end > line && (rs_is_blank(end[-1]) || end[-1] == '\r' || !end[-1]))
		end--;
	/* Old systrace pages keep the text in a JavaScript string. */
	if (rs_string_view_ends_with(rs_span(line, end), "\\n\\"))
		end -= 3;
	else if (rs_string_view_ends_with(rs_span(line, end), "\\n\";"))
		end -= 4;
	*end = '\0';
	for (; (rest = skip_prefix(line, end)); line = rest)
		lines->is_logged |= *line == '[' || *line == '<' || g_ascii_isalnum(*line);
	lines->length = strlen(line);
	return line;
}

static char *find_separator(const RsTextLines *lines)
{
	return memchr(lines->buffer + lines->at, lines->separator, lines->used - lines->at);
}

static void skip_rest_of_line(RsTextLines *lines)
{
	char *end;

	while (!(end = find_separator(lines)) && !lines->is_drained) {
		lines->at = lines->used;
		refill(lines);
	}
	lines->at = end ? (size_t)(end + 1 - lines->buffer) : lines->used;
}

const char *rs_text_lines_next(RsTextLines *lines)
{
	char *line, *end;

	if (G_UNLIKELY(lines->is_too_long))
		skip_rest_of_line(lines);
	while (!(end = find_separator(lines)) && !lines->is_drained &&
	       lines->used - lines->at <= RS_MAX_LINE)
		refill(lines);
	if (lines->at == lines->used)
		return NULL;
	line = lines->buffer + lines->at;
	lines->number++;
	lines->is_unfinished = !end && lines->is_drained;
	lines->is_too_long = !end && !lines->is_drained;
	lines->at = end ? (size_t)(end + 1 - lines->buffer) : lines->used;
	end = end ? end : lines->buffer + lines->used;
	return clean(lines, line, G_UNLIKELY(lines->may_be_styled) ? unstyle(line, end) : end);
}
