// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of events: what print formats give, and what is shown when they are not safe to run. */
#include "support/analyse.h"
#include "tracepoint/print/printk.h"

#define FIELDS "int a; int b; char word[8]; __data_loc char[] note; unsigned long where"
#define RAW_FIELDS "a=7 b=0 word=abc note=hello where=16"

static Trace *trace_with(const TraceConfig *config, const char *print_format)
{
	Trace *trace = trace_new(config);

	trace_define(trace, "test", "probe", FIELDS, print_format);
	trace_record(trace, 0, 100, 10, "probe",
		     VALUES(NUMBER("a", 7), NUMBER("b", 0), TEXT("word", "abc"),
			    TEXT("note", "hello"), NUMBER("where", 16)));
	return trace;
}

static void expect_event(const Trace *trace, const char *text)
{
	g_autoptr(Result) result = analyse(trace, QUERY("events"));

	expect_text(result_rows(result, "events", "text"), text);
	expect_int(result_count(result, "health kind=unsupported"), g_str_has_prefix(text, "a="));
}

static const struct {
	const char *format, *text;
} safe_formats[] = {
	{ "\"plain 100%%\"", "plain 100%" },
	{ "\"%03d \" \"%-5s|%s\", REC->a, REC->word, __get_str(note)", "007 abc  |hello" },
	{ "\"%d %d\", 2 * ((REC)->a + 1), REC->a - 2 - 1", "16 4" },
	{ "\"%d %d %d\", -REC->a, !REC->b, (u8)~REC->a", "-7 1 248" },
	{ "\"%d %d\", REC->b ? REC->a / REC->b : -1, REC->a % sizeof(int)", "-1 3" },
	{ "\"%c%c %d\", REC->b ? 'y' : 'n', REC->word[1], REC->a", "nb 7" },
	{ "\"%s\", __print_flags(REC->a, \"|\", { 1 << 0, \"A\" }, { (gfp_t)2u, \"B\" }, { })",
	  "A|B|0x4" },
	{ "\"%s\", __print_symbolic(REC->a, { 3 + 4, \"seven\" }, { -1, ((void *)0) })", "seven" },
	{ "\"%s\", __print_symbolic(REC->a, { UNRESOLVED, \"x\" })", "0x7" },
	{ "\"%s\", __print_hex(REC->word, 2)", "61 62" },
	{ "\"%s\", __print_hex_str(__get_dynamic_array(note), REC->a - 5)", "6865" },
	{ "\"%d\", REC->ent.pid", "10" },
	{ "\"%.*s %ps\", 2, REC->word, (void *)REC->where", "ab 0x10" },
	/* C's literals. */
	{ "\"%d %d %d %d\", 0x1F, 017, 10UL, 'A'", "31 15 10 65" },
	{ "\"%u\", 0xffffffffffffffffULL >> 60", "15" },
	/* C leaves a shift by the whole width undefined. Here it shifts every bit out. */
	{ "\"%d %d %d %d\", 1 << 63 >> 63, 1 << 64, 256 >> 64, 256 >> 72", "1 0 0 0" },
	{ "\"%s\", __print_flags(REC->a, \"|\", { 1 << 64 | 2, \"B\" }, { 1, \"A\" })", "B|A|0x4" },
};

static void print_formats_are_run(void)
{
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(safe_formats); i++) {
		TraceConfig config = { .layout = { .big_endian = i % 2,
						   .long_size = i % 2 ? 4 : 8 } };
		g_autoptr(Trace) trace = trace_with(&config, safe_formats[i / 2].format);

		set_case("%zu: %s", i, safe_formats[i / 2].format);
		expect_event(trace, safe_formats[i / 2].text);
	}
}

