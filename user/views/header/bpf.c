// SPDX-License-Identifier: GPL-2.0
/* The header features that list BPF programs and their types (BTF), each in order of id. */
#include <linux/bpf.h>
#include <linux/btf.h>

#include "views/header/parts.h"
#include "views/record-text.h"

/* Kinds of BTF type that are newer than the oldest system headers that we build with. */
#define KIND_DECL_TAG	   17
#define KIND_ENUM64	   19
#define ENUM64_MEMBER_SIZE 12

#define BPF_NAME_MAX 486 /* what is left of a kernel symbol's 512 bytes */

struct btf {
	u32 id;
	struct cursor data;
	VEC(u32) names; /* of each type, as offsets into ->strings; filled when first needed */
	struct cursor strings;
};

struct btf_list {
	struct btf *v;
	size_t n, cap;
};

struct program {
	struct bpf_prog_info info; /* its pointers are offsets into ->arrays */
	struct cursor arrays;
};

static struct cursor part_of(const struct cursor *whole, u64 offset, u64 size)
{
	struct cursor c = *whole;
	const void *start;

	cursor_bytes(&c, offset);
	start = cursor_bytes(&c, size);
	return cursor_over(start, start ? size : 0, whole->swapped);
}

static struct cursor take_part(struct cursor *c, u64 size)
{
	struct cursor part = part_of(c, 0, size);

	cursor_bytes(c, size);
	return part;
}

static int order_btf(const void *a, const void *b)
{
	return compare(((const struct btf *)a)->id, ((const struct btf *)b)->id);
}

static struct btf_list read_btf_list(struct cursor *c)
{
	struct btf_list list = {};

	for (u32 left = cursor_u32(c); left && !c->failed; left--) {
		struct btf *btf = vec_add(&list);

		btf->id = cursor_u32(c);
		btf->data = take_part(c, cursor_u32(c));
	}
	vec_sort(&list, order_btf);
	return list;
}

/* The bytes between a type's common part and the next type. */
static size_t type_tail_size(u32 info)
{
	size_t members = BTF_INFO_VLEN(info);

	switch (BTF_INFO_KIND(info)) {
	case BTF_KIND_INT:
	case BTF_KIND_VAR:
	case KIND_DECL_TAG:
		return sizeof(u32);
	case BTF_KIND_ARRAY:
		return sizeof(struct btf_array);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return members * sizeof(struct btf_member);
	case BTF_KIND_ENUM:
		return members * sizeof(struct btf_enum);
	case BTF_KIND_FUNC_PROTO:
		return members * sizeof(struct btf_param);
	case BTF_KIND_DATASEC:
		return members * sizeof(struct btf_var_secinfo);
	case KIND_ENUM64:
		return members * ENUM64_MEMBER_SIZE;
	default:
		return 0;
	}
}

static void index_types(struct btf *btf)
{
	struct cursor c = btf->data, types;
	const void *stored = cursor_bytes(&c, sizeof(struct btf_header));
	struct btf_header header = {};

	if (stored)
		memcpy(&header, stored, sizeof(header));
	types = part_of(&btf->data, (u64)header.hdr_len + header.type_off, header.type_len);
	btf->strings = part_of(&btf->data, (u64)header.hdr_len + header.str_off, header.str_len);
	vec_push(&btf->names, 0); /* type 0 is void */
	while (cursor_left(&types)) {
		vec_push(&btf->names, cursor_u32(&types));
		cursor_bytes(&types, sizeof(u32) + type_tail_size(cursor_u32(&types)));
	}
}

static const char *function_name(const struct program *program, struct btf *btf, u32 index)
{
	struct cursor c =
		part_of(&program->arrays,
			program->info.func_info + (u64)index * program->info.func_info_rec_size,
			sizeof(struct bpf_func_info));
	u32 type;

	if (!btf->names.n)
		index_types(btf);
	cursor_u32(&c);
	type = cursor_u32(&c);
	if (type >= btf->names.n)
		return NULL;
	c = btf->strings;
	cursor_bytes(&c, btf->names.v[type]);
	return cursor_string(&c);
}

