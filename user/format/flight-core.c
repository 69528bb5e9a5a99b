// SPDX-License-Identifier: GPL-2.0
/* Finds the flight recorder's atlas in an ELF core of a machine, and follows it to the records. */
#include "format/flight.h"

#include <gelf.h>
#include <unistd.h>

#include "base/elf-handle.h"
#include "format/write.h"

#define SHEET_WORDS   ((PERFX_SHEET_SIZE - sizeof(struct perfx_sheet)) / sizeof(u64))
#define SMALLEST_PAGE 4096
#define LARGEST_PAGE  (256 << 10)
/* A filtered core leaves out pages of zeros, so an atlas can list more than the file has. */
#define SPARE_BYTES (1ULL << 30)

struct segment {
	u64 address, size; /* physical */
	u64 offset, stored; /* the rest is zeros */
};

struct core {
	struct flight *flight;
	int fd;
	VEC(struct segment) segments; /* by address, and apart */
	u64 budget; /* of bytes that the atlas may lead to */
	struct perfx_sheet first;
	u64 missing_pages, open_records;
};

bool flight_is_core(const u8 *start, size_t size)
{
	const size_t type_at = offsetof(Elf64_Ehdr, e_type);

	return size >= sizeof(Elf32_Ehdr) && !memcmp(start, ELFMAG, SELFMAG) &&
	       start[type_at + (start[EI_DATA] == ELFDATA2MSB)] == ET_CORE;
}

static int by_address(const void *a, const void *b)
{
	const struct segment *x = a, *y = b;

	return compare(x->address, y->address) ?: compare(y->size, x->size);
}

/* kdump lists the kernel's image twice, and a core with virtual addresses has aliases. */
static void remove_overlaps(struct core *core)
{
	size_t kept = 0;
	u64 end = 0;

	vec_sort(&core->segments, by_address);
	vec_for_each(each, &core->segments) {
		const u64 known = end > each->address ? end - each->address : 0;

		if (known >= each->size)
			continue;
		end = each->address + each->size;
		core->segments.v[kept++] =
			(struct segment){ each->address + known, each->size - known,
					  each->offset + known,
					  each->stored - min(known, each->stored) };
	}
	core->segments.n = kept;
}

/* Returns whether the file has all that its segments claim. */
static bool list_segments(struct core *core, u64 file_size)
{
	size_t count = 0;
	bool whole = true;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(core->fd, ELF_C_READ, NULL);
	ledger_own(elf, end_elf);
	if (elf)
		elf_getphdrnum(elf, &count);
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;
		u64 stored;

		if (!gelf_getphdr(elf, (int)i, &header))
			break;
		if (header.p_type != PT_LOAD || header.p_paddr + header.p_memsz < header.p_paddr)
			continue;
		stored = header.p_offset < file_size ?
				 min_t(u64, header.p_filesz, file_size - header.p_offset) :
				 0;
		whole &= stored == header.p_filesz;
		vec_push(&core->segments,
			 ((struct segment){ header.p_paddr,
					    stored < header.p_filesz ?
						    min_t(u64, stored, header.p_memsz) :
						    header.p_memsz,
					    header.p_offset, min_t(u64, stored, header.p_memsz) }));
	}
	end_elf(elf);
	remove_overlaps(core);
	return whole;
}

static int address_to_segment(const void *address, const void *item)
{
	const struct segment *segment = item;

	if (*(const u64 *)address < segment->address)
		return -1;
	return *(const u64 *)address - segment->address >= segment->size;
}

/* What the core lacks is left as zeros, and gives false. */
static bool read_memory(const struct core *core, u64 address, void *to, size_t size)
{
	memset(to, 0, size);
	for (size_t done = 0, step; done < size; done += step) {
		const u64 at = address + done;
		const struct segment *segment = bsearch(&at, core->segments.v, core->segments.n,
							sizeof(*segment), address_to_segment);
		u64 inside, stored;

		if (!segment)
			return false;
		inside = at - segment->address;
		step = min_t(u64, size - done, segment->size - inside);
		stored = inside < segment->stored ? min_t(u64, step, segment->stored - inside) : 0;
		if (pread(core->fd, (char *)to + done, stored, (off_t)(segment->offset + inside)) !=
		    (ssize_t)stored)
			return false;
	}
	return true;
}

static bool is_atlas(const struct perfx_sheet *sheet, u64 address)
{
	return !memcmp(sheet->magic, PERFX_ATLAS_MAGIC, sizeof(sheet->magic)) &&
	       sheet->self == address && sheet->page_size >= SMALLEST_PAGE &&
	       sheet->page_size <= LARGEST_PAGE && !(sheet->page_size & (sheet->page_size - 1)) &&
	       (sheet->long_size == sizeof(u32) || sheet->long_size == sizeof(u64));
}

