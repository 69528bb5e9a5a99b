// SPDX-License-Identifier: GPL-2.0
#include "cmd/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/file.h"
#include "base/sink.h"
#include "cmd/guard.h"
#include "cmd/options.h"
#include "cmd/progress.h"

#define UNNAMED_PERCENT_NOTICED 5

static FILE *own_file;

int message_to_file(const char *path)
{
	own_file = fopen(path, "ae");
	return own_file ? setvbuf(own_file, NULL, _IONBF, 0) : -1;
}

static __printf(2, 0) void print_line(const char *mark, const char *format, va_list args)
{
	struct text line = {};
	char *raw;
	int len = vasprintf(&raw, format, args);

	if (len < 0)
		return;
	text_escape_controls(&line, raw, len);
	progress_pause();
	fprintf(own_file ?: stderr, "%s: %s%s\n", program_invocation_short_name, mark,
		text_string(&line));
	progress_resume();
	text_free(&line);
	free(raw);
}

void message(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line("", format, args);
	va_end(args);
}

bool is_called_perf(void)
{
	return !strcmp(program_invocation_short_name, "perf");
}

void notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(is_called_perf() ? "Warning: " : "", format, args);
	va_end(args);
}

void notice_line(const char *line)
{
	notice("%s", line);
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

static int status_of_output(int errnum)
{
	if (!errnum || errnum == EPIPE)
		return EXIT_COMPLETE;
	message_unwritten("the output", errnum);
	return EXIT_UNUSABLE;
}

int finish_printing(void)
{
	return status_of_output(fflush(stdout) || ferror(stdout) ? errno ?: EIO : 0);
}

int print_whole(struct text *text)
{
	struct sink out = { .text = *text, .fd = STDOUT_FILENO, .terminal = isatty(STDOUT_FILENO) };

	*text = (struct text){};
	sink_flush(&out);
	text_free(&out.text);
	return status_of_output(out.errnum);
}

void exit_out_of_memory(void)
{
	static const char cause[] = ": out of memory\n";

	draft_abandon();
	guard_rescue();
	write_all(STDERR_FILENO, program_invocation_short_name,
		  strlen(program_invocation_short_name));
	write_all(STDERR_FILENO, cause, sizeof(cause) - 1);
	_exit(EXIT_UNUSABLE);
}

void usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line("", format, args);
	va_end(args);
	exit(EXIT_USAGE);
}

static void (*before_refusing)(void);

void on_lacking(void (*hand_over)(void))
{
	before_refusing = hand_over;
}

void lacking(const char *format, ...)
{
	va_list args;

	if (before_refusing)
		before_refusing();
	va_start(args, format);
	print_line("", format, args);
	va_end(args);
	if (before_refusing)
		message("the real perf may take that, but there is none; " GET_PERF);
	exit(EXIT_USAGE);
}

void message_unnamed(u64 unnamed, u64 samples)
{
	if (unnamed * 100 > samples * UNNAMED_PERCENT_NOTICED)
		notice("%.0f%% of the samples have no symbol; 'perfx-read explain' says why",
		       100.0 * unnamed / samples);
}
