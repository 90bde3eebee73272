// SPDX-License-Identifier: GPL-2.0-or-later
/* The traced machine of the perf tests: a program, a library and a kernel. */
#pragma once

#include "support/analyse.h"
#include "support/elf_image.h"
#include "support/perf_data.h"

/* Addresses 0x10 into functions of 0x100 bytes that follow each other. */
#define APP_START UINT64_C(0x55550000)
#define APP_MAIN (APP_START + 0x10)
#define APP_F (APP_START + 0x110)
#define APP_G (APP_START + 0x210)
#define LIB_START UINT64_C(0x7f0000000000)
#define LIB_PACK (LIB_START + 0x10)
#define LIB_CRC (LIB_START + 0x110)
#define KERNEL_START UINT64_C(0xffffffff81000000)
#define KERNEL_ENTRY (KERNEL_START + 0x110)
#define KERNEL_READ (KERNEL_START + 0x210)
#define KERNEL_NET_RX (KERNEL_START + 0x310)
#define MODULE_START UINT64_C(0xffffffffc0000000)
#define MODULE_HOOK (MODULE_START + 0x10)

#define APP_PATH "/traced/bin/app"
#define LIB_PATH "/traced/lib/libz.so"

extern const RsBuildId app_id, lib_id;

/* The functions are separated by spaces. */
Image *machine_image(const char *functions, const RsBuildId *id);

/* Writes "root" and "kallsyms" to the scratch directory, and hides the user's caches. */
void machine_install(void);

/* Maps the code of a file that machine_image() made. */
void map_code(Recording *perf, const Origin *at, uint64_t start, const char *path,
	      const RsBuildId *id);

/* A process that was there before the recording, with the program and the library. */
void start_process(Recording *perf, int pid, const char *name);

/* With the machine's root and kallsyms. */
Result *analyse_on_machine(const char *const *paths, const Query *query);
Result *analyse_perf(const Recording *perf, const Query *query);
