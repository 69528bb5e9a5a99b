// SPDX-License-Identifier: GPL-2.0
#include "views/record-text.h"

#include <sys/mman.h>

#define NAMESPACES_PER_LINE 4
#define POKE_BYTES_PER_LINE 16

static void text_rest(struct text *out, struct cursor *body)
{
	size_t left = cursor_left(body);
	const char *string = cursor_bytes(body, left);

	if (left)
		text_put(out, string, strnlen(string, left));
}

void text_rest_line(struct text *out, struct cursor *body)
{
	text_rest(out, body);
	text_putc(out, '\n');
}

void text_hex_bytes(struct text *out, const u8 *bytes, size_t size)
{
	char *at = text_room(out, 2 * size + PUT_NUMBER_MAX);

	for (size_t i = 0; i < size; i++)
		at = put_hex_zeros(at, bytes[i], 2);
	text_end(out, at);
}

/* Two ids from the record, signed, around @between. */
static void put_id_pair(struct text *out, u32 first, char between, u32 second)
{
	text_s64(out, (s32)first, 0);
	text_putc(out, between);
	text_s64(out, (s32)second, 0);
}

static void put_comm(struct text *out, struct cursor *body, u16 misc)
{
	u32 pid = cursor_u32(body), tid = cursor_u32(body);

	text_puts(out, misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
	text_rest(out, body);
	text_putc(out, ':');
	put_id_pair(out, pid, '/', tid);
	text_putc(out, '\n');
}

static void put_task(struct text *out, struct cursor *body)
{
	u32 pid = cursor_u32(body), ppid = cursor_u32(body);
	u32 tid = cursor_u32(body), ptid = cursor_u32(body);

	text_putc(out, '(');
	put_id_pair(out, pid, ':', tid);
	text_puts(out, "):(");
	put_id_pair(out, ppid, ':', ptid);
	text_puts(out, ")\n");
}

/* What MMAP and MMAP2 have in common. */
static void put_mapped_range(struct text *out, struct cursor *body)
{
	u32 pid = cursor_u32(body), tid = cursor_u32(body);
	char *at;

	text_putc(out, ' ');
	put_id_pair(out, pid, '/', tid);
	at = text_room(out, 4 * (size_t)PUT_NUMBER_MAX);
	at = put_alt_hex(put_literal(at, ": ["), cursor_u64(body));
	at = put_alt_hex(put_literal(at, "("), cursor_u64(body));
	at = put_alt_hex(put_literal(at, ") @ "), cursor_u64(body));
	text_end(out, at);
}

static void put_mmap(struct text *out, struct cursor *body, u16 misc)
{
	put_mapped_range(out, body);
	text_puts(out, misc & PERF_RECORD_MISC_MMAP_DATA ? "]: r " : "]: x ");
	text_rest_line(out, body);
}

static void put_build_id(struct text *out, struct cursor *body)
{
	const u8 *size = cursor_bytes(body, sizeof(u32)), *id = cursor_bytes(body, BUILD_ID_MAX);

	text_puts(out, " <");
	if (id)
		text_hex_bytes(out, id, min(*size, BUILD_ID_MAX));
	text_putc(out, '>');
}

static void put_inode(struct text *out, struct cursor *body)
{
	char *at = text_room(out, 5 * (size_t)PUT_NUMBER_MAX);

	at = put_hex_zeros(put_literal(at, " "), cursor_u32(body), 2);
	at = put_hex_zeros(put_literal(at, ":"), cursor_u32(body), 2);
	at = put_u64(put_literal(at, " "), cursor_u64(body), 0);
	at = put_u64(put_literal(at, " "), cursor_u64(body), 0);
	text_end(out, at);
}

void text_permissions(struct text *out, u32 prot, u32 flags)
{
	text_putc(out, prot & PROT_READ ? 'r' : '-');
	text_putc(out, prot & PROT_WRITE ? 'w' : '-');
	text_putc(out, prot & PROT_EXEC ? 'x' : '-');
	text_putc(out, flags & MAP_SHARED ? 's' : 'p');
}

static void put_mmap2(struct text *out, struct cursor *body, u16 misc)
{
	u32 prot;

	put_mapped_range(out, body);
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		put_build_id(out, body);
	else
		put_inode(out, body);
	text_puts(out, "]: ");
	prot = cursor_u32(body);
	text_permissions(out, prot, cursor_u32(body));
	text_putc(out, ' ');
	text_rest_line(out, body);
}

static void put_switch(struct text *out, struct cursor *body, u16 misc, bool cpu_wide)
{
	bool leaves = misc & PERF_RECORD_MISC_SWITCH_OUT;

	if (!leaves)
		text_puts(out, " IN         ");
	else if (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		text_puts(out, " OUT preempt");
	else
		text_puts(out, " OUT        ");
	if (cpu_wide) {
		text_puts(out, leaves ? "  next pid/tid: " : "  prev pid/tid: ");
		text_s64(out, (s32)cursor_u32(body), 5);
		text_putc(out, '/');
		text_s64(out, (s32)cursor_u32(body), -5);
	}
	text_putc(out, '\n');
}

static void put_namespaces(struct text *out, struct cursor *body)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	u32 pid = cursor_u32(body), tid = cursor_u32(body);
	u64 claimed = cursor_u64(body);
	u32 count = min_t(u64, claimed, cursor_left(body) / sizeof(struct perf_ns_link_info));

	text_putc(out, ' ');
	put_id_pair(out, pid, '/', tid);
	text_printf(out, " - nr_namespaces: %u\n\t\t[", count);
	for (u32 i = 0; i < count; i++) {
		u64 device = cursor_u64(body), inode = cursor_u64(body);

		if (i)
			text_puts(out, ", ");
		if (i && i % NAMESPACES_PER_LINE == 0)
			text_puts(out, "\n\t\t ");
		text_printf(out, "%u/%s: %llu/%#llx", i,
			    i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", device, inode);
	}
	text_puts(out, "]\n");
}

static void put_aux(struct text *out, struct cursor *body)
{
	u64 offset = cursor_u64(body), size = cursor_u64(body), flags = cursor_u64(body);

	text_printf(out, " offset: %#llx size: %#llx flags: %#llx [%s%s%s]\n", offset, size, flags,
		    flags & PERF_AUX_FLAG_TRUNCATED ? "T" : "",
		    flags & PERF_AUX_FLAG_OVERWRITE ? "O" : "",
		    flags & PERF_AUX_FLAG_PARTIAL ? "P" : "");
}

static void put_ksymbol(struct text *out, struct cursor *body)
{
	u64 address = cursor_u64(body);
	u32 len = cursor_u32(body);
	u16 type = cursor_u16(body), flags = cursor_u16(body);

	text_printf(out, " addr %llx len %u type %u flags 0x%x name ", address, len, type, flags);
	text_rest_line(out, body);
}

static void put_bpf_event(struct text *out, struct cursor *body)
{
	u16 type = cursor_u16(body), flags = cursor_u16(body);

	text_printf(out, " type %u, flags %u, id %u\n", type, flags, cursor_u32(body));
}

static void put_poked_bytes(struct text *out, struct cursor *body, const char *which, u16 count)
{
	const u8 *bytes = cursor_bytes(body, count);

	for (int i = 0; bytes && i < count; i++) {
		if (i % POKE_BYTES_PER_LINE == 0)
			text_printf(out, "            %s bytes:", which);
		text_putc(out, ' ');
		text_hex_bytes(out, &bytes[i], 1);
		if ((i + 1) % POKE_BYTES_PER_LINE == 0 || i + 1 == count)
			text_putc(out, '\n');
	}
}

static void put_text_poke(struct text *out, struct cursor *body, const char *symbol)
{
	u64 address = cursor_u64(body);
	u16 old_len = cursor_u16(body), new_len = cursor_u16(body);

	text_printf(out, " %llx %s old len %u new len %u\n", address, symbol ?: "", old_len,
		    new_len);
	put_poked_bytes(out, body, "Old", old_len);
	put_poked_bytes(out, body, "New", new_len);
}

void record_details(struct text *out, const struct perf_event_header *record, const char *symbol)
{
	struct cursor body = record_body(record);

	switch (record->type) {
	case PERF_RECORD_COMM:
		put_comm(out, &body, record->misc);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		put_task(out, &body);
		break;
	case PERF_RECORD_MMAP:
		put_mmap(out, &body, record->misc);
		break;
	case PERF_RECORD_MMAP2:
		put_mmap2(out, &body, record->misc);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		put_switch(out, &body, record->misc, record->type == PERF_RECORD_SWITCH_CPU_WIDE);
		break;
	case PERF_RECORD_NAMESPACES:
		put_namespaces(out, &body);
		break;
	case PERF_RECORD_CGROUP:
		text_printf(out, " cgroup: %llu ", cursor_u64(&body));
		text_rest_line(out, &body);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&body);
		text_printf(out, " lost %llu\n", cursor_u64(&body));
		break;
	case PERF_RECORD_AUX:
		put_aux(out, &body);
		break;
	case PERF_RECORD_ITRACE_START:
		text_printf(out, " pid: %u", cursor_u32(&body));
		text_printf(out, " tid: %u\n", cursor_u32(&body));
		break;
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		text_printf(out, " hw_id: %#llx\n", cursor_u64(&body));
		break;
	case PERF_RECORD_KSYMBOL:
		put_ksymbol(out, &body);
		break;
	case PERF_RECORD_BPF_EVENT:
		put_bpf_event(out, &body);
		break;
	case PERF_RECORD_TEXT_POKE:
		put_text_poke(out, &body, symbol);
		break;
	default:
		text_putc(out, '\n');
	}
}

void record_text(struct text *out, const struct perf_event_header *record, const char *symbol)
{
	text_puts(out, "PERF_RECORD_");
	text_puts(out, record_type_name(record->type) ?: "UNKNOWN");
	record_details(out, record, symbol);
}
