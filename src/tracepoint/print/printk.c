// SPDX-License-Identifier: GPL-2.0-or-later
/* libtraceevent's own decoder of bprint reads past the record, and loses its place on %c and %h. */
#include "tracepoint/print/printk.h"

#include <inttypes.h>

#include "base/text.h"
#include "tracepoint/print/printf_spec.h"

struct RsPrintk {
	RsPool *pool;
	const RsSource *source;
	RsKernel *kernel;
	GHashTable *strings; /* by 64-bit address; NULL until it is needed */
};

RsPrintk *rs_printk_new(RsPool *pool, const RsSource *source, RsKernel *kernel)
{
	RsPrintk *printk = RS_POOL_NEW(pool, RsPrintk, 1);

	*printk = (RsPrintk){ pool, source, kernel, NULL };
	return printk;
}

/* The kernel escapes only newlines, tabs and quotes. */
static char *unescape(const char *at, const char *end)
{
	GString *text = g_string_new(NULL);

	for (; at < end; at++) {
		char letter = *at;

		if (letter == '\\' && at + 1 < end && strchr("nt\"", at[1])) {
			at++;
			letter = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : '"');
		}
		g_string_append_c(text, letter);
	}
	return g_string_free(text, FALSE);
}

/* Each line is `0xADDRESS : "TEXT"`. */
static void load(RsPrintk *printk)
{
	const RsBlob *blob = &printk->source->printk_formats;
	size_t size;
	g_autofree char *content = blob->file ? rs_blob_load(blob, &size) : NULL;
	char *rest = content, *line;

	printk->strings = rs_pool_table(printk->pool, g_int64_hash, g_int64_equal, g_free, g_free);
	while (content && (line = rs_next_line(&rest))) {
		uint64_t address = g_ascii_strtoull(line, &line, 16);
		const char *start = rs_after_prefix(line, " : \"");
		const char *end = start ? strrchr(start, '"') : NULL;

		if (end)
			g_hash_table_insert(printk->strings, g_memdup2(&address, sizeof(address)),
					    unescape(start, end));
	}
}

const char *rs_printk_string(RsPrintk *printk, uint64_t address)
{
	if (printk->kernel && !rs_kernel_place_string(printk->kernel, &address))
		return NULL;
	if (!printk->strings)
		load(printk);
	return g_hash_table_lookup(printk->strings, &address);
}

static void append_symbol(const RsPrintk *printk, GString *out, uint64_t address, bool with_offset)
{
	uint64_t start;
	const char *name = rs_kernel_find_symbol(printk->kernel, address, &start);

	if (!name)
		g_string_append_printf(out, "0x%" PRIx64, address);
	else if (with_offset)
		g_string_append_printf(out, "%s+0x%" PRIx64, name, address - start);
	else
		g_string_append(out, name);
}

static uint64_t take_number(RsReader *arguments, unsigned int size)
{
	rs_reader_slice(arguments, -arguments->at % MIN(size, 4));
	return rs_reader_number(arguments, size);
}

static void take_amounts(RsReader *arguments, RsConversion *conversion)
{
	int32_t width = conversion->takes_width ? (int32_t)take_number(arguments, 4) :
						  MAX(conversion->width, 0);
	int32_t precision = conversion->takes_precision ? (int32_t)take_number(arguments, 4) :
							  conversion->precision;

	conversion->width = CLAMP(width, -RS_WIDEST_CONVERSION, RS_WIDEST_CONVERSION);
	conversion->precision = CLAMP(precision, -1, RS_WIDEST_CONVERSION);
}

static void append_padded(GString *out, const RsConversion *conversion, const char *text)
{
	g_string_append_printf(out, strchr(conversion->flags, '-') ? "%-*.*s" : "%*.*s",
			       conversion->width, conversion->precision, text);
}

static void append_string(GString *out, const RsConversion *conversion, RsReader *arguments)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (char letter; (letter = (char)rs_reader_number(arguments, 1));)
		g_string_append_c(text, letter);
	append_padded(out, conversion, text->str);
}

static void append_number(GString *out, const RsConversion *conversion, uint64_t number)
{
	unsigned int unused_bits = 64 - 8 * conversion->size;
	char format[sizeof(conversion->flags) + sizeof("%*.*lld")];

	if (strchr("di", conversion->letter))
		number = (uint64_t)((int64_t)(number << unused_bits) >> unused_bits);
	g_snprintf(format, sizeof(format), "%%%s*.*ll%c", conversion->flags, conversion->letter);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	g_string_append_printf(out, format, conversion->width, conversion->precision,
			       (unsigned long long)number);
#pragma GCC diagnostic pop
}

static void append_argument(const RsPrintk *printk, GString *out, const RsConversion *conversion,
			    RsReader *arguments)
{
	char extension = conversion->extension;
	uint64_t number;

	/* What a pointer points to may be gone later, so the kernel stores it as text. */
	if (conversion->letter == 's' || (extension && !strchr("SsFfxKe", extension))) {
		append_string(out,
			      conversion->letter == 's' ? conversion :
							  &(RsConversion){ .precision = -1 },
			      arguments);
		return;
	}
	number = take_number(arguments, conversion->size);
	if (conversion->letter == 'c')
		append_padded(out, conversion, (char[]){ (char)number, '\0' });
	else if (conversion->letter != 'p')
		append_number(out, conversion, number);
	else if (extension && strchr("SsFf", extension))
		append_symbol(printk, out, number, g_ascii_isupper(extension));
	else
		g_string_append_printf(out, "0x%" PRIx64, number);
}

bool rs_printk_append(RsPrintk *printk, GString *out, uint64_t ip, uint64_t format_address,
		      RsReader *arguments)
{
	const char *at = rs_printk_string(printk, format_address);

	append_symbol(printk, out, ip, false);
	g_string_append(out, ": ");
	while (at && *at && !arguments->overran) {
		RsConversion conversion;

		if (*at != '%' || at[1] == '%') {
			g_string_append_c(out, *at);
			at += 1 + (*at == '%');
		} else if ((at = rs_conversion_parse(at, printk->source->long_size, &conversion))) {
			take_amounts(arguments, &conversion);
			append_argument(printk, out, &conversion, arguments);
		}
	}
	return at && !arguments->overran;
}
