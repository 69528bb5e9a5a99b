// SPDX-License-Identifier: GPL-2.0
#include "capture/capture.h"
#include "cmd/message.h"
#include "cmd/options.h"
#include "cmd/record.h"

#define MEGABYTE	 (1024.0 * 1024.0)
#define RING_GROWTH_HINT 8

static void report_totals(const struct capture_request *request,
			  const struct capture_outcome *outcome)
{
	struct text line = {};

	text_printf(&line, "wrote %.3f MB to %s: %llu samples, %llu lost",
		    (double)outcome->bytes / MEGABYTE,
		    strcmp(request->output, "-") ? request->output : "standard output",
		    outcome->samples, outcome->loss.samples);
	if (outcome->packed_bytes)
		text_printf(&line, ", compressed %.1f times",
			    (double)outcome->plain_bytes / (double)outcome->packed_bytes);
	message("%s", text_string(&line));
	text_free(&line);
}

static void report_loss(const struct capture_request *request,
			const struct capture_outcome *outcome)
{
	const struct channel_loss *loss = &outcome->loss;

	if (loss->failed_rings)
		message("lost %llu samples and %llu other records, mostly for want of those rings",
			loss->samples, loss->sideband);
	else if (loss->samples && request->overwrite)
		message("lost %llu samples while the rings were paused for saving", loss->samples);
	else if (loss->samples)
		message("lost %llu of %llu samples to full rings; to lose fewer, enlarge them (-m %u), "
			"or sample less often (-F, -c)",
			loss->samples, loss->samples + outcome->samples,
			min_t(u32, outcome->ring_pages * RING_GROWTH_HINT, PERFX_MAX_RING_PAGES));
	if (loss->sideband && !loss->failed_rings)
		message("lost %llu other records, so names, maps or switches may be missing; "
			"enlarge the rings with -m",
			loss->sideband);
	if (outcome->throttles)
		message("the kernel throttled sampling %llu times, so samples are missing; "
			"sample less often (-F, -c), or raise kernel.perf_event_max_sample_rate",
			outcome->throttles);
}

static int run(struct record_options *options)
{
	struct capture_outcome outcome = {};
	struct error err = {};

	if (capture_run(&options->request, &outcome, &err)) {
		message_error(NULL, &err);
		return EXIT_UNUSABLE;
	}
	if (!options->quiet) {
		report_totals(&options->request, &outcome);
		report_loss(&options->request, &outcome);
	}
	return outcome.command_status;
}

int main(int argc, char **argv)
{
	struct record_options options;
	int status;

	on_out_of_memory(exit_out_of_memory);
	record_options_parse(&options, argc, argv);
	status = options.list ? record_list(options.request.command) : run(&options);
	record_options_free(&options);
	return status;
}
