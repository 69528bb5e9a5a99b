// SPDX-License-Identifier: GPL-2.0
#include "profile/session.h"

#include <unistd.h>

static void flush_output(void *context)
{
	struct session *session = context;

	sink_flush(&session->out);
}

bool session_kernel_symbol(struct session *session, u64 address, struct kernel_symbol *found)
{
	const struct thread kernel = { .space = session->machine.kernel.space };
	struct location place;
	struct symbol *symbol;

	resolver_locate(session->resolver, &kernel, PERF_RECORD_MISC_KERNEL, address, &place);
	symbol = resolver_symbol(session->resolver, place.dso, place.addr);
	if (!symbol)
		return false;
	found->name = symbol_name(session->resolver, symbol);
	found->module = place.dso->kind == DSO_MODULE ? place.dso->short_name : NULL;
	found->start = address - (place.addr - symbol->start);
	return true;
}

static bool find_kernel_symbol(void *session, u64 address, struct kernel_symbol *found)
{
	return session_kernel_symbol(session, address, found);
}

int session_open(struct session *session, const struct session_options *options, struct error *err)
{
	*session = (struct session){ .options = *options, .out.fd = STDOUT_FILENO };
	if (recording_open(&session->rec, options->path, err))
		return -1;
	session->rec.before_wait = flush_output;
	session->rec.wait_context = session;
	session->pool = pool_new(options->threads);
	if (pool_threads(session->pool) > 1)
		session->rec.pool = session->pool;
	tracepoints_update(&session->tracepoints, &session->rec);
	timeline_init(&session->timeline, &session->rec, options->file_order);
	machine_init(&session->machine, &session->rec, options->keep_threads);
	session->resolver = resolver_new(&session->machine, session->pool, &options->symbols, err);
	if (!session->resolver)
		return -1;
	/* For a pipe, whose tracing data comes later, perf prints the addresses. */
	if (session->tracepoints)
		tracepoints_name_addresses(session->tracepoints, find_kernel_symbol, session);
	session->filter = filter_new(&options->filters, &session->rec, err);
	if (!session->filter)
		return -1;
	if (options->off_cpu)
		session->off_cpu = off_cpu_new(session, err);
	return options->off_cpu && !session->off_cpu ? -1 : 0;
}

void session_note(struct session *session, const struct record *record)
{
	const void *body = record->stored.header;

	switch (record->type) {
	case PERF_RECORD_LOST:
		session->lost_records += ((const struct lost_record *)body)->lost;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record->misc & RECORD_MISC_LOST_SAMPLES_BPF))
			session->lost_samples += ((const struct lost_samples_record *)body)->lost;
		break;
	case RECORD_ATTR:
	case RECORD_TRACING_DATA:
		tracepoints_update(&session->tracepoints, &session->rec);
		break;
	case RECORD_FEATURE:
		if (session->on_feature)
			session->on_feature(session,
					    ((const struct feature_record *)body)->feature);
		break;
	default:
		break;
	}
}

void session_close(struct session *session)
{
	if (session->off_cpu)
		off_cpu_free(session->off_cpu);
	if (session->filter)
		filter_free(session->filter);
	if (session->resolver)
		resolver_free(session->resolver);
	if (session->tracepoints)
		tracepoints_free(session->tracepoints);
	machine_free(&session->machine);
	timeline_free(&session->timeline);
	recording_close(&session->rec);
	pool_free(session->pool);
	text_free(&session->out.text);
}
