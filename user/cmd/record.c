// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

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

	text_printf(&line, "wrote %.3f MB to %s%s: %llu samples, %llu lost",
		    (double)outcome->bytes / MEGABYTE,
		    strcmp(request->output, "-") ? request->output : "standard output",
		    request->stamps_name ? ".*" : "", outcome->samples, outcome->loss.samples);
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

/* Programs look for these lines. */
static void report_totals_as_perf(const struct capture_request *request,
				  const struct capture_outcome *outcome)
{
	fprintf(stderr, "[ perf record: Woken up %llu times to write data ]\n", outcome->wakeups);
	fprintf(stderr, "[ perf record: Captured and wrote %.3f MB %s%s (%llu samples) ]\n",
		(double)outcome->bytes / MEGABYTE, request->output,
		request->stamps_name ? ".<timestamp>" : "", outcome->samples);
}

static void report_file_as_perf(const char *path)
{
	fprintf(stderr, "[ perf record: Dump %s ]\n", path);
}

static void report_file(const char *path)
{
	message("wrote %s", path);
}

static int run(struct record_options *options, bool as_perf)
{
	struct capture_outcome outcome = {};
	struct error err = {};

	if (!options->quiet)
		options->request.on_stamped = as_perf ? report_file_as_perf : report_file;
	if (capture_run(&options->request, &outcome, &err)) {
		message_error(NULL, &err);
		return EXIT_UNUSABLE;
	}
	if (!options->quiet) {
		(as_perf ? report_totals_as_perf : report_totals)(&options->request, &outcome);
		report_loss(&options->request, &outcome);
	}
	return outcome.command_status;
}

int record_run(const struct record_manner *manner, int argc, char **argv)
{
	struct record_options options;
	int status = EXIT_COMPLETE;

	on_out_of_memory(exit_out_of_memory);
	record_options_parse(&options, manner, argc, argv);
	if (options.list)
		status = record_list(options.request.command);
	else if (!options.dry_run)
		status = run(&options, manner->as_perf);
	record_options_free(&options);
	return status;
}
