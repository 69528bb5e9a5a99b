/* SPDX-License-Identifier: GPL-2.0 */
/* A return probe puts its trampoline in the place of a return address on the user's stack. */
#ifndef PERFX_URETPROBE_H
#define PERFX_URETPROBE_H

#include <linux/mm.h>

u64 perfx_uretprobe_undo(u64 address, unsigned long frame, unsigned long caller);

/*
 * Where the current task's @frame really returns to, if it holds @address and links to the frame
 * @caller. Any context. The trampoline's address is not exported, but it starts a page.
 */
static __always_inline u64 perfx_return_address(u64 address, unsigned long frame,
						unsigned long caller)
{
	if (IS_ENABLED(CONFIG_UPROBES) && unlikely(address && !offset_in_page(address)))
		return perfx_uretprobe_undo(address, frame, caller);
	return address;
}

#endif /* PERFX_URETPROBE_H */
