/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_VIEWS_PAGE_BUNDLE_H
#define PERFX_VIEWS_PAGE_BUNDLE_H

#include "base/text.h"

/* Appends the page's modules as one script. */
void put_page_script(struct text *out);

#endif
