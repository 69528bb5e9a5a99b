// SPDX-License-Identifier: GPL-2.0
#include "views/script/dlfilter.h"

#include <dlfcn.h>
#include <stdio.h>

#include "symbols/provenance.h"
#include "views/script/details.h"
#include "views/script/dlfilter-abi.h"

struct dlfilter {
	struct dlfilter_options options;
	struct stream *stream;
	struct error *err;
	void *library, *state;
	struct dlfilter_entries entries;
	struct hook flush;

	const struct sample *sample; /* NULL between calls for one */
	struct dlfilter_place ip, addr;
	struct details details;
	struct code_reader *reader;
	struct code code;
};

/* Its output and ours go to one descriptor, through two buffers. */
static void enter(struct dlfilter *filter)
{
	hook_call(filter->flush);
}

/* Returns @result, having set the error if that is negative. */
static int leave(struct dlfilter *filter, const char *function, int result)
{
	fflush(stdout);
	if (result < 0 && !error_is_set(filter->err))
		error_set(filter->err, "%s: %s() returned %d", filter->options.path, function,
			  result);
	return result;
}

static bool is_64_bit(const struct dlfilter *filter, const struct dso *dso)
{
	const struct provenance *files = symbols_provenance(filter->stream->symbols, dso);
	const struct image *image = files->code ?: files->debug;

	return (image ? image_word_size(image) : sizeof(long)) == sizeof(u64);
}

static struct dlfilter_place place_at(const struct dlfilter *filter, const struct location *at)
{
	const struct frame frame = describe(filter->stream->symbols, at, 0);
	struct dlfilter_place place = { sizeof(place), .addr = at->offset };

	place.is_kernel_ip = at->dso ? dso_is_kernel_space(at->dso) : (s64)at->ip < 0;
	if (at->dso) {
		const struct build_id *id = details_build_id(&filter->details, at->dso);

		place.dso = details_binary(&filter->details, at->dso, filter->options.kernel_path);
		place.is_64_bit = is_64_bit(filter, at->dso);
		place.buildid = id->bytes;
		place.buildid_size = id->size;
	}
	if (frame.symbol) {
		place.sym = frame.name;
		place.symoff = frame_symbol_offset(&frame);
		place.sym_start = frame.symbol->start;
		place.sym_end = frame.symbol->end;
		place.sym_binding = frame_binding(&frame);
	}
	return place;
}

static const struct dlfilter_place *resolve_ip(struct dlfilter *filter)
{
	const struct stream *stream = filter->stream;
	const struct sample *sample = filter->sample;
	struct location at;

	if (!sample)
		return NULL;
	at = locate_sample(sample);
	filter->ip = place_at(filter, &at);
	filter->ip.comm = sample->comm;
	filter->ip.filtered =
		!!(filter_judge_place(stream->filter, stream->symbols, &at, sample->verdict) &
		   FILTERED_ANYHOW);
	return &filter->ip;
}

static const struct dlfilter_place *resolve_addr(struct dlfilter *filter)
{
	struct location at;

	if (!filter->sample || !event_samples_code_address(filter->sample->record->event))
		return NULL;
	at = locate_anywhere(filter->sample, filter->sample->record->addr);
	filter->addr = place_at(filter, &at);
	return &filter->addr;
}

static char *const *give_words(struct dlfilter *filter, int *count)
{
	if (!count)
		return NULL;
	*count = (int)filter->options.words.n;
	return filter->options.words.v;
}

static s32 resolve_address(struct dlfilter *filter, u64 address, struct dlfilter_place *to)
{
	struct dlfilter_place place;
	struct location at;

	if (!filter->sample || !to)
		return -1;
	at = locate_anywhere(filter->sample, address);
	place = place_at(filter, &at);
	place.size = to->size;
	memcpy(to, &place, min_t(size_t, to->size, sizeof(place)));
	return 0;
}

static const u8 *give_instruction(struct dlfilter *filter, u32 *size)
{
	const struct sampled_instruction *found =
		filter->sample && size ? details_instruction(&filter->details, filter->sample) :
					 NULL;

	if (size)
		*size = found ? found->size : 0;
	return found ? found->bytes : NULL;
}

static const char *give_source(struct dlfilter *filter, u32 *line)
{
	return filter->sample && line ? details_source(&filter->details, filter->sample, line) :
					NULL;
}

static struct perf_event_attr *give_attr(struct dlfilter *filter)
{
	return filter->sample ? &filter->sample->record->event->attr : NULL;
}

static s32 read_code(struct dlfilter *filter, u64 address, void *to, u32 size)
{
	struct error ignored = {};
	const struct map *map;
	struct location at;

	if (!filter->sample)
		return -1;
	at = locate_anywhere(filter->sample, address);
	map = space_find(sample_space(filter->sample, at.cpumode), address);
	filter->reader = filter->reader ?: code_reader_new(filter->stream->symbols);
	if (!map || code_read(filter->reader, &at,
			      min_t(u64, min_t(u32, size, CODE_MAX), map->end - address),
			      &filter->code, &ignored))
		return -1;
	if (filter->code.bytes.n)
		memcpy(to, filter->code.bytes.v, filter->code.bytes.n);
	return (s32)filter->code.bytes.n;
}

