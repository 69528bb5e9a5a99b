// SPDX-License-Identifier: GPL-2.0
#include "views/script/accesses.h"

#include "format/cpu-names.h"

#define UNKNOWN "???"

struct lister {
	struct symbols *symbols;
	struct sink *out;
	const struct access_options *options;
};

static void put_access(const struct lister *lister, const struct sample *sample)
{
	const struct location at = locate_sample(sample);
	const char *name = describe(lister->symbols, &at, 0).name,
		   *gap = lister->options->separator;
	const struct record *record = sample->record;
	struct text *text = &lister->out->text;

	if (!name && lister->options->hide_unresolved)
		return;
	text_printf(text, "%d%s%d%s0x%llx%s0x%llx%s", record->pid, gap, record->tid, gap,
		    record->ip, gap, record->addr, gap);
	if (lister->options->physical)
		text_printf(text, "0x%016llx%s", record->tail.phys_addr, gap);
	if (lister->options->page_size) {
		text_page_size(text, record->tail.data_page_size);
		text_puts(text, gap);
	}
	text_printf(text, "%llu%s0x%llx%s", weights_of(record).total, gap, record->tail.data_src,
		    gap);
	sink_put_name(lister->out, text,
		      at.dso ? symbols_long_name(lister->symbols, at.dso) : UNKNOWN);
	text_putc(text, ':');
	sink_put_name(lister->out, text, name ?: UNKNOWN);
	text_putc(text, '\n');
}

static bool take_samples(void *context, const struct sample *samples, size_t count)
{
	const struct lister *lister = context;

	for (size_t i = 0; i < count; i++)
		put_access(lister, &samples[i]);
	return sink_drain(lister->out);
}

void print_accesses(struct stream *stream, struct sink *out, const struct access_options *options)
{
	struct lister lister = { stream->symbols, out, options };

	text_printf(&out->text, "# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
		    options->physical ? "PHYS ADDR, " : "",
		    options->page_size ? "DATA PAGE SIZE, " : "");
	stream_run(stream, &(struct consumer){ &lister, .samples = take_samples,
					       .drops = FILTERED_ANYHOW });
}
