/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Errors travel up to cmd/, which prints them. A function that fails fills one in and returns -1.
 */
#ifndef PERFX_BASE_ERROR_H
#define PERFX_BASE_ERROR_H

#include "base/types.h"

struct error {
	int errnum; /* the system's reason, or 0 */
	bool is_lacking; /* perf may be able to do what was asked */
	bool has_offset;
	u64 offset; /* where in the recording */
	char text[1024]; /* one line: the cause, then the remedy */
};

__printf(2, 3) void error_set(struct error *err, const char *format, ...);
__printf(3, 4) void error_set_at(struct error *err, u64 offset, const char *format, ...);
/* Appends ": " and errno's description. */
__printf(2, 3) void error_set_errno(struct error *err, const char *format, ...);
__printf(2, 3) void error_append(struct error *err, const char *format, ...);

static inline bool error_is_set(const struct error *err)
{
	return err->text[0];
}

/* Whether a call failed for a limit of this machine, and so says nothing about its file. */
bool is_shortage(int errnum);
/*
 * Code that tries one file after another has no error to return when one fails. It notes errno
 * here if that is a shortage, for whoever set this thread to work. Taking it clears it.
 */
void shortage_note(void);
int shortage_take(void);

#define fail(err, ...)                       \
	({                                   \
		error_set(err, __VA_ARGS__); \
		-1;                          \
	})
#define fail_at(err, offset, ...)                       \
	({                                              \
		error_set_at(err, offset, __VA_ARGS__); \
		-1;                                     \
	})
#define fail_lacking(err, ...)               \
	({                                   \
		error_set(err, __VA_ARGS__); \
		(err)->is_lacking = true;    \
		-1;                          \
	})
#define fail_errno(err, ...)                       \
	({                                         \
		error_set_errno(err, __VA_ARGS__); \
		-1;                                \
	})

#endif
