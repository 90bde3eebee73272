// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Records the gaps in a text: events that the kernel lost, and lines that cannot be read. An
 * unreadable line that names no CPU is a break, which is a gap on every CPU. Breaks are only
 * counted, and each CPU catches up with the count at its next record.
 */
#include "import/text/private.h"

void rs_text_note_loss(Text *text, RsStringView instance, uint64_t number, uint64_t count)
{
	TextCpu *cpu;

	/* An open stack is a record from before the gap. */
	rs_text_end_stack(text);
	cpu = rs_text_cpu(text, instance, number);
	if (!cpu)
		return;
	cpu->lost = MIN(cpu->lost + MIN(count, RS_MAX_TIME), RS_MAX_TIME);
	cpu->has_loss = cpu->has_gap = true;
	cpu->losses++;
}

void rs_text_note_break(Text *text, bool is_sure)
{
	rs_text_end_stack(text);
	text->breaks.count++;
	if (is_sure)
		text->breaks.sure = text->breaks.count;
}

void rs_text_note_unreadable(Text *text, const TextPrefix *prefix)
{
	TextCpu *cpu;

	rs_text_refuse_if_quoted(text, true);
	rs_text_count_line(text, &text->unreadable);
	/* join_lines.c mistook the break for one in a task's name. */
	if (text->line && strchr(text->line, '\n'))
		rs_text_count_line(text, &text->wrapped);
	if (!prefix || prefix->cpu >= RS_MAX_CPUS) {
		rs_text_note_break(text, true);
		return;
	}
	rs_text_end_stack(text);
	cpu = rs_text_cpu(text, prefix->instance, prefix->cpu);
	if (!cpu)
		return;
	cpu->has_gap = true;
	cpu->losses++;
	text->broken_line = text->line_number;
}

void rs_text_move_lines(TextLineCount *from, TextLineCount *to)
{
	if (from->count && (!to->count || from->first.number < to->first.number))
		to->first = from->first;
	to->count += from->count;
	from->count = 0;
}

void rs_text_drop_doubts(Text *text)
{
	rs_text_move_lines(&text->doubtful, &text->unrelated);
	text->breaks.count = MAX(text->breaks.sure, text->breaks.passed);
}

static void add_gap(Text *text, TextCpu *cpu, int64_t from, int64_t until)
{
	RsEvent loss = rs_loss_event(cpu->buffer, cpu->number, from, MAX(until, from), cpu->lost);

	rs_event_spool_add_loss(text->spool, &loss, cpu->position, cpu->has_loss);
	cpu->has_loss = cpu->has_gap = false;
	cpu->lost = 0;
	cpu->breaks = text->breaks.count;
	cpu->context = (TextContext){ 0 };
}

static int64_t last_time_of(const TextCpu *cpu)
{
	return cpu->position ? cpu->time : RS_BEFORE_ALL_TIME;
}

void rs_text_end_run(Text *text, TextCpu *cpu)
{
	RsEvent cut = rs_loss_event(cpu->buffer, cpu->number, cpu->time, cpu->time, 0);

	rs_event_spool_add_loss(text->spool, &cut, cpu->position, false);
}

void rs_text_close_gap(Text *text, TextCpu *cpu, int64_t time)
{
	if (text->breaks.passed != text->breaks.count) {
		rs_text_move_lines(&text->doubtful, &text->unreadable);
		text->breaks.passed = text->breaks.count;
		text->breaks.passed_at = time;
	}
	if (cpu)
		add_gap(text, cpu, last_time_of(cpu), time);
}

/* In a text that is sorted by time, a break lies between its neighbours on any CPU. */
void rs_text_end_cpus(Text *text)
{
	const TextBreaks *breaks = &text->breaks;
	int64_t latest;
	bool is_sorted = rs_event_spool_is_sorted(text->spool, &latest);

	rs_text_drop_doubts(text);
	for (unsigned int i = 0; i < text->cpus->len; i++) {
		TextCpu *cpu = &g_array_index(text->cpus, TextCpu, i);

		if (cpu->has_gap || (!is_sorted && cpu->breaks != breaks->count)) {
			add_gap(text, cpu, last_time_of(cpu), RS_AFTER_ALL_TIME);
			continue;
		}
		if (cpu->breaks < breaks->passed)
			add_gap(text, cpu, last_time_of(cpu), breaks->passed_at);
		if (breaks->passed != breaks->count) {
			cpu->position = rs_event_spool_count(text->spool);
			add_gap(text, cpu, latest, RS_AFTER_ALL_TIME);
		}
	}
}
