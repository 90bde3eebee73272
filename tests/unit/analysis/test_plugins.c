// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The shipped plugins, on cases that no recording holds, whose figures follow from the definitions.
 * Plugins need a host that exports the library's functions, so these run this build's command.
 */
#include "support/analyse.h"
#include "support/kernel_events.h"

#define LEFT_IDLE UINT32_MAX

/* The CSV without its header, for g_free(). `command` has its options, but not the input. */
static char *rows_of(const Trace *trace, const char *command)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *tests = g_path_get_dirname(self);
	g_autofree char *program = g_build_filename(tests, "..", "..", "ringside", NULL);
	g_auto(GStrv) words = g_strsplit(command, " ", 0);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) argv = NULL;
	g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "RINGSIDE_PLUGIN_PATH");
	g_autofree char *out = NULL, *err = NULL;
	int status = -1;

	g_strv_builder_add(builder, program);
	g_strv_builder_addv(builder, (const char **)words);
	g_strv_builder_add_many(builder, "-f", "csv", trace_save(trace, "trace.dat"), NULL);
	argv = g_strv_builder_end(builder);
	expect(g_spawn_sync(NULL, argv, environment, G_SPAWN_DEFAULT, NULL, NULL, &out, &err,
			    &status, NULL));
	if (status || !strchr(out, '\n'))
		return g_strconcat("failed: ", err, NULL);
	return g_strdup(strchr(out, '\n') + 1);
}

#define expect_csv(trace, command, wanted) \
	do { \
		g_autofree char *rows = rows_of(trace, command); \
\
		expect_text(rows, wanted); \
	} while (0)

static Trace *power_trace(bool big_endian)
{
	Trace *trace = KERNEL_TRACE(.cpus = 2, .layout.big_endian = big_endian);

	trace_define(trace, "power", "cpu_frequency", "unsigned int state;unsigned int cpu_id",
		     NULL);
	return trace;
}

static void set_frequency(Trace *trace, unsigned int on, uint64_t time, unsigned int cpu,
			  unsigned int khz)
{
	EMIT(trace, on, time, "cpu_frequency", NUMBER("state", khz), NUMBER("cpu_id", cpu));
}

static void set_idle(Trace *trace, unsigned int cpu, uint64_t time, uint32_t state)
{
	EMIT(trace, cpu, time, "cpu_idle", NUMBER("state", state), NUMBER("cpu_id", cpu));
}

#define FREQUENCIES "info --plugin power --table frequencies"

static void a_frequency_lasts_until_the_next_or_the_end(void)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		g_autoptr(Trace) trace = power_trace(big_endian);

		set_case("big endian: %d", big_endian);
		emit_tick(trace, 0, 1000);
		set_frequency(trace, 0, 1100, 0, 2000000);
		set_frequency(trace, 0, 1150, 1, 800000);
		set_frequency(trace, 0, 1300, 0, 800000);
		set_frequency(trace, 0, 1400, 99, 800000); /* no such CPU */
		set_frequency(trace, 1, 1600, 0, 2000000);
		emit_tick(trace, 1, 2000);
		expect_csv(trace, FREQUENCIES, "0,800000,1,300\n0,2000000,2,600\n1,800000,1,850\n");
		expect_csv(trace, FREQUENCIES " --cpu 1", "1,800000,1,850\n");
		expect_csv(trace, FREQUENCIES " --time +200ns,+400ns",
			   "0,800000,1,100\n0,2000000,0,100\n1,800000,0,200\n");
	}
}

static void a_frequency_is_unknown_while_any_cpu_loses_events(void)
{
	g_autoptr(Trace) trace = power_trace(false);

	set_frequency(trace, 0, 100, 0, 1000);
	emit_tick(trace, 1, 130);
	ring_lose(trace_ring(trace, 1), 7);
	set_frequency(trace, 0, 200, 0, 2000); /* CPU 1 may have changed it since */
	emit_tick(trace, 1, 300);
	set_frequency(trace, 0, 400, 0, 3000);
	emit_tick(trace, 0, 450);
	expect_csv(trace, FREQUENCIES, "0,1000,1,30\n0,2000,1,0\n0,3000,1,50\n");
}

