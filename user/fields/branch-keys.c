// SPDX-License-Identifier: GPL-2.0
/* The keys of the branches in a branch stack. */
#include "base/json.h"
#include "fields/frame.h"
#include "fields/table.h"

#define IPC_TITLE "IPC   [IPC Coverage]"

enum prediction {
	PREDICTED = 1 << 0,
	MISPREDICTED = 1 << 1,
};

static union value prediction_of_hit(struct extractor *with __maybe_unused, struct cell cell)
{
	const struct branch *taken = cell.hit->branch->taken;

	return (union value){ .number = taken->mispredicted * MISPREDICTED |
					taken->predicted * PREDICTED };
}

static void prediction_text(struct text *out, struct cell cell, int width)
{
	text_fit(out,
		 cell.value.number & PREDICTED ? "N" :
		 cell.value.number	       ? "Y" :
						 "N/A",
		 -width);
}

static void prediction_json(struct text *out, struct cell cell)
{
	json_bool(out, cell.field->name, cell.value.number & MISPREDICTED);
}

static union value in_tx_of_hit(struct extractor *with __maybe_unused, struct cell cell)
{
	return (union value){ .number = cell.hit->branch->taken->in_transaction };
}

static union value abort_of_hit(struct extractor *with __maybe_unused, struct cell cell)
{
	return (union value){ .number = cell.hit->branch->taken->aborted };
}

/* The field's ->data is the letter for a flag that is set. */
static void flag_text(struct text *out, struct cell cell, int width)
{
	text_pad(out, cell.value.number ? cell.field->data : ".", -width);
}

static void flag_json(struct text *out, struct cell cell)
{
	json_bool(out, cell.field->name, cell.value.number);
}

static union value cycles_of_hit(struct extractor *with __maybe_unused, struct cell cell)
{
	return (union value){ .number = cell.hit->branch->taken->cycles };
}

static void cycles_text(struct text *out, struct cell cell, int width)
{
	if (cell.value.number)
		text_s64(out, (s16)cell.value.number, -width);
	else
		text_pad(out, "-", -width);
}

static size_t ipc_measure(struct cell cell __maybe_unused)
{
	return 0;
}

/* With cycle counts perf works this out from a disassembly, which we do not make. */
static void ipc_text(struct text *out, struct cell cell, int width)
{
	const struct described_branch *branch = cell.hit->branch;

	if (cell.field->needs & NEEDS_BRANCH)
		text_pad(out, branch->to.name && !branch->taken->cycles ? "0.00  [  0.0%]" : "-",
			 -width);
	else
		text_pad(out, "-      -", -width);
}

static void ipc_json(struct text *out __maybe_unused, struct cell cell __maybe_unused)
{
}

static int address_identify(struct cell a, struct cell b)
{
	return compare_names(frame_dso_name(frame_of(b), b.style), frame_dso_name(frame_of(a), a.style)) ?:
		       compare(a.value.number, b.value.number);
}

/* perf makes room for an address, but for no name. */
static size_t address_measure(struct cell cell)
{
	return frame_of(cell)->name ? 0 : LEVEL_WIDTH + ADDRESS_WIDTH;
}

/* The level is the sample's, as in perf. */
static void address_text(struct text *out, struct cell cell, int width)
{
	const struct frame *frame = frame_of(cell);

	frame_text(out, frame,
		   (struct frame_look){ .address = frame->at.offset,
					.level = location_level(&cell.hit->frame.at) },
		   width);
	if (frame->symbol && !frame->symbol->is_variable && frame_symbol_offset(frame))
		text_printf(out, "+0x%llx", frame_symbol_offset(frame));
}

#define ADDRESS_KEY                                                                          \
	.kind = FIELD_NUMBER, .needs = NEEDS_BRANCH, .of_hit = address_of_hit,               \
	.identify = address_identify, .order = address_identify, .measure = address_measure, \
	.text = address_text, .json = address_json
#define IPC_KEY                                                                          \
	BY_FUNCTION, .order = symbol_identify, .measure = ipc_measure, .text = ipc_text, \
		     .json = ipc_json

const struct field branch_keys[] = {
	{
		.name = "ipc_null",
		.title = IPC_TITLE,
		IPC_KEY,
	},
	{
		.name = "dso_from",
		.title = "Source Shared Object",
		.help = "the binary that a branch left",
		.needs = NEEDS_BRANCH,
		.end = END_FROM,
		.descending = true,
		DSO_KEY,
	},
	{
		.name = "dso_to",
		.title = "Target Shared Object",
		.help = "the binary that a branch entered",
		.needs = NEEDS_BRANCH,
		.end = END_TO,
		.descending = true,
		DSO_KEY,
	},
	{
		.name = "symbol_from",
		.title = "Source Symbol",
		.help = "the function that a branch left",
		.needs = NEEDS_BRANCH,
		.end = END_FROM,
		.order = symbol_identify,
		SYMBOL_KEY,
	},
	{
		.name = "symbol_to",
		.title = "Target Symbol",
		.help = "the function that a branch entered",
		.needs = NEEDS_BRANCH,
		.end = END_TO,
		.order = symbol_identify,
		SYMBOL_KEY,
	},
	{
		.name = "mispredict",
		.title = "Branch Mispredicted",
		.help = "whether a branch was mispredicted",
		.kind = FIELD_NUMBER,
		.needs = NEEDS_BRANCH,
		.descending = true,
		.of_hit = prediction_of_hit,
		.text = prediction_text,
		.json = prediction_json,
	},
	{
		.name = "in_tx",
		.title = "Branch in transaction",
		.help = "whether a branch was in a transaction",
		.kind = FIELD_NUMBER,
		.needs = NEEDS_BRANCH,
		.descending = true,
		.of_hit = in_tx_of_hit,
		.text = flag_text,
		.json = flag_json,
		.data = "T",
	},
	{
		.name = "abort",
		.title = "Transaction abort",
		.help = "whether a branch aborted a transaction",
		.kind = FIELD_NUMBER,
		.needs = NEEDS_BRANCH,
		.descending = true,
		.of_hit = abort_of_hit,
		.text = flag_text,
		.json = flag_json,
		.data = "A",
	},
	{
		.name = "cycles",
		.title = "Basic Block Cycles",
		.help = "the cycles since the branch before",
		.kind = FIELD_NUMBER,
		.needs = NEEDS_BRANCH,
		.descending = true,
		.of_hit = cycles_of_hit,
		.text = cycles_text,
	},
	{
		.name = "srcline_from",
		.title = "From Source:Line",
		.help = "the line that a branch left",
		.needs = NEEDS_BRANCH | NEEDS_LINE,
		.end = END_FROM,
		.of_hit = srcline_of_hit,
	},
	{
		.name = "srcline_to",
		.title = "To Source:Line",
		.help = "the line that a branch entered",
		.needs = NEEDS_BRANCH | NEEDS_LINE,
		.end = END_TO,
		.of_hit = srcline_of_hit,
	},
	{
		.name = "ipc_lbr",
		.title = IPC_TITLE,
		.needs = NEEDS_BRANCH,
		IPC_KEY,
	},
	{
		.name = "addr_from",
		.title = "Source Address",
		.help = "the address that a branch left",
		.end = END_FROM,
		ADDRESS_KEY,
	},
	{
		.name = "addr_to",
		.title = "Target Address",
		.help = "the address that a branch entered",
		.end = END_TO,
		ADDRESS_KEY,
	},
	{},
};
