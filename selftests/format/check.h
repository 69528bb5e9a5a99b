/* SPDX-License-Identifier: GPL-2.0 */
/* Assertions for the test programs. The harness can be in only one file of a program. */
#ifndef FORMAT_CHECK_H
#define FORMAT_CHECK_H

#include "kselftest_harness.h"

#include "source.h"

/* Generous, for a debug kernel under emulation on a busy machine. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

/* Has room for the largest record. */
#define LARGE_RING_PAGES 32

/* A software event that every abi has, and that never fires here. */
#define SILENT_EVENT PERF_COUNT_SW_EMULATION_FAULTS

#define ASSERT_MATCH(mismatch)                 \
	do {                                   \
		const char *what = (mismatch); \
		ASSERT_EQ(NULL, what)          \
		TH_LOG("%s", what);            \
	} while (0)

#define ASSERT_EMPTY(ring) ASSERT_EQ((ring)->control->data_tail, ring_head(ring))

#define SKIP_IF_UNAVAILABLE(stock)                           \
	do {                                                 \
		const char *why = source_unavailable(stock); \
		if (why)                                     \
			SKIP(break, "%s", why);              \
	} while (0)

#endif
