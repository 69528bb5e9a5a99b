// SPDX-License-Identifier: GPL-2.0
/* The keys of a sample's exact place, of its surroundings, and of what its hardware measured. */
#include "base/json.h"
#include "fields/frame.h"
#include "fields/table.h"
#include "format/topology.h"
#include "symbols/kernel/kernel.h"

#define TRANSACTION_WIDTH 32

static union value socket_of_sample(struct extractor *with,
				    const struct field *field __maybe_unused,
				    const struct sample *sample)
{
	return (union value){ .number = recorded_socket(&with->stream->rec, sample->record->cpu) };
}

static void socket_text(struct text *out, struct cell cell, int width)
{
	text_printf(out, "%*.*lld", width, width - 3, cell.value.number);
}

static union value weight_of_sample(struct extractor *with __maybe_unused,
				    const struct field *field __maybe_unused,
				    const struct sample *sample)
{
	return (union value){ .word = weights_of(sample->record).total };
}

static union value instruction_of_sample(struct extractor *with __maybe_unused,
					 const struct field *field __maybe_unused,
					 const struct sample *sample)
{
	return (union value){ .word = weights_of(sample->record).instruction };
}

static union value retirement_of_sample(struct extractor *with __maybe_unused,
					const struct field *field __maybe_unused,
					const struct sample *sample)
{
	return (union value){ .word = weights_of(sample->record).retirement };
}

static union value weights_of_sample(struct extractor *with __maybe_unused,
				     const struct field *field __maybe_unused,
				     const struct sample *sample)
{
	return (union value){ .word = sample->record->tail.weight };
}

/* The rows are those of the local key, and show what their samples add up to. */
static void sum_text(struct text *out, struct cell cell, int width)
{
	text_u64(out, cell.value.word * cell.samples, -width);
}

static void sum_json(struct text *out, struct cell cell)
{
	json_u64(out, cell.field->name, cell.value.word * cell.samples);
}

static union value transaction_of_sample(struct extractor *with __maybe_unused,
					 const struct field *field __maybe_unused,
					 const struct sample *sample)
{
	return (union value){ .word = sample->record->tail.transaction };
}

static size_t transaction_measure(struct cell cell)
{
	return cell.value.word ? TRANSACTION_WIDTH : 0;
}

static void transaction_text(struct text *out, struct cell cell, int width)
{
	static const char *const by_bit[] = { "EL",    "TX",  "SYNC",	   "ASYNC",
					      "RETRY", "CON", "CAP-WRITE", "CAP-READ" };
	const u64 flags = cell.value.word;
	size_t start = out->n;

	for (size_t bit = 0; bit < ARRAY_SIZE(by_bit); bit++) {
		if (flags & BIT_ULL(bit))
			text_printf(out, "%s ", by_bit[bit]);
	}
	if (flags && !(flags & (PERF_TXN_SYNC | PERF_TXN_ASYNC)))
		text_puts(out, "NEITHER ");
	if (flags >> PERF_TXN_ABORT_SHIFT)
		text_printf(out, ":%llx", flags >> PERF_TXN_ABORT_SHIFT);
	text_repeat(out, ' ', width - (int)(out->n - start));
}

struct sized_map {
	const struct dso *dso;
	u64 size;
};

static union value map_of_sample(struct extractor *with, const struct field *field __maybe_unused,
				 const struct sample *sample)
{
	const struct record *record = sample->record;
	const struct map *map = space_find(sample_space(sample, record->cpumode), record->ip);
	const struct sized_map sized = { sample->dso, map ? map->end - map->start : 0 };

	return extractor_intern(with, &sized, sizeof(sized));
}

/* Its symbols say more than its map, which old recorders let run over most of the address space. */
static u64 kernel_size(struct symbols *symbols, const struct dso *image, u64 mapped)
{
	const struct kernel_extent extent = kernel_extent(symbols, image);

	if (!extent.vmlinux && extent.end > extent.start)
		return extent.end - extent.start;
	return mapped <= INT32_MAX ? mapped : 0;
}

/* The map of a caller or a branch is gone by now, so the binary's largest stands for it. */
static union value map_size_of_hit(struct extractor *with, struct cell cell)
{
	const struct sized_map *sampled = cell.value.pointer;
	const struct location *at = &cell.hit->frame.at;
	u64 size = sampled->size;
	const struct map *map;

	if (!at->dso)
		return (union value){};
	if (at->dso != sampled->dso && dso_is_kernel_space(at->dso)) {
		map = space_find(&with->stream->machine.kernel.space, at->ip);
		size = map ? map->end - map->start : 0;
	} else if (at->dso != sampled->dso) {
		size = at->dso->largest_code.end - at->dso->largest_code.start;
	}
	if (at->dso->kind == DSO_KERNEL && !at->dso->host)
		size = kernel_size(with->stream->symbols, at->dso, size);
	return (union value){ .word = size };
}

