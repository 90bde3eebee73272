// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/addresses.h"

#include "model/filter.h"

#define WIDE_DIGITS 16
#define NARROW_DIGITS 8
#define MAX_ERRNO 4095
/* Where s390 loads its kernel. No other is lower. */
#define LOWEST_ADDRESS 0x100000

bool rs_kernel_is_in_top_half(const RsCapture *capture)
{
	static const char *const machines[] = { "* x86_64", "* aarch64*", "* arm64", "* ppc64*",
						"* riscv64" };

	RS_FOR_SOURCES (source, capture) {
		/* In other formats, the layout may be the importer's guess. */
		bool has_pages = g_str_equal(source->format, "trace.dat") ||
				 g_str_equal(source->format, "raw");
		bool is_known = has_pages && source->long_size == 8 && !source->big_endian;

		for (size_t j = 0; j < G_N_ELEMENTS(machines); j++)
			is_known |= rs_name_matches(machines[j], source->kernel);
		if (!is_known)
			return false;
	}
	return true;
}

bool rs_name_is_of_address(const char *name, size_t length)
{
	static const char *const endings[] = { "ip",	  "pc",	  "func", "function",
					       "caller",  "site", "addr", "address",
					       "retaddr", "ptr",  "args" };

	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		size_t size = strlen(endings[i]);

		if (size <= length && !memcmp(name + length - size, endings[i], size) &&
		    (size == length || !g_ascii_isalnum(name[length - size - 1])))
			return true;
	}
	return false;
}

RsAddressMask *rs_address_mask_new(RsPool *pool, bool only_top_half, const RsMap *pointers)
{
	RsAddressMask *mask = RS_POOL_NEW(pool, RsAddressMask, 1);

	mask->pool = pool;
	mask->only_top_half = only_top_half;
	mask->pointers = pointers;
	rs_pool_init_map(pool, &mask->numbers);
	return mask;
}

static void append_number(RsAddressMask *mask, GString *out, uint64_t address)
{
	g_string_append_printf(out, "address#%u", rs_map_number(&mask->numbers, address));
}

/* A run of hexadecimal digits in a text. */
typedef struct {
	const char *text, *start, *digits, *end; /* it starts at its "0x", if it has one */
	uint64_t value;
} Run;

static bool is_joint(char character)
{
	return character && strchr("/-._", character);
}

/* Whether the digits are part of a name, like a commit id in a path or a device's bus address. */
static bool is_part_of_name(const Run *run)
{
	return (run->start > run->text &&
		(g_ascii_isalpha(run->start[-1]) || is_joint(run->start[-1]))) ||
	       g_ascii_isalpha(*run->end) || (is_joint(*run->end) && g_ascii_isalnum(run->end[1]));
}

static bool follows(const Run *run, const char *lead)
{
	size_t length = strlen(lead);

	return (size_t)(run->start - run->text) >= length &&
	       !memcmp(run->start - length, lead, length);
}

/* Excludes error codes, masks of all ones, and user-space addresses on x86 and arm64. */
static bool may_be_low_address(uint64_t value)
{
	return value >= LOWEST_ADDRESS && (value > UINT32_MAX || value < UINT32_MAX - MAX_ERRNO) &&
	       (value >> 44 == 0 || value >> 48 != 0);
}

static bool is_known_pointer(const RsAddressMask *mask, uint64_t value)
{
	return mask->pointers && rs_map_find(mask->pointers, value) &&
	       (value >> 63 ? value < (uint64_t)-MAX_ERRNO : may_be_low_address(value));
}

/*
 * In a stack, or after a field name like call_site, a number without hex letters is an address too.
 */
static bool stands_for_address(const Run *run)
{
	return follows(run, "=> ") || (follows(run, "<") && *run->end == '>') ||
	       (follows(run, "=") &&
		rs_name_is_of_address(run->text, (size_t)(run->start - 1 - run->text)));
}

static bool is_hex_address(const RsAddressMask *mask, const Run *run)
{
	size_t length = (size_t)(run->end - run->digits);
	bool has_prefix = run->start < run->digits;
	bool has_letter = strspn(run->digits, G_CSET_DIGITS) < length;

	if (is_known_pointer(mask, run->value))
		return true;
	if (run->value >> 63)
		return run->value < (uint64_t)-MAX_ERRNO &&
		       (has_prefix || run->value >> 56 == 0xff ||
			(has_letter && !is_part_of_name(run)));
	/* Truncated text may end in a partial address that still shows the KASLR offset. */
	if (!*run->end && length > NARROW_DIGITS && !g_ascii_strncasecmp(run->digits, "ffff", 4))
		return true;
	/* A perf of 32 bits records only the low half of a 64-bit kernel's frames. */
	if (has_prefix && run->start == run->text && !*run->end && run->value >> 31 == 1)
		return may_be_low_address(run->value);
	if (mask->only_top_half || !may_be_low_address(run->value) || follows(run, "+"))
		return false;
	if (has_prefix || is_part_of_name(run))
		return has_prefix;
	if (stands_for_address(run))
		return true;
	if (!has_letter)
		return length == WIDE_DIGITS && *run->digits == '0';
	return length >= NARROW_DIGITS ||
	       (follows(run, "=") && !follows(run, "name=") && !follows(run, "comm="));
}

