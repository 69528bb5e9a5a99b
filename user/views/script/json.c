// SPDX-License-Identifier: GPL-2.0
/*
 * One object for each line. Its keys are the names of -F, and a sample has those it has data for.
 */
#include "symbols/srcline.h"
#include "format/data-source.h"
#include "base/json.h"
#include "views/record-text.h"
#include "views/script/parts.h"
#include "trace/fields.h"

static void json_srcline(struct text *out, const struct frame *frame)
{
	struct text srcline = {};

	if (frame->source && frame->source->file)
		text_srcline(&srcline, frame, SRCLINE_OR_NOTHING);
	json_string(out, "srcline", srcline.n ? text_string(&srcline) : NULL);
	text_free(&srcline);
}

void json_frame(const struct script *script, struct text *out, const struct frame *frame,
		u64 fields)
{
	json_address(out, "ip", frame->at.ip);
	if (fields & SHOW_SYM)
		json_string(out, "sym", frame->name);
	if ((fields & SHOW_SYMOFF) && frame->symbol)
		json_u64(out, "symoff", frame_symbol_offset(frame));
	if (fields & SHOW_DSO)
		json_string(out, "dso", frame_binary(script, frame, false));
	if ((fields & SHOW_DSOFF) && frame->at.dso)
		json_address(out, "dsoff", frame->at.offset);
	if (fields & SHOW_SRCLINE)
		json_srcline(out, frame);
	if (frame->inlined)
		json_bool(out, "inlined", true);
}

/* Emits what has been written to ->scratch since it was emptied. */
static void json_scratch(struct script *script, const char *key)
{
	json_string(script->out, key, text_string(&script->scratch));
}

static struct text *fresh_scratch(struct script *script)
{
	script->scratch.n = 0;
	return &script->scratch;
}

static void json_line_start(struct script *script, const struct line *line, const char *type)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = "kernel",
		"user",
		"hypervisor",
		"guest kernel",
		"guest user",
	};
	const struct record *sample = line->record;
	struct text *out = script->out;

	json_open(out, NULL, '{');
	json_string(out, "type", type);
	if (line->fields & SHOW_COMM)
		json_string(out, "comm", line->comm);
	if (line->fields & SHOW_PID)
		json_s64(out, "pid", sample->pid);
	if (line->fields & SHOW_TID)
		json_s64(out, "tid", sample->tid);
	if (line->fields & SHOW_CPU)
		json_s64(out, "cpu", sample->cpu);
	if (line->fields & SHOW_MISC)
		json_string(out, "mode", modes[sample->cpumode]);
	if (line->fields & SHOW_TOD) {
		text_time_of_day(script, fresh_scratch(script), sample->time);
		json_scratch(script, "tod");
	}
	if (line->fields & SHOW_TIME)
		json_u64(out, "time", script_time(script, sample->time));
}

static void json_trace(struct script *script, const struct record *sample)
{
	size_t count;
	const struct trace_field *fields = trace_fields(sample->event, &count);

	tracepoint_text(sample, false, fresh_scratch(script));
	json_scratch(script, "trace");
	json_open(script->out, "fields", '{');
	for (size_t i = 0; i < count; i++) {
		size_t size;
		const char *bytes = trace_field_bytes(&fields[i], sample, &size);

		trace_field_json(script->out, fields[i].name, &fields[i], bytes, size);
	}
	json_close(script->out, '}');
}

static void json_memory(struct script *script, const struct line *line)
{
	const struct sample_tail *tail = &line->record->tail;
	const struct weights weights = weights_of(line->record);
	struct text *out = script->out;

	if (line->fields & SHOW_ADDR)
		json_address(out, "addr", line->record->addr);
	if (line->fields & SHOW_PHYS_ADDR)
		json_address(out, "phys_addr", tail->phys_addr);
	if (line->fields & SHOW_DATA_SRC) {
		json_address(out, "data_src", tail->data_src);
		text_data_source(fresh_scratch(script), tail->data_src);
		json_scratch(script, "data_src_text");
	}
	if (line->fields & SHOW_WEIGHT)
		json_u64(out, "weight", weights.total);
	if (line->fields & SHOW_INS_LAT)
		json_u64(out, "ins_lat", weights.instruction);
	if (line->fields & SHOW_RETIRE_LAT)
		json_u64(out, "retire_lat", weights.retirement);
	if (line->fields & SHOW_DATA_PAGE_SIZE)
		json_u64(out, "data_page_size", tail->data_page_size);
	if (line->fields & SHOW_CODE_PAGE_SIZE)
		json_u64(out, "code_page_size", tail->code_page_size);
}

static void json_registers(struct script *script, const char *key, const struct sample_regs *regs)
{
	const u64 *value = regs->values;

	if (!value)
		return;
	/* Not an object: a wide register has two words under one name. */
	json_open(script->out, key, '[');
	for (u64 mask = regs->mask; mask; mask &= mask - 1) {
		json_open(script->out, NULL, '{');
		json_string(script->out, "name", script->registers.of[__builtin_ctzll(mask)]);
		json_address(script->out, "value", *value++);
		json_close(script->out, '}');
	}
	json_close(script->out, ']');
}

