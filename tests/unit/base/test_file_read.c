// SPDX-License-Identifier: GPL-2.0-or-later
/* Large reads, some of which take a detour that depends on where the buffer lies. */
#include "base/file.h"
#include "support/suite.h"

#define PAGE ((size_t)4096)
#define FILE_SIZE (12 * PAGE)
#define READ_SIZE (5 * PAGE + 3)

static void a_read_does_not_depend_on_the_buffers_place(void)
{
	static const size_t offsets[] = { 0,
					  PAGE + 5,
					  FILE_SIZE - READ_SIZE,
					  FILE_SIZE - READ_SIZE + 10,
					  FILE_SIZE - READ_SIZE + 32,
					  FILE_SIZE - 7,
					  FILE_SIZE };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree uint8_t *content = g_malloc(FILE_SIZE), *room = g_malloc(READ_SIZE + 2 * PAGE);
	g_autoptr(RsFile) file = NULL;

	for (size_t i = 0; i < FILE_SIZE; i++)
		content[i] = (uint8_t)g_rand_int(random);
	file = rs_file_open(scratch_write("content", content, FILE_SIZE), NULL);
	for (size_t i = 0; i < 40 * G_N_ELEMENTS(offsets); i++) {
		size_t offset = offsets[i / 40], wanted = MIN(READ_SIZE, FILE_SIZE - offset);
		uint8_t *into = room + (offset + i % 40 - (uintptr_t)room) % PAGE;

		set_case("offset %zu, distance %zu", offset, i % 40);
		memset(room, 0, READ_SIZE + 2 * PAGE);
		expect_int(rs_file_read(file, offset, into, READ_SIZE), wanted);
		expect_int(memcmp(into, content + offset, wanted), 0);
		/* Callers that probe a short file rely on the zeros after it. */
		for (size_t at = wanted; at < wanted + 64; at++)
			expect_int(into[at], 0);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = { TEST(a_read_does_not_depend_on_the_buffers_place) };

	return RUN_TESTS(argc, argv, "file_read", tests);
}
