// SPDX-License-Identifier: GPL-2.0
/* A function's samples by source line. Inlined code counts for its own line and its callers'. */
#include "annotate/annotation.h"

#define NEIGHBOURS 2

/* The lines that one function has in one file. */
struct passage {
	struct source_line source;
	double heat; /* of its hottest line */
};

struct sampled_line {
	struct annotated_row row;
	u32 passage;
	const struct spot *last; /* a function may be inlined into itself, and counts once */
};

struct charging {
	struct annotation *annotation;
	struct interner passage_keys, line_keys;
	VEC(struct passage) passages;
	VEC(struct sampled_line) lines;
	struct text key;
};

static u32 passage_of(struct charging *job, const struct source_line *source)
{
	const char *const parts[] = { source->function, source->folder, source->file };
	u32 id;

	job->key.n = 0;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		text_puts(&job->key, parts[i] ?: "");
		text_putc(&job->key, '\0');
	}
	id = intern(&job->passage_keys, job->key.v, job->key.n);
	if (id == job->passages.n)
		vec_add(&job->passages)->source = *source;
	return id;
}

static void charge(struct charging *job, const struct source_line *source, const struct spot *spot,
		   bool is_own)
{
	const u32 key[] = { passage_of(job, source), source->line };
	const u32 id = intern(&job->line_keys, key, sizeof(key));
	struct annotation *annotation = job->annotation;
	struct sampled_line *line;

	if (id == job->lines.n)
		vec_push(&job->lines,
			 ((struct sampled_line){ .row = { .kind = ROW_SOURCE, .source = *source },
						 .passage = key[0] }));
	line = &job->lines.v[id];
	if (is_own)
		scale_add(&annotation->scale, &line->row.amounts, spot, &annotation->arena);
	if (line->last != spot)
		scale_add(&annotation->scale, &line->row.with_inlined, spot, &annotation->arena);
	line->last = spot;
}

static int order_passages(const struct passage *a, const struct passage *b)
{
	int order = compare(!!a->source.function, !!b->source.function);

	order = order ?: compare(!a->source.file, !b->source.file);
	return order ?: compare(b->heat, a->heat);
}

static int order_lines(const void *left, const void *right, void *context)
{
	const struct passage *passages = ((const struct charging *)context)->passages.v;
	const struct sampled_line *a = left, *b = right;
	int order = order_passages(&passages[a->passage], &passages[b->passage]);

	order = order ?: compare(a->passage, b->passage);
	return order ?: compare(a->row.source.line, b->row.source.line);
}

/* Adds the unsampled lines from @first up to @end, of the file of @near. */
static void add_neighbours(struct annotator *annotator, struct annotation *annotation,
			   const struct source_line *near, u64 first, u64 end)
{
	struct annotated_row row = { .kind = ROW_SOURCE, .source = *near };

	for (u64 number = first; number < min_t(u64, end, UINT32_MAX); number++) {
		row.source.line = number;
		row.text = annotation_text_of(annotator, annotation, &row.source);
		if (row.text)
			vec_push(&annotation->rows, row);
	}
}

static void list_lines(struct annotator *annotator, const struct charging *job, bool with_source)
{
	struct annotation *annotation = job->annotation;
	u64 unlisted = 1;

	for (size_t i = 0; i < job->lines.n; i++) {
		const struct sampled_line *line = &job->lines.v[i];
		const bool is_last = i + 1 == job->lines.n || line[1].passage != line->passage;
		struct annotated_row row = line->row;
		const u64 number = row.source.line;
		const u64 reach = with_source && number && !row.source.function ? NEIGHBOURS : 0;

		if (!i || line[-1].passage != line->passage) {
			vec_push(&annotation->rows,
				 ((struct annotated_row){ .kind = ROW_HEADING,
							  .source = row.source }));
			unlisted = 1;
		}
		add_neighbours(annotator, annotation, &row.source,
			       max(unlisted, number - min(number, reach)), number);
		row.text =
			with_source ? annotation_text_of(annotator, annotation, &row.source) : NULL;
		vec_push(&annotation->rows, row);
		unlisted = min_t(u64, number + 1 + reach,
				 is_last ? UINT32_MAX : line[1].row.source.line);
		add_neighbours(annotator, annotation, &row.source, number + 1, unlisted);
	}
}

void annotate_lines(struct annotator *annotator, struct annotation *annotation, bool with_source)
{
	static const struct source_line unknown;
	const struct hot_function *function = annotation->function;
	struct charging job = { .annotation = annotation };
	bool has_lines = false;

	vec_for_each(spot, &function->spots) {
		const struct source_line *innermost;

		if (!event_columns_have(annotation->scale.columns, spot->event))
			continue;
		innermost = annotation_source_at(annotator, annotation, spot->offset) ?: &unknown;
		has_lines |= innermost != &unknown;
		for (const struct source_line *source = innermost; source; source = source->caller)
			charge(&job, source, spot, source == innermost);
	}
	vec_for_each(line, &job.lines) {
		double *heat = &job.passages.v[line->passage].heat;

		*heat = max(*heat, scale_peak(&annotation->scale, line->row.with_inlined,
					      (struct percent_type){}));
	}
	sort_stable(job.lines.v, job.lines.n, sizeof(*job.lines.v), order_lines, &job);
	list_lines(annotator, &job, with_source);
	if (job.lines.n && !has_lines && !function->frame.symbol->is_plt)
		annotation->problem =
			sources_lack_lines(&annotator->sources, function->frame.at.dso);
	interner_free(&job.passage_keys);
	interner_free(&job.line_keys);
	vec_free(&job.passages);
	vec_free(&job.lines);
	text_free(&job.key);
}
