// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A flame graph in SVG, which is readable without its script. The script, in web/flame, is the same
 * in every file: it rebuilds the tree from the frames' elements.
 */
#include "base/text.h"
#include "output/profile/caption.h"
#include "output/profile/flame_layout.h"
#include "output/web.h"
#include "output/writer.h"
#include "output/xml.h"

/* In pixels. web/flame/frames.js has the same margin, row, padding and character. */
#define WIDTH 1200
#define MARGIN 12
#define HEADER 102 /* without the title and the notices, which take a row for each line */
#define FOOTER 36
#define ROW 18
#define PADDING 3
#define CHARACTER 7.25

#define SHORTEST_LABEL 3
#define TITLE_WIDTH 128
#define NOTICE_WIDTH 160
#define LONGEST_MODULE 18
#define TINTS 6
#define SHADES 3

typedef struct {
	const char *paint, *meaning;
} Key;

static const Key changes[] = {
	{ "gone", "gone" },
	{ "fell-2", "half or less" },
	{ "fell-1", "a tenth less" },
	{ "same", "about the same" },
	{ "rose-1", "a tenth more" },
	{ "rose-2", "twice or more" },
	{ "new", "new" },
};

static const char *const tints[TINTS] = {
	"tint-0", "tint-1", "tint-2", "tint-3", "tint-4", "tint-5"
};

typedef struct {
	RsWriter writer;
	RsFlame flame;
	const char *tinted[TINTS]; /* modules; NULL after the last */
	unsigned int top; /* of the frames */
} Svg;

static void begin(RsWriter *writer)
{
	rs_flame_init(&((Svg *)writer)->flame, writer);
}

static void row(RsWriter *writer, const RsCell *cells)
{
	rs_flame_take(&((Svg *)writer)->flame, cells);
}

static const RsFunction *function_of(const Svg *svg, const RsFlameFrame *frame)
{
	return rs_stacks_function(&svg->flame.stacks, frame->function);
}

static unsigned int tint_of(const Svg *svg, const char *module)
{
	unsigned int tint = 0;

	while (tint < TINTS && !(module && !g_strcmp0(svg->tinted[tint], module)))
		tint++;
	return tint;
}

/* Gives the colours to the modules with the widest frames. */
static void choose_tints(Svg *svg)
{
	for (unsigned int tint = 0; tint < TINTS; tint++) {
		const char *chosen = NULL;
		double widest = 0;

		for (unsigned int i = 0; i < svg->flame.frames->len; i++) {
			const RsFlameFrame *frame = rs_flame_frame(&svg->flame, i);
			const char *module = function_of(svg, frame)->module;

			if (module && frame->after > widest && tint_of(svg, module) == TINTS) {
				widest = frame->after;
				chosen = module;
			}
		}
		svg->tinted[tint] = chosen;
	}
}

static const char *paint_of_change(double before, double after)
{
	if (before == 0 || after == 0)
		return before == 0 ? "new" : "gone";
	if (after > before)
		return after >= 2 * before ? "rose-2" : after >= 1.1 * before ? "rose-1" : "same";
	return 2 * after <= before ? "fell-2" : after <= 0.9 * before ? "fell-1" : "same";
}

static void append_paint(const Svg *svg, GString *out, const RsFlameFrame *frame)
{
	const RsFunction *function = function_of(svg, frame);
	unsigned int tint = tint_of(svg, function->module);

	if (rs_flame_compares(&svg->flame))
		g_string_append(out, paint_of_change(frame->before, frame->after));
	else if (tint == TINTS)
		g_string_append(out, "plain");
	else
		g_string_append_printf(out, "%s shade-%u", tints[tint],
				       g_str_hash(function->name) % SHADES);
}

static void append_cut(GString *out, const char *text, size_t most)
{
	g_autoptr(GString) cut = g_string_new(NULL);

	rs_append_xml_characters(cut, text, most);
	rs_append_xml_text(out, cut->str);
}

static void append_figures(const RsFlame *flame, GString *out, const RsFlameFrame *frame)
{
	const RsStacks *stacks = &flame->stacks;

	if (!rs_flame_compares(flame)) {
		rs_stacks_append_share(stacks, out, frame->after, rs_flame_frame(flame, 0)->after);
		return;
	}
	rs_stacks_append_weight(stacks, out, frame->before);
	rs_stacks_append_weight(stacks, g_string_append(out, " before, "), frame->after);
	if (frame->before > 0 && frame->after > 0)
		g_string_append_printf(out, " after (%+.1f%%)",
				       100 * (frame->after / frame->before - 1));
	else
		g_string_append(out, frame->after > 0 ? " after (new)" : " after (gone)");
}

