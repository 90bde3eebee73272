// SPDX-License-Identifier: GPL-2.0-or-later
/* The payloads that importers build for samples and maps: in the host's byte order, and aligned. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[31];
} RsBuildId;

/* perf keeps this much: it pads a shorter id with zeros, and cuts a longer one. */
#define RS_PERF_BUILD_ID_SIZE 20

/* False if either is absent. */
bool rs_build_id_equal(const RsBuildId *recorded, const RsBuildId *found);

/* For g_free(). */
char *rs_build_id_to_hex(const RsBuildId *id);

typedef enum {
	RS_MAP_USER, /* code in a process */
	RS_MAP_KERNEL, /* the kernel's text or a module's */
	RS_MAP_KERNEL_SYMBOL, /* code made at run time, such as BPF; the path is its name */
	RS_MAP_OVERLAY, /* a container's directory; its host path follows the path's NUL */
	/* These two have no payload. */
	RS_MAP_INHERIT, /* a fork */
	RS_MAP_RESET, /* an exec */
} RsMapChange;

typedef struct {
	uint64_t start, length, offset;
	RsBuildId build_id;
	char path[];
} RsMapping;

/* Among a sample's frames, perf's markers say whose addresses follow. */
#define RS_CONTEXT_KERNEL ((uint64_t)-128)
#define RS_CONTEXT_USER ((uint64_t)-512)
#define RS_CONTEXT_LOWEST ((uint64_t)-4095)

typedef enum {
	RS_ARCH_OTHER,
	RS_ARCH_X86_64,
	RS_ARCH_I386,
	RS_ARCH_ARM64,
} RsArch;

typedef struct {
	uint64_t address; /* of an allocation */
	uint64_t register_mask; /* of the user-space registers, by perf's numbers; 0 if none */
	uint32_t n_frames; /* markers included */
	uint32_t stack_size;
	uint32_t arch; /* of the user-space code */
	/* The frames, innermost first; a word for each register; the stack from its pointer up. */
	uint64_t words[];
} RsSample;

static inline const uint64_t *rs_sample_registers(const RsSample *sample)
{
	return sample->words + sample->n_frames;
}

/* These bytes are in the traced machine's order. */
static inline const uint8_t *rs_sample_stack(const RsSample *sample)
{
	return (const uint8_t *)(rs_sample_registers(sample) +
				 __builtin_popcountll(sample->register_mask));
}
