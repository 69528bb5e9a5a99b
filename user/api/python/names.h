/* SPDX-License-Identifier: GPL-2.0 */
/* What Python calls the parts of a sample, as attributes and as columns. */
#ifndef PERFX_API_PYTHON_NAMES_H
#define PERFX_API_PYTHON_NAMES_H

#include "api/libperfx.h"

static const char *const number_names[] = {
	[PERFX_TIME] = "time",
	[PERFX_PERIOD] = "period",
	[PERFX_PID] = "pid",
	[PERFX_TID] = "tid",
	[PERFX_CPU] = "cpu",
	[PERFX_ID] = "id",
	[PERFX_STREAM_ID] = "stream_id",
	[PERFX_ADDR] = "addr",
	[PERFX_PHYS_ADDR] = "phys_addr",
	[PERFX_DATA_SRC] = "data_src",
	[PERFX_WEIGHT] = "weight",
	[PERFX_INS_LAT] = "ins_lat",
	[PERFX_RETIRE_LAT] = "retire_lat",
	[PERFX_TRANSACTION] = "transaction",
	[PERFX_DATA_PAGE_SIZE] = "data_page_size",
	[PERFX_CODE_PAGE_SIZE] = "code_page_size",
	[PERFX_CGROUP_ID] = "cgroup_id",
};

static const char *const text_names[] = {
	[PERFX_COMM] = "comm",
	[PERFX_CGROUP] = "cgroup",
	[PERFX_STATE] = "state",
	[PERFX_PREEMPTOR] = "preemptor",
};

static inline int number_is_signed(enum perfx_number which)
{
	return which == PERFX_PID || which == PERFX_TID || which == PERFX_CPU;
}

#endif
