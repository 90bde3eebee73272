// SPDX-License-Identifier: GPL-2.0-or-later
/* Chunks come back whole and in order, from any number of threads. */
#include <pthread.h>
#include <stdatomic.h>

#include "base/relay.h"
#include "support/suite.h"

#define COUNT 2000

typedef struct {
	int number, square;
} Chunk;

typedef struct {
	bool is_serial;
	pthread_t owner;
	int n_chunks, worked, collected;
	atomic_int elsewhere; /* chunks that another thread worked on */
} Tally;

static void *new_chunk(void *data)
{
	((Tally *)data)->n_chunks++;
	return g_new0(Chunk, 1);
}

static void work(void *data, void *job)
{
	Tally *tally = data;
	Chunk *chunk = job;

	/* This lets later chunks overtake. */
	if (chunk->number % 100 == 3)
		g_usleep(200);
	chunk->square = chunk->number * chunk->number;
	if (tally->is_serial && chunk->number != tally->worked++)
		chunk->square = -1;
	tally->elsewhere += !pthread_equal(pthread_self(), tally->owner);
}

static void collect(void *data, void *job)
{
	Tally *tally = data;

	expect(pthread_equal(pthread_self(), tally->owner));
	expect_int(((Chunk *)job)->square, tally->collected * tally->collected);
	tally->collected++;
}

static const RsRelayClass classes[] = { { "squaring", new_chunk, g_free, work, collect, false },
					{ "squaring", new_chunk, g_free, work, collect, true } };

static void chunks_come_back_in_order(void)
{
	for (unsigned int i = 0; i < 10; i++) {
		unsigned int jobs = (const unsigned int[]){ 0, 1, 2, 8, 1024 }[i / 2];
		Tally tally = { .is_serial = i % 2, .owner = pthread_self() };
		RsRelay *relay = rs_relay_new(&classes[i % 2], &tally, jobs);

		set_case("%u jobs, serial %u", jobs, i % 2);
		for (int number = 0; number < COUNT; number++) {
			((Chunk *)rs_relay_chunk(relay))->number = number;
			if (number % 500 == 499) {
				rs_relay_drain(relay);
				expect_int(tally.collected, number + 1);
			} else {
				rs_relay_pass(relay);
			}
			if (number % 7 == 0)
				rs_relay_poll(relay);
		}
		rs_relay_free(relay);
		expect(tally.n_chunks <= (jobs > 1 ? 16 : 1));
		expect(jobs > 1 || !tally.elsewhere);
	}
}

static void only_a_passed_chunk_goes_to_another_thread(void)
{
	Tally tally = { .owner = pthread_self() };
	RsRelay *relay = rs_relay_new(classes, &tally, 8);

	rs_relay_drain(relay);
	expect_int(tally.elsewhere, 0);
	((Chunk *)rs_relay_chunk(relay))->number = 1;
	rs_relay_pass(relay);
	for (; tally.collected < 2; g_usleep(100))
		rs_relay_poll(relay);
	expect_int(tally.elsewhere, 1);
	rs_relay_free(relay);
}

static void freeing_drops_what_is_under_way(void)
{
	for (int count = 0; count < 40; count++) {
		Tally tally = { .owner = pthread_self() };
		RsRelay *relay = rs_relay_new(classes, &tally, 4);
		int collected;

		for (int number = 0; number < count; number++) {
			((Chunk *)rs_relay_chunk(relay))->number = number;
			rs_relay_pass(relay);
		}
		collected = tally.collected;
		rs_relay_free(relay);
		expect_int(tally.collected, collected);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(chunks_come_back_in_order),
		TEST(only_a_passed_chunk_goes_to_another_thread),
		TEST(freeing_drops_what_is_under_way),
	};

	return RUN_TESTS(argc, argv, "relay", tests);
}
