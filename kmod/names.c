// SPDX-License-Identifier: GPL-2.0
/* sprint_symbol() is all of kallsyms that is exported. An oops uses it too, so it takes no lock. */
#include <linux/ctype.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "names.h"

#define SMALLEST_RECORD (sizeof(struct perfx_code_record) + sizeof(u64))
#define BPF_TAG_DIGITS	16

/* Parts of the shelf that are kept for modules that come, and for those that go. */
#define FUNCTIONS_LEAVE(shelf) ((shelf)->room / 16)
#define RANGES_LEAVE(shelf)    ((shelf)->room / 32)

int perfx_names_init(struct perfx_names *names, size_t size)
{
	names->shelf = perfx_shelf_create(size);
	names->modules = names->shelf;
	names->index =
		kvmalloc_array(size / SMALLEST_RECORD, sizeof(*names->index), GFP_KERNEL_ACCOUNT);
	return names->shelf && names->index ? 0 : -ENOMEM;
}

void perfx_names_free(struct perfx_names *names)
{
	kvfree(names->index);
	vfree(names->shelf);
}

static struct perfx_code_record *record_at(const struct perfx_names *names, u32 offset)
{
	return (void *)names->shelf->records + offset;
}

/* Returns NULL if that would leave less than @spare bytes. */
static const struct perfx_code_record *add(struct perfx_names *names,
					   const struct perfx_code_record *head, const char *name,
					   size_t spare)
{
	const size_t size = sizeof(*head) + round_up(strlen(name) + 1, sizeof(u64));
	struct perfx_code_record *code = perfx_shelf_end(names->shelf);

	if (perfx_shelf_left(names->shelf) < size + spare)
		return NULL;
	*code = *head;
	code->type = PERFX_RECORD_EVENT_UPDATE;
	code->size = size;
	code->update = PERFX_UPDATE_CODE;
	strscpy_pad(code->name, name, size - sizeof(*head));
	perfx_shelf_commit(names->shelf, size);
	return code;
}

