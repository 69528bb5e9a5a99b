/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's options, as they were typed. */
#ifndef PERFX_CMD_RECORD_TABLE_H
#define PERFX_CMD_RECORD_TABLE_H

#include "cmd/record.h"

/* A sample field that an option turns on, or whose negation turns it off. */
struct field_flag {
	bool on, given;
};

/* What has to be seen together before it goes into the request. */
struct record_flags {
	const char *pids, *tids, *cpus, *user, *frequency;
	bool all_cpus, sched, wall, version;
	bool period_given, inherit_given;
	bool per_thread, as_perf;
	bool address, cpu, identifier, raw, weight, transaction, physical, data_page, code_page;
	bool stack_given, build_ids_given;
	struct field_flag time, period;
};

/* As options_parse(). */
int record_read_words(struct record_options *options, struct record_flags *flags, int argc,
		      char **argv);

#endif
