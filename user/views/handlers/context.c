// SPDX-License-Identifier: GPL-2.0
/* What a handler can ask about its sample, through the module perf_trace_context. */
#include "trace/fields.h"
#include "views/handlers/parts.h"

static struct handlers *asked;

static struct object *common_field(struct object *module __maybe_unused, struct object *argument)
{
	const struct record *record = asked->sample ? asked->sample->record : NULL;
	const char *name = python.PyBytes_AsString(argument);

	if (!name)
		return NULL;
	return py_s64(
		record ? (s64)trace_field_number(trace_field_find(record->event, name), record) :
			 0);
}

static struct object *instruction(struct object *module __maybe_unused,
				  struct object *nothing __maybe_unused)
{
	const struct sampled_instruction *found =
		asked->sample ? details_instruction(&asked->details, asked->sample) : NULL;

	return found ? py_bytes(found->bytes, found->size) : py_none();
}

static struct object *name_or_none(const char *name)
{
	return name ? py_name(asked, name, strlen(name)) : py_none();
}

static struct object *source(struct object *module __maybe_unused,
			     struct object *nothing __maybe_unused)
{
	u32 line = 0;
	const char *path =
		asked->sample ? details_source(&asked->details, asked->sample, &line) : NULL;
	const char *text =
		path ? source_file_line(source_files_get(&asked->details.sources, path), line) :
		       NULL;

	return py_build("(NIN)", name_or_none(path), line,
			text ? py_text(text, strlen(text)) : py_none());
}

void context_offer(struct handlers *h)
{
	static const struct python_method methods[] = {
		{ "common_field", common_field, .flags = PY_METHOD_OF_ONE_ARGUMENT },
		{ "instruction", instruction, .flags = PY_METHOD_WITHOUT_ARGUMENTS },
		{ "source", source, .flags = PY_METHOD_WITHOUT_ARGUMENTS },
		{},
	};

	asked = h;
	if (python.PyModule_AddFunctions(h->prelude, methods))
		out_of_memory();
}
