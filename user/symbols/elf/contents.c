// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/contents.h"

#include <endian.h>
#include <lzma.h>
#include <zlib.h>

#define BLOCK_SIZE (256 << 10)

/* Fails if the file cannot be read to its end. */
static bool sum_up(const struct image *image, u64 (*add)(u64 sum, const u8 *block, size_t size),
		   u64 *sum)
{
	size_t size = image_size(image), at = 0, step;
	u8 *block = xmalloc(BLOCK_SIZE);

	*sum = 0;
	while ((step = min_t(size_t, size - at, BLOCK_SIZE)) &&
	       image_read(image, at, block, step)) {
		*sum = add(*sum, block, step);
		at += step;
	}
	free(block);
	return at == size;
}

static u64 add_crc32(u64 sum, const u8 *block, size_t size)
{
	return crc32_z(sum, block, size);
}

static u64 add_crc64(u64 sum, const u8 *block, size_t size)
{
	return lzma_crc64(block, size, sum);
}

bool image_has_checksum(const struct image *image, u32 checksum)
{
	u64 sum;

	return sum_up(image, add_crc32, &sum) && sum == checksum;
}

struct build_id image_contents_id(const struct image *image)
{
	struct build_id id = {};
	u64 sum, words[2];

	if (!sum_up(image, add_crc64, &sum))
		return id;
	words[0] = htobe64(sum);
	words[1] = htobe64(image_size(image));
	id.size = sizeof(words);
	memcpy(id.bytes, words, id.size);
	return id;
}
