// SPDX-License-Identifier: GPL-2.0
#include "views/header/header.h"

#include <sys/stat.h>
#include <time.h>

#include "format/pmus.h"
#include "format/swap.h"
#include "views/header/attr-text.h"
#include "views/header/parts.h"

#define RULE		   "# ========\n"
#define COMPRESSION_ZSTD   1
#define CLOCK_DATA_VERSION 1

static void put_time(struct text *out, time_t seconds, const char *format)
{
	const size_t room = 64;
	struct tm local;

	if (localtime_r(&seconds, &local))
		out->n += strftime(text_room(out, room), room, format, &local);
	else
		text_puts(out, "<error>");
}

static void put_cpu_counts(struct feature_printer *p)
{
	text_printf(p->out, "# nrcpus online : %u\n# nrcpus avail : %u\n", p->rec->cpus_online,
		    p->rec->cpus_available);
}

static void put_total_memory(struct feature_printer *p)
{
	text_printf(p->out, "# total memory : %llu kB\n", cursor_u64(&p->body));
}

static void put_command_line(struct feature_printer *p)
{
	u32 left = feature_is_one_string(p->rec, FEATURE_CMDLINE) ? 1 : cursor_u32(&p->body);

	text_puts(p->out, "# cmdline : ");
	for (; left && !p->body.failed; left--) {
		for (const char *c = feature_string(&p->body); *c; c++) {
			if (*c == '\'')
				text_putc(p->out, '\\');
			text_putc(p->out, *c);
		}
		text_putc(p->out, ' ');
	}
	text_putc(p->out, '\n');
}

static void put_event(struct feature_printer *p, u32 attr_size)
{
	const void *stored = cursor_bytes(&p->body, attr_size);
	u32 ids = cursor_u32(&p->body);
	struct attr_style style = { .equals = " = ", .tracepoint = feature_string(&p->body) };
	size_t known = min_t(size_t, attr_size, sizeof(struct perf_event_attr));
	struct perf_event_attr attr = {};

	if (p->body.failed)
		return;
	memcpy(&attr, stored, known);
	if (p->body.swapped)
		swap_attr(&attr, known);
	style.pmu = recorded_pmu_name(p->rec, attr.type);
	text_printf(p->out, "# event : name = %s, , ", style.tracepoint);
	for (u32 i = 0; i < ids && !p->body.failed; i++)
		text_printf(p->out, "%s %llu", i ? "," : "id = {", cursor_u64(&p->body));
	text_puts(p->out, ids ? " }, " : "");
	attr_text(p->out, &attr, &style);
	text_putc(p->out, '\n');
}

static void put_events(struct feature_printer *p)
{
	u32 left = cursor_u32(&p->body), attr_size = cursor_u32(&p->body);

	for (; left && !p->body.failed; left--)
		put_event(p, attr_size);
}

static void put_groups(struct feature_printer *p)
{
	vec_for_each(event, &p->rec->events.list) {
		if ((*event)->members < 2)
			continue;
		text_puts(p->out, "# group: ");
		group_text(p->out, &p->rec->events, *event);
		text_putc(p->out, '\n');
	}
}

static void put_sample_times(struct feature_printer *p)
{
	u64 first = cursor_u64(&p->body), last = cursor_u64(&p->body);

	text_printf(p->out, "# time of first sample : %llu.%06llu\n", first / NSEC_PER_SEC,
		    first % NSEC_PER_SEC / NSEC_PER_USEC);
	text_printf(p->out, "# time of last sample : %llu.%06llu\n", last / NSEC_PER_SEC,
		    last % NSEC_PER_SEC / NSEC_PER_USEC);
	text_printf(p->out, "# sample duration : %10.3f ms\n",
		    (double)(last - first) / NSEC_PER_MSEC);
}

/* This is a resolution in nanoseconds. perf's figure is right for 1, the usual value. */
static void put_clock_resolution(struct feature_printer *p)
{
	text_printf(p->out, "# clockid frequency: %llu MHz\n", cursor_u64(&p->body) * 1000);
}

static const char *clock_name(u32 id)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};

	return id < ARRAY_SIZE(names) && names[id] ? names[id] : "(not found)";
}

