// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/modules says what is where. The uevents say when to read it, and tell of what it cannot
 * show: a module that came and went between two looks, or was loaded again at the same address.
 */
#include "capture/modules.h"

#include <errno.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include "symbols/elf/image.h"

#define KERNEL_UEVENTS 1 /* the multicast group */

void module_watch_start(struct module_watch *watch, struct running_kernel *kernel)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof(address))) {
		close(fd);
		fd = -1;
	}
	*watch = (struct module_watch){ .kernel = kernel, .uevents = fd };
}

/* A uevent starts like "add@/module/mydrv", with a NUL. Returns whether any was of a module. */
static bool hear(struct module_watch *watch)
{
	const size_t known = watch->added.n + watch->removed.n;
	char text[128];

	watch->has_missed |= watch->uevents < 0;
	while (watch->uevents >= 0) {
		ssize_t size = recv(watch->uevents, text, sizeof(text) - 1, 0);

		if (size < 0 && errno != ENOBUFS)
			break;
		watch->has_missed |= size < 0;
		text[size < 0 ? 0 : size] = '\0';
		if (starts_with(text, "add@/module/"))
			vec_push(&watch->added, xstrdup(strrchr(text, '/') + 1));
		else if (starts_with(text, "remove@/module/"))
			vec_push(&watch->removed, xstrdup(strrchr(text, '/') + 1));
	}
	return watch->added.n + watch->removed.n > known;
}

static void forget_look(struct module_watch *watch)
{
	vec_for_each(name, &watch->added)
		free(*name);
	vec_for_each(name, &watch->removed)
		free(*name);
	vec_free(&watch->added);
	vec_free(&watch->removed);
	watch->has_missed = false;
	running_kernel_free(&watch->found);
}

bool module_watch_look(struct module_watch *watch, u64 before, bool has_reason)
{
	if (!watch->kernel)
		return false;
	if (!hear(watch) && !watch->has_missed && !watch->must_look && !has_reason) {
		watch->valid_until = before;
		return false;
	}
	running_modules_read(&watch->found);
	/* The list may be older than these uevents. */
	watch->must_look = hear(watch);
	/* A module whose init fails goes without a uevent. */
	vec_for_each(module, &watch->found.modules)
		watch->must_look |= module->is_loading;
	return true;
}

/* The entry of @list that is the same load as @module, or NULL. */
static struct running_module *same_load(const struct module_watch *watch,
					const struct running_kernel *list,
					const struct running_module *module)
{
	vec_for_each(name, &watch->removed) {
		if (!strcmp(*name, module->name))
			return NULL;
	}
	vec_for_each(other, &list->modules) {
		if (other->start == module->start && !other->is_gone && !module->is_gone &&
		    !strcmp(other->name, module->name))
			return other;
	}
	return NULL;
}

static bool has_gone(const struct module_watch *watch, const struct running_module *known)
{
	return !known->is_gone && !same_load(watch, &watch->found, known);
}

static bool has_come(const struct module_watch *watch, const struct running_module *found)
{
	return !found->is_unloading && !same_load(watch, watch->kernel, found);
}

/*
 * Whether one module came or went and nothing else happened. Then no other code, not even init
 * code, has been at its addresses since the last look, and the exact moment does not matter.
 */
static bool is_lone_change(const struct module_watch *watch)
{
	const char *name = NULL;
	size_t changes = 0;

	vec_for_each(module, &watch->kernel->modules) {
		if (has_gone(watch, module)) {
			name = module->name;
			changes++;
		}
	}
	if (watch->removed.n > changes)
		return false;
	vec_for_each(module, &watch->found.modules) {
		if (has_come(watch, module)) {
			name = module->name;
			changes++;
		} else if (module->is_loading) {
			return false;
		}
	}
	if (changes != 1 || watch->has_missed)
		return false;
	vec_for_each(added, &watch->added) {
		if (strcmp(*added, name) != 0)
			return false;
	}
	return !watch->removed.n || !strcmp(watch->removed.v[0], name);
}

/* Samples after @time have no name in the module's range. */
static void emit_blank(const struct synth *synth, const struct running_module *module, u64 time)
{
	const struct perfx_code_record record = {
		.type = RECORD_EVENT_UPDATE,
		.update = PERFX_UPDATE_CODE,
		.start = module->start,
		.since = time,
		.len = module->len,
		.kind = PERFX_CODE_BLANK,
	};

	emit_record(synth->out, &record, sizeof(record), "", NULL);
}

/* The header has one build id for a path, and a driver is often reloaded because it was rebuilt. */
static void emit_map(const struct synth *synth, const struct running_module *module)
{
	struct mmap2_record record = {
		.header = { .type = PERF_RECORD_MMAP2,
			    .misc = PERF_RECORD_MISC_KERNEL | PERF_RECORD_MISC_MMAP_BUILD_ID },
		.pid = HOST_KERNEL_PID,
		.start = module->start,
		.len = module->len,
		.build_id_size = module->id.size,
	};

	/* Without a time, the map would hold for the samples before it too. */
	if (!synth->first->sample_id_all)
		return;
	if (!module->id.size || !synth->tracker || !synth->tracker->mmap2) {
		synth_module(synth, module);
		return;
	}
	memcpy(record.build_id, module->id.bytes, module->id.size);
	emit_record(synth->out, &record, sizeof(record), module->path,
		    &(struct write_trailer){ .attr = synth->first, .time = module->since });
}

/* A module that returns takes its old entry, so that the list does not grow with each load. */
static void remember(struct running_kernel *kernel, struct running_module *module)
{
	vec_for_each(old, &kernel->modules) {
		if (old->is_gone && old->start == module->start && old->len == module->len &&
		    !strcmp(old->name, module->name) && build_id_matches(&old->id, &module->id)) {
			old->is_gone = false;
			old->since = module->since;
			return;
		}
	}
	vec_push(&kernel->modules, *module);
	*module = (struct running_module){};
}

void module_watch_write(struct module_watch *watch, const struct synth *synth, u64 before,
			u64 after)
{
	const u64 unsure_from = watch->valid_until;
	const u64 vacant_from = max(unsure_from, watch->settled);
	const bool is_lone = is_lone_change(watch);
	struct running_kernel come = {};

	vec_for_each(module, &watch->kernel->modules) {
		const struct running_module *found = same_load(watch, &watch->found, module);

		if (found) {
			module->len = min(module->len, found->len);
		} else if (!module->is_gone) {
			emit_blank(synth, module,
				   is_lone ? before : max(unsure_from, module->since));
			module->is_gone = true;
		}
	}
	vec_for_each(module, &watch->found.modules) {
		if (has_come(watch, module)) {
			vec_push(&come.modules, *module);
			*module = (struct running_module){};
		}
	}
	running_modules_identify(&come);
	vec_for_each(module, &come.modules) {
		/* The map below may reach in here, as its length counts data that lies elsewhere. */
		emit_blank(synth, module, unsure_from);
		module->since = (is_lone ? vacant_from : after) + 1;
		emit_map(synth, module);
		remember(watch->kernel, module);
	}
	watch->valid_until = before;
	watch->settled = max(watch->settled, after);
	running_kernel_free(&come);
	forget_look(watch);
}

void module_watch_stop(struct module_watch *watch)
{
	if (watch->kernel && watch->uevents >= 0)
		close(watch->uevents);
	forget_look(watch);
	watch->kernel = NULL;
}
