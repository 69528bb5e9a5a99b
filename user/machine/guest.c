// SPDX-License-Identifier: GPL-2.0
#include "machine/guest.h"

struct guest *guest_new(struct machine *host, s32 pid, const char *root)
{
	struct guest *guest = xcalloc(1, sizeof(*guest));
	char *name = pid == DEFAULT_GUEST_PID ? xstrdup(GUEST_KERNEL_PREFIX "]") :
						xasprintf(GUEST_KERNEL_PREFIX ".%d]", pid);
	char *comm = xasprintf("[guest/%d]", pid);
	struct dso *image = dsos_add(&host->dsos, name, DSO_KERNEL);

	image->build_id = dsos_guest_build_id(&host->dsos, pid, name);
	image->guest_root = intern_string(&host->dsos.names, root);
	guest->machine.rec = host->rec;
	guest->machine.exited = host->exited;
	guest->machine.kernel.guest_image = image;
	guest->machine.kernel.guest_pid = pid;
	machine_name_thread(&guest->machine, machine_thread(&guest->machine, pid, pid), comm);
	free(comm);
	free(name);
	return guest;
}

void guest_free(struct guest *guest)
{
	machine_free(&guest->machine);
	free(guest);
}

void guest_add_map(struct guest *guest, struct machine *host, const struct mapping *mapping)
{
	kernel_add_map(&guest->machine.kernel, &host->dsos, host->rec, mapping->map, mapping->name,
		       &mapping->id);
	host->revisions += dsos_seal(&host->dsos);
}
