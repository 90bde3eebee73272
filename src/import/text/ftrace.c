// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of the kernel's `trace` file and of trace-cmd report: which event each one is. */
#include "import/text/private.h"

#define LONGEST_EVENT_NAME 128
#define LONGEST_INSTANCE 256

static bool add_event(Text *text, const TextPrefix *prefix, const char *name, const char *own)
{
	rs_text_add_event(text, prefix, (RsStringView){ 0 }, rs_string_view_of(name), own);
	return true;
}

static const char *scan_frame(const char *at, RsNamedCode *code, uint64_t *frame)
{
	if (*at == '<')
		return rs_scan_hex(at + 1, frame);
	return rs_scan_function(at, code, frame);
}

/* " => name", "=> name (ADDRESS)", " =>  <ADDRESS>" or " => /path[+0xOFFSET]". */
static bool read_frame(Text *text, const char *line)
{
	const char *at = rs_scan_blanks(rs_scan_text(rs_scan_blanks(line), "=>")), *offset;
	RsNamedCode *code = text->source->named_code;
	uint64_t frame = 0;

	if (!at || (text->stack.kind != TEXT_KERNEL_STACK && text->stack.kind != TEXT_USER_STACK))
		return false;
	if (text->is_unfinished)
		return true;
	offset = *at == '/' ? strstr(at, "[+0x") : NULL;
	if (offset) {
		const char *file = (const char *)memrchr(at, '/', (size_t)(offset - at)) + 1;

		frame = rs_named_code_add(code, offset + 2, strcspn(offset + 2, "]"), file,
					  (size_t)(offset - file));
	} else if (!scan_frame(at, code, &frame)) {
		return true;
	}
	if (frame)
		rs_text_add_frame(text, frame);
	return true;
}

static bool begin_stack(Text *text, const TextPrefix *prefix, TextStackKind kind, const char *own)
{
	rs_text_begin_stack(text, prefix, kind);
	read_frame(text, own);
	return true;
}

/* trace-cmd report -R prints the bytes of the array, which are taken to be a 64-bit PC's. */
static bool read_raw_stack(Text *text, const TextPrefix *prefix, TextStackKind kind,
			   const char *own)
{
	const char *at = rs_scan_text(strstr(own, "caller=ARRAY["), "caller=ARRAY[");
	uint64_t left = RS_MAX_DEPTH, frame = 0, byte;

	rs_text_begin_stack(text, prefix, kind);
	rs_scan_decimal(rs_scan_text(own, "size="), &left);
	rs_scan_tid(rs_scan_text(own, "tgid="), &text->stack.prefix.pid);
	for (unsigned int i = 1; left && (at = rs_scan_hex(at, &byte)); i++) {
		frame = frame >> 8 | byte << 56;
		at = rs_scan_text(at, ", ");
		if (i % 8 == 0) {
			rs_text_add_frame(text, frame);
			left--;
		}
	}
	return true;
}

/* "sys_read(fd: 3)" and "sys_read -> 0x1". */
static bool read_system_call(Text *text, const TextPrefix *prefix, RsStringView word,
			     const char *own)
{
	const char *end = word.start + word.length, *call = rs_scan_text(word.start, "sys_");
	char name[LONGEST_EVENT_NAME + sizeof("sys_enter_")];
	bool is_exit = rs_scan_text(end, " -> ");

	/* The function tracer's "sys_read(fd=3) <-parent" ends otherwise. */
	if (!call ||
	    (!is_exit && (*end != '(' || (strstr(end, " <-") && !g_str_has_suffix(end, ")")))))
		return false;
	g_snprintf(name, sizeof(name), "sys_%s_%.*s", is_exit ? "exit" : "enter", (int)(end - call),
		   call);
	return add_event(text, prefix, name, own);
}

/* The function that writes markers has no name in old kernels, and a suffix with LTO. */
static bool is_marker(RsStringView name, const char *own)
{
	const char *end = rs_scan_text(name.start, "tracing_mark_write");

	if (end)
		return !rs_is_word(*end);
	if (rs_string_view_is(name, "print"))
		return *own && (own[1] == '|' || g_str_equal(own, "E"));
	return rs_is_digit(*name.start) && !rs_text_has_parts(own);
}

bool rs_text_is_atrace(Text *text, const char *own)
{
	uint64_t unused;
	const char *end;

	/* So short a text is a marker's end only where markers have begun in this way. */
	if (*own == 'E' && (!own[1] || g_str_equal(own, "E|")))
		return text->has_driver_markers;
	if (!*own || G_LIKELY(own[1] != '|') || !strchr("BECSFGHIN", *own))
		return false;
	end = rs_scan_decimal(own + 2, &unused);
	if (!end || (*end != '|' && (*end || *own != 'E')))
		return false;
	text->has_driver_markers = true;
	return true;
}

