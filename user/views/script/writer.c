// SPDX-License-Identifier: GPL-2.0
/*
 * Another thread fills the gaps of one block of output and writes it, while the next is made. For
 * that long it has the labels, and the resolver's symbols.
 */
#include "views/script/parts.h"

static void finish_block(struct task *task)
{
	struct relay *relay = container_of(task, struct relay, task);

	fill_gaps(container_of(relay, struct script, relay), &relay->text, &relay->gaps,
		  &relay->sink);
	sink_flush(&relay->sink);
}

void relay_wait(struct script *script)
{
	struct relay *relay = &script->relay;

	pool_wait(script->session->pool, &relay->task);
	script->session->out.errnum = relay->sink.errnum;
	script->relaying = false;
}

void relay_send(struct script *script)
{
	struct session *session = script->session;
	struct relay *relay = &script->relay;
	struct text spare;

	relay_claim(script);
	if (!script->gaps.n) {
		sink_flush(&session->out);
		return;
	}
	sink_begin(&session->out);
	spare = relay->sink.text;
	relay->sink = session->out;
	relay->sink.text = spare;
	swap(relay->text, session->out.text);
	swap(relay->gaps, script->gaps);
	session->out.text.n = 0;
	script->gaps.n = 0;
	script->relaying = true;
	pool_submit(session->pool, &relay->task, finish_block);
	/* Making waits of records takes symbols. */
	if (session->off_cpu)
		relay_wait(script);
}

void relay_flush(struct script *script)
{
	relay_send(script);
	relay_claim(script);
}

void relay_free(struct relay *relay)
{
	text_free(&relay->text);
	text_free(&relay->sink.text);
	vec_free(&relay->gaps);
}
