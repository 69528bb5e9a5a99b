// SPDX-License-Identifier: GPL-2.0
#include "walk.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct walker {
	FILE *out;
	struct perfx_reader *reader;
	bool lines;
	uint64_t left;
	const struct perfx_frame *frame; /* with ->lines, the last of a stack */
};

/* As Latin-1. */
static void put_chars(FILE *out, const char *text, size_t size)
{
	fputc('"', out);
	for (const unsigned char *at = (const void *)text; size--; at++)
		fprintf(out, *at < ' ' || *at > '~' || strchr("\"\\", *at) ? "\\u%04x" : "%c", *at);
	fputc('"', out);
}

static void put_text(FILE *out, const char *key, const char *text)
{
	if (!text)
		return;
	fprintf(out, "\"%s\":", key);
	put_chars(out, text, strlen(text));
	fputc(',', out);
}

static void put_number(FILE *out, const char *key, uint64_t number)
{
	if (number != PERFX_ABSENT)
		fprintf(out, "\"%s\":%" PRIu64 ",", key, number);
}

static void put_frame(const struct walker *w, const struct perfx_frame *frame)
{
	uint64_t offset;
	uint32_t line;

	put_text(w->out, "sym", perfx_frame_symbol(frame, &offset));
	put_number(w->out, "symoff", offset);
	put_text(w->out, "dso", perfx_frame_binary(frame, &offset));
	put_number(w->out, "dsoff", offset);
	if (w->lines) {
		put_text(w->out, "file", perfx_source_line(w->reader, frame, &line));
		put_number(w->out, "line", line);
	}
	put_number(w->out, "flags", perfx_frame_flags(frame));
	fprintf(w->out, "\"ip\":%" PRIu64 "}", perfx_frame_address(frame));
}

static void put_fields(FILE *out, const struct perfx_sample *sample)
{
	enum perfx_kind kind;
	const char *name;

	fputs("\"fields\":{", out);
	for (size_t i = 0; (name = perfx_event_field(perfx_sample_event(sample), i, &kind)); i++) {
		const bool is_signed = kind == PERFX_KIND_SIGNED || kind == PERFX_KIND_SIGNED_ARRAY;
		size_t length;
		const char *string = perfx_field_string(sample, i, &length);

		fprintf(out, "%s\"%s\":", i ? "," : "", name);
		if (string) {
			put_chars(out, string, length);
			continue;
		}
		fputc('[', out);
		for (size_t item = 0; item < perfx_field_length(sample, i); item++)
			fprintf(out, is_signed ? "%s%" PRId64 : "%s%" PRIu64, item ? "," : "",
				perfx_field_number(sample, i, item));
		fputc(']', out);
	}
	fputs("},", out);
}

static void put_registers(FILE *out, const char *key, const struct perfx_sample *sample,
			  enum perfx_registers which)
{
	uint64_t mask;
	const uint64_t *values = perfx_sample_registers(sample, which, &mask);

	fprintf(out, "\"%s\":[", key);
	for (int i = 0; i < __builtin_popcountll(mask); i++)
		fprintf(out, "%s%" PRIu64, i ? "," : "", values[i]);
	fputs("],", out);
}

static void put_calls(struct walker *w, const struct perfx_sample *sample)
{
	const struct perfx_frame *from, *to;
	const struct perf_branch_entry *branch;
	size_t depth;
	const struct perfx_frame *const *stack = perfx_stack(w->reader, sample, &depth);

	fputs("\"stack\":[", w->out);
	for (size_t i = 0; i < depth; i++) {
		fputs(i ? ",{" : "{", w->out);
		put_frame(w, stack[i]);
		w->frame = w->lines ? stack[i] : NULL;
	}
	fputs("],\"brstack\":[", w->out);
	for (size_t i = 0; (branch = perfx_branch(w->reader, sample, i, &from, &to)); i++) {
		fprintf(w->out, "%s{\"cycles\":%u,\"from\":{", i ? "," : "",
			(unsigned int)branch->cycles);
		put_frame(w, from);
		fputs(",\"to\":{", w->out);
		put_frame(w, to);
		fputc('}', w->out);
	}
	fputs("],", w->out);
	put_number(w->out, "stack_id", perfx_stack_id(w->reader, sample));
}

static void put_sample(struct walker *w, const struct perfx_sample *sample)
{
	static const char *const numbers[] = {
		"time",
		"period",
		"pid",
		"tid",
		"cpu",
		"id",
		"stream_id",
		"addr",
		"phys_addr",
		"data_src",
		"weight",
		"ins_lat",
		"retire_lat",
		"transaction",
		"data_page_size",
		"code_page_size",
		"cgroup_id",
	};
	static const char *const texts[] = { "comm", "cgroup", "state", "preemptor" };

	fputc('{', w->out);
	put_text(w->out, "event", perfx_event_name(perfx_sample_event(sample)));
	for (enum perfx_number i = 0; i <= PERFX_CGROUP_ID; i++)
		put_number(w->out, numbers[i], perfx_sample_number(sample, i));
	for (enum perfx_text i = 0; i <= PERFX_PREEMPTOR; i++)
		put_text(w->out, texts[i], perfx_sample_text(sample, i));
	put_fields(w->out, sample);
	put_registers(w->out, "uregs", sample, PERFX_USER_REGISTERS);
	put_registers(w->out, "iregs", sample, PERFX_INTERRUPT_REGISTERS);
	put_calls(w, sample);
	put_frame(w, perfx_sample_frame(sample));
	fputc('\n', w->out);
}

