// SPDX-License-Identifier: GPL-2.0-or-later
/* Tracks who may read all of a set of files, so that a copy is no more readable than they are. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

typedef enum {
	RS_AUDIENCE_ALL,
	RS_AUDIENCE_GROUP,
	RS_AUDIENCE_OWNER,
} RsAudienceKind;

/* Start it zeroed, or with only `home` set. */
typedef struct {
	RsAudienceKind kind;
	gid_t group;
	/*
	 * The copy's real directory, or NULL. Directories above it guard the copy too, so they are
	 * skipped.
	 */
	const char *home;
} RsAudience;

/* Narrows the audience by a file and its directories. "-" is stdin. Either argument may be NULL. */
void rs_audience_narrow(RsAudience *audience, const char *path);

/* Returns `mode` without the bits that would open the file `fd` to anyone else. */
mode_t rs_audience_limit(const RsAudience *audience, int fd, mode_t mode);
