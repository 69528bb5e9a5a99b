// SPDX-License-Identifier: GPL-2.0
#include "aggregate/slices.h"

/*
 * A value is a time, doubled. With EXACT it is the start of a wait. Otherwise it is the start of a
 * slice, plus its level, which is less than any step.
 */
#define EXACT	    1
#define NO_TIME	    UINT64_MAX
#define LATEST	    (1ULL << 62)
#define FINEST_STEP 1000

static u64 next_step(u64 step, u32 level)
{
	return step * (level % 2 ? 2 : 5);
}

u64 slice_step(u32 level)
{
	u64 step = FINEST_STEP;

	for (u32 i = 0; i < level; i++)
		step = next_step(step, i);
	return step;
}

static u64 distance_from_reference(struct slicer *slicer, u64 time)
{
	u64 known = atomic_load_explicit(&slicer->reference, memory_order_relaxed);

	if (unlikely(!known) &&
	    atomic_compare_exchange_strong(&slicer->reference, &known, time + 1))
		return 0;
	return max(time + 1, known) - min(time + 1, known);
}

static union value slice_of_sample(struct extractor *with __maybe_unused, const struct field *field,
				   const struct sample *sample)
{
	const struct record *record = sample->record;
	u64 time = min(record->time, LATEST), step = FINEST_STEP, least;
	u32 level = 0;

	if (!sample->wait && !(record->event->attr.sample_type & PERF_SAMPLE_TIME))
		return (union value){ .word = NO_TIME };
	least = distance_from_reference((struct slicer *)field->data, time) / SLICES_MAX;
	while (step <= least)
		step = next_step(step, level++);
	/* A thread has at most one such wait for each slice, so these make few rows. */
	if (sample->wait && record->period > step - time % step)
		return (union value){ .word = time << 1 | EXACT };
	return (union value){ .word = (time - time % step + level) << 1 };
}

void slicer_init(struct slicer *slicer)
{
	*slicer = (struct slicer){ .key = { .name = "slice",
					    .kind = FIELD_NUMBER,
					    .of_sample = slice_of_sample,
					    .fits_lanes = true,
					    .data = slicer } };
}

struct stretch slicer_moment(union value value, u64 period)
{
	u64 time = value.word >> 1;

	if (value.word == NO_TIME)
		return (struct stretch){};
	if (value.word & EXACT)
		return (struct stretch){ time, min(period, LATEST), .is_known = true };
	return (struct stretch){ time - time % FINEST_STEP, 0, time % FINEST_STEP, true };
}
