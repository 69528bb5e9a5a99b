// SPDX-License-Identifier: GPL-2.0
#include "cmd/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/file.h"
#include "base/sink.h"
#include "cmd/options.h"
#include "cmd/terminal.h"

#define UNNAMED_PERCENT_NOTICED 5

static __printf(1, 0) void print_line(const char *format, va_list args)
{
	struct text line = {};
	char *raw;
	int len = vasprintf(&raw, format, args);

	if (len < 0)
		return;
	text_escape_controls(&line, raw, len);
	progress_clear();
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, text_string(&line));
	text_free(&line);
	free(raw);
}

void message(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
}

void message_error(const char *subject, const struct error *err)
{
	char place[32] = "";

	if (err->has_offset)
		snprintf(place, sizeof(place), "offset %#llx: ", err->offset);
	message("%s%s%s%s", subject ?: "", subject ? ": " : "", place, err->text);
}

void message_unwritten(const char *what, int errnum)
{
	message("cannot write %s: %s%s", what, strerror(errnum),
		errnum == ENOSPC ? "; free some space, or write elsewhere" : "");
}

int finish_printing(void)
{
	if ((!fflush(stdout) && !ferror(stdout)) || errno == EPIPE)
		return EXIT_COMPLETE;
	message_unwritten("the output", errno);
	return EXIT_UNUSABLE;
}

void exit_out_of_memory(void)
{
	static const char cause[] = ": out of memory\n";

	draft_abandon();
	write_all(STDERR_FILENO, program_invocation_short_name,
		  strlen(program_invocation_short_name));
	write_all(STDERR_FILENO, cause, sizeof(cause) - 1);
	_exit(EXIT_UNUSABLE);
}

void usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
	exit(EXIT_USAGE);
}

void message_unnamed(u64 unnamed, u64 samples)
{
	if (unnamed * 100 > samples * UNNAMED_PERCENT_NOTICED)
		message("%.0f%% of the samples have no symbol; 'perfx-read explain' says why",
			100.0 * unnamed / samples);
}
