// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/utsname.h>

#include "capture/arch.h"
#include "capture/synth.h"
#include "format/write.h"
#include "symbols/elf/image.h"

static u64 text_size_from_iomem(void)
{
	char *iomem = ARCH_IOMEM_SPANS_TEXT ? sysfs_text("/proc/iomem") : NULL;
	char *line = iomem ? strstr(iomem, " : Kernel code") : NULL, *end;
	u64 first = 0, last = 0;

	if (line) {
		while (line > iomem && line[-1] != '\n')
			line--;
		first = strtoull(line, &end, 16);
		last = strtoull(end + 1, NULL, 16);
	}
	free(iomem);
	return last > first ? last - first + 1 : 0;
}

/* _text comes early and _etext 100,000 slow lines later, so the size is sought elsewhere first. */
static void read_text_bounds(struct running_kernel *kernel)
{
	FILE *kallsyms = fopen("/proc/kallsyms", "re");
	u64 size = text_size_from_iomem();
	size_t capacity = 0;
	char *line = NULL;

	while (kallsyms && !kernel->len && getline(&line, &capacity, kallsyms) > 0) {
		u64 address = strtoull(line, NULL, 16);

		if (ends_with(line, " _text\n")) {
			kernel->anchor = "_text";
			kernel->start = address;
			kernel->len = address ? size : 0;
		} else if (ends_with(line, " _stext\n") && !kernel->anchor) {
			kernel->anchor = "_stext";
			kernel->start = address;
		} else if (ends_with(line, " _etext\n")) {
			kernel->len = address - kernel->start;
		}
		if (kernel->anchor && !kernel->start)
			break;
	}
	if (!kernel->start || !kernel->len)
		kernel->start = kernel->len = 0;
	free(line);
	if (kallsyms)
		fclose(kallsyms);
}

/* Whether @file is like "dir/a-b.ko.xz" for the module a_b. */
static bool is_file_of(const char *file, const char *module)
{
	const char *slash = strrchr(file, '/');

	for (file = slash ? slash + 1 : file; *module; file++, module++) {
		if (*file != *module && !(*file == '-' && *module == '_'))
			return false;
	}
	return starts_with(file, ".ko");
}

static void find_module_files(struct running_kernel *kernel)
{
	struct utsname system;
	char *list, *rest;

	if (!kernel->modules.n || uname(&system))
		return;
	list = sysfs_text("/lib/modules/%s/modules.dep", system.release);
	for (rest = list; rest;) {
		char *line = strsep(&rest, "\n");
		const char *file = strsep(&line, ":");

		vec_for_each(module, &kernel->modules) {
			if (module->path[0] != '[' || !is_file_of(file, module->name))
				continue;
			free(module->path);
			module->path = file[0] == '/' ? xstrdup(file) :
							xasprintf("/lib/modules/%s/%s",
								  system.release, file);
		}
	}
	free(list);
}

void running_modules_identify(struct running_kernel *kernel)
{
	find_module_files(kernel);
	/* A module's installed file may not be the loaded one. */
	vec_for_each(module, &kernel->modules) {
		char *notes = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module->name);

		build_id_read_notes(notes, &module->id);
		free(notes);
	}
}

static int by_start(const void *a, const void *b)
{
	return compare(((const struct running_module *)a)->start,
		       ((const struct running_module *)b)->start);
}

/* Lines are "name size users dependents state 0xaddress". */
void running_modules_read(struct running_kernel *kernel)
{
	char *list = sysfs_text("/proc/modules");

	for (char *rest = list; rest;) {
		char *line = strsep(&rest, "\n");
		const char *name = strsep(&line, " ");
		const char *address = line ? strstr(line, " 0x") : NULL;
		struct running_module module = { .start = address ? strtoull(address, NULL, 16) :
								    0 };

		if (!module.start)
			continue;
		module.len = strtoull(line, NULL, 10);
		module.is_loading = strstr(line, " Loading ");
		module.is_unloading = strstr(line, " Unloading ");
		module.name = xstrdup(name);
		module.path = xasprintf("[%s]", name);
		vec_push(&kernel->modules, module);
	}
	free(list);
	/* The size includes data, which since Linux 6.4 lies elsewhere. */
	vec_sort(&kernel->modules, by_start);
	for (size_t i = 1; i < kernel->modules.n; i++) {
		struct running_module *before = &kernel->modules.v[i - 1];

		before->len = min(before->len, kernel->modules.v[i].start - before->start);
	}
}

void running_kernel_read(struct running_kernel *kernel)
{
	read_text_bounds(kernel);
	running_modules_read(kernel);
	running_modules_identify(kernel);
}

void running_kernel_free(struct running_kernel *kernel)
{
	vec_for_each(module, &kernel->modules) {
		free(module->name);
		free(module->path);
	}
	vec_free(&kernel->modules);
}

static void emit_kernel_map(const struct synth *synth, u64 start, u64 len, u64 offset,
			    const char *name, u64 time)
{
	struct mmap_record record = {
		.header = { .type = PERF_RECORD_MMAP, .misc = PERF_RECORD_MISC_KERNEL },
		.pid = HOST_KERNEL_PID,
		.start = start,
		.len = len,
		.pgoff = offset,
	};

	emit_record(synth->out, &record, sizeof(record), name,
		    &(struct write_trailer){ .attr = synth->first, .time = time });
}

void synth_module(const struct synth *synth, const struct running_module *module)
{
	emit_kernel_map(synth, module->start, module->len, 0, module->path, module->since);
}

void synth_kernel(const struct synth *synth, const struct running_kernel *kernel)
{
	char name[32];

	if (!kernel->len)
		return;
	/* The offset is the anchor's address, by which readers undo KASLR. */
	snprintf(name, sizeof(name), KERNEL_FILE_NAME "%s", kernel->anchor);
	emit_kernel_map(synth, kernel->start, kernel->len, kernel->start, name, 0);
	vec_for_each(module, &kernel->modules)
		synth_module(synth, module);
}
