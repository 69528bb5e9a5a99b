// SPDX-License-Identifier: GPL-2.0
#include "diagnose/tar.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"

#define BLOCK	       512
#define BUFFER	       (256 << 10)
#define TYPE_FILE      '0'
#define TYPE_EXTENSION 'x'
#define TYPE_LONG_NAME 'L'
#define OCTAL_SIZE_MAX (BIT_ULL(33) - 1)
#define BINARY_SIZE    0x80

/* GNU's variant of the ustar header. */
struct header {
	char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8];
	char type, link[100], magic[8];
	char unused[247];
};

_Static_assert(sizeof(struct header) == BLOCK, "a header is one block");

static void put(struct tar *tar, const void *data, size_t size)
{
	errno = 0;
	if (!tar->errnum && gzfwrite(data, 1, size, tar->file) != size)
		tar->errnum = errno ?: EIO;
}

static void put_padded(struct tar *tar, const void *data, size_t size)
{
	static const char zeros[BLOCK];

	put(tar, data, size);
	put(tar, zeros, -size % BLOCK);
}

static void set_size(struct header *header, u64 size)
{
	if (size <= OCTAL_SIZE_MAX) {
		snprintf(header->size, sizeof(header->size), "%011llo", size);
		return;
	}
	for (size_t i = sizeof(header->size); i--; size >>= 8)
		header->size[i] = (char)(i ? size : BINARY_SIZE);
}

static void put_member(struct tar *tar, char type, const char *name, const void *data, size_t size,
		       u64 modified)
{
	struct header header = {
		.mode = "0000644",
		.uid = "0000000",
		.gid = "0000000",
		.type = type,
		.magic = "ustar  ",
	};
	/* GNU tar warns of 0. */
	const u64 seconds = modified / NSEC_PER_SEC ?: 1;
	unsigned int sum = 0;

	memcpy(header.name, name, strnlen(name, sizeof(header.name)));
	set_size(&header, size);
	snprintf(header.mtime, sizeof(header.mtime), "%011llo", min(seconds, OCTAL_SIZE_MAX));
	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const u8 *)&header)[i];
	snprintf(header.checksum, sizeof(header.checksum), "%06o", sum);
	put(tar, &header, sizeof(header));
	put_padded(tar, data, size);
}

void tar_start(struct tar *tar, int fd)
{
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	*tar = (struct tar){ .errnum = own < 0 ? errno : 0 };
	if (own < 0)
		return;
	/* The fastest level: binaries are large, and debug files are mostly compressed already. */
	tar->file = gzdopen(own, "wb1");
	if (!tar->file)
		out_of_memory();
	gzbuffer(tar->file, BUFFER);
}

/* A header has whole seconds, and a source file may be from the same second as its binary. */
static void put_exact_time(struct tar *tar, u64 time)
{
	char line[sizeof("31 mtime=00000000000.000000000\n")];

	snprintf(line, sizeof(line), "%zu mtime=%011llu.%09llu\n", sizeof(line) - 1,
		 time / NSEC_PER_SEC, time % NSEC_PER_SEC);
	put_member(tar, TYPE_EXTENSION, "PaxHeader", line, strlen(line), 0);
}

void tar_add(struct tar *tar, const char *name, const void *data, size_t size, u64 modified)
{
	if (modified % NSEC_PER_SEC)
		put_exact_time(tar, modified);
	if (strlen(name) > sizeof(((struct header *)NULL)->name))
		put_member(tar, TYPE_LONG_NAME, "././@LongLink", name, strlen(name) + 1, 0);
	put_member(tar, TYPE_FILE, name, data, size, modified);
}

int tar_add_file(struct tar *tar, const char *name, const char *path)
{
	int fd = open_regular(path);
	void *data = MAP_FAILED;
	struct stat st;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &st))
		data = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (data == MAP_FAILED)
		return -1;
	tar_add(tar, name, data, st.st_size, timespec_ns(&st.st_mtim));
	return munmap(data, st.st_size);
}

int tar_finish(struct tar *tar)
{
	static const char end[2 * BLOCK];

	put(tar, end, sizeof(end));
	if (tar->file && gzclose(tar->file) != Z_OK && !tar->errnum)
		tar->errnum = errno ?: EIO;
	errno = tar->errnum;
	return tar->errnum ? -1 : 0;
}
