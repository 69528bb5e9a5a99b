/* SPDX-License-Identifier: GPL-2.0 */
/* What every subcommand of perfx-read does before and after its own work. */
#ifndef PERFX_CMD_INPUT_H
#define PERFX_CMD_INPUT_H

#include "base/sink.h"
#include "cmd/options.h"
#include "cmd/terminal.h"
#include "sched/off-cpu.h"

#include "stream/stream.h"
#include "views/dump/dump.h"

struct input {
	struct stream_options options;
	bool force, quiet, verbose;
	bool wants_trace; /* --itrace, which only a recording without AUX trace can satisfy */
	bool off_cpu; /* stretches of time take the place of the samples */
	enum time_view time_view; /* which, if so */
	bool dumps; /* -D, for a command that has no dump of its own */
	bool dumps_places; /* of the samples too */
	bool tells_losses; /* the command does, so input_close() need not */
	bool has_screen; /* the browser takes the terminal, and shows the progress itself */
	bool no_pager; /* also for a command that prints no text */
	bool runs_programs; /* the user's, which may write to the terminal themselves */
	enum {
		COLOUR_AUTO,
		COLOUR_ALWAYS,
		COLOUR_NEVER
	} colour;
	struct stream stream;
	struct off_cpu *waits;
	struct sink out; /* standard output, or the pager */
	pid_t pager;
	struct dumper dumper;
	struct consumer tap;
};

#define INPUT_OPTIONS(in)                                                      \
	OPT_STRING('i', "input", &(in)->options.path, "FILE",                  \
		   "the recording; - is standard input (default: perf.data)"), \
		OPT_BOOL('f', "force", &(in)->force, "read a file of another owner (always on)")

#define GUEST_OPTIONS(in)                                                                     \
	OPT_STRING(0, "guestmount", &(in)->options.symbols.guest.mount, "DIR",                \
		   "show guests, whose files are under DIR/PID"),                             \
		OPT_STRING(0, "guestkallsyms", &(in)->options.symbols.guest.kallsyms, "FILE", \
			   "show guests, whose kernel has these symbols"),                    \
		OPT_STRING(0, "guestvmlinux", &(in)->options.symbols.guest.vmlinux, "FILE",   \
			   "show guests, whose kernel has this image"),                       \
		OPT_STRING(0, "guestmodules", &(in)->options.symbols.guest.modules, "FILE",   \
			   "show guests, whose /proc/modules this is"),                       \
		OPT_BOOL(0, "guest-code", &(in)->options.symbols.guest.code,                  \
			 "show guests that run their host process's code")

#define SYMBOL_OPTIONS(in)                                                               \
	OPT_STRING(0, "symfs", &(in)->options.symbols.symfs, "DIR",                      \
		   "look for binaries under DIR"),                                       \
		OPT_STRING(0, "kallsyms", &(in)->options.symbols.kallsyms, "FILE",       \
			   "the kernel's symbols"),                                      \
		OPT_STRING('k', "vmlinux", &(in)->options.symbols.vmlinux, "FILE",       \
			   "the kernel's image"),                                        \
		OPT_BOOL(0, "ignore-vmlinux", &(in)->options.symbols.ignore_vmlinux,     \
			 "do not look for the kernel's image"),                          \
		OPT_BOOL(0, "no-demangle", &(in)->options.symbols.no_demangle,           \
			 "show C++ and Rust names as they are stored"),                  \
		OPT_BOOL(0, "demangle-kernel", &(in)->options.symbols.demangle_kernel,   \
			 "demangle the kernel's names too"),                             \
		OPT_BOOL(0, "full-source-path", &(in)->options.symbols.full_source_path, \
			 "show source files with their folders")

/* Short options differ between perf's commands, so the one for --dsos is a parameter. */
#define SAMPLE_FILTER_OPTIONS(in, dsos_letter)                                                     \
	OPT_STRING(0, "time", &(in)->options.filters.time, "RANGES",                               \
		   "only these times: START,STOP or 10%-40%"),                                     \
		OPT_STRING('C', "cpu", &(in)->options.filters.cpus, "LIST", "only these CPUs"),    \
		OPT_STRING(0, "pid", &(in)->options.filters.pids, "LIST", "only these processes"), \
		OPT_STRING(0, "tid", &(in)->options.filters.tids, "LIST", "only these threads"),   \
		OPT_STRING('c', "comms", &(in)->options.filters.comms, "LIST",                     \
			   "only these commands"),                                                 \
		OPT_STRING(dsos_letter, "dsos", &(in)->options.filters.dsos, "LIST",               \
			   "only these binaries"),                                                 \
		OPT_STRING('S', "symbols", &(in)->options.filters.symbols, "LIST",                 \
			   "only these symbols"),                                                  \
		OPT_CALL(0, "filter", REQUIRED, input_add_filter, &(in)->options.filters.fields,   \
			 "EXPR", "only samples with such fields: 'len > 99 && queue != 3'")

#define FILTER_OPTIONS(in, dsos_letter)                                                 \
	SAMPLE_FILTER_OPTIONS(in, dsos_letter),                                         \
		OPT_CALL(0, "off-cpu", NONE, input_choose_off_cpu, in, NULL,            \
			 "in place of samples, the time that tasks spent off the CPU"), \
		OPT_CALL(0, "wall", NONE, input_choose_wall, in, NULL,                  \
			 "in place of samples, all their time: running, runnable and blocked")

#define SWITCH_OPTIONS(switching)                                          \
	OPT_STRING(0, "switch-on", &(switching)->on, "EVENT",              \
		   "only the samples after one of EVENT"),                 \
		OPT_STRING(0, "switch-off", &(switching)->off, "EVENT",    \
			   "none after one of EVENT, until switched on"),  \
		OPT_BOOL(0, "show-on-off-events", &(switching)->shows_own, \
			 "the samples that switch, too")

#define DECODING_OPTIONS(in)                                                 \
	OPT_BOOL(0, "stitch-lbr", &(in)->options.stitches,                   \
		 "lengthen LBR call stacks by the thread's earlier ones"),   \
		OPT_CALL(0, "itrace", ATTACHED, input_set_itrace, in, "HOW", \
			 "accepted for a recording without AUX trace"),      \
		OPT_IDLE(0, "addr2line", REQUIRED, "PATH", "lines are read without that program")

int input_set_itrace(void *input, const char *value, bool negated, struct error *err);
int input_choose_off_cpu(void *input, const char *value, bool negated, struct error *err);
int input_choose_wall(void *input, const char *value, bool negated, struct error *err);
int input_add_filter(void *expressions, const char *value, bool negated, struct error *err);

/* What -i named; otherwise standard input if that is a pipe, or perf.data. */
const char *input_path(const struct input *input);
/* Opens ->stream and its output. Returns 0, or prints why not and returns the exit status. */
int input_open(struct input *input);
/* As input_close(), for a command that is left from a hook of its stream. It exits, and frees nothing. */
__noreturn void input_abandon(struct input *input, const struct error *err);
/*
 * Flushes the output, says what was lost, skipped or damaged, closes the stream and returns the
 * exit status. @err, if it is not NULL and is set, is why the command could not do its work.
 */
int input_close(struct input *input, const struct error *err);

#endif
