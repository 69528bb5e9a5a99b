// SPDX-License-Identifier: GPL-2.0
/* perfx-read buildid-list: the build ids in a recording, an ELF file or the running kernel. */
#include <stdio.h>
#include <unistd.h>

#include "capture/synth.h"
#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "format/features.h"
#include "symbols/elf/image.h"

struct listed {
	s32 machine; /* HOST_KERNEL_PID, or a guest's pid */
	const char *path, *sort_name;
	struct build_id id;
};

struct listing {
	struct listed *v;
	size_t n, cap;
};

static int print_id(const struct build_id *id)
{
	puts(build_id_name(id).hex);
	return finish_printing();
}

static int list_kernel(void)
{
	struct build_id id;

	if (build_id_read_notes(KERNEL_NOTES, &id)) {
		message("cannot read %s: %m", KERNEL_NOTES);
		return EXIT_UNUSABLE;
	}
	if (id.size)
		return print_id(&id);
	message("the running kernel has no build id");
	return EXIT_UNUSABLE;
}

static void print_map(const struct build_id *id, u64 start, u64 len, const char *path)
{
	printf("%s %16llx %16llx %s\n", build_id_name(id).hex, start, start + len, path);
}

static int list_kernel_maps(void)
{
	struct running_kernel kernel = {};
	struct build_id id = {};

	running_kernel_read(&kernel);
	build_id_read_notes(KERNEL_NOTES, &id);
	if (!kernel.len)
		notice("the kernel hides its addresses from this user; run as root, or lower kernel.kptr_restrict");
	print_map(&id, kernel.start, kernel.len, KERNEL_FILE_NAME);
	vec_for_each(module, &kernel.modules)
		print_map(&module->id, module->start, module->len, module->path);
	running_kernel_free(&kernel);
	return finish_printing();
}

static int list_image(struct image *image)
{
	int status = EXIT_UNUSABLE;

	if (image->build_id.size)
		status = print_id(&image->build_id);
	else
		message("%s has no build id; link it with --build-id", image->path);
	image_close(image);
	return status;
}

static void add_binary(struct listing *listing, const struct dso *dso)
{
	/* Without its id, perf reads a copy of its own vdso, and sorts it by the copy's name. */
	bool copied = dso->kind == DSO_VDSO && !dso->build_id_in_header;

	vec_push(listing,
		 ((struct listed){
			 HOST_KERNEL_PID, dso->name, copied ? "/tmp/perf-vdso.so" : dso->name,
			 dso->build_id_is_borrowed ? (struct build_id){} : dso->build_id }));
}

/* Notes each binary that a sample falls in, by its index. */
static bool note_hits(void *hits, const struct sample *samples, size_t count)
{
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		const struct map *map = space_find(sample_space(sample, sample->record->cpumode),
						   sample->record->ip);
		const struct dso *dso = map ? map->dso->host ?: map->dso : NULL;

		if (dso)
			table_put(hits, dso->index, hits);
	}
	return true;
}

static void add_hits(struct stream *stream, struct listing *listing)
{
	struct table hits = {};

	stream_run(stream,
		   &(struct consumer){ &hits, .samples = note_hits, .kernel = KERNEL_AS_RECORDED });
	vec_for_each(dso, &stream->machine.dsos.list)
		if (table_get(&hits, (*dso)->index))
			add_binary(listing, (*dso)->latest);
	table_free(&hits);
}

/* Of entries that repeat a path, the last counts. */
static void add_guests(const struct recording *rec, struct listing *listing)
{
	struct interner seen = {};

	for (size_t i = rec->build_ids.n; i--;) {
		const struct build_id_entry *entry = &rec->build_ids.v[i];
		char *key = xasprintf("%d %s", entry->pid, entry->path);
		size_t known = seen.items.n;

		if (entry->pid != HOST_KERNEL_PID && intern(&seen, key, strlen(key)) == known)
			vec_push(listing, ((struct listed){ entry->pid, entry->path, entry->path,
							    entry->id }));
		free(key);
	}
	interner_free(&seen);
}

static void add_header(const struct stream *stream, struct listing *listing)
{
	add_guests(&stream->rec, listing);
	vec_for_each(dso, &stream->machine.dsos.list)
		add_binary(listing, (*dso)->latest);
}

static int order_listed(const void *left, const void *right, void *context __maybe_unused)
{
	const struct listed *a = left, *b = right;

	return compare(a->machine, b->machine) ?: strcmp(a->sort_name, b->sort_name);
}

static void list_recording(struct stream *stream, struct text *out, bool with_hits)
{
	const struct recording *rec = &stream->rec;
	struct listing listing = {};

	/* Most hits in an AUX trace are not samples, so all of its binaries count. */
	if (!feature_present(rec, FEATURE_BUILD_ID) ||
	    (with_hits && !feature_present(rec, FEATURE_AUXTRACE)))
		add_hits(stream, &listing);
	else
		add_header(stream, &listing);
	sort_stable(listing.v, listing.n, sizeof(*listing.v), order_listed, NULL);
	vec_for_each(item, &listing)
		text_printf(out, "%-*s %s\n", 2 * BUILD_ID_MAX, build_id_name(&item->id).hex,
			    item->path);
	vec_free(&listing);
}

int cmd_buildid_list(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read buildid-list [OPTION]...",
		.summary = "Lists the build ids in a recording or an ELF file.",
		.examples =
			"  perfx-read buildid-list -H            the binaries that have samples\n"
			"  perfx-read buildid-list -i /bin/ls    the id of one binary\n",
	};
	/* For this list, perf sorts samples even where the side band has no times. */
	struct input input = { .options.order = ORDER_OF_TIME };
	bool with_hits = false, kernel = false, maps = false;
	const struct opt options[] = {
		INPUT_OPTIONS(&input),
		OPT_BOOL('H', "with-hits", &with_hits, "only binaries that have samples"),
		OPT_BOOL('k', "kernel", &kernel, "the running kernel's id, and no recording's"),
		OPT_BOOL('m', "kernel-maps", &maps, "that and its modules', with their addresses"),
		OPT_IDLE('v', "verbose", NONE, NULL, "perf only logs more"),
		OPT_END(),
	};
	struct image *image;
	int status;

	options_parse(argc, argv, options, &usage);
	if ((kernel || maps) && (with_hits || input.options.path))
		usage_error("%s reads no recording; leave out --input and --with-hits",
			    maps ? "--kernel-maps" : "--kernel");
	if (maps)
		return list_kernel_maps();
	if (kernel)
		return list_kernel();
	image_setup();
	image = input.options.path ? image_open(input.options.path) : NULL;
	if (image)
		return list_image(image);
	status = input_open(&input);
	if (status)
		return status;
	list_recording(&input.stream, &input.out.text, with_hits);
	return input_close(&input, NULL);
}
