// SPDX-License-Identifier: GPL-2.0
/*
 * describe RECORDING THREADS: the threads describe every sample's location at once, each in an
 * order of its own. They must agree. Prints the frames of each sample on a line.
 */
#include <pthread.h>

#include "stream/stream.h"
#include "unit.h"

struct job {
	struct stream stream;
	VEC(struct location) locations;
};

struct asker {
	pthread_t thread;
	const struct job *job;
	u64 seed;
	struct frame *frames;
};

static bool collect(void *context, const struct sample *samples, size_t count)
{
	struct job *job = context;

	for (size_t i = 0; i < count; i++)
		vec_push(&job->locations, locate(samples[i].user, samples[i].record->ip));
	return true;
}

static void *ask(void *context)
{
	struct asker *asker = context;
	const struct job *job = asker->job;
	size_t count = job->locations.n;

	for (size_t i = 0; i < count; i++)
		describe(job->stream.symbols, &job->locations.v[random_below(&asker->seed, count)],
			 random_below(&asker->seed, 2) ? DESCRIBE_LINE : DESCRIBE_INLINES);
	for (size_t i = 0; i < count; i++)
		asker->frames[i] =
			describe(job->stream.symbols, &job->locations.v[i], DESCRIBE_INLINES);
	return NULL;
}

static void print(struct frame frame)
{
	do
		printf("%s:%u;", frame.name ?: "", frame.source ? frame.source->line : 0);
	while (frame_step_out(&frame));
	putchar('\n');
}

int main(int argc __maybe_unused, char **argv)
{
	const struct stream_options reading = { .path = argv[1] };
	size_t count = strtoul(argv[2], NULL, 10);
	struct asker *askers = xcalloc(count, sizeof(*askers));
	struct error err = {};
	static struct job job;

	EXPECT(!stream_open(&job.stream, &reading, &err));
	stream_run(&job.stream, &(struct consumer){ .context = &job, .samples = collect });
	for (size_t i = 0; i < count; i++) {
		askers[i] = (struct asker){ .job = &job, .seed = count + i };
		askers[i].frames = xcalloc(job.locations.n, sizeof(struct frame));
		EXPECT(!pthread_create(&askers[i].thread, NULL, ask, &askers[i]));
	}
	for (size_t i = 0; i < count; i++)
		pthread_join(askers[i].thread, NULL);
	for (size_t at = 0; at < job.locations.n; at++) {
		const struct frame *first = &askers[0].frames[at];

		for (size_t i = 1; i < count; i++) {
			EXPECT(askers[i].frames[at].symbol == first->symbol);
			EXPECT(askers[i].frames[at].source == first->source);
		}
		print(*first);
	}

	for (size_t i = 0; i < count; i++)
		free(askers[i].frames);
	free(askers);
	vec_free(&job.locations);
	stream_close(&job.stream);
	return 0;
}
