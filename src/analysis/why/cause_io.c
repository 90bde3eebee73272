// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `io`: a D sleep that the trace shows to be I/O, or else that a device ended. */
#include "analysis/why/evidence.h"
#include "analysis/why/sleep_words.h"
#include "base/text.h"

#define LEAST_LOAD 3 /* requests or handles */

static bool keep_request(G_GNUC_UNUSED const RsContext *context, RsHistoryEntry *request,
			 const RsHook *hook, const RsEvent *record)
{
	request->disk = (uint32_t)rs_hook_number(hook, 0, record);
	return true;
}

static bool names_disk(const RsSentence *sentence, const RsCause *cause)
{
	const char *detail = rs_names_get(sentence->why->history.details, cause->key.detail);

	return detail && g_str_has_prefix(detail, RS_DISK_DETAIL);
}

static bool shows_disk(const RsSentence *sentence)
{
	int64_t on_disks = 0;

	for (unsigned int i = 0; i < sentence->explanation->causes->len; i++) {
		const RsCause *cause = rs_explanation_cause(sentence->explanation, i);

		if (names_disk(sentence, cause))
			on_disks += rs_finding_share(cause, sentence->finding);
	}
	return on_disks > sentence->sum / 2;
}

static void say_io(const RsSentence *sentence)
{
	static const RsFinding guess = { .words = { " was blocked, probably on I/O, for ",
						    ", until ", " answered" } };
	RsSentence hedged = *sentence;

	hedged.finding = &guess;
	rs_say_state(shows_disk(sentence) || rs_sentence_proof(sentence)->entry.io == RS_IS_IO ?
			     sentence :
			     &hedged);
}

static void doubt_io(const RsSentence *sentence)
{
	const RsHistoryEntry *sleep = &rs_sentence_proof(sentence)->entry;

	if (shows_disk(sentence))
		return;
	if (sleep->ending == RS_ENDED_UNRECORDED)
		g_string_append(
			sentence->out,
			"Its wake-up is not recorded, so it may have spent some of that "
			"time waiting for a CPU; record sched_waking and -e block to tell.");
	else if (sleep->io == RS_IS_IO)
		g_string_append(sentence->out,
				"The trace shows no disk answering, so the I/O may have been held "
				"back, or have gone to a server; record -e block to tell.");
	else
		g_string_append(
			sentence->out,
			"The trace shows no disk answering, so it may have been another "
			"device, or the kernel itself; record -e block and stacks to tell.");
}

/* The heaviest user that can be limited. The kernel's workers write for others. */
static RsTaskId find_rival(const RsSentence *sentence, const GArray *shares)
{
	for (unsigned int i = 0; i < shares->len; i++) {
		const RsShare *share = &g_array_index(shares, RsShare, i);
		const char *name = rs_task_name(sentence->why->context->tasks, share->task);

		if (share->amount >= LEAST_LOAD && share->task != sentence->explanation->victim &&
		    name && !g_str_has_prefix(name, "kworker/") &&
		    !g_str_has_prefix(name, "jbd2/") && !g_str_has_prefix(name, "swapper"))
			return share->task;
	}
	return 0;
}

static void advise_on_io(const RsSentence *sentence)
{
	RsTaskId on_journal = find_rival(sentence, sentence->explanation->handles);
	RsTaskId rival =
		on_journal ? on_journal : find_rival(sentence, sentence->explanation->requests);

	if (rival) {
		g_string_append(sentence->out, "Limit the I/O of ");
		rs_say_task(sentence, rival, RS_NO_PRIO);
		g_string_append_printf(sentence->out,
				       ", which loaded the same %s, with io.max, or move it to "
				       "another disk.",
				       on_journal ? "journal" : "disk");
	} else if (!rs_advise_on_site(sentence) && !rs_advise_stacks(sentence)) {
		g_string_append(
			sentence->out,
			shows_disk(sentence) ?
				"See how long the disk takes, with latency --kind block, or "
				"move this I/O off the path." :
				"Record -e block to see which disk it was, and who else "
				"used it.");
	}
}

static void prove_io(RsEvidence *evidence, const RsProof *proof)
{
	const RsHistoryEntry *request = &proof->interval;
	GString *text;

	rs_evidence_add_entry(evidence, &proof->entry);
	if (!request->type || request->disk != proof->entry.disk)
		return;
	text = rs_evidence_add(evidence, request->start, RS_NO_CPU, request->task);
	rs_append_device(g_string_append(text, " issues a request to " RS_DISK_DETAIL),
			 (uint32_t)request->disk);
	rs_append_duration(g_string_append(text, ", which takes "), request->end - request->start);
}

const RsCauseClass rs_io_cause = {
	.name = "io",
	.pairs = rs_block_rules,
	.scope = RS_OF_MACHINE,
	.last_record = { "block:block_rq_complete", { "dev" } },
	.keep = keep_request,
	.during = RS_AWAITS_IO,
	.claim = rs_claim_sleep,
	.prove = prove_io,
	.findings = RS_FINDINGS({ "io_wait", say_io,
				  .words = { " was blocked on I/O for ", ", until ", " answered" },
				  .advise = advise_on_io, .doubt = doubt_io }),
	.meaning = "blocked on I/O",
	.colour = "blocked",
	.legend_order = 5,
};