/* trace-cmd prints the name of trace_printk()'s record, and then that of its caller. */
static const char *skip_printk_caller(RsStringView name, const char *own)
{
	return rs_string_view_is(name, "bprint") || rs_string_view_is(name, "bputs") ?
		       rs_scan_blanks(rs_scan_text(strstr(own, ": "), ": ")) :
		       NULL;
}

/* Perfetto's traceconv ends its JSON with a made-up marker at the time 0. */
static bool is_made_up(const Text *text, const TextPrefix *prefix, const char *own)
{
	return text->has_blank_flags && !prefix->time &&
	       g_str_equal(own, "trace_event_clock_sync: parent_ts=0");
}

/* atrace's "B|PID|NAME" and its kin, with a wrong character before the name, or with no name. */
static bool is_broken_marker(const char *own)
{
	const char *end = *own && own[1] ? own + 2 + strspn(own + 2, G_CSET_DIGITS) : own;

	if (end <= own + 2)
		return g_str_equal(own, "B|");
	if (own[1] != '|')
		return strchr("BE", *own) && !g_ascii_isdigit(own[1]) && *end == '|';
	return !g_ascii_isupper(*own) || (strchr("BSFC", *own) && *end != '|');
}

static bool is_cut_marker(const char *own)
{
	return rs_scan_text(own, "B|") && !own[2 + strspn(own + 2, G_CSET_DIGITS)];
}

static bool read_named(Text *text, TextPrefix *prefix, RsStringView name, const char *whole,
		       const char *own)
{
	bool is_user = rs_string_view_is(name, "user_stack");
	const char *message;

	if (rs_string_view_is(name, "funcgraph_entry") ||
	    rs_string_view_is(name, "fgraph_retaddr_entry"))
		return rs_text_read_graph_event(text, prefix, false, own);
	if (rs_string_view_is(name, "funcgraph_exit"))
		return rs_text_read_graph_event(text, prefix, true, own);
	rs_text_follow_calls(text, prefix);
	if (is_user || rs_string_view_is(name, "kernel_stack"))
		return (strstr(own, "caller=ARRAY[") ? read_raw_stack : begin_stack)(
			text, prefix, is_user ? TEXT_USER_STACK : TEXT_KERNEL_STACK, own);
	if (is_marker(name, own))
		return is_made_up(text, prefix, own) ||
		       (!is_broken_marker(own) && add_event(text, prefix, "print", whole));
	if (G_UNLIKELY(rs_text_is_atrace(text, own)))
		return add_event(text, prefix, "print", whole);
	message = skip_printk_caller(name, own);
	if (G_UNLIKELY(text->has_driver_markers) && is_cut_marker(message ? message : own))
		return false;
	if (message && rs_text_is_atrace(text, message))
		return add_event(text, prefix, "print", own);
	/* trace-cmd's plugin prints the blk tracer's records as the kernel does. */
	if (rs_string_view_is(name, "blktrace") && rs_text_read_blk(text, prefix, own))
		return true;
	rs_text_add_event(text, prefix, (RsStringView){ 0 }, name, own);
	return true;
}

static bool is_tracer(const Text *text, const char *name)
{
	return text->tracer && g_str_equal(text->tracer, name);
}

/*
 * The function tracer prints a bare name if there is no parent, or with noprint-parent. An event's
 * name that is cut looks the same.
 */
static bool is_bare_function(Text *text, const char *own)
{
	if (text->is_unfinished || *rs_scan_token(own) || strchr(own, ':') ||
	    is_tracer(text, "nop"))
		return false;
	text->has_bare_functions |=
		is_tracer(text, "function") || !rs_event_pattern_starts_with(own);
	return text->has_bare_functions;
}

/* The tracers' own lines have no event name, so it is inferred from their form. */
static const char *infer_name(Text *text, const char *own, const char *word_end)
{
	uint64_t unused;

	if (*own == '#')
		return strstr(own, " timer_latency ") ? "timerlat" :
		       strstr(own, " inner/outer")    ? "hwlat" :
							NULL;
	if (rs_scan_text(rs_scan_decimal(own, &unused), ":"))
		return strstr(own, " ==> [") ? "context_switch" :
		       strstr(own, " + [")   ? "wakeup" :
					       NULL;
	if (word_end > own && strstr(word_end, " <-"))
		return strstr(word_end, "(repeats: ") ? "func_repeats" : "function";
	if (rs_is_digit(*own) && *word_end == ' ')
		return is_tracer(text, "osnoise") || strchr(own, '.') ? "osnoise" : NULL;
	return word_end > own && is_bare_function(text, own) ? "function" : NULL;
}

