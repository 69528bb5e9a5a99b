// SPDX-License-Identifier: GPL-2.0
/* A thread of its own draws it, since any other may be waiting for a file of debug data. */
#include "cmd/progress.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "format/recording.h"

#define DELAY_NS (500 * NSEC_PER_MSEC)
#define STEP_NS	 (100 * NSEC_PER_MSEC)
#define BAR	 "########################################"
#define WIPE	 "\r\033[K"
/* Until a pipe has brought this much, the time goes to its writer, which shares the terminal. */
#define PIPED_ENOUGH (64 << 20)

static struct {
	pthread_mutex_t lock; /* guards the terminal's line, and the next two */
	bool is_shown, is_stopped;
	pthread_cond_t stopped;
	pthread_t thread;
	bool has_thread;
	u64 start, size; /* 0 if that is not known */
	_Atomic u64 read;
	atomic_bool has_ended;
} progress = { .lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER };

static void note_read(const struct recording *rec)
{
	atomic_store_explicit(&progress.read, rec->bytes_read, memory_order_relaxed);
	if (rec->has_ended)
		progress.has_ended = true;
}

static void draw(u64 now)
{
	const u64 read = progress.read, seconds = (now - progress.start) / NSEC_PER_SEC;
	const int percent =
		progress.size ? (int)(min(read, progress.size - 1) * 100 / progress.size) : 0;
	const int width = sizeof(BAR) - 1;

	if (progress.has_ended)
		fprintf(stderr, WIPE "Naming and sorting, %llu s", seconds);
	else if (progress.size)
		fprintf(stderr, WIPE "Reading [%-*.*s] %2d%%, %llu s", width, percent * width / 100,
			BAR, percent, seconds);
	else if (read >= PIPED_ENOUGH)
		fprintf(stderr, WIPE "Reading, %llu MB, %llu s", read >> 20, seconds);
	else
		return;
	progress.is_shown = true;
}

static void *keep_drawing(void *context __maybe_unused)
{
	u64 next = progress.start + DELAY_NS;

	pthread_mutex_lock(&progress.lock);
	while (!progress.is_stopped) {
		const struct timespec until = timespec_of(next);

		if (pthread_cond_clockwait(&progress.stopped, &progress.lock, CLOCK_MONOTONIC,
					   &until) &&
		    !progress.is_stopped) {
			const u64 now = clock_ns(CLOCK_MONOTONIC);

			draw(now);
			next = now + STEP_NS;
		}
	}
	pthread_mutex_unlock(&progress.lock);
	return NULL;
}

void progress_start(struct recording *rec)
{
	progress_stop();
	if (!isatty(STDERR_FILENO))
		return;
	progress.start = clock_ns(CLOCK_MONOTONIC);
	progress.size = rec->file_size;
	progress.read = 0;
	progress.has_ended = false;
	progress.is_stopped = false;
	rec->after_read = note_read;
	progress.has_thread = thread_start(&progress.thread, keep_drawing, NULL);
}

void progress_pause(void)
{
	pthread_mutex_lock(&progress.lock);
	if (progress.is_shown)
		fputs(WIPE, stderr);
	progress.is_shown = false;
}

void progress_resume(void)
{
	pthread_mutex_unlock(&progress.lock);
}

void progress_stop(void)
{
	if (!progress.has_thread)
		return;
	progress_pause();
	progress.is_stopped = true;
	pthread_cond_signal(&progress.stopped);
	progress_resume();
	pthread_join(progress.thread, NULL);
	progress.has_thread = false;
}
