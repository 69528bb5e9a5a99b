// SPDX-License-Identifier: GPL-2.0
/* stacks FILE: a line for each sample, with its callers. */
#include <inttypes.h>
#include <perfx/libperfx.h>
#include <stdio.h>

static void print_frame(const struct perfx_frame *frame)
{
	const char *symbol = perfx_frame_symbol(frame, NULL);

	if (symbol)
		printf(";%s", symbol);
	else
		printf(";%#" PRIx64, perfx_frame_address(frame));
}

static void print_samples(struct perfx_reader *reader)
{
	const struct perfx_sample *sample;

	while ((sample = perfx_next_sample(reader))) {
		size_t depth;
		const struct perfx_frame *const *stack = perfx_stack(reader, sample, &depth);

		if (!stack)
			return;
		fputs(perfx_sample_text(sample, PERFX_COMM), stdout);
		if (!depth)
			print_frame(perfx_sample_frame(sample));
		while (depth)
			print_frame(stack[--depth]);
		printf(" %" PRIu64 "\n", perfx_sample_number(sample, PERFX_PERIOD));
	}
}

int main(int argc, char **argv)
{
	struct perfx_reader *reader = argc == 2 ? perfx_new() : NULL;
	int status;

	if (!reader)
		return 2;
	if (!perfx_open_path(reader, argv[1]))
		print_samples(reader);
	status = perfx_error_kind(reader) != PERFX_OK;
	if (status)
		fprintf(stderr, "%s\n", perfx_error_message(reader));
	/* Lost records are no error, but the user should hear of them. */
	for (size_t i = 0; !status && perfx_notice(reader, i); i++)
		fprintf(stderr, "%s\n", perfx_notice(reader, i));
	perfx_free(reader);
	return status;
}
