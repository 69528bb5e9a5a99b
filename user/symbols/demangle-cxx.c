// SPDX-License-Identifier: GPL-2.0
/*
 * C++ and Rust names, through libiberty. A name may refer to its own earlier parts, so a short one
 * can stand for any amount of text or work, and the library keeps its tables on the stack.
 */
#include <pthread.h>
#include <setjmp.h>
#include <time.h>

#include "base/text.h"
#include "symbols/demangle.h"

/* libiberty declares its own basename() and xmemdup(). */
#define HAVE_DECL_BASENAME 1
#define xmemdup		   libiberty_xmemdup
#include <libiberty/demangle.h>
#undef xmemdup

#define MANGLED_MAX   (64 << 10)
#define DEMANGLED_MAX (1 << 20)
#define SECONDS_MAX   2
#define STACK_MAX     (256 << 20)

/* Up to here, the library's own limits suit any thread's stack. */
#define MANGLED_USUAL 1024
/* Looking for a parameter pack prints nothing, and can double its work every few characters. */
#define PACKED_USUAL 192

#define STACK_LEAST	    (2 << 20)
#define STACK_FOR_EACH_BYTE 512
/* The printer sets aside a copy of each template for each reference to a template's parameter. */
#define STACK_FOR_EACH_COPY 64

struct demangling {
	const char *name;
	int options;
	struct text out;
	bool done;
	jmp_buf too_long;
};

static void take_text(const char *text, size_t size, void *context)
{
	struct demangling *job = context;

	if (size > DEMANGLED_MAX - job->out.n)
		longjmp(job->too_long, 1);
	text_put(&job->out, text, size);
}

static void run(struct demangling *job,
		int (*demangler)(const char *, int, demangle_callbackref, void *))
{
	job->out.n = 0;
	if (!setjmp(job->too_long))
		job->done = demangler(job->name, job->options, take_text, job);
}

/* The library allocates nothing and the text has its room, so this can end at any instruction. */
static void *run_cancellably(void *job)
{
	/* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous): see above */
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	run(job, cplus_demangle_v3_callback);
	return NULL;
}

static size_t occurrences(const char *name, const char *part)
{
	size_t count = 0;

	for (; (name = strstr(name, part)); name++)
		count++;
	return count;
}

static size_t stack_needed(const char *name)
{
	size_t references = occurrences(name, "RT") + occurrences(name, "OT") +
			    occurrences(name, "RS") + occurrences(name, "OS");

	return STACK_LEAST + STACK_FOR_EACH_BYTE * strlen(name) +
	       STACK_FOR_EACH_COPY * references * occurrences(name, "I");
}

static void run_on_own_thread(struct demangling *job)
{
	size_t stack = stack_needed(job->name);
	struct timespec deadline;
	pthread_attr_t attr;
	pthread_t thread;

	job->options |= DMGL_NO_RECURSE_LIMIT;
	text_room(&job->out, DEMANGLED_MAX);
	pthread_attr_init(&attr);
	if (stack <= STACK_MAX && !pthread_attr_setstacksize(&attr, stack) &&
	    !pthread_create(&thread, &attr, run_cancellably, job)) {
		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_sec += SECONDS_MAX;
		if (pthread_timedjoin_np(thread, NULL, &deadline)) {
			pthread_cancel(thread);
			pthread_join(thread, NULL);
		}
	}
	pthread_attr_destroy(&attr);
}

static bool needs_own_thread(const char *name, size_t length)
{
	return length > MANGLED_USUAL ||
	       (length > PACKED_USUAL &&
		(strstr(name, "Dp") || strstr(name, "sp") || strstr(name, "sZ")));
}

char *demangle_cxx(const char *name)
{
	struct demangling job = { .name = name };
	size_t length = strnlen(name, MANGLED_MAX + 1);
	char *plain;

	if (length > MANGLED_MAX)
		return NULL;
	/* Rust's default names are valid C++ names too, so Rust comes first. */
	run(&job, rust_demangle_callback);
	job.options = DMGL_PARAMS | DMGL_TYPES;
	if (!job.done && !starts_with(name, "_R")) {
		if (needs_own_thread(name, length))
			run_on_own_thread(&job);
		else
			run(&job, cplus_demangle_v3_callback);
	}
	plain = job.done ? xstrdup(text_string(&job.out)) : NULL;
	text_free(&job.out);
	return plain;
}