/* A place holds nothing of its own. */
static void forget_place(struct dlfilter *filter __maybe_unused,
			 struct dlfilter_place *place __maybe_unused)
{
}

/* Returns whether it has any function that makes it a filter. */
static bool find_entries(void *library, struct dlfilter_entries *entries)
{
	entries->start = dlsym(library, "start");
	entries->stop = dlsym(library, "stop");
	entries->filter_event = dlsym(library, "filter_event");
	entries->filter_event_early = dlsym(library, "filter_event_early");
	entries->filter_description = dlsym(library, "filter_description");
	return entries->start || entries->stop || entries->filter_event ||
	       entries->filter_event_early;
}

static int load(struct dlfilter *filter)
{
	static const struct dlfilter_services ours = {
		resolve_ip,  resolve_addr, give_words, resolve_address, give_instruction,
		give_source, give_attr,	   read_code,  forget_place
	};
	struct dlfilter_services *services;

	filter->library = dlopen(filter->options.path, RTLD_NOW);
	if (!filter->library)
		return fail(filter->err, "--dlfilter: %s", dlerror());
	if (!find_entries(filter->library, &filter->entries))
		return fail(
			filter->err,
			"--dlfilter: %s has no function filter_event, nor any other of a filter",
			filter->options.path);
	services = dlsym(filter->library, "perf_dlfilter_fns");
	if (services)
		*services = ours;
	return filter->entries.start && filter->entries.start(&filter->state, filter) ?
		       fail(filter->err, "%s: start() has failed", filter->options.path) :
		       0;
}

struct dlfilter *dlfilter_open(const struct dlfilter_options *options, struct stream *stream,
			       struct hook flush, struct error *err)
{
	struct dlfilter *filter = xcalloc(1, sizeof(*filter));

	*filter = (struct dlfilter){ *options, stream, err, .details.symbols = stream->symbols };
	filter->flush = flush;
	enter(filter);
	if (!leave(filter, "start", load(filter)))
		return filter;
	filter->entries.stop = NULL;
	dlfilter_close(filter);
	return NULL;
}

bool dlfilter_is_early(const struct dlfilter *filter)
{
	return filter->entries.filter_event_early;
}

static struct dlfilter_sample sample_for_filter(const struct record *record)
{
	const struct sample_tail *tail = &record->tail;
	const struct weights weights = weights_of(record);

	return (struct dlfilter_sample){
		.size = sizeof(struct dlfilter_sample),
		.event = event_name(record->event),
		.id = record->id,
		.stream_id = record->stream_id,
		.time = record->time,
		.period = record->period,
		.pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu,
		.vcpu = -1,
		.misc = record->misc,
		.cpumode = record->cpumode,
		.ip = record->ip,
		.addr = record->addr,
		.addr_correlates_sym = event_samples_code_address(record->event),
		.phys_addr = tail->phys_addr,
		.data_src = data_source_of(record),
		.data_page_size = tail->data_page_size,
		.code_page_size = tail->code_page_size,
		.weight = weights.total,
		.ins_lat = weights.instruction,
		.p_stage_cyc = weights.retirement,
		.transaction = tail->transaction,
		.cgroup = tail->cgroup,
		.raw_data = tail->raw,
		.raw_size = tail->raw_size,
		.brstack = tail->branches,
		.brstack_nr = tail->branch_count,
		.raw_callchain = tail->chain,
		.raw_callchain_nr = tail->chain_len,
	};
}

bool dlfilter_keeps(struct dlfilter *filter, const struct sample *sample, bool early)
{
	const typeof(filter->entries.filter_event) judge =
		early ? filter->entries.filter_event_early : filter->entries.filter_event;
	struct dlfilter_sample given;
	int verdict;

	if (error_is_set(filter->err))
		return false;
	if (!judge)
		return true;
	given = sample_for_filter(sample->record);
	filter->sample = sample;
	enter(filter);
	verdict = leave(filter, early ? "filter_event_early" : "filter_event",
			judge(filter->state, &given, filter));
	filter->sample = NULL;
	return !verdict;
}

void dlfilter_close(struct dlfilter *filter)
{
	int result;

	enter(filter);
	result = filter->entries.stop ? filter->entries.stop(filter->state, filter) : 0;
	if (filter->library)
		dlclose(filter->library);
	leave(filter, "stop", result);
	if (filter->reader)
		code_reader_free(filter->reader);
	text_free(&filter->code.bytes);
	details_free(&filter->details);
	free(filter);
}

bool dlfilter_describe(const char *path, const char **summary, const char **details)
{
	void *library = dlopen(path, RTLD_NOW);
	struct dlfilter_entries entries;

	if (!library || !find_entries(library, &entries) ||
	    !(entries.filter_event || entries.filter_event_early))
		return false;
	*details = NULL;
	*summary = entries.filter_description ? entries.filter_description(details) : NULL;
	*summary = *summary ?: "";
	*details = *details ?: "";
	return true;
}