/* A line each for the name, the figures, and the module if there is one. */
static void append_details(const Svg *svg, GString *out, const RsFlameFrame *frame)
{
	const RsFunction *function = function_of(svg, frame);
	g_autoptr(GString) figures = g_string_new(NULL);

	append_figures(&svg->flame, figures, frame);
	rs_append_xml_text(out, function->name);
	rs_append_xml_text(g_string_append_c(out, '\n'), figures->str);
	if (function->module)
		rs_append_xml_text(g_string_append_c(out, '\n'), function->module);
}

static void write_frame(Svg *svg, const RsFlameFrame *frame)
{
	double scale = (WIDTH - 2 * MARGIN) / rs_flame_size(rs_flame_frame(&svg->flame, 0));
	double x = MARGIN + scale * frame->start, width = scale * rs_flame_size(frame);
	double characters = (width - 2 * PADDING) / CHARACTER;
	unsigned int y = svg->top + ROW * frame->depth;
	GString *out = svg->writer.out.text;

	append_paint(svg, g_string_append(out, "<g class=\""), frame);
	g_string_append_printf(out, "\" data-depth=\"%u\" data-weights=\"", frame->depth);
	if (rs_flame_compares(&svg->flame)) {
		rs_append_real(out, frame->before);
		g_string_append_c(out, ' ');
	}
	rs_append_real(out, frame->after);
	append_details(svg, g_string_append(out, "\"><title>"), frame);
	g_string_append_printf(out,
			       "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\"/>",
			       x, y, width - MIN(1, width / 4), ROW - 1);
	if (characters >= SHORTEST_LABEL) {
		g_string_append_printf(out, "<text x=\"%.2f\" y=\"%u\">", x + PADDING, y + ROW - 5);
		append_cut(out, function_of(svg, frame)->name, (size_t)characters);
		g_string_append(out, "</text>");
	}
	g_string_append(out, "</g>\n");
	rs_out_drain(&svg->writer.out);
}

static void write_key(GString *out, double *x, const char *paint, const char *meaning)
{
	g_autoptr(GString) cut = g_string_new(NULL);

	rs_append_xml_characters(cut, meaning, LONGEST_MODULE);
	g_string_append_printf(out,
			       "<g class=\"%s\"><rect x=\"%.0f\" y=\"37\" width=\"12\" "
			       "height=\"12\"/></g><text x=\"%.0f\" y=\"47\">",
			       paint, *x, *x + 17);
	rs_append_xml_text(out, cut->str);
	g_string_append(out, "</text>\n");
	*x += 32 + CHARACTER * (double)g_utf8_strlen(cut->str, -1);
}

static void write_legend(const Svg *svg)
{
	GString *out = svg->writer.out.text;
	double x = MARGIN;

	g_string_append(out, "<g id=\"legend\">\n");
	if (rs_flame_compares(&svg->flame)) {
		for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
			write_key(out, &x, changes[i].paint, changes[i].meaning);
	} else {
		for (size_t i = 0; i < TINTS && svg->tinted[i]; i++)
			write_key(out, &x, tints[i], svg->tinted[i]);
		write_key(out, &x, "plain", "tasks, the rest");
	}
	g_string_append(out, "</g>\n");
}

static char *summarise(const RsFlame *flame)
{
	const RsStacks *stacks = &flame->stacks;
	GString *text;

	if (!flame->frames->len)
		return g_strdup("Nothing is selected.");
	text = g_string_new(rs_flame_compares(flame) ? "A mean run: " : "In all: ");
	if (rs_flame_compares(flame))
		append_figures(flame, text, rs_flame_frame(flame, 0));
	else
		rs_stacks_append_weight(stacks, text, rs_flame_frame(flame, 0)->after);
	if (stacks->event)
		g_string_append_printf(text, ", of %s", stacks->event);
	g_string_append_c(text, '.');
	return g_string_free(text, FALSE);
}

/* Returns the count of rows so far. */
static unsigned int write_lines(GString *out, const char *id, const char *const *texts,
				unsigned int width, unsigned int rows)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	for (; *texts; texts++)
		rs_caption_add(lines, *texts, width);
	if (!lines->len)
		return rows;
	g_string_append_printf(out, "<text id=\"%s\">", id);
	for (unsigned int i = 0; i < lines->len; i++) {
		g_string_append_printf(out, "%s<tspan x=\"%d\" y=\"%u\">", i ? " " : "", MARGIN,
				       24 + ROW * rows++);
		rs_append_xml_text(out, lines->pdata[i]);
		g_string_append(out, "</tspan>");
	}
	g_string_append(out, "</text>\n");
	return rows;
}