static char *text_of_numbers(const TraceConfig *config, const char *format)
{
	static const int64_t numbers[] = { 0,	      9,	 10,	     -1,	-42,
					   128,	      65535,	 INT32_MAX,  INT32_MIN, UINT32_MAX,
					   INT64_MAX, INT64_MIN, 10000000000 };
	g_autoptr(Trace) trace = trace_new(config);
	g_autoptr(Result) result = NULL;

	trace_define(trace, "test", "probe",
		     "unsigned char a; short b; int c; unsigned int d; long e; "
		     "unsigned long long f; char word[8]; __data_loc char[] note",
		     format);
	/* The second time, a template knows each number's word. */
	for (size_t turn = 0, i = 0; turn < 2 * G_N_ELEMENTS(numbers);
	     i = ++turn % G_N_ELEMENTS(numbers))
		trace_record(trace, 0, 100 + turn, 10, "probe",
			     VALUES(NUMBER("a", numbers[i]), NUMBER("b", numbers[i]),
				    NUMBER("c", numbers[i]), NUMBER("d", numbers[i]),
				    NUMBER("e", numbers[i]), NUMBER("f", numbers[i]),
				    TEXT("word", &"1234567\xff"[turn % 9]),
				    TEXT("note", &"a\tb\xc3\xa9"[turn % 6])));
	result = analyse(trace, QUERY("events"));
	expect_int(result_count(result, "health kind=unsupported"), 0);
	return g_strdup(result_rows(result, "events", "time_ns text"));
}

/* An argument that is no field prints nothing here, but leaves the format to libtraceevent. */
static void plain_formats_print_as_in_libtraceevent(void)
{
	static const char *const conversions[] = { "d",	  "i",	 "u",	  "x",	"03d",	  "5d",
						   "08x", "4x",	 "ld",	  "lu", "lx",	  "lld",
						   "Lu",  "llx", "20llu", "hd", "020lld", "zu",
						   "p",	  "ps",	 "-4d",	  "#x", "c",	  "s" };

	for (size_t i = 0; i < 12 * G_N_ELEMENTS(conversions); i++) {
		TraceConfig config = { .layout = { .big_endian = i % 2,
						   .long_size = i % 2 ? 4 : 8 } };
		char *texts[2];

		set_case("%zu: %%%s", i, conversions[i / 12]);
		for (int is_plain = 0; is_plain < 2; is_plain++) {
			g_autofree char *format = g_strdup_printf(
				"\"<%%%s> %%s|%%s.%s\", REC->%c, REC->word, __get_str(note)%s",
				conversions[i / 12], is_plain ? "" : "%s", "abcdef"[i / 2 % 6],
				is_plain ? "" : ", \"\"");

			texts[is_plain] = text_of_numbers(&config, format);
		}
		expect_text(texts[1], texts[0]);
		g_free(texts[0]);
		g_free(texts[1]);
	}
}

static void expect_as_in_libtraceevent(const char *text, const char *arguments, bool is_big)
{
	TraceConfig config = { .layout = { .big_endian = is_big, .long_size = is_big ? 4 : 8 } };
	g_autofree char *own = g_strdup_printf("\"%s\", %s", text, arguments);
	g_autofree char *other = g_strdup_printf("\"%s%%s\", %s, \"\"", text, arguments);
	g_autofree char *got = text_of_numbers(&config, own);
	g_autofree char *wanted = text_of_numbers(&config, other);

	set_case("%s", own);
	expect_text(got, wanted);
}

static void words_print_as_in_libtraceevent(void)
{
	static const char *const formats[][2] = {
		{ "%s%s %s", "REC->c & 1 ? \"odd\" : \"\", REC->c & 2 ? \"+\" : \"\", REC->word" },
		{ "%d,%d %s [%s]", "REC->d >> 20, REC->d & 255, __get_str(note), "
				   "__print_flags(REC->f, \"|\", { 1, \"A\" }, { 8, \"B\" })" },
		/* In these, the text does not always tell where the first word ends. */
		{ "%s %s", "REC->a & 1 ? \"x y\" : \"x\", REC->b & 2 ? \"y z\" : \"z\"" },
		{ "%s%s", "REC->a & 1 ? \"xy\" : \"x\", REC->b & 2 ? \"yz\" : \"z\"" },
		{ "%s%s%s", "REC->a ? \"67\" : \"\", REC->word, REC->b ? \"\" : \"7\"" },
		{ "%d", "REC->a + REC->word[0]" },
		{ "%d %x", "REC->word[0], REC->word[7]" },
	};

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(formats); i++)
		expect_as_in_libtraceevent(formats[i / 2][0], formats[i / 2][1], i % 2);
}

