// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/vdso.h"

#include <link.h>
#include <sys/auxv.h>

/* The section headers come last. */
#define ELF_SIZE(header) ((header)->e_shoff + (size_t)(header)->e_shnum * (header)->e_shentsize)

static struct image *own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct text memory = {};

	if (!header)
		return NULL;
	text_put(&memory, header, ELF_SIZE(header));
	return image_of_memory(memory);
}

static struct image *(*read_vdso32)(void);

void vdso_read_32_with(struct image *(*read)(void))
{
	read_vdso32 = read;
}

struct image *image_of_running_vdso(const char *name)
{
	if (!strcmp(name, VDSO_NAME))
		return own_vdso();
	return strcmp(name, VDSO32_NAME) || !read_vdso32 ? NULL : read_vdso32();
}
