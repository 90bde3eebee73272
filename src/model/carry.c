// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/carry.h"

#include "base/map.h"

void rs_carry_init(RsCarry *carry)
{
	*carry = (RsCarry){ .sections = g_array_new(FALSE, FALSE, sizeof(RsSection)),
			    .stretch_start = RS_BEFORE_ALL_TIME };
}

void rs_carry_clear(RsCarry *carry)
{
	g_clear_pointer(&carry->sections, g_array_unref);
}

void rs_carry_add(RsCarry *carry, const char *name, uint64_t variant, RsVisitFunc *visit,
		  void *state)
{
	RsSection section = { rs_digest_add_text(variant, name, strlen(name)), visit, state };

	if (carry)
		g_array_append_val(carry->sections, section);
}

void rs_carry_note(RsCarry *carry, RsReach reach)
{
	if (carry && carry->reaches)
		g_array_append_val(carry->reaches, reach);
}