bool rs_text_read_ftrace_event(Text *text, TextPrefix *prefix, const char *own)
{
	const char *end = rs_scan_word(own), *name, *module_end, *address_end;
	uint64_t unused;
	RsStringView word;

	/* trace_printk() starts with its caller's name, which may have a suffix and an offset. */
	while (end > own && *end == '.')
		end = rs_scan_word(end + 1);
	word = rs_span(own, end);
	while (end > own && (*end == '+' || *end == '/'))
		end = rs_scan_word(end + 1);
	/* With sym-offset, a module's name follows. */
	module_end = rs_scan_text(end, " [") ? rs_scan_word(end + 2) : NULL;
	end = module_end && rs_scan_text(module_end, "]:") ? module_end + 1 : end;
	/* The option sym-addr. */
	address_end = rs_scan_text(rs_scan_hex(rs_scan_text(end, " <"), &unused), ">");
	end = rs_scan_text(address_end, ":") ? address_end : end;
	if (word.length > LONGEST_EVENT_NAME)
		return false;
	if (word.length && *end == ':' && (!end[1] || rs_is_blank(end[1])) &&
	    !(rs_is_digit(*own) && rs_is_digit(*rs_scan_blanks(end + 1))))
		return read_named(text, prefix, word, own, rs_scan_padding(end + 1));
	rs_text_follow_calls(text, prefix);
	if (rs_scan_text(own, "<stack trace"))
		return begin_stack(text, prefix, TEXT_KERNEL_STACK, own);
	if (rs_scan_text(own, "<user stack trace"))
		return begin_stack(text, prefix, TEXT_USER_STACK, own);
	if (read_system_call(text, prefix, word, own))
		return true;
	if (*end == ',')
		return rs_text_read_blk(text, prefix, own);
	name = infer_name(text, own, end);
	/* The latency tracers write a function of address 0 where they have none. */
	return name && (g_str_equal(own, "0") || add_event(text, prefix, name, own));
}

/* The kernel's "CPU:1 [LOST 12 EVENTS]", and trace-cmd's "CPU:1 [12 EVENTS DROPPED]". */
static bool read_loss(Text *text, const char *line)
{
	const char *start = rs_scan_blanks(line), *at = strstr(start, "CPU:"), *rest;
	RsStringView instance = rs_span(start, at ? at : start);
	uint64_t cpu = 0, count = 0;

	at = rs_scan_text(rs_scan_decimal(rs_scan_text(at, "CPU:"), &cpu), " [");
	if (!at || (instance.length && (instance.length > LONGEST_INSTANCE ||
					!rs_string_view_ends_with(instance, ": "))))
		return false;
	rest = rs_scan_text(at, "LOST ");
	at = rest ? rest : at;
	rest = rs_scan_text(rs_scan_decimal(at, &count), " ");
	if (!rs_scan_text(rest ? rest : at, "EVENTS"))
		return false;
	instance.length -= instance.length ? 2 : 0;
	rs_text_note_loss(text, instance, cpu, count);
	return true;
}

/* A line that is cut before its timestamp becomes part of the task's name in the next line. */
static bool holds_cut_line(RsStringView comm)
{
	g_autofree char *copy = g_strndup(comm.start, comm.length);

	return rs_text_has_parts(copy) || strstr(copy, "  ");
}

bool rs_text_read_ftrace(Text *text, const char *line)
{
	TextPrefix prefix = TEXT_NO_PREFIX;
	const char *own;

	if (text->stack.kind && read_frame(text, line))
		return true;
	/* A marker inside function_graph's columns could pass for a line's prefix. */
	if (text->has_graph_lines && rs_text_read_graph(text, line))
		return true;
	own = rs_text_scan_prefix(line, &prefix);
	if (!own)
		return (!text->has_graph_lines && rs_text_read_graph(text, line)) ||
		       read_loss(text, line) || rs_text_read_classic_blk(text, line);
	/* This is a time in seconds that has lost its decimal point. */
	if (G_UNLIKELY(prefix.clock == TEXT_COUNTS) && text->clocks == 1U << TEXT_SECONDS &&
	    !prefix.instance.length && text->instances->len == 1)
		return false;
	if (G_UNLIKELY(prefix.comm.length > TEXT_COMM_WIDTH) && holds_cut_line(prefix.comm)) {
		if (rs_text_may_be_wrapped(text, line))
			rs_text_count_line(text, &text->wrapped);
		rs_text_note_unreadable(text, NULL);
		prefix.comm.length = 0;
	}
	prefix.has_flags &= !text->has_blank_flags;
	rs_text_end_stack(text);
	return rs_text_read_ftrace_event(text, &prefix, own);
}