static void map_size_text(struct text *out, struct cell cell, int width)
{
	if (cell.value.word)
		text_u64(out, cell.value.word, width);
	else
		text_pad(out, "unknown", width);
}

struct named_cgroup {
	u64 id;
	const char *path;
};

static union value cgroup_of_sample(struct extractor *with __maybe_unused,
				    const struct field *field __maybe_unused,
				    const struct sample *sample)
{
	return (union value){ .word = sample->record->tail.cgroup };
}

static union value cgroup_of_hit(struct extractor *with, struct cell cell)
{
	const char *path = table_get(&with->stream->machine.cgroups, cell.value.word);
	const struct named_cgroup cgroup = {
		cell.value.word, cell.value.word ? extractor_share(with, path ?: "unknown") : NULL
	};

	return extractor_intern(with, &cgroup, sizeof(cgroup));
}

static const struct named_cgroup *cgroup_in(struct cell cell)
{
	return cell.value.pointer;
}

static int cgroup_compare(struct cell a, struct cell b)
{
	return compare(cgroup_in(a)->id, cgroup_in(b)->id);
}

static size_t cgroup_measure(struct cell cell)
{
	return strlen(cgroup_in(cell)->path ?: "");
}

static void cgroup_text(struct text *out, struct cell cell, int width __maybe_unused)
{
	text_puts(out, cgroup_in(cell)->path ?: "N/A");
}

static void cgroup_json(struct text *out, struct cell cell)
{
	json_string(out, cell.field->name, cgroup_in(cell)->path);
}

static union value namespace_of_sample(struct extractor *with,
				       const struct field *field __maybe_unused,
				       const struct sample *sample)
{
	return extractor_intern(with, &sample->thread->cgroup_namespace,
				sizeof(struct perf_ns_link_info));
}

static int namespace_compare(struct cell a, struct cell b)
{
	const struct perf_ns_link_info *x = a.value.pointer, *y = b.value.pointer;

	return compare(x->dev, y->dev) ?: compare(x->ino, y->ino);
}

static void namespace_text(struct text *out, struct cell cell, int width __maybe_unused)
{
	const struct perf_ns_link_info *link = cell.value.pointer;

	text_printf(out, "%llu/0x%llx", link->dev, link->ino);
}

static void namespace_json(struct text *out, struct cell cell)
{
	const struct perf_ns_link_info *link = cell.value.pointer;

	json_open(out, cell.field->name, '{');
	json_u64(out, "dev", link->dev);
	json_u64(out, "inode", link->ino);
	json_close(out, '}');
}

static union value code_page_of_sample(struct extractor *with __maybe_unused,
				       const struct field *field __maybe_unused,
				       const struct sample *sample)
{
	return (union value){ .word = sample->record->tail.code_page_size };
}

/* This tells apart the places at which a binary was loaded. */
static union value address_of_sample(struct extractor *with __maybe_unused,
				     const struct field *field __maybe_unused,
				     const struct sample *sample)
{
	return (union value){ .word = sample->record->ip };
}

static void address_text(struct text *out, struct cell cell, int width)
{
	text_printf(out, "%-#*llx", width, cell.value.word);
}

/* Only AUX trace tells of SIMD. */
static void blank_text(struct text *out __maybe_unused, struct cell cell __maybe_unused,
		       int width __maybe_unused)
{
}

static u64 place_of(struct cell cell)
{
	return cell.hit->frame.symbol ? cell.hit->frame.at.offset : cell.hit->address;
}

static int place_identify(struct cell a, struct cell b)
{
	return symbol_identify(a, b) ?: compare(place_of(b), place_of(a));
}

static int place_compare(struct cell a, struct cell b)
{
	return compare_names(a.value.name, b.value.name) ?:
		       compare((s64)place_of(b), (s64)place_of(a));
}

static size_t place_measure(struct cell cell __maybe_unused)
{
	return 0;
}

static void place_text(struct text *out, struct cell cell, int width)
{
	const struct frame *frame = &cell.hit->frame;

	text_printf(out, "[%c] ", location_level(&frame->at));
	if (frame->symbol)
		text_printf(out, "%s+0x%llx", frame->name, frame_symbol_offset(frame));
	else
		text_printf(out, "%#.*llx", width - LEVEL_WIDTH, place_of(cell));
}

static void place_json(struct text *out, struct cell cell)
{
	const struct frame *frame = &cell.hit->frame;

	json_open(out, cell.field->name, '{');
	frame_json(out, frame, place_of(cell));
	if (frame->symbol)
		json_u64(out, "offset", frame_symbol_offset(frame));
	json_close(out, '}');
}

