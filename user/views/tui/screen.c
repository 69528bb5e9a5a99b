// SPDX-License-Identifier: GPL-2.0
#include "views/tui/screen.h"

#include <poll.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"

#define AWAY_AFTER (300 * NSEC_PER_MSEC)
#define LOOK_EVERY (100 * NSEC_PER_MSEC)
/* The signal of a resize may come just before a wait, which it then does not end. */
#define WAIT_MAX_MS 250
#define PRESENT	    UINT64_MAX

struct screen {
	int keyboard;
	struct hook leave;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* guards the terminal, and the rest */
	pthread_cond_t closed;
	bool is_closed;
	u64 away_since; /* the browser's thread; PRESENT while it waits for a key */
	bool q_leaves, is_overdrawn;
	VEC(int) keys; /* typed meanwhile */
	size_t taken;
};

/* With the lock held, which keeps the other thread off the terminal for good. */
static __noreturn void leave(struct screen *screen)
{
	curses_stop();
	hook_call(screen->leave);
	abort();
}

static void stand_in(struct screen *screen, u64 away)
{
	struct strip line = {};
	int rows, columns, key;
	char words[64];

	while ((key = curses_key())) {
		if (key == K_INTERRUPT)
			leave(screen);
		vec_push(&screen->keys, key);
	}
	for (size_t i = screen->taken; i < screen->keys.n && screen->q_leaves; i++) {
		if (screen->keys.v[i] == 'q')
			leave(screen);
		if (screen->keys.v[i] < K_UP)
			break;
	}
	snprintf(words, sizeof(words), "Working, %llu s; %s leaves", away / NSEC_PER_SEC,
		 screen->q_leaves ? "q" : "Ctrl-C");
	curses_size(&rows, &columns);
	strip_put(&line, INK_BAR, words);
	strip_fit(&line, INK_BAR, columns);
	curses_put(rows - 1, &line);
	curses_show();
	screen->is_overdrawn = true;
	vec_free(&line);
}

static void *keep_watch(void *context)
{
	struct screen *screen = context;

	pthread_mutex_lock(&screen->lock);
	while (!screen->is_closed) {
		const u64 now = clock_ns(CLOCK_MONOTONIC);
		const struct timespec until = timespec_of(now + LOOK_EVERY);

		if (now > screen->away_since && now - screen->away_since > AWAY_AFTER)
			stand_in(screen, now - screen->away_since);
		pthread_cond_clockwait(&screen->closed, &screen->lock, CLOCK_MONOTONIC, &until);
	}
	pthread_mutex_unlock(&screen->lock);
	return NULL;
}

struct screen *screen_open(int keyboard, bool colour, struct hook leave_hook, struct error *err)
{
	struct screen *screen;

	if (curses_start(keyboard, colour, err))
		return NULL;
	screen = xmalloc(sizeof(*screen));
	*screen = (struct screen){ .keyboard = keyboard,
				   .leave = leave_hook,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .closed = PTHREAD_COND_INITIALIZER,
				   .away_since = clock_ns(CLOCK_MONOTONIC),
				   .q_leaves = true };
	screen->has_thread = thread_start(&screen->thread, keep_watch, screen);
	return screen;
}

void screen_close(struct screen *screen)
{
	pthread_mutex_lock(&screen->lock);
	screen->is_closed = true;
	pthread_cond_signal(&screen->closed);
	pthread_mutex_unlock(&screen->lock);
	if (screen->has_thread)
		pthread_join(screen->thread, NULL);
	curses_stop();
	vec_free(&screen->keys);
	free(screen);
}

void screen_prepare(struct screen *screen, struct canvas *canvas)
{
	int rows, columns;

	pthread_mutex_lock(&screen->lock);
	curses_size(&rows, &columns);
	pthread_mutex_unlock(&screen->lock);
	canvas_reset(canvas, rows, columns);
}

void screen_show(struct screen *screen, const struct canvas *canvas)
{
	pthread_mutex_lock(&screen->lock);
	for (int row = 0; row < canvas->rows; row++)
		curses_put(row, &canvas->lines.v[row]);
	curses_show();
	screen->q_leaves = canvas->q_leaves;
	screen->is_overdrawn = false;
	screen->away_since = clock_ns(CLOCK_MONOTONIC);
	pthread_mutex_unlock(&screen->lock);
}

/* What a key does is not known until the next screen, so after one, q no longer leaves. */
static int next_key(struct screen *screen)
{
	int key;

	if (screen->taken == screen->keys.n) {
		screen->taken = 0;
		screen->keys.n = 0;
	}
	key = screen->keys.n ? screen->keys.v[screen->taken++] : curses_key();
	screen->q_leaves &= !key || key >= K_UP;
	return key ?: screen->is_overdrawn ? K_REDRAW : K_NONE;
}

int screen_wait(struct screen *screen, int input, int timeout_ms, bool *has_input)
{
	struct pollfd polled[] = { { screen->keyboard, .events = POLLIN },
				   { input, .events = POLLIN } };
	int key;

	pthread_mutex_lock(&screen->lock);
	key = next_key(screen);
	if (!key && timeout_ms) {
		screen->away_since = PRESENT;
		pthread_mutex_unlock(&screen->lock);
		poll(polled, ARRAY_SIZE(polled), (int)min_t(unsigned int, timeout_ms, WAIT_MAX_MS));
		pthread_mutex_lock(&screen->lock);
		key = polled->revents & (POLLHUP | POLLERR) ? K_INTERRUPT : next_key(screen);
	}
	screen->away_since = clock_ns(CLOCK_MONOTONIC);
	pthread_mutex_unlock(&screen->lock);
	*has_input = polled[1].revents;
	return key;
}
