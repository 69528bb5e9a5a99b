/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding gzip, xz, zstd and zlib, each by its library. */
#ifndef PERFX_BASE_DECOMPRESS_H
#define PERFX_BASE_DECOMPRESS_H

#include "base/text.h"

#define CODEC_MAGIC_MAX 6

enum codec {
	CODEC_NONE,
	CODEC_GZIP,
	CODEC_XZ,
	CODEC_ZSTD,
	CODEC_ZLIB, /* as in ELF sections, and only for decompress_exactly(); it has no magic */
};

/* A step moves both pointers on, and lowers both counts. */
struct codec_buffers {
	const u8 *in;
	u8 *out;
	size_t in_left, out_left;
};

struct codec_step {
	const char *problem; /* why the data cannot be decoded, or NULL */
	bool ended; /* a complete part; the next step starts another */
	size_t wanted; /* from zstd alone: how much more input completes its next block */
};

struct decompressor;

/* By the first bytes of @data. */
enum codec codec_of(const void *data, size_t size);
const char *codec_name(enum codec codec);

struct decompressor *decompressor_new(enum codec codec);
struct codec_step decompressor_step(struct decompressor *decompressor,
				    struct codec_buffers *buffers);
void decompressor_free(struct decompressor *decompressor);

/* Appends what @data holds. Fails if that is not compressed, is damaged, or outgrows @limit. */
int decompress(const void *data, size_t size, size_t limit, struct text *into);
/* Fills the output with all the input, of zlib or zstd, in one step. That is twice as fast. */
bool decompress_exactly(enum codec codec, struct codec_buffers buffers);

#endif
