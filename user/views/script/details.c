// SPDX-License-Identifier: GPL-2.0
#include "views/script/details.h"

#include "symbols/provenance.h"
#include "symbols/srcline.h"

const struct sampled_instruction *details_instruction(struct details *details,
						      const struct sample *sample)
{
	const struct location at = locate_sample(sample);
	const struct sampled_instruction *found;

	if (!details->decoder && !error_is_set(&details->no_decoder))
		details->decoder = decoder_new(details->symbols, false, &details->no_decoder);
	found = details->decoder ? decoder_fetch(details->decoder, &at) : NULL;
	return found && found->size ? found : NULL;
}

const char *details_source(struct details *details, const struct sample *sample, u32 *line)
{
	const struct location at = locate_sample(sample);
	const struct source_line *source = describe(details->symbols, &at, DESCRIBE_LINE).source;

	return intern_source_path(&details->paths, source, line);
}

const struct build_id *details_build_id(const struct details *details, const struct dso *dso)
{
	const struct image *code;

	if (dso->build_id.size)
		return &dso->build_id;
	code = symbols_provenance(details->symbols, dso)->code;
	return code ? &code->build_id : &dso->build_id;
}

const char *details_binary(const struct details *details, const struct dso *dso, bool kernel_path)
{
	if (kernel_path && dso_is_kernel_space(dso))
		return symbols_long_name(details->symbols, dso);
	return dso_script_name(dso);
}

void details_free(struct details *details)
{
	decoder_free(details->decoder);
	source_files_free(&details->sources);
	interner_free(&details->paths);
}

bool event_is_branch_trace(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return attr->type == PERF_TYPE_HARDWARE && attr->sample_period == 1 &&
	       (attr->config & PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

bool event_has_code_address(const struct event *event)
{
	const u64 config = event->attr.config;

	if (event->attr.type != PERF_TYPE_SOFTWARE)
		return event_is_branch_trace(event);
	return config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
	       config == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
}

void text_register_values(struct text *out, const struct register_names *names,
			  const struct sample_regs *regs)
{
	const u64 *value = regs->values;

	for (u64 mask = regs->mask; mask; mask &= mask - 1) {
		text_pad(out, names->of[__builtin_ctzll(mask)], 5);
		text_puts(out, ":0x");
		text_hex(out, *value++, 0);
		text_putc(out, ' ');
	}
}
