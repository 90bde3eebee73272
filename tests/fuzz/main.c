// SPDX-License-Identifier: GPL-2.0-or-later
/* One program holds every target. --target=NAME picks one; libFuzzer passes over that option. */
#include <event-parse.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/text.h"
#include "fuzz/fuzz.h"

#define MARK "\n=8<="

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* An input that has lost its magic would only exercise another target's parser. */
static const struct Target {
	const char *name;
	void (*run)(const uint8_t *data, size_t size);
	const char *magics[3];
} targets[] = {
	{ "tracedat", fuzz_file, { "\x17\x08\x44tracing" } },
	{ "perf", fuzz_file, { "PERFILE2", "2ELIFREP" } },
	{ "syscap", fuzz_file, { "\x5e\x97\xca\xfd", "\xfd\xca\x97\x5e" } },
	{ "perfetto", fuzz_file, { "\n" } },
	{ "text", fuzz_file, { NULL } },
	{ "archive", fuzz_file, { NULL } },
	{ "raw", fuzz_directory, { NULL } },
	{ "uftrace", fuzz_directory, { MARK "info\nFtrace!" } },
	{ "format", fuzz_format, { NULL } },
	{ "elf", fuzz_elf, { "\177ELF" } },
	{ "lists", fuzz_lists, { NULL } },
}, *target;

/* Not static, or the compiler would drop them, and they would count as leaks. */
struct tep_handle *kept_tep;
struct tep_plugin_list *kept_plugins;

static void clear_piece(void *piece)
{
	g_free(((Piece *)piece)->name);
}

GArray *split_input(const uint8_t *data, size_t size)
{
	GArray *pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
	const uint8_t *end = data + size;
	char *name = g_strdup("");

	g_array_set_clear_func(pieces, clear_piece);
	for (;;) {
		const uint8_t *mark = memmem(data, (size_t)(end - data), MARK, strlen(MARK));
		const uint8_t *line = mark ? mark + strlen(MARK) : end;
		const uint8_t *line_end = memchr(line, '\n', (size_t)(end - line));

		g_array_append_vals(
			pieces, &(Piece){ name, data, (size_t)((mark ? mark : end) - data) }, 1);
		if (!line_end)
			return pieces;
		name = g_strndup((const char *)line, (size_t)(line_end - line));
		data = line_end + 1;
	}
}

RsFile *file_of(const void *data, size_t size)
{
	RsFile *file = g_new0(RsFile, 1);

	file->fd = memfd_create("input", MFD_CLOEXEC);
	file->path = g_strdup_printf("/proc/self/fd/%d", file->fd);
	file->size = size;
	if (!rs_write_all(file->fd, data, size))
		g_error("cannot keep the input");
	return file;
}

char *text_of(const Piece *piece)
{
	return g_strndup((const char *)piece->data, piece->size);
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc,
			 char ***argv) // NOLINT(readability-non-const-parameter)
{
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	/* Each run then finds libtraceevent's plugins loaded. */
	kept_plugins = tep_load_plugins(kept_tep = tep_alloc());
	for (char **word = *argv; *word; word++)
		for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
			if (!g_strcmp0(rs_after_prefix(*word, "--target="), targets[i].name))
				target = &targets[i];
	if (target)
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
		puts(targets[i].name);
	exit(EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool is_its_kind = !target->magics[0];

	for (const char *const *magic = target->magics; *magic; magic++)
		is_its_kind |= size >= strlen(*magic) && !memcmp(data, *magic, strlen(*magic));
	if (is_its_kind && size)
		target->run(data, size);
	return 0;
}
