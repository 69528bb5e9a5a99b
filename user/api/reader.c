// SPDX-License-Identifier: GPL-2.0
/* A reader's life and its errors. */
#include "api/reader.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
#include "diagnose/notices.h"
#include "format/event-choice.h"

const char *perfx_version(void)
{
	return PERFX_VERSION;
}

struct perfx_reader *perfx_new(void)
{
	struct perfx_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->ledger = ledger_new();
	if (!reader->ledger) {
		free(reader);
		return NULL;
	}
	reader_options_init(&reader->options);
	return reader;
}

/* In a forked child, the threads are gone and may have left locks held. */
void perfx_free(struct perfx_reader *reader)
{
	if (!reader || ledger_is_inherited(reader->ledger))
		return;
	ledger_free(reader->ledger);
	free(reader);
}

static void settle_error(struct reader_error *error, enum perfx_error kind)
{
	char *option = strstr(error->cause.text, WITH_OPTION);

	if (option && !option[strlen(WITH_OPTION)])
		*option = '\0';
	error->kind = kind;
	if (error->cause.errnum)
		error->kind =
			error->cause.errnum == ENOMEM ? PERFX_ERROR_MEMORY : PERFX_ERROR_SYSTEM;
}

void reader_fail(struct perfx_reader *reader, enum perfx_error kind)
{
	settle_error(&reader->error, kind);
}

void reader_refuse(struct perfx_reader *reader, const char *format, ...)
{
	va_list args;

	reader->error = (struct reader_error){ .kind = PERFX_ERROR_USAGE };
	va_start(args, format);
	vsnprintf(reader->error.cause.text, sizeof(reader->error.cause.text), format, args);
	va_end(args);
}

static void break_reader(struct perfx_reader *reader)
{
	reader->state = READER_BROKEN;
	reader->verdict = reader->error;
	reader->next = reader->end;
}

struct call {
	struct perfx_reader *reader;
	void (*work)(struct perfx_reader *reader, void *context);
	void *context;
};

/* After a shortage of memory or descriptors, a name that is missing might have been known. */
static void make_call(void *context)
{
	const struct call *call = context;
	struct perfx_reader *reader = call->reader;

	shortage_take();
	call->work(reader, call->context);
	if (reader->state == READER_NEW)
		return;
	errno = shortage_take() ?: symbols_shortage(reader->stream.symbols);
	if (errno) {
		reader->error.cause = (struct error){};
		error_set_errno(&reader->error.cause, "cannot read the files of its binaries");
		reader_fail(reader, PERFX_ERROR_SYSTEM);
		break_reader(reader);
	}
}

int reader_run(struct perfx_reader *reader,
	       void (*work)(struct perfx_reader *reader, void *context), void *context)
{
	reader->earlier_error = reader->error.kind;
	reader->error.kind = PERFX_OK;
	if (reader->state == READER_BROKEN) {
		reader->error = reader->verdict;
	} else if (ledger_is_inherited(reader->ledger)) {
		reader_refuse(reader,
			      "this reader was made before a fork; open the recording again");
	} else if (!ledger_run(reader->ledger, make_call,
			       &(struct call){ reader, work, context })) {
		reader->error = (struct reader_error){ PERFX_ERROR_MEMORY,
						       { ENOMEM, .text = "out of memory" } };
		break_reader(reader);
	}
	if (!reader->error.kind) {
		reader->error.kind = reader->earlier_error;
		return 0;
	}
	errno = reader->error.cause.errnum ?: EINVAL;
	return -1;
}

bool reader_may_read(struct perfx_reader *reader, enum reader_state pass)
{
	if (reader->state == READER_OPEN || reader->state == pass)
		return true;
	reader_refuse(
		reader,
		reader->state == READER_NEW ?
			"no recording is open" :
			"a reader makes one pass, by records, samples or rows; open the recording again");
	return false;
}

/* By its place. That of a cut comes before that of the features which it has cost. */
static const struct fault *first_damage(const struct recording *rec)
{
	const struct fault *first = NULL;

	vec_for_each(fault, &rec->faults.list) {
		if (rule_severity(fault->rule) == SEVERITY_ERROR &&
		    (!first || fault_compare(fault, first) < 0))
			first = fault;
	}
	return first;
}

void reader_tell_verdict(struct perfx_reader *reader)
{
	reader->error = reader->verdict;
	reader->earlier_error = PERFX_OK;
}

void reader_conclude(struct perfx_reader *reader)
{
	struct stream *stream = &reader->stream;
	const struct fault *damage = first_damage(&stream->rec);
	struct reader_error *verdict = &reader->verdict;

	reader->has_ended = true;
	reader_meet_header(reader);
	notices_of_damage(&reader->notices, &stream->rec);
	notices_of_stream(&reader->notices, stream);
	if (reader->waits)
		off_cpu_notices(reader->waits, &reader->notices);
	if (stream_has_failed(stream)) {
		verdict->cause = stream->rec.failure;
		settle_error(verdict, PERFX_ERROR_FORMAT);
	} else if (damage) {
		error_set_at(&verdict->cause, damage->offset, "%s", damage->text);
		settle_error(verdict, PERFX_ERROR_DAMAGED);
	}
}

