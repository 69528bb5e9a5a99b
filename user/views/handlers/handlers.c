// SPDX-License-Identifier: GPL-2.0
/* A script's life, and which of its handlers gets what. */
#include "base/embed.h"
#include "views/handlers/parts.h"

EMBED(handlers_prelude, "user/views/handlers/prelude.py");

static void resume(struct handlers *h)
{
	if (unlikely(h->paused))
		python.PyEval_RestoreThread(h->paused);
	h->paused = NULL;
}

/* The prelude tells of the exception, and says which status it stands for. */
static void settle_exception(struct handlers *h)
{
	struct object *type, *value, *trace, *status;

	python.PyErr_Fetch(&type, &value, &trace);
	python.PyErr_NormalizeException(&type, &value, &trace);
	status = python.PyObject_CallMethod(h->prelude, "status_after", "NN", value,
					    trace ?: py_none());
	if (!status)
		python.PyErr_Print();
	h->status = h->status ?: status ? (int)python.PyLong_AsLong(status) : 1;
	h->has_ended = true;
	py_drop(status);
	py_drop(type);
}

static void take_result(struct handlers *h, struct object *result)
{
	if (unlikely(!result))
		settle_exception(h);
	py_drop(result);
}

struct object *handler_named(const struct handlers *h, struct object *name)
{
	struct object *handler = python.PyDict_GetItem(h->globals, name);

	return handler && python.PyCallable_Check(handler) ? handler : NULL;
}

void handler_call(struct handlers *h, struct object *handler, struct object *arguments)
{
	if (handler && !h->has_ended) {
		take_result(h, python.PyObject_CallObject(py_hold(handler), arguments));
		py_drop(handler);
	}
	py_drop(arguments);
}

static void run_script(struct handlers *h)
{
	struct object *words = py_build("[y]", h->options.path);

	for (char *const *word = h->options.words; *word; word++)
		py_append(words, py_bytes(*word, strlen(*word)));
	take_result(h, python.PyObject_CallMethod(h->prelude, "run", "(N)", words));
	call_handler(h, "trace_begin", "()");
}

struct handlers *handlers_start(struct stream *stream, const struct handler_options *options,
				struct error *err)
{
	struct object *prelude = python_start("_perfx_prelude", handlers_prelude, err);
	struct handlers *h;

	if (!prelude)
		return NULL;
	h = xcalloc(1, sizeof(*h));
	h->stream = stream;
	h->options = *options;
	h->prelude = prelude;
	h->details.symbols = stream->symbols;
	h->globals = python.PyModule_GetDict(py_made(python.PyImport_AddModule("__main__")));
	h->context = python.PyDict_GetItem(python.PyModule_GetDict(prelude), KEY("CONTEXT"));
	h->dicts_have_versions = python.PyObject_IsTrue(
		python.PyDict_GetItem(python.PyModule_GetDict(prelude), KEY("HAS_VERSIONS")));
	context_offer(h);
	run_script(h);
	if (!h->has_ended)
		tables_begin(h);
	return h;
}

bool handlers_have_ended(const struct handlers *h)
{
	return h->has_ended;
}

void handlers_sample(struct handlers *h, const struct sample *sample)
{
	resume(h);
	h->sample = sample;
	if (objects_of(h, sample->record->event)->handler_name)
		handle_tracepoint(h, sample);
	else if (h->tables)
		tables_sample(h, sample);
	else if (handler_named(h, KEY("process_event")))
		call_handler(h, "process_event", "(N)",
			     py_sample(h, sample, py_callchain(h, sample)));
	h->sample = NULL;
}

static void take_switch(struct handlers *h, const struct record *record)
{
	const struct switch_cpu_wide_record other = switch_partner(record);
	const bool out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

	if (filter_skips_cpu(h->stream->filter, record->cpu))
		return;
	if (h->tables)
		tables_switch(h, record);
	else
		call_handler(h, "context_switch", "(KiiiiiiNNii)", record->time, record->cpu,
			     record->pid, record->tid, other.next_prev_pid, other.next_prev_tid,
			     HOST_KERNEL_PID, py_bool(out),
			     py_bool(out && (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)),
			     0, -1);
}

static void take_throttle(struct handlers *h, const struct record *record)
{
	const struct throttle_record *body = (const void *)record->stored.header;
	struct object *name =
		record->type == PERF_RECORD_THROTTLE ? KEY("throttle") : KEY("unthrottle");

	handler_call(h, handler_named(h, name),
		     py_build("(KKKiii)", body->time, body->id, body->stream_id, record->cpu,
			      record->pid, record->tid));
}

void handlers_record(struct handlers *h, const struct record *record)
{
	resume(h);
	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		take_switch(h, record);
	else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		take_throttle(h, record);
	else if (h->tables)
		tables_follow(h, record);
}

void handlers_counts(struct handlers *h, const struct count_round *round)
{
	resume(h);
	vec_for_each(row, &round->rows) {
		struct object *name;

		h->scratch.n = 0;
		text_printf(&h->scratch, "stat__%s", event_name(row->event));
		for (char *at = h->scratch.v; at < h->scratch.v + h->scratch.n; at++)
			*at = *at == ':' ? '_' : *at;
		name = py_text(h->scratch.v, h->scratch.n);
		handler_call(h, handler_named(h, name),
			     py_build("(iiKKKK)", row->cpu, row->tid, round->time, row->value,
				      row->enabled, row->running));
		py_drop(name);
	}
	call_handler(h, "stat__interval", "(K)", round->time);
}

static void flush(struct handlers *h)
{
	resume(h);
	take_result(h, python.PyObject_CallMethod(h->prelude, "flush", NULL));
}

void handlers_pause(struct handlers *h)
{
	if (h->paused)
		return;
	flush(h);
	h->paused = python.PyEval_SaveThread();
}

int handlers_finish(struct handlers *h, bool is_read)
{
	int status;

	resume(h);
	if (is_read)
		call_handler(h, "trace_end", "()");
	flush(h);
	/* A handler keeps the script's variables alive, and with them its files unwritten. */
	vec_for_each(objects, &h->events)
		py_drop(objects->handler);
	status = python.Py_FinalizeEx() ? h->status ?: 1 : h->status;
	tables_free(h->tables);
	details_free(&h->details);
	vec_free(&h->events);
	table_free(&h->names);
	table_free(&h->build_ids);
	table_free(&h->symbols);
	free(h->calls);
	vec_free(&h->chain);
	text_free(&h->scratch);
	text_free(&h->escaped);
	free(h);
	return status;
}
