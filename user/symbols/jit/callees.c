// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/callees.h"

static int by_address(const void *a, const void *b)
{
	return compare(((const struct jit_event *)a)->address,
		       ((const struct jit_event *)b)->address);
}

void jit_callees_read(struct jit_callees *callees, const struct jitdump *dump)
{
	size_t kept = 0;
	u64 reach = 0;

	vec_for_each(event, &dump->events)
		vec_push(callees, *event);
	vec_sort(callees, by_address);
	for (size_t i = 0; i < callees->n; i++) {
		const struct jit_event event = callees->v[i];
		const u64 end = event.address + event.size;

		if (!event.is_move && reach <= event.address &&
		    (i + 1 == callees->n || end <= callees->v[i + 1].address))
			callees->v[kept++] = event;
		reach = max(reach, end);
	}
	callees->n = kept;
}

static int holds_address(const void *key, const void *item)
{
	const struct jit_event *load = item;
	const u64 address = *(const u64 *)key;

	return address < load->address ? -1 : address - load->address >= load->size;
}

bool jit_callees_find(const struct jit_callees *callees, u64 address, u64 *offset)
{
	const struct jit_event *load = callees->n ? bsearch(&address, callees->v, callees->n,
							    sizeof(*load), holds_address) :
						    NULL;

	if (load)
		*offset = load->from + (address - load->address);
	return load;
}