/* Fails with ->error's cause set, if the options do not suit the recording. */
static int fit_options(struct perfx_reader *reader)
{
	struct error *err = &reader->error.cause;
	struct stream *stream = &reader->stream;

	if (reader->options.off_cpu && reader->options.wall)
		return fail(err, "set one of off-cpu and wall, which includes it");
	if (reader->options.off_cpu || reader->options.wall) {
		reader->waits =
			off_cpu_new(stream, reader->options.wall ? TIME_WALL : TIME_OFF_CPU, err);
		if (!reader->waits)
			return -1;
	}
	return require_event(&stream->rec, reader->options.event, err) ||
	       filter_check_events(stream->filter, &stream->rec.events, err) ||
	       filter_fit_events(stream->filter, &stream->rec, err);
}

static void open_stream(struct perfx_reader *reader)
{
	struct stream_options *options = &reader->options.stream;
	struct stream *stream = &reader->stream;

	reader->error.cause = (struct error){};
	reader->earlier_error = PERFX_OK;
	options->threads = reader->options.threads;
	options->exited = EXITED_FORGOTTEN;
	if ((reader->options.off_cpu || reader->options.wall) && options->filters.fields.n) {
		reader_refuse(
			reader,
			"filter cannot be used with off-cpu or wall, whose waits have no fields");
		return;
	}
	if (stream_open(stream, options, &reader->error.cause)) {
		reader_fail(reader, stream->pool ? PERFX_ERROR_USAGE : PERFX_ERROR_FORMAT);
		return;
	}
	reader_read_header(reader);
	if (fit_options(reader)) {
		reader_fail(reader, PERFX_ERROR_USAGE);
		return;
	}
	reader_meet_header(reader);
	reader->state = READER_OPEN;
}

static void open_path_in_ledger(struct perfx_reader *reader, void *path)
{
	reader->options.stream.path = arena_strdup(&reader->arena, path);
	open_stream(reader);
}

static void open_fd_in_ledger(struct perfx_reader *reader, void *fd)
{
	reader->options.stream.path = reader->options.stream.path ?: "the input";
	reader->options.stream.fd = *(int *)fd;
	reader->options.stream.has_fd = true;
	open_stream(reader);
}

/* Everything below reads by descriptor, and this way the caller need not keep its memory. */
static void open_memory_in_ledger(struct perfx_reader *reader, void *context)
{
	const struct iovec *memory = context;
	int fd = ledger_own_fd(memfd_create("perfx", MFD_CLOEXEC));

	if (fd < 0 || write_all(fd, memory->iov_base, memory->iov_len)) {
		error_set_errno(&reader->error.cause, "cannot copy the recording");
		reader_fail(reader, PERFX_ERROR_SYSTEM);
		return;
	}
	open_fd_in_ledger(reader, &fd);
	close(fd);
}

static int open_by(struct perfx_reader *reader,
		   void (*open)(struct perfx_reader *reader, void *source), void *source)
{
	if (reader->state != READER_NEW) {
		reader_refuse(reader, "a reader opens one recording; make another");
		return -1;
	}
	if (!reader_run(reader, open, source))
		return 0;
	break_reader(reader);
	return -1;
}

int perfx_open_path(struct perfx_reader *reader, const char *path)
{
	return open_by(reader, open_path_in_ledger, (char *)path);
}

int perfx_open_fd(struct perfx_reader *reader, int fd)
{
	/* The code below takes -1 for no descriptor, and this is as bad a one. */
	return open_by(reader, open_fd_in_ledger, &(int){ fd < 0 ? INT_MAX : fd });
}

int perfx_open_memory(struct perfx_reader *reader, const void *data, size_t size)
{
	return open_by(reader, open_memory_in_ledger, &(struct iovec){ (void *)data, size });
}

enum perfx_error perfx_error_kind(const struct perfx_reader *reader)
{
	return reader->error.kind;
}

const char *perfx_error_message(const struct perfx_reader *reader)
{
	return reader->error.kind ? reader->error.cause.text : "";
}

uint64_t perfx_error_offset(const struct perfx_reader *reader)
{
	return reader->error.kind && reader->error.cause.has_offset ? reader->error.cause.offset :
								      PERFX_ABSENT;
}

uint64_t perfx_lost(const struct perfx_reader *reader)
{
	return stream_lost(&reader->stream);
}

const char *perfx_notice(const struct perfx_reader *reader, size_t index)
{
	if (reader->state == READER_BROKEN || index >= reader->notices.lines.items.n)
		return NULL;
	return reader->notices.lines.items.v[index].key;
}
