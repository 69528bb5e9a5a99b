// SPDX-License-Identifier: GPL-2.0
/* The keys of --mem-mode: what a sample read or wrote, and where that came from. */
#include <sys/mman.h>

#include "base/json.h"
#include "fields/frame.h"
#include "fields/table.h"
#include "format/data-source.h"
#include "format/topology.h"

#define UNNAMED_WIDTH (LEVEL_WIDTH + ADDRESS_WIDTH)

/* It has no padding, so that it can be interned. */
struct access {
	struct location at;
	s32 owner; /* of memory that no other process has; otherwise 0 */
	u32 is_shared_file;
};

struct described_access {
	const struct access *access;
	struct frame frame;
};

static const struct frame *accessed(struct cell cell)
{
	return &((const struct described_access *)cell.value.pointer)->frame;
}

static const struct access *access_in(struct cell cell)
{
	return ((const struct described_access *)cell.value.pointer)->access;
}

static union value data_of_sample(struct extractor *with, const struct field *field __maybe_unused,
				  const struct sample *sample)
{
	const struct access access = { .at = locate_in(sample, sample->record->cpumode,
						       sample->record->addr) };

	return extractor_intern(with, &access, sizeof(access));
}

static union value code_of_sample(struct extractor *with, const struct field *field __maybe_unused,
				  const struct sample *sample)
{
	const struct access access = { .at = locate_anywhere(sample, sample->record->ip) };

	return extractor_intern(with, &access, sizeof(access));
}

static union value line_of_sample(struct extractor *with, const struct field *field __maybe_unused,
				  const struct sample *sample)
{
	const struct record *record = sample->record;
	const u64 line = record->addr & -(u64)recorded_cache_line(&with->stream->rec);
	const struct map *map = space_find(sample_space(sample, record->cpumode), line);
	struct access access = { .at = locate_in(sample, record->cpumode, line) };

	if (map && record->cpumode != PERF_RECORD_MISC_KERNEL) {
		bool is_file = identity_is_known(&access.at.dso->identity);

		access.owner = is_file || (map->flags & MAP_SHARED) ? 0 : sample->thread->pid;
		access.is_shared_file =
			is_file && (map->flags & MAP_SHARED) && !(map->prot & PROT_EXEC);
	}
	return extractor_intern(with, &access, sizeof(access));
}

static union value access_of_hit(struct extractor *with, struct cell cell)
{
	const struct access *access = cell.value.pointer;
	const struct described_access described = { access, describe(with->stream->symbols,
								     &access->at, 0) };

	return (union value){ .pointer = arena_copy(&with->names.arena, &described,
						    sizeof(described)) };
}

static u64 address_hash(struct cell cell)
{
	return accessed(cell)->at.ip;
}

static int address_compare(struct cell a, struct cell b)
{
	return compare((s64)address_hash(a), (s64)address_hash(b));
}

/* Processes can have different things at one address. */
static int address_identify(struct cell a, struct cell b)
{
	return address_compare(a, b) ?: compare_names(accessed(a)->name, accessed(b)->name);
}

static size_t access_measure(struct cell cell)
{
	return UNNAMED_WIDTH + strlen(accessed(cell)->name ?: "");
}

static void access_text(struct text *out, struct cell cell, int width)
{
	const struct frame_look look = { accessed(cell)->at.ip, location_level(&cell.hit->frame.at),
					 cell.style->verbose };

	frame_text(out, accessed(cell), look, width);
}

static void access_json(struct text *out, struct cell cell)
{
	const struct frame *frame = accessed(cell);

	json_open(out, cell.field->name, '{');
	json_address(out, "address", frame->at.ip);
	json_string(out, "symbol", frame->name);
	if (frame->symbol)
		json_u64(out, "offset", frame_symbol_offset(frame));
	json_close(out, '}');
}

static u64 line_hash(struct cell cell)
{
	return accessed(cell)->at.offset;
}

static int compare_files(const struct dso *a, const struct dso *b)
{
	if (!a || !b)
		return compare(!a, !b);
	return compare(a->identity.maj, b->identity.maj)	 ?:
		       compare(a->identity.min, b->identity.min) ?:
		       compare(a->identity.ino, b->identity.ino);
}

/* A line of a file is one line, wherever processes have mapped it. */
static int line_identify(struct cell a, struct cell b)
{
	const struct access *x = access_in(a), *y = access_in(b);

	return compare(x->at.cpumode, y->at.cpumode)	   ?:
		       compare_files(x->at.dso, y->at.dso) ?:
		       compare(x->owner, y->owner)	   ?:
							     compare(x->at.offset, y->at.offset);
}

static size_t line_measure(struct cell cell)
{
	return access_measure(cell) + !!accessed(cell)->name;
}

static void line_text(struct text *out, struct cell cell, int width)
{
	const struct access *access = access_in(cell);
	struct frame_look look = { access->at.offset, location_level(&access->at),
				   cell.style->verbose };

	if (!access->at.dso)
		look.level = 'X';
	else if (access->is_shared_file)
		look.level = 's';
	frame_text(out, accessed(cell), look, width);
}

static union value object_of_sample(struct extractor *with,
				    const struct field *field __maybe_unused,
				    const struct sample *sample)
{
	const struct frame frame = { .at = locate_in(sample, sample->record->cpumode,
						     sample->record->addr) };

	return (union value){ .name = extractor_share(with, frame_dso_name(&frame, with->style)) };
}

static size_t object_measure(struct cell cell)
{
	return cell.value.name ? strlen(cell.value.name) :
				 cell.style->pads_unnamed * (size_t)ADDRESS_DIGITS;
}

struct worded_source {
	u64 bits;
	const char *words;
};