/* Memory that a warm boot has not reused may hold an older one. Segments may share their bytes. */
static void find_atlas(struct core *core, u64 file_size)
{
	u64 probes = file_size / PERFX_SHEET_SIZE + core->segments.n;

	vec_for_each(segment, &core->segments) {
		for (u64 at = -segment->address % PERFX_SHEET_SIZE; at < segment->stored && probes;
		     at += PERFX_SHEET_SIZE, probes--) {
			struct perfx_sheet sheet;

			read_memory(core, segment->address + at, &sheet, sizeof(sheet));
			if (is_atlas(&sheet, segment->address + at) &&
			    (!core->flight->found || sheet.started > core->first.started)) {
				core->first = sheet;
				core->flight->found = true;
			}
		}
	}
}

static bool spend(struct core *core, u64 count, u64 size)
{
	if (count > core->budget / size)
		return false;
	core->budget -= count * size;
	return true;
}

static bool read_sheets(struct core *core, struct text *words)
{
	struct perfx_sheet sheet = { .next = core->first.self };
	struct table seen = {};
	bool intact = true;

	do {
		const u64 address = sheet.next;

		intact = !table_put(&seen, address, core) && spend(core, 1, PERFX_SHEET_SIZE) &&
			 read_memory(core, address, &sheet, sizeof(sheet)) &&
			 sheet.self == address && sheet.nr_words <= SHEET_WORDS &&
			 read_memory(core, address + sizeof(sheet),
				     text_room(words, sheet.nr_words * sizeof(u64)),
				     sheet.nr_words * sizeof(u64));
		words->n += intact ? sheet.nr_words * sizeof(u64) : 0;
	} while (intact && sheet.next);
	table_free(&seen);
	return intact;
}

/* A long of the kernel's. */
static u64 read_long(struct core *core, u64 address)
{
	u8 bytes[sizeof(u64)];

	core->missing_pages += !read_memory(core, address, bytes, core->first.long_size);
	return core->first.long_size == sizeof(u32) ? load_u32(bytes) : load_u64(bytes);
}

/*
 * Appends @size bytes of an area from @offset on, which wraps. Returns how many come before the
 * first page that the core lacks.
 */
static size_t read_area(struct core *core, const struct perfx_area *area, u64 offset, size_t size,
			struct text *into)
{
	const u64 page_size = core->first.page_size;
	char *to = text_room(into, size);

	for (size_t done = 0, step; done < size; done += step) {
		const u64 at = (offset + done) % (area->nr_pages * page_size);

		step = min_t(u64, size - done, page_size - at % page_size);
		if (!read_memory(core, area->pages[at / page_size] + at % page_size, to + done,
				 step)) {
			core->missing_pages++;
			return done;
		}
	}
	return size;
}

/* The size of the record at @at, or 0 if it is not wholly within @limit. */
static size_t whole_record(const struct text *bytes, size_t at, size_t limit)
{
	const struct perf_event_header *header = (const void *)(bytes->v + at);

	if (limit - at < sizeof(*header) || header->size % sizeof(u64) || header->size > limit - at)
		return 0;
	return header->size;
}

static void take_shelf(struct core *core, const struct perfx_area *area, struct text *bytes)
{
	const u64 room = area->nr_pages * core->first.page_size - sizeof(struct perfx_shelf);
	size_t used = 0, at = 0, size;

	if (read_area(core, area, 0, sizeof(struct perfx_shelf), bytes))
		used = read_area(core, area, sizeof(struct perfx_shelf),
				 min_t(u64, load_u32(bytes->v), room), bytes);
	while ((size = whole_record(bytes, at, used)))
		at += size;
	text_put(&core->flight->records, bytes->v, at);
	if (at < used && !core->missing_pages)
		recording_fault(core->flight->rec, RULE_FRAMING, FAULT_NO_OFFSET,
				"some of the flight recorder's names or events are overwritten");
}

/* The size of the record at @position, if a writer has left it open; else 0. */
static size_t claim_on(const u64 *claims, u32 nest, u32 position)
{
	size_t size = 0;

	for (u32 depth = 1; depth <= min_t(u32, nest, PERFX_NR_CLAIMS); depth++) {
		const u64 claim = claims[depth % PERFX_NR_CLAIMS];

		if ((u32)claim == position)
			size = max_t(size_t, size, claim >> 32);
	}
	return size % sizeof(u64) ? 0 : size;
}

