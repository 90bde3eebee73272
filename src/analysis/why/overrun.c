// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/overrun.h"

#include "analysis/why/cause_totals.h"
#include "analysis/why/evidence.h"
#include "base/text.h"

static void free_job(void *job)
{
	rs_explanation_clear(&((RsDelay *)job)->explanation);
	g_free(job);
}

void rs_overrun_add_jobs(RsWhy *why)
{
	why->earlier_jobs = g_ptr_array_new_with_free_func(free_job);
	for (unsigned int i = 0; i < why->n_delays; i++) {
		RsDelay *delay = &why->delays[i];
		const RsCase *late = &delay->explanation.delay;
		const RsOverrun *overrun = rs_case_finder_overrun(why->cases, late);
		RsDelay *job;

		if (!overrun || overrun->job.to <= overrun->job.from)
			continue;
		job = g_new0(RsDelay, 1);
		job->explanation.is_earlier_job = true;
		job->explanation.delay = *late;
		job->explanation.delay.start = overrun->job.from;
		job->explanation.delay.end = overrun->job.to;
		job->explanation.delay.status =
			overrun->is_unfinished ? RS_CASE_UNFINISHED : RS_CASE_WHOLE;
		job->explanation.delay.overrun = 0;
		delay->explanation.earlier_job = &job->explanation;
		g_ptr_array_add(why->earlier_jobs, job);
	}
}

static const RsOverrun *overrun_of(const RsWhy *why, const RsExplanation *explanation)
{
	return rs_case_finder_overrun(why->cases, &explanation->delay);
}

RsExplanation rs_overrun_job(const RsWhy *why, const RsExplanation *explanation)
{
	RsExplanation job = *explanation->earlier_job;

	job.finding = rs_finding_choose(why, &job);
	return job;
}

int64_t rs_overrun_share(const RsCause *cause)
{
	return cause->length;
}

bool rs_overrun_applies(const RsSentence *sentence)
{
	return sentence->explanation->earlier_job;
}

void rs_overrun_say(const RsSentence *sentence)
{
	const RsOverrun *overrun = overrun_of(sentence->why, sentence->explanation);
	RsExplanation job = rs_overrun_job(sentence->why, sentence->explanation);
	GString *out = sentence->out;

	g_string_append(out, overrun->is_unfinished ? "its previous job had taken " :
			     overrun->is_previous   ? "its previous job took " :
						      "it was catching up after a job that took ");
	rs_append_duration(out, job.length);
	rs_append_duration(g_string_append(out, ", against a period of "), overrun->period);
	g_string_append_printf(out, ". In that job%s",
			       job.finding->lead ? job.finding->lead : ", ");
	rs_say_causes(sentence->why, out, &job);
}

void rs_overrun_doubt(const RsSentence *sentence)
{
	const RsOverrun *overrun = overrun_of(sentence->why, sentence->explanation);
	RsExplanation job = rs_overrun_job(sentence->why, sentence->explanation);
	RsSentence of_job = rs_sentence_of(sentence->why, &job, job.finding, sentence->out);

	if (overrun->is_unfinished)
		g_string_append(
			sentence->out,
			"The task may instead have left its loop; record for longer, or put "
			"markers round each job, to tell.");
	else if (overrun->was_idle)
		g_string_append(
			sentence->out,
			"Since it slept meanwhile, it may instead have finished that job and "
			"taken up other work; put markers round each job to tell.");
	else if (job.finding->doubt)
		job.finding->doubt(&of_job);
}

void rs_overrun_advise(const RsSentence *sentence)
{
	RsExplanation job = rs_overrun_job(sentence->why, sentence->explanation);
	size_t before = sentence->out->len;

	if (!g_str_equal(job.finding->name, "own_work"))
		rs_why_append_advice(sentence->why, sentence->out, &job);
	if (sentence->out->len == before)
		g_string_append(sentence->out,
				"Shorten the long job, move its slow part to another thread, or "
				"lengthen the period; the samples of 'perf record -a -g -k mono' "
				"show what it was doing.");
}

void rs_overrun_prove(RsEvidence *evidence)
{
	const RsExplanation *late = evidence->explanation;
	const RsOverrun *overrun = overrun_of(evidence->why, late);
	RsExplanation job = rs_overrun_job(evidence->why, late);
	g_auto(RsEvidence) of_job = { 0 };

	rs_append_duration(
		g_string_append(rs_evidence_add(evidence, job.delay.start, RS_NO_CPU, late->victim),
				" is due to start a job, in a series with a period of "),
		overrun->period);
	rs_evidence_init(&of_job, evidence->why, &job);
	for (unsigned int i = 0; i < of_job.rows->len; i++) {
		const RsEvidenceRow *row = &g_array_index(of_job.rows, RsEvidenceRow, i);

		g_string_append(rs_evidence_add(evidence, row->time, row->cpu, 0), row->text->str);
	}
	g_string_append(rs_evidence_add(evidence, late->delay.start, RS_NO_CPU, late->victim),
			" is due again, and is still busy");
	if (!overrun->is_unfinished)
		g_string_append(rs_evidence_add(evidence, job.delay.end, RS_NO_CPU, late->victim),
				" ends the long job, and goes back to its timer");
}
