// SPDX-License-Identifier: GPL-2.0
/* With physical addresses, a reader needs neither page tables nor the layout of any struct. */
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>

#include "atlas.h"

#define SHEET_ORDER get_order(PERFX_SHEET_SIZE)
#define SHEET_WORDS ((PERFX_SHEET_SIZE - sizeof(struct perfx_sheet)) / sizeof(u64))

static bool add_sheet(struct perfx_atlas *atlas)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN;
	struct perfx_sheet *sheet = (void *)__get_free_pages(gfp, SHEET_ORDER);

	if (!sheet)
		return false;
	sheet->self = virt_to_phys(sheet);
	sheet->page_size = PAGE_SIZE;
	sheet->long_size = sizeof(long);
	if (atlas->last)
		atlas->last->next = sheet->self;
	else
		atlas->first = sheet;
	atlas->last = sheet;
	return true;
}

static void add_word(struct perfx_atlas *atlas, u64 word)
{
	if (!atlas->failed && (!atlas->last || atlas->last->nr_words == SHEET_WORDS))
		atlas->failed = !add_sheet(atlas);
	if (atlas->failed)
		return;
	atlas->last->words[atlas->last->nr_words] = word;
	barrier(); /* the CPU can be stopped here */
	atlas->last->nr_words++;
}

/* @data is virtually mapped. */
static int add_area(struct perfx_atlas *atlas, const struct perfx_area *area, const void *data)
{
	const u64 *words = (const u64 *)area;
	size_t i;

	for (i = 0; i < sizeof(*area) / sizeof(*words); i++)
		add_word(atlas, words[i]);
	for (i = 0; i < area->nr_pages; i++)
		add_word(atlas, PFN_PHYS(vmalloc_to_pfn(data + i * PAGE_SIZE)));
	return atlas->failed ? -ENOMEM : 0;
}

int perfx_atlas_add_shelf(struct perfx_atlas *atlas, const struct perfx_shelf *shelf)
{
	const struct perfx_area area = {
		.kind = PERFX_AREA_SHELF,
		.nr_pages = DIV_ROUND_UP(sizeof(*shelf) + shelf->room, PAGE_SIZE),
	};

	return add_area(atlas, &area, shelf);
}

int perfx_atlas_add_ring(struct perfx_atlas *atlas, struct perfx_ring *ring)
{
	const struct perfx_area area = {
		.kind = PERFX_AREA_RING,
		.nr_pages = ring->nr_data_pages,
		.cpu = ring->cpu,
		.head = virt_to_phys(&ring->head),
		.published = virt_to_phys(&ring->published),
		.nest = virt_to_phys(&ring->nest),
		.claims = virt_to_phys(ring->claims),
		.lost = virt_to_phys(&ring->unannounced),
	};

	return add_area(atlas, &area, ring->data);
}

void perfx_atlas_publish(struct perfx_atlas *atlas)
{
	static const char magic[] = PERFX_ATLAS_MAGIC;

	atlas->first->started = ktime_get_real_ns();
	memcpy(atlas->first->magic, magic, sizeof(atlas->first->magic));
}

void perfx_atlas_free(struct perfx_atlas *atlas)
{
	struct perfx_sheet *sheet, *next;

	for (sheet = atlas->first; sheet; sheet = next) {
		next = sheet->next ? phys_to_virt(sheet->next) : NULL;
		memzero_explicit(sheet->magic, sizeof(sheet->magic));
		free_pages((unsigned long)sheet, SHEET_ORDER);
	}
}
