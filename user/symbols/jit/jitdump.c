// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/jitdump.h"

#include "base/hash.h"

#define MAGIC		   0x4a695444
#define VERSION_MAX	   2
#define HEADER_SIZE	   40
#define RECORD_HEADER_SIZE 16
#define FLAG_CYCLES	   1

/* V8 marks its header so, and adds the size of the ELF header that "perf inject" once wrote. */
#define V8_PADDING    0xdeadbeef
#define V8_LINE_SHIFT 0x40

#define SAME_FILE "\xff"

enum record_type {
	JIT_LOAD,
	JIT_MOVE,
	JIT_LINES,
	JIT_CLOSE,
	JIT_UNWINDING,
};

/* Records that describe a function come ahead of it. */
struct parser {
	struct jitdump *dump;
	struct table lines; /* from a function's address to the record */
	struct cursor unwinding;
};

static bool take_header(struct jitdump *dump, struct cursor *c)
{
	struct jitdump_header header = {};
	u32 magic = cursor_u32(c), version, size;

	header.swapped = magic == __builtin_bswap32(MAGIC);
	c->swapped = header.swapped;
	version = cursor_u32(c);
	size = cursor_u32(c);
	header.machine = (u16)cursor_u32(c) ?: UINT16_MAX;
	header.line_shift = cursor_u32(c) == V8_PADDING ? V8_LINE_SHIFT : 0;
	cursor_bytes(c, sizeof(u32) + sizeof(u64)); /* the pid, and a time by any clock */
	header.counts_cycles = cursor_u64(c) & FLAG_CYCLES;
	dump->is_corrupt = !c->failed && ((magic != MAGIC && !header.swapped) ||
					  version > VERSION_MAX || size < HEADER_SIZE);
	cursor_bytes(c, size - HEADER_SIZE);
	dump->is_cut = c->failed && !dump->is_corrupt;
	if (c->failed || dump->is_corrupt)
		return false;
	dump->header = header;
	dump->used = c->at;
	return true;
}

static bool is_range(u64 address, u64 size)
{
	return size <= UINT64_MAX - address;
}

static struct cursor body_of(const u8 *record, bool swapped)
{
	struct cursor c = cursor_over(record, RECORD_HEADER_SIZE, swapped);

	return cursor_over(record + RECORD_HEADER_SIZE,
			   cursor_word_at(c, sizeof(u32), sizeof(u32)) - RECORD_HEADER_SIZE,
			   swapped);
}

static bool take_load(struct parser *parser, struct cursor c, u64 time)
{
	struct jitdump *dump = parser->dump;
	struct jit_code code = { .unwinding = parser->unwinding };
	const u8 *lines;

	parser->unwinding = (struct cursor){};
	cursor_bytes(&c,
		     2 * sizeof(u32) + sizeof(u64)); /* the task, and an address that is unused */
	code.address = cursor_u64(&c);
	code.size = cursor_u64(&c);
	cursor_u64(&c); /* its number */
	code.name = cursor_string(&c);
	if (c.failed || code.size > cursor_left(&c) || !is_range(code.address, code.size))
		return false;
	code.offset = c.data + c.at - dump->bytes;
	lines = table_remove(&parser->lines, code.address);
	if (lines)
		code.lines = body_of(lines, c.swapped);
	if (!code.size)
		return true;
	vec_push(&dump->codes, code);
	vec_push(&dump->events,
		 ((struct jit_event){ time, code.address, code.size, false, code.offset }));
	return true;
}

static bool take_move(struct jitdump *dump, struct cursor c, u64 time)
{
	struct jit_event move = { .time = time, .is_move = true };

	cursor_bytes(&c, 2 * sizeof(u32) + sizeof(u64));
	move.from = cursor_u64(&c);
	move.address = cursor_u64(&c);
	move.size = cursor_u64(&c);
	if (c.failed || !is_range(move.address, move.size))
		return false;
	vec_push(&dump->events, move);
	return true;
}