static void idle_time_never_bridges_a_gap(void)
{
	g_autoptr(Trace) trace = power_trace(false);

	set_idle(trace, 1, 100, 2);
	emit_tick(trace, 1, 130);
	ring_lose(trace_ring(trace, 1), 7);
	set_idle(trace, 0, 200, 0); /* only its own CPU records this */
	set_idle(trace, 0, 240, LEFT_IDLE);
	set_idle(trace, 1, 300, LEFT_IDLE);
	set_idle(trace, 1, 310, 2);
	set_idle(trace, 1, 315, LEFT_IDLE);
	expect_csv(trace, "info --plugin power --table idle_states", "0,0,1,40\n1,2,2,35\n");
}

static void devices_that_share_an_interrupt_have_a_row_each(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 1);

	enter_irq(trace, 0, 1 * SECONDS, 16, "eth0");
	enter_irq(trace, 0, 2 * SECONDS, 16, "usb");
	enter_irq(trace, 0, 3 * SECONDS, 16, "eth0");
	expect_csv(trace, "info --plugin interrupts --table interrupt_rates",
		   "0,irq,16,eth0,2,1\n0,irq,16,usb,1,0.5\n");
}

static void interrupts_in_two_instances_count_once(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 1);

	for (int echo = 0; echo < 2; echo++) {
		if (echo)
			trace_add_instance(trace, "other", "local");
		emit_tick(trace, 0, 1 * SECONDS);
		enter_softirq(trace, 0, 2 * SECONDS + echo, NET_RX);
		emit_tick(trace, 0, 3 * SECONDS);
	}
	expect_csv(trace, "info --plugin interrupts --table interrupt_rates",
		   "0,softirq,3,NET_RX,1,0.5\n");
}

static void each_operation_of_a_disk_has_a_row(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 1);

	trace_define(trace, "block", "block_rq_complete",
		     "unsigned int dev;unsigned int nr_sector;int error;char rwbs[8]", NULL);
	for (size_t i = 0; i < 7; i++) {
		static const struct {
			const char *letters;
			unsigned int sectors;
			int error;
		} requests[] = { { "RA", 64, 0 }, { "R", 16, -5 }, { "FWFS", 8, 0 }, { "DS", 4, 0 },
				 { "N", 2, 0 },	  { "FF", 0, 0 },  { "WS", 0, 0 } };

		EMIT(trace, 0, (2 + i / 3) * SECONDS, "block_rq_complete", NUMBER("dev", DISK),
		     NUMBER("nr_sector", requests[i].sectors), NUMBER("error", requests[i].error),
		     TEXT("rwbs", requests[i].letters));
	}
	expect_csv(trace, "info --plugin disks --table disks",
		   "\"254,16\",read,2,40960,20480,1\n"
		   "\"254,16\",write,1,4096,2048,0\n"
		   "\"254,16\",discard,1,2048,1024,0\n"
		   "\"254,16\",other,1,1024,512,0\n"
		   "\"254,16\",flush,1,0,0,0\n");
}

static void requests_queue_from_insertion_to_issue(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 2);

	trace_define(trace, "block", "block_rq_insert",
		     "unsigned int dev;unsigned long long sector;char rwbs[8]", NULL);
	emit_request(trace, 0, 1000, "insert", "R", 8, 8);
	emit_request(trace, 0, 1010, "insert", "R", 64, 8);
	emit_request(trace, 1, 1047, "issue", "R", 64, 8);
	emit_request(trace, 1, 1050, "issue", "R", 128, 8); /* it was never queued */
	emit_request(trace, 1, 1123, "issue", "R", 8, 8);
	expect_csv(trace, "latency --plugin disks --kind block_queue --table worst",
		   "block_queue,266338320 R,0,0,swapper/0,,0,1000,123\n"
		   "block_queue,266338320 R,0,0,swapper/0,,0,1010,37\n");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(a_frequency_lasts_until_the_next_or_the_end),
		TEST(a_frequency_is_unknown_while_any_cpu_loses_events),
		TEST(idle_time_never_bridges_a_gap),
		TEST(devices_that_share_an_interrupt_have_a_row_each),
		TEST(interrupts_in_two_instances_count_once),
		TEST(each_operation_of_a_disk_has_a_row),
		TEST(requests_queue_from_insertion_to_issue),
	};

	return RUN_TESTS(argc, argv, "plugins", tests);
}