static void put_record(FILE *out, const struct perfx_record *record)
{
	const struct perf_event_header *header = perfx_record_header(record);
	const struct perfx_event *event = perfx_record_event(record);

	fputc('{', out);
	put_text(out, "name", perfx_record_name(record));
	put_text(out, "event", event ? perfx_event_name(event) : NULL);
	put_number(out, "offset", perfx_record_offset(record));
	fputs("\"bytes\":", out);
	put_chars(out, (const char *)header, header->size);
	fputs("}\n", out);
}

static void put_rows(struct walker *w, const char *keys)
{
	const struct perfx_row *row;

	if (perfx_tally(w->reader, keys))
		return;
	while (w->left-- && (row = perfx_next_row(w->reader))) {
		fputc('{', w->out);
		put_text(w->out, "event", perfx_event_name(perfx_row_event(row)));
		put_text(w->out, "first", perfx_row_key(row, 0));
		put_text(w->out, "second", perfx_row_key(row, 1));
		put_number(w->out, "samples", perfx_row_samples(row));
		put_number(w->out, "period", perfx_row_period(row));
		fprintf(w->out, "\"json\":%s}\n", perfx_row_json(row));
	}
}

static void put_end(const struct walker *w)
{
	const struct perfx_event *event;
	const char *name;

	fputc('{', w->out);
	put_text(w->out, "message", perfx_error_message(w->reader));
	put_number(w->out, "offset", perfx_error_offset(w->reader));
	put_number(w->out, "lost", perfx_lost(w->reader));
	for (size_t i = 0; (name = perfx_feature_name(w->reader, i)); i++)
		put_text(w->out, name, perfx_feature_text(w->reader, name) ?: "");
	fputs("\"events\":[", w->out);
	for (size_t i = 0; (event = perfx_event_at(w->reader, i)); i++) {
		fputs(i ? "," : "", w->out);
		put_chars(w->out, perfx_event_name(event), strlen(perfx_event_name(event)));
	}
	fputs("],\"notices\":[", w->out);
	for (size_t i = 0; (name = perfx_notice(w->reader, i)); i++) {
		fputs(i ? "," : "", w->out);
		put_chars(w->out, name, strlen(name));
	}
	fprintf(w->out, "],\"error\":%d}\n", perfx_error_kind(w->reader));
}

/* The library must need neither the descriptor nor the memory afterwards. */
static int open_input(struct perfx_reader *reader, const char *word)
{
	const char *path = strchr(word, '=') + 1;
	int fd, ret;

	if (*word == 'p')
		return perfx_open_path(reader, path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (*word == 'f') {
		ret = perfx_open_fd(reader, fd);
	} else {
		const size_t size = lseek(fd, 0, SEEK_END);
		void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

		ret = perfx_open_memory(reader, data, size);
		munmap(data, size);
	}
	close(fd);
	return ret;
}

static int set_options(struct walker *w, char *const *words)
{
	for (; *words; words++) {
		const char *value = strchr(*words, '=') + 1;
		char name[64];

		snprintf(name, sizeof(name), "%.*s", (int)(value - 1 - *words), *words);
		if (!strcmp(name, "lines"))
			w->lines = true;
		else if (!strcmp(name, "stop"))
			w->left = strtoull(value, NULL, 10);
		else if (perfx_set(w->reader, name, value))
			return -1;
	}
	return 0;
}

enum perfx_error walk(FILE *out, char *const *words)
{
	struct walker w = { out, perfx_new(), .left = UINT64_MAX };
	const struct perfx_sample *sample;
	const struct perfx_record *record;
	enum perfx_error kind;

	if (!w.reader)
		return PERFX_ERROR_MEMORY;
	if (!set_options(&w, words + 2) && !open_input(w.reader, words[1])) {
		while (!strcmp(*words, "samples") && w.left-- &&
		       (sample = perfx_next_sample(w.reader)))
			put_sample(&w, sample);
		while (!strcmp(*words, "records") && w.left-- &&
		       (record = perfx_next_record(w.reader)))
			put_record(out, record);
		if (strchr(*words, '='))
			put_rows(&w, strchr(*words, '=') + 1);
	}
	/* A call that succeeds must not hide how the pass has ended. */
	if (w.frame)
		perfx_source_line(w.reader, w.frame, &(uint32_t){ 0 });
	put_end(&w);
	kind = perfx_error_kind(w.reader);
	perfx_free(w.reader);
	return kind;
}
