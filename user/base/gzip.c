// SPDX-License-Identifier: GPL-2.0
#include "base/gzip.h"

#include <zlib.h>

#define GZIP_WINDOW_BITS     (MAX_WBITS + 16)
#define DEFLATE_MEMORY_LEVEL 8

struct gzip {
	struct sink *sink;
	z_stream zip;
};

static void *zip_alloc(void *context __maybe_unused, uInt count, uInt size)
{
	return xcalloc(count, size);
}

static void zip_free(void *context __maybe_unused, void *memory)
{
	free(memory);
}

/* With an allocator that cannot fail, neither can deflating. */
struct gzip *gzip_begin(struct sink *sink)
{
	struct gzip *gzip = xcalloc(1, sizeof(*gzip));

	*gzip = (struct gzip){ sink, { .zalloc = zip_alloc, .zfree = zip_free } };
	deflateInit2(&gzip->zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, DEFLATE_MEMORY_LEVEL,
		     Z_DEFAULT_STRATEGY);
	return gzip;
}

static void compress_text(struct gzip *gzip, struct text *plain, int flush)
{
	struct text *out = &gzip->sink->text;
	z_stream *zip = &gzip->zip;

	zip->next_in = (Bytef *)plain->v;
	zip->avail_in = plain->n;
	do {
		zip->next_out = (Bytef *)text_room(out, SINK_BATCH);
		zip->avail_out = SINK_BATCH;
		deflate(zip, flush);
		text_end(out, (char *)zip->next_out);
		sink_drain(gzip->sink);
	} while (!zip->avail_out);
	plain->n = 0;
}

void gzip_write(struct gzip *gzip, struct text *plain)
{
	compress_text(gzip, plain, Z_NO_FLUSH);
}

void gzip_end(struct gzip *gzip, struct text *plain)
{
	compress_text(gzip, plain, Z_FINISH);
	deflateEnd(&gzip->zip);
	free(gzip);
}
