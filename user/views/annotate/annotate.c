// SPDX-License-Identifier: GPL-2.0
/* Which functions are shown, and the words for those that cannot be. */
#include "base/json.h"
#include "diagnose/causes.h"
#include "format/event-choice.h"
#include "views/annotate/parts.h"

#define SUGGESTIONS    3
#define CAUSES_TOLD    5
#define SUGGESTION_MAX 200

struct job {
	struct annotate_printer printer;
	struct stream *stream;
	struct hot_code hot;
	struct interner told; /* a line of a notice each */
	struct table refused; /* the binaries that one of those is about */
	size_t wanted, shown;
};

bool function_is_called(const struct hot_function *function, const char *name)
{
	const char *shown = function->frame.name;

	if (!name || !strcmp(function->frame.symbol->raw_name, name))
		return true;
	return starts_with(shown, name) && strchr("(", shown[strlen(name)]);
}

int fail_no_function(const struct hot_code *hot, const char *name, struct error *err)
{
	size_t suggested = 0;

	if (!name)
		return fail(err, "no sample is in a function that has a name");
	error_set(err, "no sample is in a function called '%.*s'", SUGGESTION_MAX, name);
	vec_for_each(function, &hot->functions) {
		const char *other = (*function)->frame.name;

		if (suggested < SUGGESTIONS && strcasestr(other, name) && strcmp(other, name) != 0)
			error_append(err, "%s '%.*s'", suggested++ ? "," : "; there is",
				     SUGGESTION_MAX, other);
	}
	error_append(err, "; 'perfx-read report --no-children' lists those that have samples");
	return -1;
}

/* Takes over @line. */
static void tell(struct job *job, char *line)
{
	intern_string(&job->told, line);
	free(line);
}

static void tell_refusal(struct job *job, const struct frame *frame, const struct error *err)
{
	const struct dso *owner = frame->at.dso->host ?: frame->at.dso;

	if (!table_put(&job->refused, (uintptr_t)owner->name, job))
		tell(job, xasprintf("cannot annotate %s in %s: %s", frame->name,
				    frame->at.dso->short_name, err->text));
}

static void show(struct job *job, const struct ranked_function *ranked)
{
	const struct annotate_printer *p = &job->printer;
	const struct annotate_style *style = &p->options->style;
	struct annotation code = { ranked->function, .scale = ranked->scale }, lines = code;
	struct error err = {};
	const bool has_code = !style->by_line &&
			      !annotate_instructions(p->annotator, &code, style->with_source, &err);

	if (style->by_line || p->options->form == FORM_JSON)
		annotate_lines(p->annotator, &lines, style->with_source);
	if (p->options->form == FORM_JSON)
		json_annotation(p, has_code ? &code : NULL, error_is_set(&err) ? err.text : NULL,
				&lines);
	else if (style->by_line)
		print_lines(p, &lines);
	else if (has_code)
		print_instructions(p, &code);
	if (error_is_set(&err))
		tell_refusal(job, &ranked->function->frame, &err);
	job->shown += !error_is_set(&err);
	annotation_free(&code);
	annotation_free(&lines);
}

static bool is_wanted(const struct annotate_options *options, const struct ranked_function *ranked)
{
	const struct scale *scale = &ranked->scale;

	if (options->symbol)
		return function_is_called(ranked->function, options->symbol);
	return (float)scale_percent(scale, scale->local, 0,
				    (struct percent_type){ .global = true }) >=
	       options->percent_limit;
}

static struct totals totals_of(const struct job *job, const struct event *event)
{
	return event->index < job->hot.totals.n ? job->hot.totals.v[event->index] :
						  (struct totals){};
}

