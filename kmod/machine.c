// SPDX-License-Identifier: GPL-2.0
#include <linux/elf.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/utsname.h>

#include "arch.h"
#include "machine.h"

/* The kernel's notes are not exported to modules, only to user space. */
#define KERNEL_NOTES  "/sys/kernel/notes"
#define NOTE_OWNER    "GNU"
#define NOTE_BUILD_ID 3

static DEFINE_SPINLOCK(build_id_lock);
static u8 build_id[PERFX_BUILD_ID_SIZE];
static u32 build_id_size;

static void find_build_id(const void *notes, size_t size)
{
	const struct elf32_note *note;
	u64 at, value;

	for (at = 0; at + sizeof(*note) <= size; at = value + round_up((u64)note->n_descsz, 4)) {
		note = notes + at;
		value = at + sizeof(*note) + round_up((u64)note->n_namesz, 4);
		if (value + note->n_descsz > size || note->n_type != NOTE_BUILD_ID ||
		    note->n_namesz != sizeof(NOTE_OWNER) ||
		    memcmp(note + 1, NOTE_OWNER, sizeof(NOTE_OWNER)))
			continue;
		spin_lock(&build_id_lock);
		WRITE_ONCE(build_id_size, min_t(u32, note->n_descsz, sizeof(build_id)));
		memcpy(build_id, notes + value, build_id_size);
		spin_unlock(&build_id_lock);
	}
}

void perfx_machine_identify(void)
{
	struct file *file;
	ssize_t size = 0;
	loff_t offset = 0;
	void *notes;

	if (READ_ONCE(build_id_size))
		return;
	file = filp_open(KERNEL_NOTES, O_RDONLY | O_NONBLOCK | O_NOFOLLOW, 0);
	if (IS_ERR(file))
		return;
	notes = kmalloc(PAGE_SIZE, GFP_KERNEL);
	/* kernel_read() warns of a file without that method, as sysfs's are in early 5.10. */
	if (notes && file_inode(file)->i_sb->s_magic == SYSFS_MAGIC && file->f_op->read_iter)
		size = kernel_read(file, notes, PAGE_SIZE, &offset);
	if (size > 0)
		find_build_id(notes, size);
	kfree(notes);
	filp_close(file, NULL);
}

void perfx_machine_describe(struct perfx_flight_machine *machine)
{
	*machine = (struct perfx_flight_machine){
		.header = { .type = PERFX_RECORD_MACHINE, .size = sizeof(*machine) },
		.kernel_start = perfx_arch_kernel_start(),
		.anchor = (unsigned long)schedule,
		.nr_cpus = nr_cpu_ids,
		.nr_online = num_online_cpus(),
	};
	strscpy(machine->release, init_utsname()->release, sizeof(init_utsname()->release));
	strscpy(machine->arch, init_utsname()->machine, sizeof(init_utsname()->machine));
	strscpy(machine->host, init_utsname()->nodename, sizeof(init_utsname()->nodename));

	spin_lock(&build_id_lock);
	machine->build_id_size = build_id_size;
	memcpy(machine->build_id, build_id, sizeof(build_id));
	spin_unlock(&build_id_lock);
}