static void items_of_arrays_are_printed(void)
{
	for (int big = 0; big < 2; big++) {
		g_autoptr(Trace) trace = TRACE(.layout.big_endian = big);

		trace_define(trace, "test", "probe", "unsigned long long pair",
			     "\"%x %x\", REC->pair[1], REC->pair[0]");
		trace_record(trace, 0, 100, 10, "probe", VALUES(NUMBER("pair", 0x12f0000034)));
		trace_edit_format(trace, "probe", "long long pair", "int pair[2]");
		expect_event(trace, big ? "f0000034 12" : "12 f0000034");
	}
}

/* There are more words than room for them, and each comes again. */
static void words_beyond_the_room_are_still_printed(void)
{
	const int different = 9000;
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;
	g_autoptr(GString) wanted = g_string_new(NULL);

	trace_define(trace, "test", "probe", "int n", "\"%0200d\", REC->n");
	for (int i = 0; i < 2 * different; i++) {
		trace_record(trace, 0, 100 + (uint64_t)i, 10, "probe",
			     VALUES(NUMBER("n", i % different)));
		g_string_append_printf(wanted, "%s%d %0200d", i ? "; " : "", 100 + i,
				       i % different);
	}
	result = analyse(trace, QUERY("events"));
	expect(g_str_equal(result_rows(result, "events", "time_ns text"), wanted->str));
}

static void record_for_plugins(Trace *trace, unsigned int n)
{
	static const char *const names[] = { "a", "", "b] S ==> c:1 [", "fifteen letters",
					     " CPU:" };
	int prio = (const int[]){ 120, -1, 0 }[n % 3];
	uint64_t time = 100 + 4 * n, function = n % 2 ? trace_address(trace, "tick") : 16;

	trace_record(trace, 0, time, 10, "sched_switch",
		     VALUES(TEXT("prev_comm", names[n % 5]), NUMBER("prev_pid", n),
			    NUMBER("prev_prio", prio), NUMBER("prev_state", n % 4 * 129),
			    TEXT("next_comm", names[n / 2 % 5]), NUMBER("next_pid", 4000000 + n),
			    NUMBER("next_prio", -prio)));
	trace_record(trace, 0, time + 1, 10, "sched_wakeup",
		     VALUES(TEXT("comm", names[n % 5]), NUMBER("pid", n), NUMBER("prio", prio),
			    NUMBER("target_cpu", 100 * n)));
	trace_record(trace, 0, time + 2, 10, "hrtimer_expire_entry",
		     VALUES(NUMBER("hrtimer", 0ULL - n), NUMBER("now", n - 9LL),
			    NUMBER("function", function)));
	trace_record(trace, 0, time + 3, 10, "hrtimer_start",
		     VALUES(NUMBER("hrtimer", n), NUMBER("function", function),
			    NUMBER("expires", n - 9LL), NUMBER("softexpires", n)));
}

static char *text_from_plugins(unsigned int from, unsigned int to)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	trace_define(trace, "timer", "hrtimer_expire_entry",
		     "unsigned long hrtimer; long long now; unsigned long function", "\"\"");
	trace_define(trace, "timer", "hrtimer_start",
		     "unsigned long hrtimer; unsigned long function; long long expires; "
		     "long long softexpires",
		     "\"\"");
	for (unsigned int n = from; n < to; n++)
		record_for_plugins(trace, n);
	result = analyse(trace, QUERY("events"));
	return g_strdup(result_rows(result, "events", "time_ns text"));
}

/* The first record of its type always goes to the plugin. */
static void later_records_print_as_the_plugins_do(void)
{
	const unsigned int count = 24;
	g_autofree char *together = text_from_plugins(0, count);
	g_autoptr(GString) apart = g_string_new(NULL);

	for (unsigned int n = 0; n < count; n++) {
		g_autofree char *alone = text_from_plugins(n, n + 1);

		g_string_append_printf(apart, "%s%s", n ? "; " : "", alone);
	}
	expect_text(together, apart->str);
}

