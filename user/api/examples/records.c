// SPDX-License-Identifier: GPL-2.0
/* records <FILE: the header and the records of standard input, which may be a pipe. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <perfx/libperfx.h>
#include <stdio.h>
#include <unistd.h>

static void print_all(struct perfx_reader *reader)
{
	const struct perfx_record *record;
	const struct perfx_event *event;
	const char *name;

	for (size_t i = 0; (name = perfx_feature_name(reader, i)); i++) {
		if (perfx_feature_text(reader, name))
			printf("%s: %s\n", name, perfx_feature_text(reader, name));
	}
	for (size_t i = 0; (event = perfx_event_at(reader, i)); i++)
		printf("event: %s\n", perfx_event_name(event));
	while ((record = perfx_next_record(reader)))
		printf("%#" PRIx64 ": %s, %u bytes\n", perfx_record_offset(record),
		       perfx_record_name(record), perfx_record_header(record)->size);
}

int main(void)
{
	struct perfx_reader *reader = perfx_new();
	int status;

	if (!reader)
		return 2;
	if (!perfx_open_fd(reader, STDIN_FILENO))
		print_all(reader);
	status = perfx_error_kind(reader) != PERFX_OK;
	if (perfx_error_offset(reader) != PERFX_ABSENT)
		fprintf(stderr, "offset %#" PRIx64 ": ", perfx_error_offset(reader));
	if (status)
		fprintf(stderr, "%s\n", perfx_error_message(reader));
	perfx_free(reader);
	return status;
}