static void note_loss(struct core *core, const struct perfx_area *area,
		      const struct perf_event_header *newest)
{
	const struct perfx_flight_sample *sample = (const void *)newest;
	const struct perf_event_attr layout = { .sample_type = PERFX_FLIGHT_FIELDS,
						.sample_id_all = 1 };
	struct lost_record lost = { .header.type = PERF_RECORD_LOST,
				    .lost = read_long(core, area->lost) };
	struct write_trailer trailer = { .attr = &layout, .cpu = area->cpu };

	if (newest && newest->type == PERF_RECORD_SAMPLE && newest->size >= sizeof(*sample))
		trailer.time = sample->time;
	if (lost.lost)
		emit_record(&core->flight->records, &lost, sizeof(lost), NULL, &trailer);
}

/* Only the oldest record of a ring that has wrapped is. */
static bool is_cut(const struct text *bytes, size_t at, size_t span, bool has_wrapped)
{
	const struct perf_event_header *header = (const void *)(bytes->v + at);

	return has_wrapped && span - at >= sizeof(*header) && header->size > span - at;
}

static void take_ring(struct core *core, const struct perfx_area *area, struct text *bytes)
{
	const u64 mask = core->first.long_size == sizeof(u32) ? UINT32_MAX : UINT64_MAX;
	const u64 head = read_long(core, area->head);
	const u64 unpublished = (read_long(core, area->published) - head) & mask;
	const u64 written = min(-head & mask, area->nr_pages * core->first.page_size);
	const size_t span = read_area(core, area, head, written, bytes);
	u64 claims[PERFX_NR_CLAIMS];
	VEC(size_t) starts = {};
	size_t at = 0, size = 1;
	u32 nest;

	read_memory(core, area->nest, &nest, sizeof(nest));
	read_memory(core, area->claims, claims, sizeof(claims));
	for (; at < span && size; at += size) {
		size = at < unpublished ? claim_on(claims, nest, head + at) : 0;
		core->open_records += !!size;
		if (size)
			continue;
		size = whole_record(bytes, at, span);
		if (size)
			vec_push(&starts, at);
	}
	if (span == written && at < span && !is_cut(bytes, at, span, written < (-head & mask)))
		recording_fault(core->flight->rec, RULE_FRAMING, FAULT_NO_OFFSET,
				"the older records of CPU %llu are overwritten by something else",
				area->cpu);
	for (size_t i = starts.n; i--;)
		text_put(&core->flight->records, bytes->v + starts.v[i],
			 whole_record(bytes, starts.v[i], span));
	note_loss(core, area, starts.n ? (const void *)(bytes->v + starts.v[0]) : NULL);
	vec_free(&starts);
}

static bool take_areas(struct core *core, const struct text *words)
{
	struct cursor c = cursor_over(words->v, words->n, false);
	struct text bytes = {};

	while (cursor_left(&c)) {
		const struct perfx_area *area = cursor_bytes(&c, sizeof(*area));

		c.failed = !area || !area->nr_pages ||
			   !cursor_array(&c, area->nr_pages, sizeof(u64)) ||
			   !spend(core, area->nr_pages, core->first.page_size);
		if (!c.failed && area->kind == PERFX_AREA_SHELF)
			take_shelf(core, area, &bytes);
		else if (!c.failed && area->kind == PERFX_AREA_RING)
			take_ring(core, area, &bytes);
	}
	text_free(&bytes);
	return !c.failed;
}

static void follow_atlas(struct core *core)
{
	struct perfx_gap_record gap = { .type = PERFX_RECORD_EVENT_UPDATE,
					.size = sizeof(gap),
					.update = PERFX_UPDATE_GAP,
					.kind = PERFX_GAP_OPEN_RECORDS };
	struct recording *rec = core->flight->rec;
	struct text words = {};
	bool intact = read_sheets(core, &words);

	if (!take_areas(core, &words) || !intact)
		recording_fault(
			rec, RULE_HEADER, FAULT_NO_OFFSET,
			"the list of the flight recorder's pages is damaged, so rings may be missing");
	if (core->missing_pages)
		recording_fault(
			rec, RULE_CUT, FAULT_NO_OFFSET,
			"the core lacks some of the flight recorder's pages, and so their records");
	gap.count = core->open_records;
	if (gap.count)
		text_put(&core->flight->records, &gap, sizeof(gap));
	text_free(&words);
}

int flight_read_core(struct flight *flight, struct member *member, struct error *err)
{
	struct core core = { .flight = flight };
	bool whole;

	if (member_make_seekable(member, err))
		return -1;
	core.fd = member->fd;
	core.budget = member->size + SPARE_BYTES;
	whole = list_segments(&core, member->size);
	find_atlas(&core, member->size);
	if (flight->found)
		follow_atlas(&core);
	vec_free(&core.segments);
	if (flight->found)
		return 0;
	return fail(err, "%s is an ELF core file with no flight recorder in it; %s", member->path,
		    whole ? "it must be of a whole machine, on which perfx.ko had flight= set" :
			    "it is cut off, so copy it again");
}
