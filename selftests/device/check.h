/* SPDX-License-Identifier: GPL-2.0 */
/* What each of the test programs starts with. */
#ifndef DEVICE_CHECK_H
#define DEVICE_CHECK_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "channel.h"
#include "system.h"

/* A debug kernel under emulation, on a busy machine, can be this slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 600
#define PATIENCE_MS	     60000

#define ROOMY_RING 128

#define SKIP_UNLESS(condition, why)              \
	do {                                     \
		if (!(condition))                \
			SKIP(return, "%s", why); \
	} while (0)

#define NEEDS_DEVICE()	  SKIP_UNLESS(!access(PERFX_DEVICE, R_OK), "needs root, and perfx.ko loaded")
#define NEEDS_CPUS(count) SKIP_UNLESS(nr_cpus() >= (count), "needs " #count " CPUs")

/* Opens @channel, which each test has to itself. */
#define OPEN_CHANNEL(pages, flags)                                  \
	do {                                                        \
		NEEDS_DEVICE();                                     \
		ASSERT_EQ(0, channel_open(&channel, pages, flags)); \
	} while (0)

#define ASSERT_BETWEEN(low, high, value)        \
	do {                                    \
		const __u64 seen = (value);     \
		ASSERT_LE((__u64)(low), seen);  \
		ASSERT_GE((__u64)(high), seen); \
	} while (0)

static struct channel channel;

#endif