/* Returns the count of its rows. */
static unsigned int write_caption(Svg *svg, GString *out, const char *title)
{
	g_auto(GStrv) losses = rs_writer_losses(&svg->writer);
	const char *const heading[] = { title, NULL };
	const char *const remark[] = { rs_address_mask_remark(svg->writer.mask), NULL };
	unsigned int rows = write_lines(out, "heading", heading, TITLE_WIDTH, 0);

	rows = write_lines(out, "losses", (const char *const *)losses, NOTICE_WIDTH, rows);
	return write_lines(out, "remark", remark, NOTICE_WIDTH, rows);
}

static void write_header(const Svg *svg, const char *caption)
{
	g_autofree char *summary = summarise(&svg->flame);
	GString *out = svg->writer.out.text;

	g_string_append_printf(out,
			       "<g id=\"header\">\n<rect class=\"page\" width=\"100%%\" "
			       "height=\"%u\"/>\n%s<g id=\"tools\" transform=\"translate(0 %u)\">\n"
			       "<text id=\"summary\" x=\"%d\" y=\"26\">",
			       svg->top, caption, svg->top - HEADER, MARGIN);
	rs_append_xml_text(out, summary);
	if (svg->writer.style.tree_is_inverted && svg->flame.frames->len)
		g_string_append(out, " Under each function are its callers.");
	if (rs_flame_compares(&svg->flame) && svg->flame.frames->len)
		g_string_append(
			out, " <tspan id=\"widths\">Width is before and after together.</tspan>");
	g_string_append(out, "</text>\n");
	if (svg->flame.frames->len)
		write_legend(svg);
	g_string_append(out, "</g>\n</g>\n");
}

static void write_omission(const Svg *svg, unsigned int y)
{
	const RsFlame *flame = &svg->flame;
	GString *out = svg->writer.out.text;

	g_string_append_printf(out, "<text id=\"omission\" x=\"%d\" y=\"%u\">Not drawn: ", MARGIN,
			       y);
	rs_append_count(out, (int64_t)flame->left_out);
	g_string_append_printf(
		out,
		" frame%s narrower than %.2g%% of the whole. The frames above include "
		"them.</text>\n",
		rs_plural(flame->left_out),
		100 * flame->least / rs_flame_size(rs_flame_frame(flame, 0)));
}

static void end(RsWriter *writer, G_GNUC_UNUSED uint64_t rows_left_out)
{
	Svg *svg = (Svg *)writer;
	const RsFlame *flame = &svg->flame;
	const char *title = writer->style.title ? writer->style.title : "Flame graph";
	GString *out = writer->out.text;
	g_autoptr(GString) caption = g_string_new(NULL);
	unsigned int bottom = svg->top = HEADER + ROW * write_caption(svg, caption, title);

	for (unsigned int i = 0; i < flame->frames->len; i++)
		bottom = MAX(bottom, svg->top + ROW * (rs_flame_frame(flame, i)->depth + 1));
	choose_tints(svg);
	g_string_append_printf(out,
			       "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg "
			       "xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
			       "viewBox=\"0 0 %d %u\">\n<title>",
			       WIDTH, bottom + FOOTER, WIDTH, bottom + FOOTER);
	rs_append_xml_text(out, title);
	g_string_append_printf(out,
			       "</title>\n<style><![CDATA[\n%s]]></style>\n<rect class=\"page\" "
			       "width=\"100%%\" height=\"100%%\"/>\n<g id=\"frames\">\n",
			       rs_flame_style);
	for (unsigned int i = 0; i < flame->frames->len; i++)
		write_frame(svg, rs_flame_frame(flame, i));
	g_string_append(out, "</g>\n");
	if (flame->left_out && flame->frames->len)
		write_omission(svg, bottom + FOOTER - 14);
	/*
	 * The header comes last, so that it covers the frames when it stays in view during
	 * scrolling.
	 */
	write_header(svg, caption->str);
	g_string_append_printf(out,
			       "<script><![CDATA[\n\"use strict\";\n{\n%s}\n]]></script>\n</svg>\n",
			       rs_flame_script);
}

const RsWriterClass rs_svg_writer = {
	.size = sizeof(Svg),
	.hides_addresses = true,
	.begin = begin,
	.row = row,
	.end = end,
};
