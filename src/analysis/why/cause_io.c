// SPDX-License-Identifier: GPL-2.0-or-later
/* The cause `io`: a D sleep that a device ended. */
#include "analysis/why/summary.h"

static bool keep_request(G_GNUC_UNUSED const RsContext *context, RsHistoryEntry *request,
			 const RsHook *hook, const RsEvent *record)
{
	request->disk = (uint32_t)rs_hook_number(hook, 0, record);
	return true;
}

const RsCauseClass rs_io_cause = {
	.name = "io",
	.pairs = rs_block_rules,
	.scope = RS_OF_MACHINE,
	.last_record = { "block:block_rq_complete", { "dev" } },
	.keep = keep_request,
	.during = RS_AWAITS_IO,
	.claim = rs_claim_sleep,
	.findings =
		RS_FINDINGS({ "io_wait", rs_say_state,
			      .words = { " was blocked on I/O for ", ", until ", " answered" } }),
	.meaning = "blocked on I/O",
	.colour = "blocked",
	.legend_order = 5,
};