static void put_reference_time(struct feature_printer *p)
{
	u32 version = cursor_u32(&p->body), id = cursor_u32(&p->body);
	u64 wall = cursor_u64(&p->body), clock = cursor_u64(&p->body);
	u64 microseconds = wall % NSEC_PER_SEC / NSEC_PER_USEC;

	if (version != CLOCK_DATA_VERSION) {
		text_puts(p->out, "# reference time disabled\n");
		return;
	}
	text_printf(p->out, "# clockid: %s (%u)\n# reference time: ", clock_name(id), id);
	put_time(p->out, (time_t)(wall / NSEC_PER_SEC), "%F %T");
	text_printf(p->out, ".%06llu = %llu.%06llu (TOD) = %llu.%09llu (%s)\n", microseconds,
		    wall / NSEC_PER_SEC, microseconds, clock / NSEC_PER_SEC, clock % NSEC_PER_SEC,
		    clock_name(id));
}

static void put_directory_version(struct feature_printer *p)
{
	text_printf(p->out, "# directory data version : %llu\n", cursor_u64(&p->body));
}

static void put_compression(struct feature_printer *p)
{
	u32 method, level, ratio;

	cursor_u32(&p->body);
	method = cursor_u32(&p->body);
	level = cursor_u32(&p->body);
	ratio = cursor_u32(&p->body);
	text_printf(p->out, "# compressed : %s, level = %d, ratio = %d\n",
		    method == COMPRESSION_ZSTD ? "Zstd" : "Unknown", (int)level, (int)ratio);
}

/* A feature has at most one of a label, a remark and a printer. */
static const struct feature_style {
	const char *name;
	const char *label; /* for one that holds a single string */
	const char *remark; /* for one whose presence is all there is to say */
	void (*print)(struct feature_printer *p);
	bool lengthy; /* shown with -I only */
} styles[FEATURE_END] = {
	[FEATURE_TRACING_DATA] = { .name = "TRACING_DATA" },
	[FEATURE_BUILD_ID] = { .name = "BUILD_ID" },
	[FEATURE_HOSTNAME] = { .name = "HOSTNAME", .label = "hostname" },
	[FEATURE_OSRELEASE] = { .name = "OSRELEASE", .label = "os release" },
	[FEATURE_VERSION] = { .name = "VERSION", .label = "perf version" },
	[FEATURE_ARCH] = { .name = "ARCH", .label = "arch" },
	[FEATURE_NRCPUS] = { .name = "NRCPUS", .print = put_cpu_counts },
	[FEATURE_CPUDESC] = { .name = "CPUDESC", .label = "cpudesc" },
	[FEATURE_CPUID] = { .name = "CPUID", .label = "cpuid" },
	[FEATURE_TOTAL_MEM] = { .name = "TOTAL_MEM", .print = put_total_memory },
	[FEATURE_CMDLINE] = { .name = "CMDLINE", .print = put_command_line },
	[FEATURE_EVENT_DESC] = { .name = "EVENT_DESC", .print = put_events },
	[FEATURE_CPU_TOPOLOGY] = { .name = "CPU_TOPOLOGY",
				   .print = header_cpu_topology,
				   .lengthy = true },
	[FEATURE_NUMA_TOPOLOGY] = { .name = "NUMA_TOPOLOGY",
				    .print = header_numa_topology,
				    .lengthy = true },
	[FEATURE_BRANCH_STACK] = { .name = "BRANCH_STACK",
				   .remark = "contains samples with branch stack" },
	[FEATURE_PMU_MAPPINGS] = { .name = "PMU_MAPPINGS", .print = header_pmu_mappings },
	[FEATURE_GROUP_DESC] = { .name = "GROUP_DESC", .print = put_groups },
	[FEATURE_AUXTRACE] = { .name = "AUXTRACE",
			       .remark = "contains AUX area data (e.g. instruction trace)" },
	[FEATURE_STAT] = { .name = "STAT", .remark = "contains stat data" },
	[FEATURE_CACHE] = { .name = "CACHE", .print = header_caches, .lengthy = true },
	[FEATURE_SAMPLE_TIME] = { .name = "SAMPLE_TIME", .print = put_sample_times },
	[FEATURE_MEM_TOPOLOGY] = { .name = "MEM_TOPOLOGY",
				   .print = header_memory_topology,
				   .lengthy = true },
	[FEATURE_CLOCKID] = { .name = "CLOCKID", .print = put_clock_resolution },
	[FEATURE_DIR_FORMAT] = { .name = "DIR_FORMAT", .print = put_directory_version },
	[FEATURE_BPF_PROG_INFO] = { .name = "BPF_PROG_INFO", .print = header_bpf_programs },
	[FEATURE_BPF_BTF] = { .name = "BPF_BTF", .print = header_bpf_types },
	[FEATURE_COMPRESSED] = { .name = "COMPRESSED", .print = put_compression },
	[FEATURE_CPU_PMU_CAPS] = { .name = "CPU_PMU_CAPS", .print = header_cpu_pmu_caps },
	[FEATURE_CLOCK_DATA] = { .name = "CLOCK_DATA", .print = put_reference_time },
	[FEATURE_HYBRID_TOPOLOGY] = { .name = "HYBRID_TOPOLOGY",
				      .print = header_hybrid_topology,
				      .lengthy = true },
	[FEATURE_PMU_CAPS] = { .name = "PMU_CAPS", .print = header_pmu_caps },
};

