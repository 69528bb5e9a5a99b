// SPDX-License-Identifier: GPL-2.0
#include "views/latency/latency.h"

#include "base/json.h"

#define BUCKETS	       65
#define BAR_WIDTH      40
#define DURATION_WIDTH 10

static const struct {
	const char *name;
	unsigned int permille;
} percentiles[] = { { "min", 0 },   { "p50", 500 },   { "p90", 900 }, { "p95", 950 },
		    { "p99", 990 }, { "p99.9", 999 }, { "max", 1000 } };

static const struct {
	const char *key, *words;
} kinds[UNPAIRED_KINDS] = {
	[UNPAIRED_START] = { "without_start", "ended without a start" },
	[UNPAIRED_END] = { "without_end", "started, and never ended" },
	[UNPAIRED_RESTARTED] = { "restarted", "started again before an end" },
	[UNPAIRED_LOSS] = { "across_loss", "span a loss of records" },
};

/* Bucket N holds the lengths of N bits. */
struct histogram {
	u64 counts[BUCKETS], most;
	unsigned int first, end;
	double sum;
};

static unsigned int bucket_of(u64 length)
{
	return length ? 64 - __builtin_clzll(length) : 0;
}

static u64 bucket_start(unsigned int bucket)
{
	return !bucket ? 0 : bucket < BUCKETS ? BIT_ULL(bucket - 1) : UINT64_MAX;
}

static struct histogram histogram_of(const struct pairs *pairs)
{
	struct histogram histogram = {};

	vec_for_each(length, &pairs->lengths) {
		histogram.most = max(histogram.most, ++histogram.counts[bucket_of(*length)]);
		histogram.first = bucket_of(pairs->lengths.v[0]);
		histogram.end = bucket_of(*length) + 1;
		histogram.sum += (double)*length;
	}
	return histogram;
}

static void text_duration(struct text *out, double nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s " };
	size_t unit = 0;

	for (; nanoseconds >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		nanoseconds /= 1000;
	text_printf(out, "%*.*f %s", DURATION_WIDTH - 3, unit ? 2 : 0, nanoseconds, units[unit]);
}

static void text_seconds(struct text *out, u64 time)
{
	text_printf(out, "%llu.%09llu", time / NSEC_PER_SEC, time % NSEC_PER_SEC);
}

/* As --time takes it. */
static void text_range(struct text *out, const struct pair *pair)
{
	text_seconds(out, pair->start);
	text_putc(out, ',');
	text_seconds(out, pair->start + pair->length);
}

static void text_who(struct sink *out, const struct pairs *pairs, const struct pair *pair)
{
	text_puts(&out->text, "  ");
	sink_put_name(out, &out->text, pair->comm);
	text_printf(&out->text, " %d", pair->tid);
	if (pairs->options.by && *pair->key) {
		text_puts(&out->text, "  [");
		sink_put_name(out, &out->text, pair->key);
		text_putc(&out->text, ']');
	}
	text_putc(&out->text, '\n');
	sink_drain(out);
}

static void text_distribution(struct text *out, const struct pairs *pairs)
{
	const struct histogram histogram = histogram_of(pairs);

	text_putc(out, '\n');
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++) {
		text_printf(out, "  %-6s", percentiles[i].name);
		text_duration(out, (double)pairs_percentile(pairs, percentiles[i].permille));
		text_putc(out, '\n');
	}
	text_puts(out, "  mean  ");
	text_duration(out, histogram.sum / (double)pairs->lengths.n);
	text_puts(out, "\n  total ");
	text_duration(out, histogram.sum);
	text_printf(out, "\n\n  %*s  %*s %10s\n", DURATION_WIDTH, "From", DURATION_WIDTH, "Below",
		    "Pairs");
	for (unsigned int i = histogram.first; i < histogram.end; i++) {
		const int bar = (int)((histogram.counts[i] * BAR_WIDTH + histogram.most - 1) /
				      histogram.most);

		text_puts(out, "  ");
		text_duration(out, (double)bucket_start(i));
		text_puts(out, "  ");
		text_duration(out, (double)bucket_start(i + 1));
		text_printf(out, " %10llu%s", histogram.counts[i], bar ? "  " : "");
		text_repeat(out, '#', bar);
		text_putc(out, '\n');
	}
}