static void json_instruction(struct script *script, const struct line *line)
{
	const struct sampled_instruction *instruction = line_instruction(script, line);
	struct text *bytes = fresh_scratch(script);

	for (u8 i = 0; i < instruction->size; i++)
		text_printf(bytes, "%02x", instruction->bytes[i]);
	if (line->fields & SHOW_INSNLEN)
		json_u64(script->out, "insnlen", instruction->size);
	if (line->fields & SHOW_INSN)
		json_string(script->out, "insn", instruction->size ? text_string(bytes) : NULL);
	if (line->fields & SHOW_DISASM)
		json_string(script->out, "disasm", instruction->assembly);
}

static void json_branch_end(struct script *script, const struct line *line, const char *key,
			    u64 address)
{
	u64 fields = line->fields & SHOW_BRSTACKSYM ? SHOW_SYM | SHOW_SYMOFF : 0;
	struct frame frame = { .at.ip = address };

	fields |= line->fields & SHOW_BRSTACKOFF ? SHOW_DSO | SHOW_DSOFF : 0;
	if (fields)
		frame = frame_anywhere(script, line, address);
	json_open(script->out, key, '{');
	json_frame(script, script->out, &frame, fields);
	json_close(script->out, '}');
}

static void json_branches(struct script *script, const struct line *line)
{
	struct text *out = script->out;

	json_open(out, "brstack", '[');
	for (u64 i = 0; i < line->record->tail.branch_count; i++) {
		const struct perf_branch_entry *branch = &line->record->tail.branches[i];
		u64 flags = load_u64(&branch->to + 1);

		json_open(out, NULL, '{');
		json_branch_end(script, line, "from", branch->from);
		json_branch_end(script, line, "to", branch->to);
		if (flags & (BRANCH_PREDICTED | BRANCH_MISPREDICTED))
			json_bool(out, "predicted", flags & BRANCH_PREDICTED);
		json_u64(out, "cycles", BRANCH_CYCLES(flags));
		if (*branch_kind_name(flags))
			json_string(out, "kind", branch_kind_name(flags));
		json_close(out, '}');
	}
	json_close(out, ']');
}

static void json_place(struct script *script, const struct line *line)
{
	struct text *out = script->out;

	text_sampled_place(script, line);
	if (!line_has_stack(script, line))
		return;
	text_puts(out, ",\"stack\":[");
	text_stack(script, line);
	out->n -= out->v[out->n - 1] == ',';
	json_close(out, ']');
}

static void json_rarities(struct script *script, const struct line *line)
{
	const struct sample_tail *tail = &line->record->tail;
	bool repeated;
	u32 number;

	if (line->fields & SHOW_CGROUP)
		json_string(script->out, "cgroup",
			    table_get(&script->stream->machine.cgroups, tail->cgroup));
	if (line->fields & SHOW_SRCCODE)
		json_string(script->out, "srccode", source_text(script, line, &number, &repeated));
	if (line->fields & SHOW_IREGS)
		json_registers(script, "iregs", &tail->intr_regs);
	if (line->fields & SHOW_UREGS)
		json_registers(script, "uregs", &tail->user_regs);
	if (line->fields & SHOW_INSTRUCTION)
		json_instruction(script, line);
	if ((line->fields & SHOW_BRANCHES) && tail->branches)
		json_branches(script, line);
	if (line->plan->is_bpf_output) {
		text_hex_bytes(fresh_scratch(script), tail->raw, tail->raw_size);
		json_scratch(script, "bpf-output");
	}
}

void json_sample(struct script *script, const struct line *line)
{
	json_line_start(script, line, "SAMPLE");
	if (line->fields & SHOW_PERIOD)
		json_u64(script->out, "period", line->record->period);
	if (line->fields & SHOW_EVENT)
		json_string(script->out, "event", event_name(line->record->event));
	if (line->sample->wait) {
		json_string(script->out, "state", line->sample->wait->state);
		json_string(script->out, "preemptor", line->sample->wait->preemptor);
	}
	if ((line->fields & SHOW_TRACE) && line->record->tail.raw)
		json_trace(script, line->record);
	json_memory(script, line);
	json_rarities(script, line);
	if (line->fields & SHOW_IP)
		json_place(script, line);
	text_puts(script->out, "}\n");
}

void json_record(struct script *script, const struct line *line, const char *symbol)
{
	const char *details;
	size_t skip;

	json_line_start(script, line, record_type_name(line->record->type));
	record_details(fresh_scratch(script), line->record->stored.header, symbol);
	while (script->scratch.n && strchr("\n ", script->scratch.v[script->scratch.n - 1]))
		script->scratch.n--;
	details = text_string(&script->scratch);
	skip = strspn(details, ": ");
	json_string(script->out, "text", details + skip);
	text_puts(script->out, "}\n");
}