/* A decimal number is masked only if it is a known pointer, or in x86's text or a linear map. */
static bool is_decimal_address(const RsAddressMask *mask, int64_t value)
{
	return is_known_pointer(mask, (uint64_t)value) ||
	       (value >= INT32_MIN && value < INT32_MIN / 4) ||
	       (value >= INT64_MIN / 128 && value < -(INT64_C(1) << 44));
}

static bool read_decimal(const RsAddressMask *mask, Run *run)
{
	size_t length = (size_t)(run->end - run->digits);
	bool is_negative = follows(run, "-") &&
			   (run->start - 1 == run->text || !g_ascii_isalnum(run->start[-2]));
	uint64_t value;

	if (run->start < run->digits || strspn(run->digits, G_CSET_DIGITS) != length)
		return false;
	value = g_ascii_strtoull(run->digits, NULL, 10);
	if (!is_decimal_address(mask, (int64_t)(is_negative ? -value : value)))
		return false;
	run->start -= is_negative;
	run->value = is_negative ? -value : value;
	return true;
}

static uint64_t read_hex(const char *digits, const char *end)
{
	uint64_t value = 0;

	while (digits < end)
		value = value << 4 | (uint64_t)g_ascii_xdigit_value(*digits++);
	return value;
}

/* Narrows the run to the first address in it, if there is one. */
static bool find_address(const RsAddressMask *mask, Run *run)
{
	if (read_decimal(mask, run))
		return true;
	if (run->end - run->digits <= WIDE_DIGITS) {
		run->value = read_hex(run->digits, run->end);
		return is_hex_address(mask, run);
	}
	/* The address may adjoin a word that starts or ends with a letter from a to f. */
	for (const char *at = run->digits; run->end - at >= WIDE_DIGITS; at++) {
		if (g_ascii_strncasecmp(at, "ffff", 4))
			continue;
		run->start = at > run->digits ? at : run->start;
		run->end = at + WIDE_DIGITS;
		run->value = read_hex(at, run->end);
		return true;
	}
	return false;
}

/* Appends nothing, and returns false, if the text holds no address. */
static bool append_masked(RsAddressMask *mask, GString *out, const char *text)
{
	const char *copied = text;

	for (const char *at = text; *at;) {
		bool has_prefix = at[0] == '0' && g_ascii_tolower(at[1]) == 'x';
		Run run = { text, at, at + (has_prefix ? 2 : 0), NULL, 0 };

		for (run.end = run.digits; g_ascii_isxdigit(*run.end);)
			run.end++;
		if (run.end - run.digits > 5 && find_address(mask, &run)) {
			append_number(mask, g_string_append_len(out, copied, run.start - copied),
				      run.value);
			copied = run.end;
		}
		at = MAX(run.end, at + 1);
	}
	if (copied > text)
		g_string_append(out, copied);
	return copied > text;
}

char *rs_address_mask_text(RsAddressMask *mask, const char *text)
{
	GString *masked = g_string_new(NULL);

	if (!append_masked(mask, masked, text))
		g_string_append(masked, text);
	return g_string_free(masked, FALSE);
}

/* SQL and the fields of events give pointers as plain numbers. */
static bool is_pointer(const RsAddressMask *mask, const RsColumn *column, const RsCell *cell)
{
	RsColumnType type = rs_cell_type(column, cell);

	return (type == RS_COLUMN_ID || type == RS_COLUMN_COUNT || type == RS_COLUMN_UNSIGNED) &&
	       is_decimal_address(mask, cell->number) && column->name &&
	       !g_str_has_suffix(column->name, "_ns");
}

const RsCell *rs_address_mask_row(RsAddressMask *mask, const RsTable *table, const RsCell *cells)
{
	for (size_t i = 0; i < table->n_columns; i++) {
		RsCell *cell = &mask->cells[i];
		GString *text = mask->texts[i] ? mask->texts[i] : rs_pool_string(mask->pool);

		mask->texts[i] = text;
		*cell = cells[i];
		if (!cell->known)
			continue;
		if (rs_cell_type(&table->columns[i], cell) >= RS_COLUMN_TEXT) {
			if (append_masked(mask, g_string_truncate(text, 0), cell->text))
				cell->text = text->str;
		} else if (is_pointer(mask, &table->columns[i], cell)) {
			append_number(mask, g_string_truncate(text, 0), (uint64_t)cell->number);
			*cell = (RsCell){ .known = true,
					  .type = RS_COLUMN_TEXT,
					  .text = text->str };
		}
	}
	return mask->cells;
}

const char *rs_address_mask_remark(const RsAddressMask *mask)
{
	return mask->numbers.count ? "Kernel addresses are replaced by numbers, such as address#1. "
				     "Text and JSON output keep them." :
				     NULL;
}