static enum source_part part_of(const struct field *field)
{
	return *(const enum source_part *)field->data;
}

static const struct worded_source *source_in(struct cell cell)
{
	return cell.value.pointer;
}

static union value source_of_sample(struct extractor *with __maybe_unused,
				    const struct field *field, const struct sample *sample)
{
	return (union value){ .word = source_part_bits(sample->record->tail.data_src,
						       part_of(field)) };
}

static union value source_of_hit(struct extractor *with, struct cell cell)
{
	struct worded_source source = { .bits = cell.value.word };

	text_source_part(&with->scratch, source.bits, part_of(cell.field));
	source.words = extractor_keep(with);
	return extractor_intern(with, &source, sizeof(source));
}

/* The fields that came first are in the low half, and are all that perf goes by. */
static int source_compare(struct cell a, struct cell b)
{
	const u64 x = source_in(a)->bits, y = source_in(b)->bits;
	const u64 older = BIT_ULL(PERF_MEM_LVLNUM_SHIFT) - 1;

	return compare(x & older, y & older) ?: compare(x, y);
}

static void source_text(struct text *out, struct cell cell, int width)
{
	text_pad(out, source_in(cell)->words, -width);
}

static void short_source_text(struct text *out, struct cell cell, int width)
{
	text_put(out, source_in(cell)->words, strnlen(source_in(cell)->words, width));
}

static void source_json(struct text *out, struct cell cell)
{
	const char *words = source_in(cell)->words;

	json_string(out, cell.field->name, words + strspn(words, " "));
}

static union value physical_of_sample(struct extractor *with __maybe_unused,
				      const struct field *field __maybe_unused,
				      const struct sample *sample)
{
	return (union value){ .word = sample->record->tail.phys_addr };
}

static void physical_text(struct text *out, struct cell cell, int width)
{
	size_t start = out->n;

	text_printf(out, "[%c] %#.*llx", location_level(&cell.hit->frame.at), ADDRESS_DIGITS,
		    cell.value.word);
	text_repeat(out, ' ', width - (int)(out->n - start));
}

static union value page_of_sample(struct extractor *with __maybe_unused,
				  const struct field *field __maybe_unused,
				  const struct sample *sample)
{
	return (union value){ .word = sample->record->tail.data_page_size };
}

#define MEMORY_KEY .kind = FIELD_NUMBER, .needs = NEEDS_MEMORY
#define ACCESS_KEY(what) \
	MEMORY_KEY, .of_sample = what##_of_sample, .of_hit = access_of_hit, .json = access_json
#define ADDRESS_KEY(what)                                                     \
	ACCESS_KEY(what), .hash = address_hash, .identify = address_identify, \
			  .order = address_compare, .measure = access_measure, .text = access_text
#define SOURCE_KEY(part, width)                                                        \
	MEMORY_KEY, .data = &(const enum source_part){ part }, .least_width = (width), \
		    .of_sample = source_of_sample, .of_hit = source_of_hit,            \
		    .order = source_compare, .json = source_json

const struct field memory_keys[] = {
	{
		.name = "symbol_daddr",
		.title = "Data Symbol",
		.help = "with --mem-mode: the variable, or else the address",
		ADDRESS_KEY(data),
	},
	{
		.name = "symbol_iaddr",
		.title = "Code Symbol",
		.help = "with --mem-mode: the instruction, by its function",
		ADDRESS_KEY(code),
	},
	{
		.name = "dso_daddr",
		.title = "Data Object",
		.help = "with --mem-mode: the map that holds the data",
		.needs = NEEDS_MEMORY,
		.descending = true,
		.of_sample = object_of_sample,
		.measure = object_measure,
		.absent = "[unknown]",
	},
	{
		.name = "locked",
		.title = "Locked",
		.help = "with --mem-mode: whether the access was locked",
		SOURCE_KEY(SOURCE_LOCK, 6),
		.text = short_source_text,
	},
	{
		.name = "tlb",
		.title = "TLB access",
		.help = "with --mem-mode: what translated the address",
		SOURCE_KEY(SOURCE_TRANSLATION, 22),
		.text = source_text,
	},
	{
		.name = "mem",
		.title = "Memory access",
		.help = "with --mem-mode: the cache or memory that had it",
		SOURCE_KEY(SOURCE_LEVEL, 39),
		.text = source_text,
	},
	{
		.name = "snoop",
		.title = "Snoop",
		.help = "with --mem-mode: what other caches answered",
		SOURCE_KEY(SOURCE_SNOOP, 12),
		.text = source_text,
	},
	{
		.name = "dcacheline",
		.title = "Data Cacheline",
		.help = "with --mem-mode: the data's cache line",
		ACCESS_KEY(line),
		.hash = line_hash,
		.identify = line_identify,
		.order = line_identify,
		.measure = line_measure,
		.text = line_text,
	},
	{
		.name = "phys_daddr",
		.title = "Data Physical Address",
		.help = "with --mem-mode: its physical address",
		MEMORY_KEY,
		.least_width = UNNAMED_WIDTH,
		.of_sample = physical_of_sample,
		.text = physical_text,
		.json = address_json,
	},
	{
		.name = "data_page_size",
		.title = "Data Page Size",
		.help = "with --mem-mode: the size of its page",
		MEMORY_KEY,
		.least_width = UNNAMED_WIDTH,
		.of_sample = page_of_sample,
		.text = page_size_text,
	},
	{
		.name = "blocked",
		.title = "Blocked",
		.help = "with --mem-mode: why the load had to wait",
		SOURCE_KEY(SOURCE_BLOCKING, 10),
		.text = short_source_text,
	},
	{},
};
