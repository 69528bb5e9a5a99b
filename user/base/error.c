// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static __printf(2, 0) void restart(struct error *err, const char *format, va_list args)
{
	struct error fresh = {}; /* an argument may be the old text */

	vsnprintf(fresh.text, sizeof(fresh.text), format, args);
	*err = fresh;
}

void error_set(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	restart(err, format, args);
	va_end(args);
}

void error_set_at(struct error *err, u64 offset, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	restart(err, format, args);
	va_end(args);
	err->has_offset = true;
	err->offset = offset;
}

void error_set_errno(struct error *err, const char *format, ...)
{
	int errnum = errno;
	va_list args;

	va_start(args, format);
	restart(err, format, args);
	va_end(args);
	err->errnum = errnum;
	error_append(err, ": %s", strerror(errnum));
}

void error_append(struct error *err, const char *format, ...)
{
	size_t used = strlen(err->text);
	va_list args;

	va_start(args, format);
	vsnprintf(err->text + used, sizeof(err->text) - used, format, args);
	va_end(args);
}

bool is_shortage(int errnum)
{
	return errnum == EMFILE || errnum == ENFILE || errnum == ENOMEM || errnum == EAGAIN ||
	       errnum == ENOSPC;
}

static __thread int shortage;

void shortage_note(void)
{
	if (is_shortage(errno))
		shortage = errno;
}

int shortage_take(void)
{
	int errnum = shortage;

	shortage = 0;
	return errnum;
}
