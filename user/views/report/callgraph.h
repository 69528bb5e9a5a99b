/* SPDX-License-Identifier: GPL-2.0 */
/* The call graph under a row of a report. */
#ifndef PERFX_VIEWS_REPORT_CALLGRAPH_H
#define PERFX_VIEWS_REPORT_CALLGRAPH_H

#include "base/sink.h"
#include "aggregate/calltree.h"

void print_callgraph(struct sink *out, struct calltree *tree, const struct hist *hist,
		     const struct entry *entry);
/* The tree that print_callgraph() shows. It lasts until the next one is grown. */
const struct call_node *callgraph_tree(struct calltree *tree, const struct hist *hist,
				       const struct entry *entry);
/* The period below which that leaves branches out. */
u64 callgraph_least(const struct hist *hist, const struct view *view);
void text_whole_graph_label(struct text *text, const struct graph_frame *shown);
/* Cut as perf cuts it. */
void text_graph_label(struct text *text, const struct graph_frame *shown);

#endif
