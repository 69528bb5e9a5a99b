// SPDX-License-Identifier: GPL-2.0
/*
 * Another thread fills in the sampled places of one block of output and writes it, while the next is
 * made. The labels are that thread's.
 */
#include "views/script/parts.h"

static void finish_block(struct task *task)
{
	struct block_writer *writer = container_of(task, struct block_writer, task);

	fill_places(container_of(writer, struct script, writer), &writer->text, &writer->pending,
		    &writer->sink);
	sink_flush(&writer->sink);
}

static void block_writer_wait(struct script *script)
{
	pool_wait(script->stream->pool, &script->writer.task);
	script->sink->errnum = script->sink->errnum ?: script->writer.sink.errnum;
}

void block_writer_send(struct script *script)
{
	struct block_writer *writer = &script->writer;
	struct text spare;

	block_writer_wait(script);
	if (!script->pending.n) {
		sink_flush(script->sink);
		return;
	}
	sink_begin(script->sink);
	spare = writer->sink.text;
	writer->sink = *script->sink;
	writer->sink.text = spare;
	swap(writer->text, script->sink->text);
	swap(writer->pending, script->pending);
	script->sink->text.n = 0;
	script->pending.n = 0;

	pool_submit(script->stream->pool, &writer->task, finish_block);
}

void block_writer_flush(struct script *script)
{
	block_writer_send(script);
	block_writer_wait(script);
}

void block_writer_free(struct block_writer *writer)
{
	text_free(&writer->text);
	text_free(&writer->sink.text);
	vec_free(&writer->pending);
}
