// SPDX-License-Identifier: GPL-2.0
#include "profile/subject.h"

static u64 *identify_symbol(const struct place *place, u64 addr, u64 *word)
{
	const struct symbol *symbol = place->symbol;

	/* An inlined function has the bounds of the one that it lies in. */
	*word++ = symbol ? symbol->start : addr;
	*word++ = symbol ? symbol->end : addr;
	*word++ = !symbol ? 0 : symbol->inlined ? (uintptr_t)place->name : 1;
	return word;
}

static u64 identify_branch(enum column_id id, const struct branch *branch)
{
	switch (id) {
	case COLUMN_DSO_FROM:
		return (uintptr_t)branch->from.dso_name;
	case COLUMN_DSO_TO:
		return (uintptr_t)branch->to.dso_name;
	case COLUMN_SRCLINE_FROM:
		return (uintptr_t)branch->from.srcline;
	case COLUMN_SRCLINE_TO:
		return (uintptr_t)branch->to.srcline;
	case COLUMN_MISPREDICT:
		return branch->raw->mispredicted << 1 | branch->raw->predicted;
	case COLUMN_IN_TX:
		return branch->raw->in_transaction;
	case COLUMN_ABORT:
		return branch->raw->aborted;
	default:
		return branch->raw->cycles;
	}
}

const char *subject_name(enum column_id id, const struct subject *subject)
{
	switch (id) {
	case COLUMN_COMM:
		return subject->comm;
	case COLUMN_DSO:
		return subject->place.dso_name;
	case COLUMN_SYMBOL:
		return subject->place.name;
	case COLUMN_PARENT:
		return subject->parent;
	case COLUMN_SRCLINE:
		return subject->place.srcline;
	case COLUMN_SRCFILE:
		return subject->place.srcfile;
	case COLUMN_TRACE:
		return subject->trace;
	case COLUMN_STATE:
		return subject->cause.state;
	case COLUMN_PREEMPTOR:
		return subject->cause.preemptor;
	default:
		return NULL;
	}
}

static bool is_branch_column(enum column_id id)
{
	return column_kinds[id].needs & TALLY_BRANCH;
}

/* For the columns that one word can stand for. */
static u64 identify_simple(enum column_id id, const struct subject *subject)
{
	switch (id) {
	case COLUMN_PID:
		return (u32)subject->thread->tid;
	case COLUMN_CPU:
		return (u32)subject->cpu;
	case COLUMN_TIME:
		return subject->time;
	default:
		if (is_branch_column(id))
			return identify_branch(id, subject->branch);
		return (uintptr_t)subject_name(id, subject);
	}
}

static bool is_symbol_column(enum column_id id)
{
	return id == COLUMN_SYMBOL || id == COLUMN_IPC_NULL || id == COLUMN_IPC;
}

size_t subject_identify(const struct subject *subject, const struct columns *columns, bool by_name,
			u64 *words)
{
	const struct place *place = &subject->place;
	const struct branch *branch = subject->branch;
	u64 *word = words;

	for (size_t i = 0; i < columns->n; i++) {
		enum column_id id = columns->v[i].id;

		if (is_symbol_column(id) && by_name) {
			*word++ = (uintptr_t)place->name;
		} else if (is_symbol_column(id)) {
			word = identify_symbol(place, place->addr, word);
			*word++ = place->symbol ? (uintptr_t)place->dso_name : 0;
		} else if (id == COLUMN_SYMBOL_FROM) {
			word = identify_symbol(&branch->from, branch->raw->from.ip, word);
		} else if (id == COLUMN_SYMBOL_TO) {
			word = identify_symbol(&branch->to, branch->raw->to.ip, word);
		} else if (column_is_key(id)) {
			*word++ = identify_simple(id, subject);
		}
	}
	return word - words;
}

/* A missing name comes last. */
static int order_names(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : compare(!a, !b);
}

/* Addresses are signed here, which puts the kernel's first. */
static int order_addresses(const struct place *a, u64 a_addr, const struct place *b, u64 b_addr)
{
	if (!a->symbol || !b->symbol)
		return compare(!a->symbol, !b->symbol) ?: compare((s64)a_addr, (s64)b_addr);
	if ((a->symbol->inlined || b->symbol->inlined) && strcmp(a->name, b->name) != 0)
		return strcmp(b->name, a->name);
	return compare((s64)a->symbol->start, (s64)b->symbol->start) ?:
		       compare(a->symbol->end, b->symbol->end);
}

static int order_symbols_fully(const struct place *a, const struct place *b, bool by_dso)
{
	int order = by_dso && (a->symbol || b->symbol) ? order_names(a->dso_name, b->dso_name) : 0;

	return order ?: order_addresses(a, a->addr, b, b->addr);
}

static int order_branches(enum column_id id, const struct branch *a, const struct branch *b)
{
	switch (id) {
	case COLUMN_DSO_FROM:
		return order_names(b->from.dso_name, a->from.dso_name);
	case COLUMN_DSO_TO:
		return order_names(b->to.dso_name, a->to.dso_name);
	case COLUMN_SYMBOL_FROM:
		return order_addresses(&a->from, a->raw->from.ip, &b->from, b->raw->from.ip);
	case COLUMN_SYMBOL_TO:
		return order_addresses(&a->to, a->raw->to.ip, &b->to, b->raw->to.ip);
	case COLUMN_SRCLINE_FROM:
		return order_names(a->from.srcline, b->from.srcline);
	case COLUMN_SRCLINE_TO:
		return order_names(a->to.srcline, b->to.srcline);
	default:
		return compare(identify_branch(id, b), identify_branch(id, a));
	}
}

int subject_order(enum column_id id, const struct subject *a, const struct subject *b)
{
	switch (id) {
	case COLUMN_PID:
		return compare(a->thread->tid, b->thread->tid);
	case COLUMN_CPU:
		return compare(a->cpu, b->cpu);
	case COLUMN_TIME:
		return compare(a->time, b->time);
	case COLUMN_IPC_NULL:
	case COLUMN_IPC:
		return order_symbols_fully(&a->place, &b->place, true);
	default:
		if (is_branch_column(id))
			return order_branches(id, a->branch, b->branch);
		return order_names(subject_name(id, a), subject_name(id, b));
	}
}

int subject_order_fully(const struct columns *columns, const struct subject *a,
			const struct subject *b)
{
	int order = 0;

	for (size_t i = 0; i < columns->n && !order; i++) {
		enum column_id id = columns->v[i].id;

		if (id == COLUMN_SYMBOL)
			order = order_symbols_fully(&a->place, &b->place,
						    !columns_find(columns, COLUMN_DSO));
		else if (column_is_key(id))
			order = subject_order(id, a, b);
	}
	return order;
}
