// SPDX-License-Identifier: GPL-2.0
#include "symbols/unpack.h"

#include <limits.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define STEP		(256 << 10)
#define XZ_MEMORY_LIMIT (256 << 20)
#define GZIP_WINDOW	(16 + MAX_WBITS)
/* Object code shrinks to a tenth at best; what grows beyond this is a bomb. */
#define MAX_EXPANSION 200

static bool may_grow(const struct text *into, size_t packed_size)
{
	return into->n <= STEP + packed_size * MAX_EXPANSION;
}

static int unpack_gzip(const void *data, size_t size, struct text *into)
{
	z_stream stream = { .next_in = data, .avail_in = min_t(size_t, size, UINT_MAX) };
	int status = inflateInit2(&stream, GZIP_WINDOW);

	while (status == Z_OK && may_grow(into, size)) {
		stream.next_out = (u8 *)text_room(into, STEP);
		stream.avail_out = STEP;
		status = inflate(&stream, Z_NO_FLUSH);
		text_end(into, (char *)stream.next_out);
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END ? 0 : -1;
}

static int unpack_xz(const void *data, size_t size, struct text *into)
{
	lzma_stream stream = { .next_in = data, .avail_in = size };
	lzma_ret status = lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, 0);

	while (status == LZMA_OK && may_grow(into, size)) {
		stream.next_out = (u8 *)text_room(into, STEP);
		stream.avail_out = STEP;
		status = lzma_code(&stream, LZMA_FINISH);
		text_end(into, (char *)stream.next_out);
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END ? 0 : -1;
}

static int unpack_zstd(const void *data, size_t size, struct text *into)
{
	ZSTD_inBuffer in = { .src = data, .size = size };
	ZSTD_DStream *stream = ZSTD_createDStream();
	size_t wanted = 1;

	while (stream && wanted && may_grow(into, size)) {
		ZSTD_outBuffer out = { .dst = text_room(into, STEP), .size = STEP };

		wanted = ZSTD_decompressStream(stream, &out, &in);
		into->n += out.pos;
		if (ZSTD_isError(wanted) || (in.pos == in.size && out.pos < out.size))
			break;
	}
	ZSTD_freeDStream(stream);
	return wanted ? -1 : 0;
}

int unpack(const void *data, size_t size, struct text *into)
{
	static const struct {
		const char *magic;
		int (*run)(const void *data, size_t size, struct text *into);
	} formats[] = {
		{ "\x1f\x8b", unpack_gzip },
		{ "\3757zXZ", unpack_xz },
		{ "\x28\xb5\x2f\xfd", unpack_zstd },
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t len = strlen(formats[i].magic);

		if (size > len && !memcmp(data, formats[i].magic, len))
			return formats[i].run(data, size, into);
	}
	return -1;
}