static void dynamic_arrays_are_printed(void)
{
	for (int big = 0; big < 2; big++) {
		TraceConfig config = { .layout = { .big_endian = big, .long_size = big ? 4 : 8 } };
		g_autoptr(Trace) trace =
			trace_with(&config, "\"%s\", __print_dynamic_array(note, 1)");
		g_autoptr(Result) result = analyse(trace, QUERY("events"));
		const char *text = result_rows(result, "events", "text");

		/* Newer versions of libtraceevent write an array as the kernel does. */
		expect_text(text, *text == '{' ? "{0x68,0x65,0x6c,0x6c,0x6f,0x0}" :
						 "104 101 108 108 111 0");
	}
}

static void unsafe_formats_give_raw_fields(void)
{
	static const char *const formats[] = {
		"\"%d\", 1 / 0",
		"\"%d\", 18446744073709551616",
		"\"%d\", 0x10000000000000000",
		"\"%d\", 1.5",
		"\"%d\", REC->a / REC->b",
		"\"%d\", REC->a % REC->b",
		"\"%s\", __print_hex(REC->word, 100000000)",
		"\"%s\", __print_hex(__get_dynamic_array(note), REC->a)",
		"\"%s\", __print_hex(1, 1)",
		"\"%s\", __print_array(REC->word, REC->a, 8)",
		"\"%d\", REC->word[-REC->a]",
		"\"%*s\", -REC->a, REC->word",
		"\"%2000000000d\", REC->a",
		"\"%n\", REC->a",
		"\"%s %s\", REC->word",
		"\"%p\", __get_dynamic_array(note)",
		"\"%s\", __print_flags(REC->absent, \"|\", { 1, \"A\" })",
		"\"%s\", __get_cpumask(a)",
		"\"%d\", __le16_to_cpup(REC->where)",
		"\"%d\", ({ int x = REC->a; x; })",
		"\"%d\", REC->word[",
		"\"never closed",
		"",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		g_autoptr(Trace) trace = trace_with(&(TraceConfig){ 0 }, formats[i]);

		set_case("%s", formats[i]);
		expect_event(trace, RAW_FIELDS);
	}
}

static void huge_expressions_give_raw_fields(void)
{
	static const char *const parts[] = { "(", "-", "REC->a + ", "REC->a ? 1 : " };

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		g_autoptr(GString) format = g_string_new("\"%d\", ");
		g_autoptr(Trace) trace = NULL;

		for (int n = 0; n < 4000; n++)
			g_string_append(format, parts[i]);
		trace = trace_with(&(TraceConfig){ 0 }, g_string_append(format, "1")->str);
		set_case("%s", parts[i]);
		expect_event(trace, RAW_FIELDS);
	}
}

/* These are well formed, so only their depth can be the reason to refuse them. */
static void nesting_is_bounded(void)
{
	static const struct {
		const char *open, *close;
	} forms[] = { { "(", ")" }, { "- -", "" }, { "(0 + ", ")" }, { "REC->b ? 0 : ", "" } };

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(forms); i++) {
		g_autoptr(GString) format = g_string_new("REC->a");
		g_autoptr(Trace) trace = NULL;
		int depth = i % 2 ? 200 : 30;

		for (int n = 0; n < depth; n++)
			g_string_append(g_string_prepend(format, forms[i / 2].open),
					forms[i / 2].close);
		trace = trace_with(&(TraceConfig){ 0 }, g_string_prepend(format, "\"%d\", ")->str);
		set_case("%d times %s", depth, forms[i / 2].open);
		expect_event(trace, i % 2 ? RAW_FIELDS : "7");
	}
}

static void damaged_records_give_raw_fields(void)
{
	g_autoptr(Trace) cut = trace_with(&(TraceConfig){ 0 }, "\"%lu\", REC->where");
	g_autoptr(Trace) misplaced = TRACE();

	trace_edit_format(cut, "probe", "offset:32;", "offset:3200;");
	expect_event(cut, "a=7 b=0 word=abc note=hello where=?");

	trace_define(misplaced, "test", "probe", "int a; int note", "\"%s\", __get_str(note)");
	trace_record(misplaced, 0, 100, 10, "probe",
		     VALUES(NUMBER("a", 7), NUMBER("note", 0x0010ff00)));
	trace_edit_format(misplaced, "probe", "int note", "__data_loc char[] note");
	expect_event(misplaced, "a=7 note=?");
}