/* The number of indexed functions that start at or before @address. */
static unsigned int rank(const struct perfx_names *names, u64 address)
{
	unsigned int low = 0, high = names->nr_indexed, middle;

	while (low < high) {
		middle = low + (high - low) / 2;
		if (record_at(names, names->index[middle])->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_present_range(const struct perfx_code_record *code)
{
	return code->kind != PERFX_CODE_FUNCTION && !READ_ONCE(code->until);
}

static const struct perfx_code_record *range_at(const struct perfx_shelf *shelf, u64 address)
{
	const struct perfx_code_record *code;
	u32 offset;

	perfx_shelf_for_each(code, shelf, offset) {
		if (is_present_range(code) && perfx_code_covers(code, address))
			return code;
	}
	return NULL;
}

/* Some kernels give BPF code no owner, and the image has functions that start like it. */
static bool is_generated(const char *name, const char *owner)
{
	size_t prefix = str_has_prefix(name, "bpf_prog_");

	if (prefix)
		return strspn(name + prefix, "0123456789abcdef") >= BPF_TAG_DIGITS;
	prefix = str_has_prefix(name, "bpf_trampoline_");
	return (prefix && isdigit(name[prefix])) || str_has_prefix(owner, " [__builtin__");
}

/* Turns "NAME+0xOFFSET/0xSIZE [MODULE]" into "NAME [MODULE]", and fills in @code. */
static bool look_up(struct perfx_names *names, unsigned long address,
		    struct perfx_code_record *code)
{
	const struct perfx_code_record *range;
	unsigned long offset, size;
	const char *owner;
	char *numbers;

	sprint_symbol(names->text, address);
	numbers = strchr(names->text, '+');
	if (!numbers || sscanf(numbers, "+%lx/%lx", &offset, &size) != 2 || offset >= size ||
	    size > U32_MAX)
		return false;
	code->start = address - offset;
	code->len = size;

	owner = strchrnul(numbers, ' ');
	if (is_generated(names->text, owner)) {
		if (!names->generated)
			return false;
		owner = *owner ? owner : " [bpf]";
	} else if (*owner) {
		range = range_at(names->modules, address);
		if (!range)
			return false;
		code->since = range->since;
		code->len = min_t(u64, size, range->start + range->len - code->start);
	}
	memmove(numbers, owner, strlen(owner) + 1);
	return true;
}

const struct perfx_code_record *perfx_names_learn(struct perfx_names *names, u64 address)
{
	struct perfx_code_record head = { .kind = PERFX_CODE_FUNCTION };
	const u32 offset = names->shelf->used;
	const struct perfx_code_record *code;
	unsigned int at = rank(names, address);

	code = at ? record_at(names, names->index[at - 1]) : NULL;
	if (code && perfx_code_covers(code, address))
		return code;
	if (perfx_shelf_left(names->shelf) < FUNCTIONS_LEAVE(names->shelf) + SMALLEST_RECORD ||
	    !look_up(names, address, &head))
		return NULL;
	code = add(names, &head, names->text, FUNCTIONS_LEAVE(names->shelf));
	if (!code)
		return NULL;

	at = rank(names, code->start);
	memmove(names->index + at + 1, names->index + at,
		(names->nr_indexed++ - at) * sizeof(*names->index));
	names->index[at] = offset;
	return code;
}

unsigned int perfx_kernel_addresses(const void *record, size_t size, bool callchain,
				    const u64 **addresses)
{
	const struct perfx_flight_sample *sample = record;
	unsigned int count = 0;
	u64 depth;

	if (size < sizeof(*sample) || READ_ONCE(sample->header.type) != PERF_RECORD_SAMPLE ||
	    (READ_ONCE(sample->header.misc) & PERF_RECORD_MISC_CPUMODE_MASK) !=
		    PERF_RECORD_MISC_KERNEL)
		return 0;

	/* The depth, PERF_CONTEXT_KERNEL, and then frames, of which the first is the sample's. */
	depth = (size - sizeof(*sample)) / sizeof(u64);
	depth = callchain && depth ? min_t(u64, READ_ONCE(sample->rest[0]), depth - 1) : 0;
	while (count + 1 < depth && READ_ONCE(sample->rest[2 + count]) < PERF_CONTEXT_MAX)
		count++;
	*addresses = count ? sample->rest + 2 : &sample->ip;
	return count ?: 1;
}

void perfx_names_learn_record(struct perfx_names *names, const void *record, size_t size,
			      bool callchain)
{
	const u64 *addresses;
	unsigned int count = perfx_kernel_addresses(record, size, callchain, &addresses);

	while (count--)
		perfx_names_learn(names, READ_ONCE(*addresses++));
}

void perfx_names_add_range(struct perfx_names *names, enum perfx_code_kind kind, const char *name,
			   unsigned long start, u32 len, u64 since)
{
	const struct perfx_code_record head = {
		.kind = kind, .start = start, .len = len, .since = since
	};

	if (len && !range_at(names->shelf, start))
		add(names, &head, name, RANGES_LEAVE(names->shelf));
}

void perfx_names_end_range(struct perfx_names *names, unsigned long start, u32 len, u64 until)
{
	const struct perfx_code_record blank = {
		.kind = PERFX_CODE_BLANK, .start = start, .len = len, .since = until, .until = until
	};
	struct perfx_code_record *code;
	unsigned int first, end;
	u32 offset;

	if (!len || !range_at(names->shelf, start))
		return;
	for (offset = 0; offset < names->shelf->used; offset += code->size) {
		code = record_at(names, offset);
		if (!code->until && perfx_code_covers(&blank, code->start))
			WRITE_ONCE(code->until, until);
	}
	add(names, &blank, "", 0);

	first = rank(names, start - 1);
	end = rank(names, start + len - 1);
	memmove(names->index + first, names->index + end,
		(names->nr_indexed - end) * sizeof(*names->index));
	names->nr_indexed -= end - first;
}

void perfx_names_forget(struct perfx_names *names)
{
	const u32 used = names->shelf->used;
	const struct perfx_code_record *code;
	u32 offset, size;

	names->nr_indexed = 0;
	WRITE_ONCE(names->shelf->used, 0);
	smp_wmb(); /* who sees the new count does not see the old end */
	WRITE_ONCE(names->resets, names->resets + 1);
	smp_wmb(); /* pairs with the barrier in perfx_code_copy() */
	for (offset = 0; offset < used; offset += size) {
		code = record_at(names, offset);
		size = code->size;
		if (!is_present_range(code))
			continue;
		memmove(perfx_shelf_end(names->shelf), code, size);
		perfx_shelf_commit(names->shelf, size);
	}
}
