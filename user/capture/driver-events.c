// SPDX-License-Identifier: GPL-2.0
/* Turns the schemas of drivers' events into the text that describes a tracepoint. */
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/syntax.h"
#include "capture/tracepoints.h"
#include "uapi/perfx_flight.h"

static void describe_field(struct text *out, const struct perfx_driver_field *field)
{
	bool is_signed = field->type == PERFX_FIELD_SIGNED;

	if (field->type == PERFX_FIELD_STRING)
		text_printf(out, "\tfield:char %s", field->name);
	else
		text_printf(out, "\tfield:%c%d %s", is_signed ? 's' : 'u', field->size * 8,
			    field->name);
	if (field->count > 1 || field->type == PERFX_FIELD_STRING)
		text_printf(out, "[%d]", field->count);
	text_printf(out, ";\toffset:%d;\tsize:%d;\tsigned:%d;\n", field->offset,
		    field->size * field->count, is_signed);
}

/* Readers load fields without their sign, so it is the conversion's length that restores it. */
static void describe_number(struct text *format, const struct perfx_driver_field *field)
{
	static const char *const lengths[] = { [1] = "hh", [2] = "h", [4] = "", [8] = "ll" };

	if (field->type == PERFX_FIELD_HEX)
		text_printf(format, "0x%%%sx", lengths[field->size]);
	else
		text_printf(format, "%%%s%c", lengths[field->size],
			    field->type == PERFX_FIELD_SIGNED ? 'd' : 'u');
}

static void describe_value(struct text *format, struct text *arguments,
			   const struct perfx_driver_field *field)
{
	text_printf(format, "%s%s=", format->n ? " " : "", field->name);
	if (field->type == PERFX_FIELD_STRING || field->count == 1) {
		text_printf(arguments, ", REC->%s", field->name);
		if (field->type == PERFX_FIELD_STRING)
			text_puts(format, "%s");
		else
			describe_number(format, field);
		return;
	}
	/* Element by element, since __print_array() knows neither signs nor bases. */
	for (int i = 0; i < field->count; i++) {
		text_putc(format, i ? ',' : '{');
		describe_number(format, field);
		text_printf(arguments, ", REC->%s[%d]", field->name, i);
	}
	text_putc(format, '}');
}

static void describe(struct text *out, const struct perfx_driver_schema *schema)
{
	struct text format = {}, arguments = {};

	text_printf(out, "name: %s\nID: %u\nformat:\n" PERFX_COMMON_FIELDS "\n", schema->name,
		    schema->id);
	for (u32 i = 0; i < schema->nr_fields; i++) {
		describe_field(out, &schema->fields[i]);
		describe_value(&format, &arguments, &schema->fields[i]);
	}
	text_printf(out, "\nprint fmt: \"%s\"%s\n", text_string(&format), text_string(&arguments));
	text_free(&format);
	text_free(&arguments);
}

struct capture_event *driver_event_add(struct capture_events *events,
				       const struct perfx_driver_schema *schema)
{
	struct capture_event *event =
		capture_events_add(events, xasprintf("%s:%s", schema->system, schema->name),
				   PERF_TYPE_TRACEPOINT, schema->id);

	event->is_driver = true;
	event->system = xstrdup(schema->system);
	describe(&event->format, schema);
	return event;
}

void driver_events_find(struct capture_events *events, const char *system, const char *name)
{
	int fd = open(PERFX_DEVICE, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	for (u32 id = 0;;) {
		struct perfx_driver_schema schema = { .size = sizeof(schema), .id = id };

		if (ioctl(fd, PERFX_IOC_GET_DRIVER_EVENT, &schema))
			break;
		id = schema.id + 1;
		if (!fnmatch(system, schema.system, 0) && !fnmatch(name, schema.name, 0))
			driver_event_add(events, &schema);
	}
	close(fd);
}
