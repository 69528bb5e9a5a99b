// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/kcore.h"

#include <unistd.h>

#include "symbols/binary.h"
#include "symbols/kernel/kernel.h"
#include "symbols/kernel/module-ids.h"

struct image *kcore_open(struct symbols *symbols)
{
	const struct dso *image = symbols->kernel;

	if (!image || !kernel_extent(symbols, image).is_live ||
	    (!image->build_id.size && !is_running_release(image->release)))
		return NULL;
	return image_open(KCORE);
}

/* The kernel's table is then the live kallsyms. A BPF program's name has a hash of its code. */
bool kcore_has(struct symbols *symbols, const struct frame *frame)
{
	const struct dso *owner = frame->at.dso->host ?: frame->at.dso;
	const u64 address = frame->at.ip - frame_symbol_offset(frame);
	const struct symbol *live = symbol_table_find(
		&binary_loaded(symbols, symbols->kernel)->table, address, &WHOLE_SPAN);

	return !owner->guest_root && live && live->start == address &&
	       !strcmp(live->raw_name, frame->symbol->raw_name) &&
	       !(owner->kind == DSO_MODULE && module_is_rebuilt(owner));
}

bool kcore_read(const struct image *kcore, u64 address, void *to, size_t size)
{
	u64 offset;

	return image_offset_of(kcore, address, &offset) &&
	       pread(kcore->fd, to, size, (off_t)offset) == (ssize_t)size;
}