#define WEIGHT_KEY(what, width)                                                  \
	.kind = FIELD_NUMBER, .of_sample = what##_of_sample, .descending = true, \
	.least_width = (width)
#define EACH_KEY(what, width) WEIGHT_KEY(what, width), .text = text_number_on_left
#define SUM_KEY(what, width)  WEIGHT_KEY(what, width), .text = sum_text, .json = sum_json

const struct field weights_key = { .kind = FIELD_NUMBER,
				   .of_sample = weights_of_sample,
				   .fits_lanes = true };

const struct field detail_keys[] = {
	{
		.name = "socket",
		.title = "Socket",
		.help = "the socket of that CPU",
		.kind = FIELD_NUMBER,
		.filter = FILTERED_SOCKET,
		.of_sample = socket_of_sample,
		.text = socket_text,
	},
	{
		.name = "local_weight",
		.title = "Local Weight",
		.help = "the cost that the hardware gave a sample",
		EACH_KEY(weight, 12),
	},
	{
		.name = "weight",
		.title = "Weight",
		.help = "the same, shown for all the row's samples",
		SUM_KEY(weight, 12),
	},
	{
		.name = "transaction",
		.title = "Transaction                ",
		.help = "how a transaction ended",
		.kind = FIELD_NUMBER,
		.descending = true,
		.of_sample = transaction_of_sample,
		.measure = transaction_measure,
		.text = transaction_text,
	},
	{
		.name = "dso_size",
		.title = "DSO size",
		.help = "the size of the binary's map, in bytes",
		.kind = FIELD_NUMBER,
		.of_sample = map_of_sample,
		.of_hit = map_size_of_hit,
		.order = compare_words,
		.text = map_size_text,
		.json = word_json,
	},
	{
		.name = "cgroup",
		.title = "Cgroup",
		.help = "the cgroup; record with --all-cgroups",
		.kind = FIELD_NUMBER,
		.of_sample = cgroup_of_sample,
		.of_hit = cgroup_of_hit,
		.order = cgroup_compare,
		.measure = cgroup_measure,
		.text = cgroup_text,
		.json = cgroup_json,
	},
	{
		.name = "cgroup_id",
		.title = "cgroup id (dev/inode)",
		.help = "the cgroup namespace; record with --namespaces",
		.kind = FIELD_NUMBER,
		.descending = true,
		.of_sample = namespace_of_sample,
		.order = namespace_compare,
		.text = namespace_text,
		.json = namespace_json,
	},
	{
		.name = "code_page_size",
		.title = "Code Page Size",
		.help = "the size of the sampled code's page",
		.kind = FIELD_NUMBER,
		.of_sample = code_page_of_sample,
		.text = page_size_text,
	},
	{
		.name = "local_ins_lat",
		.title = "Local INSTR Latency",
		.help = "the cycles that the instruction took",
		EACH_KEY(instruction, 13),
	},
	{
		.name = "ins_lat",
		.title = "INSTR Latency",
		.help = "the same, shown for all the row's samples",
		SUM_KEY(instruction, 13),
	},
	{
		.name = "local_p_stage_cyc",
		.title = "Local Retire Latency",
		.help = "the cycles until it retired, or of a pipeline's stage",
		EACH_KEY(retirement, 13),
	},
	{
		.name = "p_stage_cyc",
		.title = "Retire Latency",
		.help = "the same, shown for all the row's samples",
		SUM_KEY(retirement, 13),
	},
	{
		.name = "addr",
		.title = "Address",
		.help = "the sampled address, in memory",
		.kind = FIELD_NUMBER,
		.needs = NEEDS_OFFSET,
		.least_width = ADDRESS_WIDTH,
		.of_sample = address_of_sample,
		.of_hit = address_of_hit,
		.text = address_text,
		.json = address_json,
	},
	{
		.name = "local_retire_lat",
		.title = "Local Pipeline Stage Cycle",
		.help = "as local_p_stage_cyc",
		EACH_KEY(retirement, 13),
	},
	{
		.name = "retire_lat",
		.title = "Pipeline Stage Cycle",
		.help = "as p_stage_cyc",
		SUM_KEY(retirement, 13),
	},
	{
		.name = "simd",
		.title = "Simd   ",
		.text = blank_text,
	},
	{
		.name = "symoff",
		.title = "Symbol Offset",
		.help = "the function, and the offset in it",
		.needs = NEEDS_OFFSET,
		.filter = FILTERED_SYMBOL,
		.of_hit = symbol_of_hit,
		.hash = place_of,
		.identify = place_identify,
		.order = place_compare,
		.measure = place_measure,
		.text = place_text,
		.json = place_json,
	},
	{},
};
