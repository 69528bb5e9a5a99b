// SPDX-License-Identifier: GPL-2.0
#include "format/unwrap.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/alloc.h"

#define MAGIC_MAX	 6
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
/* Four times what xz -9 needs. */
#define XZ_MEMORY_LIMIT (256 << 20)

struct buffers {
	const u8 *in;
	u8 *out;
	size_t in_left, out_left;
};

struct unwrapper {
	const struct codec *codec;
	struct buffer *packed;
	struct expansion *expansion;
	const char *problem;
	bool between_parts; /* a copy may be several complete ones in a row */
	z_stream gzip;
	lzma_stream xz;
	ZSTD_DStream *zstd;
};

struct codec {
	const char *name, *magic;
	size_t magic_size;
	/* Prepares for the next part. Returns false without memory. */
	bool (*start)(struct unwrapper *unwrapper);
	/* Lowers the two counts, and may set ->problem. Returns true at the end of a part. */
	bool (*step)(struct unwrapper *unwrapper, struct buffers *buffers);
};

static bool start_gzip(struct unwrapper *unwrapper)
{
	inflateEnd(&unwrapper->gzip);
	return inflateInit2(&unwrapper->gzip, GZIP_WINDOW_BITS) == Z_OK;
}

static bool step_gzip(struct unwrapper *unwrapper, struct buffers *buffers)
{
	z_stream *z = &unwrapper->gzip;
	int ret;

	z->next_in = (u8 *)buffers->in;
	z->avail_in = buffers->in_left;
	z->next_out = buffers->out;
	z->avail_out = buffers->out_left;
	ret = inflate(z, Z_NO_FLUSH);
	buffers->in_left = z->avail_in;
	buffers->out_left = z->avail_out;
	if (ret != Z_OK && ret != Z_STREAM_END && ret != Z_BUF_ERROR)
		unwrapper->problem = z->msg ?: "it is corrupt";
	return ret == Z_STREAM_END;
}

static bool start_xz(struct unwrapper *unwrapper)
{
	return lzma_stream_decoder(&unwrapper->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static bool step_xz(struct unwrapper *unwrapper, struct buffers *buffers)
{
	lzma_stream *xz = &unwrapper->xz;
	lzma_ret ret;

	xz->next_in = buffers->in;
	xz->avail_in = buffers->in_left;
	xz->next_out = buffers->out;
	xz->avail_out = buffers->out_left;
	ret = lzma_code(xz, LZMA_RUN);
	buffers->in_left = xz->avail_in;
	buffers->out_left = xz->avail_out;
	if (ret == LZMA_MEMLIMIT_ERROR)
		unwrapper->problem = "its dictionary is beyond the limit; unpack it with xz -d";
	else if (ret != LZMA_OK && ret != LZMA_STREAM_END && ret != LZMA_BUF_ERROR)
		unwrapper->problem = "it is corrupt";
	return ret == LZMA_STREAM_END;
}

static bool start_zstd(struct unwrapper *unwrapper)
{
	unwrapper->zstd = unwrapper->zstd ?: ZSTD_createDStream();
	return unwrapper->zstd;
}

static bool step_zstd(struct unwrapper *unwrapper, struct buffers *buffers)
{
	ZSTD_outBuffer out = { buffers->out, buffers->out_left, 0 };
	ZSTD_inBuffer in = { buffers->in, buffers->in_left, 0 };
	size_t ret = ZSTD_decompressStream(unwrapper->zstd, &out, &in);

	buffers->in_left -= in.pos;
	buffers->out_left -= out.pos;
	if (ZSTD_isError(ret))
		unwrapper->problem = ZSTD_getErrorName(ret);
	return !ret;
}

static const struct codec codecs[] = {
	{ "gzip", "\x1f\x8b", 2, start_gzip, step_gzip },
	{ "xz", "\3757zXZ", MAGIC_MAX, start_xz, step_xz },
	{ "zstd", "\x28\xb5\x2f\xfd", 4, start_zstd, step_zstd },
	{ "zstd", "\x50\x2a\x4d\x18", 4, start_zstd, step_zstd }, /* pzstd opens with an index */
};

struct unwrapper *unwrapper_new(struct buffer *packed, struct expansion *expansion)
{
	if (!buffer_need(packed, MAGIC_MAX))
		return NULL;
	for (const struct codec *codec = codecs; codec < codecs + ARRAY_SIZE(codecs); codec++) {
		struct unwrapper fresh = { .codec = codec,
					   .packed = packed,
					   .expansion = expansion,
					   .between_parts = true };

		if (!memcmp(packed->at, codec->magic, codec->magic_size))
			return xmemdup(&fresh, sizeof(fresh));
	}
	return NULL;
}

/* Zeros may pad a part. Returns false if there is no further one. */
static bool start_part(struct unwrapper *unwrapper)
{
	struct buffer *packed = unwrapper->packed;

	while (buffer_need(packed, 1) && !*packed->at)
		buffer_advance(packed, 1);
	if (!buffer_ready(packed))
		return false;
	if (!unwrapper->codec->start(unwrapper))
		unwrapper->problem = "out of memory";
	return !unwrapper->problem;
}

size_t unwrapper_read(struct unwrapper *unwrapper, void *to, size_t size)
{
	struct buffers buffers = { .out = to, .out_left = size };
	struct buffer *packed = unwrapper->packed;

	while (!unwrapper->problem && buffers.out_left == size) {
		if (unwrapper->between_parts && !start_part(unwrapper))
			break;
		buffers.in = packed->at;
		buffers.in_left = buffer_ready(packed);
		unwrapper->between_parts = unwrapper->codec->step(unwrapper, &buffers);
		buffer_advance(packed, buffer_ready(packed) - buffers.in_left);
		if (buffers.out_left == size && !unwrapper->between_parts && !unwrapper->problem &&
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
	return unwrapper->codec->name;
}

const char *unwrapper_problem(const struct unwrapper *unwrapper)
{
	return unwrapper->problem;
}

void unwrapper_free(struct unwrapper *unwrapper)
{
	if (!unwrapper)
		return;
	inflateEnd(&unwrapper->gzip);
	lzma_end(&unwrapper->xz);
	ZSTD_freeDStream(unwrapper->zstd);
	free(unwrapper);
}
