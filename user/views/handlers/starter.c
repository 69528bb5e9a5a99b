// SPDX-License-Identifier: GPL-2.0
/* Tells starter.py about the recording's tracepoints. */
#include "base/embed.h"
#include "trace/fields.h"
#include "trace/printer.h"
#include "views/handlers/parts.h"

EMBED(handlers_starter, "user/views/handlers/starter.py");

struct spelling {
	const char *field, *function;
};

static void find_spelling(void *context, const struct trace_names *names)
{
	struct spelling *spelling = context;

	if (!strcmp(names->field, spelling->field) && (names->delimiter || !names->are_flags))
		spelling->function = names->are_flags ? "flag_str" : "symbol_str";
}

static struct object *py_fields(const struct event *event)
{
	struct object *list = py_list();
	size_t count;
	const struct trace_field *fields = trace_fields(event, &count);

	for (const struct trace_field *field = fields; field < fields + count; field++) {
		struct spelling spelling = { field->name, "" };

		if (field->kind == TRACE_FIELD_NUMBER)
			trace_for_each_names(event, find_spelling, &spelling);
		py_append(list, py_build("(Ns)", py_text(field->name, strlen(field->name)),
					 spelling.function));
	}
	return list;
}

int text_starting_script(struct text *out, struct stream *stream, struct error *err)
{
	struct object *module, *events, *script;
	struct text name = {};

	stream_read_header(stream, &(struct consumer){ .kernel = KERNEL_AS_RECORDED });
	module = python_start("_perfx_starter", handlers_starter, err);
	if (!module)
		return -1;
	events = py_list();
	vec_for_each(event, &stream->rec.events.list) {
		name.n = 0;
		if (text_tracepoint_name(&name, *event, "__"))
			py_append(events,
				  py_build("(NN)", py_text(name.v, name.n), py_fields(*event)));
	}
	script = py_made(python.PyObject_CallMethod(module, "script", "(N)", events));
	text_puts(out, python.PyBytes_AsString(script));
	text_free(&name);
	py_drop(script);
	python.Py_FinalizeEx();
	return 0;
}
