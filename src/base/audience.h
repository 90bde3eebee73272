// SPDX-License-Identifier: GPL-2.0-or-later
/* Who can read every one of some files, and so may read a copy of them. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

typedef enum {
	RS_AUDIENCE_ALL,
	RS_AUDIENCE_GROUP,
	RS_AUDIENCE_OWNER,
} RsAudienceKind;

/* Start it zeroed, or with `home`. */
typedef struct {
	RsAudienceKind kind;
	gid_t group;
	/* The copy's directory, resolved, or NULL. What closes it off needs no counting. */
	const char *home;
} RsAudience;

/* Takes in a file and the directories above it. "-" is standard input. Either may be NULL. */
void rs_audience_narrow(RsAudience *audience, const char *path);

/* `mode`, without the bits that would open the file `fd` to anyone else. */
mode_t rs_audience_limit(const RsAudience *audience, int fd, mode_t mode);
