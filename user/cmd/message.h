/* SPDX-License-Identifier: GPL-2.0 */
/* Lines on standard error, after the program's name and with control characters escaped. */
#ifndef PERFX_CMD_MESSAGE_H
#define PERFX_CMD_MESSAGE_H

#include "base/error.h"
#include "base/text.h"

#define GET_PERF "install it (on Debian, linux-perf), or name it in PERFX_PERF"

__printf(1, 2) void message(const char *format, ...);
/* For what does not stop the command. Under perf's name it is marked as perf marks its own. */
__printf(1, 2) void notice(const char *format, ...);
/* The same, for a layer that is given a function to call. */
void notice_line(const char *line);
bool is_called_perf(void);
/* Has them appended to a file instead. Fails with errno set. */
int message_to_file(const char *path);
/* @subject, if not NULL, is the file that the error is about. */
void message_error(const char *subject, const struct error *err);
void message_unwritten(const char *what, int errnum);
/* Ends what stdio has printed, and returns the exit status. A reader that has left is no failure. */
int finish_printing(void);
/* The same for all of @text, which it prints as a sink does, and frees. */
int print_whole(struct text *text);
/* Exits with EXIT_UNUSABLE. It is safe in a signal handler. */
__noreturn void exit_out_of_memory(void);
/* Exits with EXIT_USAGE. */
__noreturn __printf(1, 2) void usage_error(const char *format, ...);
/* The same for what perf has and we lack, after a call of the function that was set, if any. */
__noreturn __printf(1, 2) void lacking(const char *format, ...);
void on_lacking(void (*hand_over)(void));
/* Points to explain if many of the samples have no symbol. */
void message_unnamed(u64 unnamed, u64 samples);

#endif
