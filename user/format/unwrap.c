// SPDX-License-Identifier: GPL-2.0
#include "format/unwrap.h"

#include "base/decompress.h"

struct unwrapper {
	enum codec codec;
	struct decompressor *decompressor;
	struct buffer *packed;
	struct expansion *expansion;
	const char *problem;
	bool between_parts; /* a copy may be several complete ones in a row */
};

struct unwrapper *unwrapper_new(struct buffer *packed, struct expansion *expansion)
{
	struct unwrapper fresh = { .packed = packed, .expansion = expansion };

	if (buffer_need(packed, CODEC_MAGIC_MAX))
		fresh.codec = codec_of(packed->at, CODEC_MAGIC_MAX);
	if (fresh.codec == CODEC_NONE)
		return NULL;
	fresh.decompressor = decompressor_new(fresh.codec);
	return xmemdup(&fresh, sizeof(fresh));
}

/* Zeros may pad a part. Returns false if there is no further one. */
static bool find_next_part(struct buffer *packed)
{
	while (buffer_need(packed, 1) && !*packed->at)
		buffer_advance(packed, 1);
	return buffer_ready(packed);
}

size_t unwrapper_read(struct unwrapper *unwrapper, void *to, size_t size)
{
	struct codec_buffers buffers = { .out = to, .out_left = size };
	struct buffer *packed = unwrapper->packed;

	while (!unwrapper->problem && buffers.out_left == size) {
		struct codec_step step;

		if (unwrapper->between_parts && !find_next_part(packed))
			break;
		buffers.in = packed->at;
		buffers.in_left = buffer_ready(packed);
		step = decompressor_step(unwrapper->decompressor, &buffers);
		buffer_advance(packed, buffers.in - packed->at);
		unwrapper->between_parts = step.ended;
		unwrapper->problem = step.problem;
		if (buffers.out_left == size && !step.ended && !step.problem &&
		    !buffer_need(packed, 1))
			unwrapper->problem = "it is cut off";
	}
	if (buffers.out_left < size &&
	    expands_too_far(unwrapper->expansion, size - buffers.out_left))
		unwrapper->problem = LIMIT_EXPANSION_TEXT;
	return size - buffers.out_left;
}

const char *unwrapper_name(const struct unwrapper *unwrapper)
{
	return codec_name(unwrapper->codec);
}

const char *unwrapper_problem(const struct unwrapper *unwrapper)
{
	return unwrapper->problem;
}

void unwrapper_free(struct unwrapper *unwrapper)
{
	if (unwrapper)
		decompressor_free(unwrapper->decompressor);
	free(unwrapper);
}