static void corrupted_formats_still_give_a_row(void)
{
	static const char letters[] = "()[]{},\"'\\%*/?:-01 sp";
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < 30 * G_N_ELEMENTS(safe_formats); i++) {
		g_autofree char *format =
			g_strdup(safe_formats[i % G_N_ELEMENTS(safe_formats)].format);
		g_autoptr(Trace) trace = NULL;
		g_autoptr(Result) result = NULL;

		format[g_rand_int(random) % strlen(format)] =
			letters[g_rand_int(random) % sizeof(letters)];
		set_case("%s", format);
		trace = trace_with(&(TraceConfig){ 0 }, format);
		result = analyse(trace, QUERY("events"));
		expect_int(result_count(result, "events"), 1);
	}
}

static void symbols_have_names_and_offsets(void)
{
	g_autoptr(Trace) trace = TRACE();

	trace_define(trace, "test", "probe", "unsigned long ip", "\"%ps %pS\", REC->ip, REC->ip");
	trace_record(trace, 0, 100, 10, "probe",
		     VALUES(NUMBER("ip", trace_address(trace, "vfs_read") + 4)));
	expect_event(trace, "vfs_read vfs_read+0x4");
}

static void a_plugin_prints_what_the_format_cannot(void)
{
	g_autoptr(Trace) trace = TRACE();

	trace_define(trace, "timer", "hrtimer_expire_entry",
		     "unsigned long hrtimer; s64 now; unsigned long function", "\"%d\", ({ 1; })");
	trace_record(trace, 0, 100, 10, "hrtimer_expire_entry",
		     VALUES(NUMBER("hrtimer", 16), NUMBER("now", 5),
			    NUMBER("function", trace_address(trace, "tick"))));
	expect_event(trace, "hrtimer=0x10 now=5 function=tick/0x0");
}

static void printk_messages_are_unpacked(void)
{
	static const char formats[] = "0x100 : \"%c %hd %s %-*d|%llx\\n\"\n0x200 : \"%n\"\n";
	static const char packed[] = "x?\xfe\xff"
				     "ab\0?"
				     "\3\0\0\0"
				     "\7\0\0\0"
				     "\1\0\0\0\2\0\0\0";
	g_autoptr(RsCapture) capture = rs_capture_new();
	g_autoptr(RsFile) file =
		rs_file_open(scratch_write("formats", formats, strlen(formats)), NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	RsSource *source = rs_capture_add_source(capture, "trace", "test");
	RsSymbolOptions options = { 0 };
	RsKernel *kernel = rs_kernel_new(capture, source, &options);
	RsPrintk *printk = rs_printk_new(capture->pool, source, kernel);

	source->long_size = 8;
	source->printk_formats = (RsBlob){ .file = file, .stored_size = file->size };
	for (size_t size = 0; size < sizeof(packed); size++) {
		RsReader arguments = rs_reader_of_memory(packed, size, RS_HOST_IS_BIG);

		set_case("%zu bytes", size);
		expect(!rs_printk_append(printk, text, 16, 0x200, &arguments));
		expect(!rs_printk_append(printk, text, 16, 0x300, &arguments));
		expect_int(
			rs_printk_append(printk, g_string_truncate(text, 0), 16, 0x100, &arguments),
			size == sizeof(packed) - 1);
	}
	expect_text(text->str, "0x10: x -2 ab 7  |200000001\n");
	rs_kernel_free(kernel);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(print_formats_are_run),
		TEST(dynamic_arrays_are_printed),
		TEST(unsafe_formats_give_raw_fields),
		TEST(huge_expressions_give_raw_fields),
		TEST(damaged_records_give_raw_fields),
		TEST(corrupted_formats_still_give_a_row),
		TEST(symbols_have_names_and_offsets),
		TEST(a_plugin_prints_what_the_format_cannot),
		TEST(printk_messages_are_unpacked),
		TEST(nesting_is_bounded),
		TEST(plain_formats_print_as_in_libtraceevent),
		TEST(words_print_as_in_libtraceevent),
		TEST(items_of_arrays_are_printed),
		TEST(words_beyond_the_room_are_still_printed),
		TEST(later_records_print_as_the_plugins_do),
	};

	return RUN_TESTS(argc, argv, "event_text", tests);
}
