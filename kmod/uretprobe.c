// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "uretprobe.h"

/*
 * Each pending return has the stack pointer of its function's entry, which lies between that
 * function's frame and its caller's. We may have interrupted the task as it frees the list, so
 * every read may fail, and the list may not end.
 */
u64 perfx_uretprobe_undo(u64 address, unsigned long frame, unsigned long caller)
{
	const struct uprobe_task *task = READ_ONCE(current->utask);
	struct return_instance *pending;
	unsigned long entry, original;
	unsigned int left;

	if (!task || get_kernel_nofault(pending, &task->return_instances))
		return address;

	for (left = MAX_URETPROBE_DEPTH; pending && left; left--) {
		if (get_kernel_nofault(entry, &pending->stack) ||
		    get_kernel_nofault(original, &pending->orig_ret_vaddr) ||
		    get_kernel_nofault(pending, &pending->next))
			break;
		if (entry > frame)
			return frame < caller && caller < entry ? address : original;
	}
	return address;
}