static void put_function(struct text *out, const struct program *program, struct btf *btf,
			 u32 index)
{
	const struct bpf_prog_info *info = &program->info;
	struct cursor tag = part_of(&program->arrays, info->prog_tags + (u64)index * BPF_TAG_SIZE,
				    BPF_TAG_SIZE);
	struct cursor address =
		part_of(&program->arrays, info->jited_ksyms + index * sizeof(u64), sizeof(u64));
	struct cursor size =
		part_of(&program->arrays, info->jited_func_lens + index * sizeof(u32), sizeof(u32));
	const char *name = btf ? function_name(program, btf, index) : NULL;

	text_puts(out, "bpf_prog_");
	text_hex_bytes(out, tag.data, tag.size);
	if (name)
		text_printf(out, "_%.*s", BPF_NAME_MAX, name);
	else if (info->nr_jited_ksyms > 1)
		text_puts(out, "_F");
	else if (info->name[0])
		text_printf(out, "_%.*s", BPF_OBJ_NAME_LEN, info->name);
	text_printf(out, " addr 0x%llx size %u\n", cursor_u64(&address), cursor_u32(&size));
}

static void put_program(struct text *out, const struct program *program,
			const struct btf_list *btfs)
{
	const struct bpf_prog_info *info = &program->info;
	u32 functions = info->nr_jited_ksyms;
	struct btf key = { .id = info->btf_id }, *btf = NULL;

	if (functions != info->nr_prog_tags || functions != info->nr_jited_func_lens ||
	    functions > program->arrays.size / BPF_TAG_SIZE)
		return;
	if (key.id && btfs->n)
		btf = bsearch(&key, btfs->v, btfs->n, sizeof(key), order_btf);
	text_printf(out, "# bpf_prog_info %u:%c", info->id, functions == 1 ? ' ' : '\n');
	for (u32 i = 0; i < functions; i++) {
		if (functions > 1)
			text_printf(out, "# \tsub_prog %u: ", i);
		put_function(out, program, btf, i);
	}
}

static int order_programs(const void *a, const void *b)
{
	return compare(((const struct program *)a)->info.id, ((const struct program *)b)->info.id);
}

void header_bpf_programs(struct feature_printer *p)
{
	struct cursor btf_feature = feature_cursor(p->rec, FEATURE_BPF_BTF);
	VEC(struct program) programs = {};
	struct btf_list btfs;

	/* As in perf, the kernel's structures are not read in the other byte order. */
	if (p->body.swapped)
		return;
	for (u32 left = cursor_u32(&p->body); left && !p->body.failed; left--) {
		u32 info_size = cursor_u32(&p->body), arrays_size = cursor_u32(&p->body);
		struct program program = {};
		struct cursor info;

		cursor_u64(&p->body);
		info = take_part(&p->body, info_size);
		program.arrays = take_part(&p->body, arrays_size);
		if (info.size < offsetof(struct bpf_prog_info, nr_jited_func_lens))
			continue;
		memcpy(&program.info, info.data, min(info.size, sizeof(program.info)));
		vec_push(&programs, program);
	}
	vec_sort(&programs, order_programs);
	btfs = read_btf_list(&btf_feature);
	vec_for_each(program, &programs)
		put_program(p->out, program, &btfs);
	vec_for_each(btf, &btfs)
		vec_free(&btf->names);
	vec_free(&btfs);
	vec_free(&programs);
}

void header_bpf_types(struct feature_printer *p)
{
	struct btf_list btfs = read_btf_list(&p->body);

	vec_for_each(btf, &btfs)
		text_printf(p->out, "# btf info of id %u\n", btf->id);
	vec_free(&btfs);
}