void print_pairs(struct sink *out, const struct pairs *pairs)
{
	const struct pair_options *options = &pairs->options;
	struct text *text = &out->text;
	u64 unpaired = 0;

	text_printf(text, "%zu %s from %s to %s, by %s\n", pairs->lengths.n,
		    pairs->lengths.n == 1 ? "pair" : "pairs", options->events[PAIR_FROM],
		    options->events[PAIR_TO], options->by ?: "thread");
	if (pairs->lengths.n)
		text_distribution(text, pairs);
	text_puts(text, pairs->slowest.n ? "\nSlowest:\n" : "");
	vec_for_each(pair, &pairs->slowest) {
		text_puts(text, "  ");
		text_duration(text, (double)pair->length);
		text_puts(text, "  --time ");
		text_range(text, pair);
		text_who(out, pairs, pair);
	}
	for (size_t i = 0; i < UNPAIRED_KINDS; i++)
		unpaired += pairs->unpaired[i].count;
	text_printf(text, "\nUnpaired: %llu\n", unpaired);
	for (size_t i = 0; i < UNPAIRED_KINDS; i++) {
		if (pairs->unpaired[i].count)
			text_printf(text, "  %llu %s\n", pairs->unpaired[i].count, kinds[i].words);
		vec_for_each(pair, &pairs->unpaired[i].first) {
			text_puts(text, "    at ");
			text_seconds(text, pair->start);
			text_who(out, pairs, pair);
		}
	}
}

static void json_pairs(struct text *out, const char *key, const struct pair_list *list,
		       bool are_whole)
{
	json_open(out, key, '[');
	vec_for_each(pair, list) {
		json_open(out, NULL, '{');
		json_u64(out, "time", pair->start);
		if (are_whole) {
			json_u64(out, "duration", pair->length);
			json_key(out, "range");
			text_putc(out, '"');
			text_range(out, pair);
			text_putc(out, '"');
		}
		json_string(out, "comm", pair->comm);
		json_s64(out, "tid", pair->tid);
		json_string(out, "key", pair->key);
		json_close(out, '}');
	}
	json_close(out, ']');
}

static void json_distribution(struct text *out, const struct pairs *pairs)
{
	const struct histogram histogram = histogram_of(pairs);

	json_u64(out, "count", pairs->lengths.n);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++) {
		if (pairs->lengths.n)
			json_u64(out, percentiles[i].name,
				 pairs_percentile(pairs, percentiles[i].permille));
		else
			json_string(out, percentiles[i].name, NULL);
	}
	json_double(out, "mean", histogram.sum / (double)pairs->lengths.n, 1);
	json_double(out, "total", histogram.sum, 0);
	json_open(out, "histogram", '[');
	for (unsigned int i = histogram.first; i < histogram.end; i++) {
		json_open(out, NULL, '{');
		json_u64(out, "from", bucket_start(i));
		json_u64(out, "below", bucket_start(i + 1));
		json_u64(out, "count", histogram.counts[i]);
		json_close(out, '}');
	}
	json_close(out, ']');
}

void print_pairs_json(struct sink *out, const struct pairs *pairs)
{
	struct text *text = &out->text;

	json_open(text, NULL, '{');
	json_string(text, "from", pairs->options.events[PAIR_FROM]);
	json_string(text, "to", pairs->options.events[PAIR_TO]);
	json_string(text, "by", pairs->options.by ?: "tid");
	json_u64(text, "lost_records", stream_lost(pairs->stream));
	json_distribution(text, pairs);
	json_pairs(text, "slowest", &pairs->slowest, true);
	json_open(text, "unpaired", '{');
	for (size_t i = 0; i < UNPAIRED_KINDS; i++) {
		json_open(text, kinds[i].key, '{');
		json_u64(text, "count", pairs->unpaired[i].count);
		json_pairs(text, "first", &pairs->unpaired[i].first, false);
		json_close(text, '}');
	}
	text_puts(text, "}}\n");
}
