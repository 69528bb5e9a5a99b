// SPDX-License-Identifier: GPL-2.0
#include "base/decompress.h"

#include <libdeflate.h>
#include <limits.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/ledger.h"

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define OUTPUT_STEP	 (256 << 10)
/* Four times what xz -9 needs. */
#define XZ_MEMORY_LIMIT (256 << 20)

struct decompressor {
	enum codec codec;
	bool inside_part;
	z_stream gzip;
	lzma_stream xz;
	ZSTD_DStream *zstd;
};

enum codec codec_of(const void *data, size_t size)
{
	static const struct {
		const char *bytes;
		enum codec codec;
	} magics[] = {
		{ "\x1f\x8b", CODEC_GZIP },
		{ "\3757zXZ", CODEC_XZ },
		{ "\x28\xb5\x2f\xfd", CODEC_ZSTD },
		{ "\x50\x2a\x4d\x18", CODEC_ZSTD }, /* pzstd opens with an index */
	};

	for (size_t i = 0; size >= CODEC_MAGIC_MAX && i < ARRAY_SIZE(magics); i++) {
		if (!memcmp(data, magics[i].bytes, strlen(magics[i].bytes)))
			return magics[i].codec;
	}
	return CODEC_NONE;
}

const char *codec_name(enum codec codec)
{
	static const char *const names[] = { "plain", "gzip", "xz", "zstd", "zlib" };

	return names[codec];
}

static void advance(struct codec_buffers *buffers, size_t taken, size_t given)
{
	buffers->in += taken;
	buffers->in_left -= taken;
	buffers->out += given;
	buffers->out_left -= given;
}

static struct codec_step step_gzip(z_stream *z, bool starts, struct codec_buffers *buffers)
{
	struct codec_step step = {};
	int ret;

	if (starts && (z->state ? inflateReset(z) : inflateInit2(z, GZIP_WINDOW_BITS)) != Z_OK)
		out_of_memory();
	z->next_in = buffers->in;
	z->avail_in = min_t(size_t, buffers->in_left, UINT_MAX);
	z->next_out = buffers->out;
	z->avail_out = min_t(size_t, buffers->out_left, UINT_MAX);
	ret = inflate(z, Z_NO_FLUSH);
	advance(buffers, z->next_in - buffers->in, z->next_out - buffers->out);
	if (ret == Z_MEM_ERROR)
		out_of_memory();
	step.ended = ret == Z_STREAM_END;
	if (!step.ended && ret != Z_OK && ret != Z_BUF_ERROR)
		step.problem = z->msg ?: "it is corrupt";
	return step;
}

static struct codec_step step_xz(lzma_stream *xz, bool starts, struct codec_buffers *buffers)
{
	struct codec_step step = {};
	lzma_ret ret;

	if (starts && lzma_stream_decoder(xz, XZ_MEMORY_LIMIT, 0) != LZMA_OK)
		out_of_memory();
	xz->next_in = buffers->in;
	xz->avail_in = buffers->in_left;
	xz->next_out = buffers->out;
	xz->avail_out = buffers->out_left;
	ret = lzma_code(xz, LZMA_RUN);
	advance(buffers, buffers->in_left - xz->avail_in, buffers->out_left - xz->avail_out);
	if (ret == LZMA_MEM_ERROR)
		out_of_memory();
	step.ended = ret == LZMA_STREAM_END;
	if (ret == LZMA_MEMLIMIT_ERROR)
		step.problem = "its dictionary is beyond the limit; unpack it with xz -d";
	else if (!step.ended && ret != LZMA_OK && ret != LZMA_BUF_ERROR)
		step.problem = "it is corrupt";
	return step;
}

static struct codec_step step_zstd(ZSTD_DStream *zstd, struct codec_buffers *buffers)
{
	ZSTD_outBuffer out = { buffers->out, buffers->out_left, 0 };
	ZSTD_inBuffer in = { buffers->in, buffers->in_left, 0 };
	size_t ret = ZSTD_decompressStream(zstd, &out, &in);

	advance(buffers, in.pos, out.pos);
	if (!ZSTD_isError(ret))
		return (struct codec_step){ .ended = !ret, .wanted = ret };
	if (ZSTD_getErrorCode(ret) == ZSTD_error_memory_allocation)
		out_of_memory();
	return (struct codec_step){ .problem = ZSTD_getErrorName(ret) };
}

static void release(void *decompressor)
{
	decompressor_free(decompressor);
}

struct decompressor *decompressor_new(enum codec codec)
{
	struct decompressor *decompressor = xcalloc(1, sizeof(*decompressor));

	ledger_own(decompressor, release);
	decompressor->codec = codec;
	if (codec == CODEC_ZSTD) {
		decompressor->zstd = ZSTD_createDStream();
		if (!decompressor->zstd)
			out_of_memory();
	}
	return decompressor;
}

struct codec_step decompressor_step(struct decompressor *decompressor,
				    struct codec_buffers *buffers)
{
	bool starts = !decompressor->inside_part;
	struct codec_step step;

	if (decompressor->codec == CODEC_GZIP)
		step = step_gzip(&decompressor->gzip, starts, buffers);
	else if (decompressor->codec == CODEC_XZ)
		step = step_xz(&decompressor->xz, starts, buffers);
	else
		step = step_zstd(decompressor->zstd, buffers);
	decompressor->inside_part = !step.ended;
	return step;
}

void decompressor_free(struct decompressor *decompressor)
{
	if (!decompressor)
		return;
	inflateEnd(&decompressor->gzip);
	lzma_end(&decompressor->xz);
	ZSTD_freeDStream(decompressor->zstd);
	free(decompressor);
}

int decompress(const void *data, size_t size, size_t limit, struct text *into)
{
	struct codec_buffers buffers = { .in = data, .in_left = size };
	enum codec codec = codec_of(data, size);
	struct decompressor *decompressor;
	struct codec_step step;

	if (codec == CODEC_NONE)
		return -1;
	decompressor = decompressor_new(codec);
	do {
		buffers.out = (u8 *)text_room(into, OUTPUT_STEP);
		buffers.out_left = OUTPUT_STEP;
		step = decompressor_step(decompressor, &buffers);
		text_end(into, (char *)buffers.out);
	} while (!step.problem && into->n <= limit &&
		 (step.ended ? codec_of(buffers.in, buffers.in_left) == codec :
			       buffers.in_left || !buffers.out_left));
	decompressor_free(decompressor);
	return step.ended && into->n <= limit ? 0 : -1;
}

bool decompress_exactly(enum codec codec, struct codec_buffers buffers)
{
	struct libdeflate_decompressor *zlib;
	bool done;

	if (codec == CODEC_ZSTD) {
		size_t size =
			ZSTD_decompress(buffers.out, buffers.out_left, buffers.in, buffers.in_left);

		if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
			out_of_memory();
		return size == buffers.out_left;
	}
	zlib = libdeflate_alloc_decompressor();
	if (!zlib)
		out_of_memory();
	done = libdeflate_zlib_decompress(zlib, buffers.in, buffers.in_left, buffers.out,
					  buffers.out_left, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(zlib);
	return done;
}
