// SPDX-License-Identifier: GPL-2.0
/* The tree of threads as it stands at the end of a recording. */
#include "views/dump/dump.h"
#include "views/record-text.h"

struct row {
	const struct thread *thread;
	int level;
	bool placed;
};

struct task_tree {
	struct sink *sink;
	VEC(struct row) rows; /* by parent, then by tid */
	VEC(struct row *) pending; /* a stack, since a chain of forks can be any length */
};

static int order_rows(const void *left, const void *right)
{
	const struct thread *a = ((const struct row *)left)->thread,
			    *b = ((const struct row *)right)->thread;

	return compare(!!a->tid, !!b->tid) ?: compare(a->ppid, b->ppid) ?: compare(a->tid, b->tid);
}

static void put_task(struct sink *sink, const struct row *row)
{
	struct text *out = &sink->text;
	const struct thread *thread = row->thread;
	size_t start = out->n;
	int indent;

	text_printf(out, "  %8d %8d %8d |%*s", thread->pid, thread->tid, thread->ppid, row->level,
		    "");
	indent = (int)(out->n - start);
	sink_put_name(sink, out, thread->comm);
	text_putc(out, '\n');
	space_for_each(map, &thread->process->space) {
		text_printf(out, "%*s  %llx-%llx ", indent, "", map->start, map->end);
		text_permissions(out, map->prot, map->flags);
		text_printf(out, " %08llx %llu ", map->pgoff, map_dso(map)->identity.ino);
		sink_put_name(sink, out, map_dso(map)->name);
		text_putc(out, '\n');
	}
}

static void place(struct task_tree *tree, struct row *row, int level)
{
	if (row->placed)
		return;
	row->placed = true;
	row->level = level;
	vec_push(&tree->pending, row);
}

/* The last child goes on the stack first. */
static void place_children(struct task_tree *tree, const struct row *parent)
{
	s32 tid = parent->thread->tid;
	size_t low = 0, high = tree->rows.n;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct thread *thread = tree->rows.v[middle].thread;

		if (thread->tid && thread->ppid > tid)
			high = middle;
		else
			low = middle + 1;
	}
	for (; low && tree->rows.v[low - 1].thread->ppid == tid; low--)
		place(tree, &tree->rows.v[low - 1], parent->level + 1);
}

static void put_subtree(struct task_tree *tree, struct row *root)
{
	place(tree, root, root->thread->tid > 0);
	while (tree->pending.n && sink_drain(tree->sink)) {
		const struct row *row = tree->pending.v[--tree->pending.n];

		put_task(tree->sink, row);
		if (row->thread->tid > 0)
			place_children(tree, row);
	}
}

void print_tasks(struct stream *stream, struct sink *out, bool maps)
{
	u64 applied =
		BIT_ULL(PERF_RECORD_COMM) | BIT_ULL(PERF_RECORD_FORK) | BIT_ULL(PERF_RECORD_EXIT);
	struct task_tree tree = { .sink = out };

	if (maps)
		applied |= BIT_ULL(PERF_RECORD_MMAP) | BIT_ULL(PERF_RECORD_MMAP2);
	stream_run(stream, &(struct consumer){ .ignores = ~applied, .kernel = KERNEL_AS_RECORDED });
	table_for_each(slot, &stream->machine.threads)
		vec_add(&tree.rows)->thread = slot->value;
	vec_sort(&tree.rows, order_rows);
	text_printf(&out->text, "# %8s %8s %8s  comm\n", "pid", "tid", "ppid");
	/* Threads without a parent sort first. Any that are left are in a ring of reused tids. */
	vec_for_each(row, &tree.rows)
		put_subtree(&tree, row);
	vec_free(&tree.rows);
	vec_free(&tree.pending);
}
