// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/unsupported.h"

#include "import/common/protobuf_reader.h"
#include "import/common/vfs.h"

#define PROBE_SIZE 4096
#define FIELDS_TO_JUDGE 64
#define DIRECTORIES_TO_SEARCH 256
#define ETL_FIRST_EVENT 72
#define PPROF_FIELDS 16
#define PPROF_MESSAGES 0x087e /* a bit for each field that must have bytes */
#define PPROF_NUMBERS 0xd780

#define NOT_READ ", which Ringside does not read; "
#define CTF \
	"a CTF trace (LTTng's format)" NOT_READ "open it with babeltrace2 or Trace Compass, " \
	"or record with trace-cmd or perf"
#define PPROF \
	"a pprof profile" NOT_READ "open it with `go tool pprof`, or give the perf.data that it " \
	"was made from"
#define ETL "a Windows ETL trace" NOT_READ "open it with Windows Performance Analyzer"
#define CHROME \
	"a Chrome JSON trace without ftrace text" NOT_READ \
	"open it in ui.perfetto.dev, or give the recording that " \
	"it was made from"
#define PCAP "a packet capture (pcap)" NOT_READ "open it with Wireshark or tcpdump"

static const char *name_by_magic(const char *start)
{
	static const struct {
		const char *magic, *what;
	} kinds[] = {
		{ "PERFFILE", "a perf.data in the format of before 2012, which cannot be read" },
		{ "\xc1\x1f\xfc\xc1", CTF },
		{ "\xc1\xfc\x1f\xc1", CTF },
		{ "\x57\x1d\xd1\x75", CTF },
		{ "\x75\xd1\x1d\x57", CTF },
		{ "/* CTF 1", CTF },
		{ "\x1e{", CTF },
		{ "\xd4\xc3\xb2\xa1", PCAP },
		{ "\xa1\xb2\xc3\xd4", PCAP },
		{ "\x4d\x3c\xb2\xa1", PCAP },
		{ "\n\r\r\n", PCAP },
		{ "\177ELF", "an ELF program, library or core dump, not a trace; symbols are given "
			     "with --vmlinux or --symfs" },
		{ "SQLite format 3",
		  "an SQLite database, not a trace; `ringside query` and "
		  "`ringside diff` read the stores that `ringside batch` writes" },
		{ "SIMPLEPERF", "the output of simpleperf report-sample" NOT_READ
				"give the perf.data that it was made from" },
		{ "Rar!\x1a\x07", "a RAR archive; unpack it first" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(start, kinds[i].magic))
			return kinds[i].what;
	return NULL;
}

/* ETL has no magic number, but starts with a buffer's size and then a header event. */
static bool is_etl(const uint8_t *start)
{
	uint32_t size = rs_load32(start, RS_HOST_IS_BIG);
	const uint8_t *event = start + ETL_FIRST_EVENT;

	return size && size % 1024 == 0 && event[2] >= 1 && event[2] <= 4 && event[3] == 0xc0 &&
	       !event[6] && !event[7];
}

static bool is_chrome_json(const char *start)
{
	start += strspn(start, " \t\r\n");
	return (*start == '{' || *start == '[') &&
	       (strstr(start, "\"traceEvents\"") || strstr(start, "\"ph\""));
}

/* A pprof profile soon has other fields than the first, which a damaged Perfetto trace repeats. */
static const char *name_protobuf(const RsFile *file)
{
	RsReader message = rs_reader_of_file(file, 0, false);
	unsigned int count = 0, seen = 0;
	RsWireField field, inner;

	for (; count < FIELDS_TO_JUDGE && rs_wire_next(&message, &field); count++) {
		if (!field.number || field.number >= PPROF_FIELDS ||
		    (field.has_bytes ? PPROF_NUMBERS : PPROF_MESSAGES) >> field.number & 1)
			return NULL;
		while (field.number == 1 && rs_wire_next(&field.bytes, &inner))
			continue;
		if (field.bytes.overran)
			return NULL;
		seen |= 1U << field.number;
	}
	return count >= 3 && seen != 1U << 1 && (seen & PPROF_MESSAGES) ? PPROF : NULL;
}

const char *rs_unsupported_name_file(const RsFile *file)
{
	char start[PROBE_SIZE + 1] = { 0 };
	const char *what;

	rs_file_read(file, 0, start, PROBE_SIZE);
	what = name_by_magic(start);
	if (what)
		return what;
	if (is_etl((const uint8_t *)start))
		return ETL;
	return is_chrome_json(start) ? CHROME : name_protobuf(file);
}

/* LTTng puts each trace some levels below its session's directory. */
const char *rs_unsupported_name_directory(const RsCapture *capture, const char *path)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(g_free);

	if (rs_vfs_has_in(capture, path, "ebpf_trace"))
		return "a recording of SchedViz's eBPF collector" NOT_READ
		       "record with its trace.sh, or with trace-cmd";
	g_ptr_array_add(queue, g_strdup(path));
	for (unsigned int i = 0; i < queue->len; i++) {
		g_autoptr(RsFile) metadata = rs_vfs_open_in(capture, queue->pdata[i], "metadata");
		g_autoptr(GPtrArray) names = rs_vfs_list(capture, queue->pdata[i]);

		if (metadata && !g_strcmp0(rs_unsupported_name_file(metadata), CTF))
			return CTF;
		for (unsigned int j = 0; j < names->len && queue->len < DIRECTORIES_TO_SEARCH;
		     j++) {
			g_autofree char *inner =
				g_build_filename(queue->pdata[i], names->pdata[j], NULL);

			if (rs_vfs_has_directory(capture, inner))
				g_ptr_array_add(queue, g_steal_pointer(&inner));
		}
	}
	return NULL;
}
