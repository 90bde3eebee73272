// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The scripts and styles in web/, which scripts/embed builds into the program as strings.
 *
 * web/page is the HTML report. main.js adds a section for each thing that the tables can show,
 * data.js unpacks those tables, and state.js keeps the reader's choices in the URL. Text from a
 * trace reaches the document only through dom.js, which never parses it as markup.
 *
 * web/flame adds zoom and search to the flame graphs that profile/flame_svg.c writes.
 */
#pragma once

/* A table that --top can cut is only listed, not drawn, and ends after this much JSON. */
#define RS_PAGE_BYTES_LISTED (1 << 20)

extern const char rs_page_script[], rs_page_style[];
extern const char rs_flame_script[], rs_flame_style[];