static void print_feature(void *context, u64 feature)
{
	const struct header_view *view = context;
	struct feature_printer p = { .out = &view->out->text, .rec = &view->stream->rec };
	size_t start = p.out->n;
	const struct feature_style *style;

	if (!feature || feature >= FEATURE_END || !feature_present(p.rec, feature))
		return;
	style = &styles[feature];
	p.body = feature_cursor(p.rec, feature);
	if (style->lengthy && !view->full)
		text_printf(p.out, "# %s info available, use -I to display\n", style->name);
	else if (style->label)
		text_printf(p.out, "# %s : %s\n", style->label,
			    p.body.size ? feature_string(&p.body) : "");
	else if (style->remark)
		text_printf(p.out, "# %s\n", style->remark);
	else if (style->print)
		style->print(&p);
	if (p.body.failed) {
		p.out->n = start;
		recording_fault(&view->stream->rec, RULE_FEATURE, FAULT_NO_OFFSET,
				"the header feature %s is malformed", style->name);
	}
}

static void put_layout(struct text *out, const struct recording *rec)
{
	const struct file_section *data = &rec->header.data;
	struct stat st = {};

	fstat(rec->members.v[0]->fd, &st);
	text_puts(out, "# captured on    : ");
	put_time(out, st.st_mtime, "%a %b %e %T %Y");
	text_printf(out, "\n# header version : %d\n",
		    memcmp(&rec->header.magic, FILE_MAGIC_V1, sizeof(rec->header.magic)) != 0);
	text_printf(out,
		    "# data offset    : %llu\n# data size      : %llu\n# feat offset    : %llu\n",
		    data->offset, data->size, data->offset + data->size);
}

static void put_missing(struct text *out, const struct recording *rec)
{
	text_puts(out, "# missing features: ");
	for (enum feature feature = FEATURE_TRACING_DATA; feature < FEATURE_END; feature++)
		if (!feature_present(rec, feature))
			text_printf(out, "%s ", styles[feature].name);
	text_putc(out, '\n');
}

/* A pipe of an old recorder has no mark after its features, and is read to its end. */
static bool features_go_on(void *out, const struct record *record)
{
	const struct feature_record *feature = (const void *)record->stored.header;

	return sink_drain(out) &&
	       !(record->type == RECORD_FEATURE && feature->feature >= FEATURE_END &&
		 feature->header.size == sizeof(*feature));
}

void print_header(struct stream *stream, struct sink *out, struct header_view *view)
{
	const struct consumer features = { out, .after = features_go_on,
					   .kernel = KERNEL_AS_RECORDED };

	view->stream = stream;
	view->out = out;
	text_puts(&out->text, RULE);
	put_layout(&out->text, &stream->rec);
	for (u64 feature = 0; feature < FEATURE_END; feature++)
		print_feature(view, feature);
	if (!stream->rec.is_pipe)
		put_missing(&out->text, &stream->rec);
	text_puts(&out->text, RULE "#\n");
	stream->on_feature = print_feature;
	stream->feature_context = view;
	if (view->only && stream->rec.is_pipe)
		stream_run(stream, &features);
}
