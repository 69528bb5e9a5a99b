// SPDX-License-Identifier: GPL-2.0
/* hot-functions FILE [COMMAND]: the functions that samples fell in, by a tally. */
#include <inttypes.h>
#include <perfx/libperfx.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct perfx_reader *reader = argc > 1 ? perfx_new() : NULL;
	const struct perfx_row *row;
	int status;

	if (!reader)
		return 2;
	if ((argc == 2 || !perfx_set(reader, "comms", argv[2])) &&
	    !perfx_open_path(reader, argv[1]) && !perfx_tally(reader, "symbol,dso")) {
		while ((row = perfx_next_row(reader))) {
			const char *symbol = perfx_row_key(row, 0), *binary = perfx_row_key(row, 1);

			printf("%8" PRIu64 "  %s  %s (%s)\n", perfx_row_samples(row),
			       perfx_event_name(perfx_row_event(row)), symbol ? symbol : "?",
			       binary ? binary : "?");
		}
	}
	status = perfx_error_kind(reader) != PERFX_OK;
	if (status)
		fprintf(stderr, "%s\n", perfx_error_message(reader));
	perfx_free(reader);
	return status;
}
