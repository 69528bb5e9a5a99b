/* SPDX-License-Identifier: GPL-2.0 */
/* The scripts and filters that the user names, or that came with perf. */
#ifndef PERFX_CMD_SCRIPT_FILES_H
#define PERFX_CMD_SCRIPT_FILES_H

#include "base/types.h"

/* Where perf's are. It sets PERF_EXEC_PATH to that, since scripts read it. */
const char *perf_exec_path(void);

/* From "[python:]FILE". Exits if that is no Python script. The caller frees both results. */
char *script_find(const char *given);
char *dlfilter_find(const char *given);
/* Exits unless it stands for Python. */
void require_python(const char *language);

/* Each returns the exit status. */
int list_languages(void);
int list_scripts(void);
int list_dlfilters(bool in_detail);

/* Becomes the shell script NAME-report, given the @count words "report NAME [ARGUMENT]...". */
__noreturn void run_report_script(int count, char **words);

#endif
