/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_CMD_SIGNALS_H
#define PERFX_CMD_SIGNALS_H

#include <signal.h>
#include <stddef.h>

/* A signal that is ignored, as under nohup, or that a sanitizer handles, stays so. */
static inline void catch_once(const int *signals, size_t count, void (*handler)(int signal))
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < count; i++) {
		struct sigaction old;

		if (!sigaction(signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
	}
}

#endif
