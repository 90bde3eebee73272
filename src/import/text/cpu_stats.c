// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's statistics in a text: "CPU: N" and that CPU's lines, before or after the events. */
#include "import/text/private.h"

static RsStringView instance_of(const Text *text)
{
	return text->stats_instance ? rs_string_view_of(text->stats_instance) : (RsStringView){ 0 };
}

bool rs_text_read_stats(Text *text, const char *line)
{
	const char *name = rs_scan_text(line, "Buffer: ");
	uint64_t number = 0;
	const char *end = rs_scan_decimal(rs_scan_text(line, "CPU: "), &number);
	TextCpu *cpu;

	if (name && !*rs_scan_token(name)) {
		g_free(text->stats_instance);
		text->stats_instance = g_strdup(name);
		return true;
	}
	if (end && !*end && number < RS_MAX_CPUS) {
		text->stats_cpu = number + 1;
		return true;
	}
	if (!text->stats_cpu || !rs_cpu_stats_read_line(&(RsCpuStats){ 0 }, line))
		return false;
	cpu = rs_text_cpu(text, instance_of(text), text->stats_cpu - 1);
	return cpu && rs_cpu_stats_read_line(&cpu->stats, line);
}

static void add_gap(Text *text, const TextCpu *cpu, bool is_first, int64_t until, int64_t lost)
{
	RsEvent loss =
		rs_loss_event(cpu->buffer, cpu->number, is_first ? RS_BEFORE_ALL_TIME : cpu->time,
			      until, (uint64_t)lost);

	rs_event_spool_add_loss(text->spool, &loss, is_first ? 0 : cpu->position, lost > 0);
}

void rs_text_apply_stats(Text *text, RsHealth *health)
{
	for (unsigned int i = 0; i < text->cpus->len; i++) {
		const TextCpu *cpu = &g_array_index(text->cpus, TextCpu, i);
		const RsCpuStats *stats = &cpu->stats;
		int64_t start = cpu->records ? cpu->first_time : RS_AFTER_ALL_TIME;

		if (stats->read > cpu->records) {
			add_gap(text, cpu, true, start, 0);
			rs_health_add(health, RS_HEALTH_NOT_RECORDED, cpu->number,
				      stats->read - cpu->records, "%s: " RS_CPU_IS_TRIMMED,
				      text->source->path);
		}
		if (stats->overrun && !cpu->losses && !text->has_wrapped)
			add_gap(text, cpu, true, start, stats->overrun);
		/* Text hides page ends, so if the buffer was read, drops can be anywhere. */
		if (stats->dropped || stats->commit_overrun)
			add_gap(text, cpu, stats->read || stats->commit_overrun || !cpu->records,
				RS_AFTER_ALL_TIME, stats->dropped + stats->commit_overrun);
	}
}
