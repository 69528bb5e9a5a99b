// SPDX-License-Identifier: GPL-2.0
#include "stream/kernel-names.h"

#include "base/heap.h"
#include "symbols/kernel/kernel.h"

struct name_change {
	u64 time, arrival;
	u64 start;
	u32 len;
	const char *name; /* NULL for a range that is emptied */
	const char *owner; /* "[mydrv]"; NULL for the kernel's image */
};

void kernel_names_init(struct kernel_names *names)
{
	*names = (struct kernel_names){ .quiet_until = UINT64_MAX };
}

/* A range is emptied for the functions that come into it at that moment. */
static bool precedes(const struct name_change *a, const struct name_change *b)
{
	return (compare(a->time, b->time)	      ?:
			compare(!!a->name, !!b->name) ?:
							compare(a->arrival, b->arrival)) < 0;
}

static void push(struct kernel_names *names, struct name_change change)
{
	change.arrival = names->arrivals++;
	heap_push(&names->pending, change, precedes);
	names->quiet_until = names->pending.v->time;
}

static struct name_change pop(struct kernel_names *names)
{
	const struct name_change first = names->pending.v[0];

	names->pending.v[0] = names->pending.v[--names->pending.n];
	heap_settle(&names->pending, precedes);
	names->quiet_until = names->pending.n ? names->pending.v->time : UINT64_MAX;
	return first;
}

void kernel_names_take(struct kernel_names *names, struct machine *machine,
		       const struct record *record)
{
	const struct perfx_code_record *code = (const void *)record->stored.header;
	struct name_change change = {};
	char *name, *owner;

	if (record->type != RECORD_EVENT_UPDATE || code->update != PERFX_UPDATE_CODE ||
	    !code_record_is_whole(record->stored.header) || code->kind > PERFX_CODE_BLANK)
		return;
	change.start = code->start;
	change.len = code->len;
	if (code->until) {
		change.time = code->until;
		push(names, change);
	}

	change.time = code->since;
	if (code->kind == PERFX_CODE_FUNCTION) {
		owner = xstrdup(code->name);
		name = strsep(&owner, " ");
		change.name = intern_string(&machine->dsos.names, name);
		change.owner = owner ? intern_string(&machine->dsos.names, owner) : NULL;
		free(name);
	}
	push(names, change);
}

/* A vmlinux or kallsyms of that kernel has more to give, and picks the alias that perf does. */
static void apply(const struct name_change *change, const struct kernel_fit *fit,
		  struct machine *machine, struct symbols *symbols)
{
	if (!change->name)
		kernel_vacate(&machine->kernel, change->start, change->len);
	else if (change->owner || !fit->image || !kernel_symbols_are_sure(symbols, fit->image))
		kernel_name(&machine->kernel, &machine->dsos, change->start, change->len,
			    change->name, change->owner);
}

void kernel_names_catch_up(struct kernel_names *names, struct kernel_fit *fit,
			   struct machine *machine, struct symbols *symbols, u64 time)
{
	kernel_fit_now(fit, machine, symbols);
	while (names->quiet_until < time) {
		const struct name_change change = pop(names);

		apply(&change, fit, machine, symbols);
	}
	machine->revisions += dsos_seal(&machine->dsos);
}

void kernel_names_free(struct kernel_names *names)
{
	vec_free(&names->pending);
}