/* Returns whether another record can follow. */
static bool take_record(struct parser *parser, struct cursor *file)
{
	struct jitdump *dump = parser->dump;
	const u8 *record = file->data + file->at;
	u32 type = cursor_u32(file), size = cursor_u32(file);
	u64 time = cursor_u64(file);
	struct cursor body;

	if (!file->failed && size < RECORD_HEADER_SIZE) {
		/* A runtime that writes through a mapping leaves zeros at the end. */
		dump->is_corrupt |= type || size || time;
		return false;
	}
	dump->is_cut = !cursor_bytes(file, size - RECORD_HEADER_SIZE);
	if (dump->is_cut)
		return false;
	body = body_of(record, file->swapped);
	if (type == JIT_LOAD)
		dump->is_corrupt |= !take_load(parser, body, time);
	else if (type == JIT_MOVE)
		dump->is_corrupt |= !take_move(dump, body, time);
	else if (type == JIT_LINES)
		table_put(&parser->lines, cursor_u64(&body), (void *)record);
	else if (type == JIT_UNWINDING)
		parser->unwinding = body;
	if (type != JIT_LINES && type != JIT_UNWINDING)
		dump->used = file->at;
	return true;
}

void jitdump_parse(struct jitdump *dump, const void *bytes, size_t size)
{
	struct cursor file = cursor_over(bytes, size, dump->header.swapped);
	struct parser parser = { .dump = dump };

	dump->bytes = bytes;
	if (!dump->header.machine && !take_header(dump, &file))
		return;
	while (cursor_left(&file) && take_record(&parser, &file))
		continue;
	table_free(&parser.lines);
}

void jitdump_free(struct jitdump *dump)
{
	vec_free(&dump->codes);
	vec_free(&dump->events);
}

static int offset_to_code(const void *key, const void *item)
{
	const struct jit_code *code = item;
	u64 offset = *(const u64 *)key;

	return offset < code->offset ? -1 : offset - code->offset >= code->size;
}

const struct jit_code *jitdump_code_at(const struct jitdump *dump, u64 offset)
{
	if (!dump->codes.n)
		return NULL;
	return bsearch(&offset, dump->codes.v, dump->codes.n, sizeof(*dump->codes.v),
		       offset_to_code);
}

/* A line holds from its address up to the next one's. */
const char *jitdump_line_at(const struct jitdump *dump, u64 offset, u32 *line)
{
	const struct jit_code *code = jitdump_code_at(dump, offset);
	struct cursor c = code ? code->lines : (struct cursor){};
	const char *file = NULL, *found = NULL;
	u64 best = 0;

	cursor_u64(&c);
	for (u64 count = cursor_u64(&c); count && code; count--) {
		u64 start = cursor_u64(&c) - dump->header.line_shift - code->address;
		u32 number = cursor_u32(&c);
		const char *name;

		cursor_u32(&c); /* the column */
		name = cursor_string(&c);
		if (!name)
			break;
		file = strcmp(name, SAME_FILE) ? name : file;
		if (start >= best && start <= offset - code->offset) {
			best = start;
			found = file;
			*line = number;
		}
	}
	return found;
}

struct jit_frames jitdump_frames_at(const struct jitdump *dump, u64 offset)
{
	const struct jit_code *code = jitdump_code_at(dump, offset);
	struct cursor c = code ? code->unwinding : (struct cursor){};
	u64 size = cursor_u64(&c), index_size = cursor_u64(&c);
	const void *data;

	cursor_u64(&c); /* how much of it is in memory */
	data = cursor_bytes(&c, size);
	if (!code || !data || index_size > size)
		return (struct jit_frames){};
	/* The index, which we have no use for, comes last. */
	return (struct jit_frames){ data, size - index_size,
				    code->offset + ALIGN(code->size, sizeof(u64)) };
}
