// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/contents.h"

#include <endian.h>
#include <lzma.h>

#define BLOCK_SIZE (256 << 10)

struct build_id image_contents_id(const struct image *image)
{
	size_t size = image_size(image), at = 0, step;
	u8 *block = xmalloc(BLOCK_SIZE);
	struct build_id id = {};
	u64 sum[2] = {};

	while ((step = min_t(size_t, size - at, BLOCK_SIZE)) &&
	       image_read(image, at, block, step)) {
		sum[0] = lzma_crc64(block, step, sum[0]);
		at += step;
	}
	free(block);
	sum[0] = htobe64(sum[0]);
	sum[1] = htobe64(size);
	id.size = at == size ? sizeof(sum) : 0;
	memcpy(id.bytes, sum, id.size);
	return id;
}
