// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/sleep_words.h"

#include "analysis/why/sleep_sites.h"
#include "base/text.h"

#define LEAST_BLIND_DIVISOR 5
#define SHORTEST_BLIND_NS 1000000
#define SITES_IN_SENTENCE 2

static const RsSleepSite *site_of(const RsShare *share)
{
	return rs_sleep_site((RsSiteId)share->place);
}

void rs_say_blocked_on(const RsSentence *sentence)
{
	const GArray *sites = sentence->explanation->sites;

	for (unsigned int i = 0; i < MIN(sites->len, SITES_IN_SENTENCE); i++) {
		const RsShare *share = &g_array_index(sites, RsShare, i);

		g_string_append(sentence->out, i ? " and " : ", ");
		if (share->amount < sentence->explanation->length) {
			rs_append_duration(sentence->out, share->amount);
			g_string_append(sentence->out, i ? " " : " of it ");
		}
		g_string_append_printf(sentence->out, "%s%s", i ? "" : "waiting ",
				       site_of(share)->phrase);
	}
}

const RsLink *rs_find_blind_sleep(const RsExplanation *explanation)
{
	for (unsigned int i = 0; i < explanation->chain->len; i++) {
		const RsLink *link = &g_array_index(explanation->chain, RsLink, i);
		const RsHistoryEntry *sleep = &link->longest;

		if (sleep->state == RS_STATE_BLOCKED && !sleep->stack && !sleep->site &&
		    link->length >= SHORTEST_BLIND_NS &&
		    link->length > explanation->length / LEAST_BLIND_DIVISOR)
			return link;
	}
	return NULL;
}

bool rs_advise_on_site(const RsSentence *sentence)
{
	const GArray *sites = sentence->explanation->sites;
	const RsShare *chief = sites->len ? &g_array_index(sites, RsShare, 0) : NULL;
	const char *advice = chief && chief->amount >= sentence->explanation->length / 2 ?
				     site_of(chief)->advice :
				     NULL;

	if (advice)
		g_string_append(sentence->out, advice);
	return advice;
}

bool rs_advise_stacks(const RsSentence *sentence)
{
	const RsLink *blind = rs_find_blind_sleep(sentence->explanation);

	if (!blind)
		return false;
	g_string_append(sentence->out, "Record stacks, with " RS_RECORD_STACKS ", to see where ");
	rs_say_task(sentence, blind->longest.task, RS_NO_PRIO);
	g_string_append(sentence->out, " was blocked.");
	return true;
}

void rs_append_sleep_site(const RsWhy *why, GString *out, const RsHistoryEntry *sleep)
{
	const char *function = rs_sleeping_function(&why->history.stacks, sleep->stack);

	if (sleep->site)
		g_string_append_printf(out, ", waiting %s", rs_sleep_site(sleep->site)->phrase);
	if (function)
		g_string_append_printf(out, ", in %s", function);
}
