// SPDX-License-Identifier: GPL-2.0
/* loop FILE: asks libperfx for what a report shows of each sample, and prints how many have it. */
#include <inttypes.h>
#include <perfx/libperfx.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	uint64_t samples = 0, period = 0, named = 0;
	struct perfx_reader *reader = perfx_new();
	const struct perfx_sample *sample;
	int status;

	if (argc != 2 || !reader || perfx_open_path(reader, argv[1]))
		return 1;
	while ((sample = perfx_next_sample(reader))) {
		const struct perfx_frame *frame = perfx_sample_frame(sample);

		samples++;
		period += perfx_sample_number(sample, PERFX_PERIOD);
		named += perfx_sample_text(sample, PERFX_COMM) && perfx_frame_binary(frame, NULL) &&
			 perfx_frame_symbol(frame, NULL);
	}
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", samples, named, period);
	status = perfx_error_kind(reader);
	perfx_free(reader);
	return status;
}