static void show_events(struct job *job, struct event *const *events, size_t count)
{
	const struct annotate_options *options = job->printer.options;
	struct title *title = &job->printer.title;
	struct event_columns columns = {};
	struct ranking ranking = {};
	struct arena arena = {};
	bool is_meant = false;

	*title = (struct title){ *events, .is_grouped = count > 1, .is_plural = count > 1 };
	for (size_t i = 0; i < count; i++) {
		is_meant |= event_is_meant(&job->stream->rec.events, events[i], options->event);
		totals_add(&title->sum, totals_of(job, events[i]));
		if (options->skip_empty && !totals_of(job, events[i]).count)
			continue;
		event_columns_add(&columns, events[i]);
		vec_push(&title->shown, events[i]);
	}
	if (is_meant && title->sum.count)
		hot_code_rank(&job->hot, &columns, &ranking, &arena);
	vec_for_each(ranked, &ranking) {
		if (job->printer.out->errnum || !is_wanted(options, ranked))
			continue;
		job->wanted++;
		show(job, ranked);
	}
	vec_free(&ranking);
	vec_free(&title->shown);
	event_columns_free(&columns);
	arena_free(&arena);
}

/* The members of a group follow their leader. */
static void show_all(struct job *job)
{
	const struct annotate_options *options = job->printer.options;
	const struct events *events = &job->stream->rec.events;
	bool forced = options->force_group;

	vec_for_each(event, &events->list)
		forced &= (*event)->members <= 1;
	for (size_t first = 0, end; first < events->list.n; first = end) {
		struct event *const *list = events->list.v;

		for (end = first + 1; end < events->list.n; end++) {
			if (!forced && !(options->group && list[end]->leader == list[first]))
				break;
		}
		show_events(job, list + first, end - first);
	}
}

static int by_unnamed(const void *a, const void *b, void *context __maybe_unused)
{
	return compare(((const struct binary_samples *)b)->unnamed,
		       ((const struct binary_samples *)a)->unnamed);
}

/* What has no name is no function to annotate. Most often its binary is missing. */
static void tell_unnamed(struct job *job)
{
	struct binary_samples *all = job->hot.binaries.v;
	size_t count = 0;

	sort_stable(all, job->hot.binaries.n, sizeof(*all), by_unnamed, NULL);
	vec_for_each(binary, &job->hot.binaries) {
		struct text cause = {};
		const char *remedy;

		if (!binary->dso || binary->unnamed * 2 <= binary->all)
			continue;
		if (count++ == CAUSES_TOLD) {
			tell(job,
			     xstrdup("more binaries lack names; 'perfx-read explain' lists them"));
			return;
		}
		remedy = describe_cause(job->stream->symbols, binary->dso, &cause);
		tell(job, xasprintf("cannot annotate %llu samples in %s: %s; remedy: %s",
				    binary->unnamed, binary->dso->short_name, text_string(&cause),
				    remedy));
		text_free(&cause);
	}
}

static void tell_all(struct job *job)
{
	const struct annotate_options *options = job->printer.options;

	if (!options->symbol || !job->wanted)
		tell_unnamed(job);
	if (!options->symbol && !job->wanted && (job->hot.functions.n || !job->hot.totals.n))
		tell(job, xstrdup("no samples are left to annotate"));
	vec_for_each(line, &job->told.items)
		options->notice(line->key);
	sources_notices(&job->printer.annotator->sources, options->notice);
}

static int conclude(struct job *job, struct error *err)
{
	const struct annotate_options *options = job->printer.options;

	if (options->notice)
		tell_all(job);
	if (job->wanted && !job->shown)
		return fail(err, "%s could be annotated",
			    options->symbol ? "no function of that name" : "no function");
	if (!job->wanted && (options->symbol || (job->hot.totals.n && !job->hot.functions.n)))
		return fail_no_function(&job->hot, options->symbol, err);
	return 0;
}

int print_annotations(struct sink *out, const struct tally *tally, struct annotator *annotator,
		      const struct annotate_options *options, struct error *err)
{
	struct job job = { { out, &out->text, annotator, .options = options },
			   .stream = tally->stream };
	int ret = 0;

	vec_for_each(row, &tally->rows)
		hot_code_add(&job.hot, tally, *row);
	hot_code_sort(&job.hot);
	if (options->form == FORM_JSON) {
		json_open(&out->text, NULL, '{');
		json_u64(&out->text, "lost_samples", tally->stream->lost_samples);
		json_open(&out->text, "functions", '[');
	}
	show_all(&job);
	if (options->form == FORM_JSON)
		text_puts(&out->text, "]}\n");
	if (sink_flush(out))
		ret = conclude(&job, err);
	hot_code_free(&job.hot);
	interner_free(&job.told);
	table_free(&job.refused);
	return ret;
}
