// SPDX-License-Identifier: GPL-2.0
/*
 * The dump takes no lock, allocates nothing, and has a bound on each loop. It runs after the
 * kernel has printed its own report, so it cannot hide that even if it faults.
 *
 * Records are chosen in rounds, each of which takes a few more of the newest from each event on
 * each CPU. A rare driver event is thus not crowded out by a clock. The CPU that has crashed comes
 * first, and its driver events get a head start.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/hash.h>
#include <linux/kmsg_dump.h>
#include <linux/module.h>
#include <linux/nmi.h>

#include "compat.h"
#include "dump.h"
#include "dump_text.h"
#include "encode.h"
#include "peek.h"
#include "scratch.h"

#define NAMES_SIZE     SZ_512K
#define LARGEST_RECORD SZ_4K /* a payload and a callchain fit */
#define WALK_BYTES     SZ_32M /* shared among the CPUs, in each round */
#define MAX_OOPSES     8 /* that are dumped; a storm of them must not flood the log */
#define NOTICES_COST   400 /* of the lines around a dump */
#define GAP_COST       256 /* of the record that tells what is left out */
#define HEAD_START     16 /* records of each event, until half of the budget is spent */
#define SMALLEST_DUMP  SZ_4K
#define NOBODY	       (-1)

#ifdef CONFIG_LOG_BUF_SHIFT
#define USUAL_BUDGET (1 << (CONFIG_LOG_BUF_SHIFT < 17 ? CONFIG_LOG_BUF_SHIFT - 2 : 15))
#else
#define USUAL_BUDGET 0
#endif

enum outcome {
	NOTHING_NEW,
	TOOK_SOME,
	FULL
};

struct perfx_dump {
	atomic_t cpu; /* that is using all of this */
	unsigned int oopses;
	const struct task_struct *victim; /* of the last oops that was dumped; only compared */
	pid_t victim_pid;

	struct perfx_dump_text text;
	struct perfx_names names;
	u32 names_sent;
	DECLARE_BITMAP(code_sent, PERFX_CODE_SIZE / sizeof(u64)); /* of the flight's, by offset */
	struct lane {
		const struct perfx_flight_event *event;
		enum {
			UNTRIED,
			DESCRIBED,
			TOO_LARGE
		} state;
		unsigned int seen; /* records, in this walk of a ring */
	} lanes[PERFX_MAX_FLIGHT_EVENTS];
	unsigned int nr_lanes;
	unsigned int nr_records;
	u64 record[LARGEST_RECORD / sizeof(u64)];
	unsigned int left_out; /* as PERFX_GAP_LEFT_OUT */
	struct source {
		const struct perfx_ring *ring; /* or NULL */
		struct perfx_peek peek;
		unsigned int depth; /* so many of each event's records have had their turn */
	} sources[]; /* as the channel has its rings */
};

static unsigned int budget = USUAL_BUDGET;

static int set_budget(const char *value, const struct kernel_param *param)
{
	char *end;
	const u64 bytes = memparse(value, &end);

	if (end == value || *skip_spaces(end) || bytes > PERFX_MAX_DUMP ||
	    (bytes && bytes < SMALLEST_DUMP)) {
		pr_notice("dump_bytes must be 0, or from 4K to 1M\n");
		return -EINVAL;
	}
	WRITE_ONCE(budget, bytes);
	return 0;
}

static const struct kernel_param_ops budget_ops = { .set = set_budget, .get = param_get_uint };
module_param_cb(dump_bytes, &budget_ops, &budget, 0644);
MODULE_PARM_DESC(dump_bytes, "Kernel log that flight may fill on a panic or an oops; 0 for none");

static bool add(struct perfx_dump *dump, const void *record, bool vital)
{
	const struct perf_event_header *header = record;

	return perfx_dump_text_add(&dump->text, record, header->size, vital);
}

/* A format with a long array would leave no room for records if it were printed twice. */
static bool describe(struct perfx_dump *dump, struct lane *lane)
{
	const bool twice = lane->event->header.size < dump->text.budget / 8;

	if (lane->state == UNTRIED)
		lane->state = add(dump, lane->event, twice) ? DESCRIBED : TOO_LARGE;
	return lane->state == DESCRIBED;
}

static struct lane *lane_of(struct perfx_dump *dump, u64 id)
{
	struct lane *lane;

	for (lane = dump->lanes; lane < dump->lanes + dump->nr_lanes; lane++) {
		if (perfx_flight_event_has(lane->event, id))
			return lane;
	}
	return NULL;
}

/* What the flight recorder knows of @address: its modules, and its functions that are gone. */
static bool add_known_code(struct perfx_dump *dump, const struct perfx_shelf *shelf, u64 address,
			   u64 time)
{
	const struct perfx_code_record *code;
	u32 offset, end;

	for (offset = 0, end = 0; (code = perfx_shelf_next(shelf, &end)); offset = end) {
		if (end - offset <= sizeof(*code) || !perfx_code_covers(code, address) ||
		    time < code->since || (code->until && time >= code->until) ||
		    (code->kind != PERFX_CODE_MODULE && !code->until) ||
		    __test_and_set_bit(offset / sizeof(u64), dump->code_sent))
			continue;
		if (!perfx_dump_text_add(&dump->text, code, end - offset, false))
			return false;
	}
	return true;
}

static bool add_names(struct perfx_dump *dump, const struct perfx_flight *flight, size_t size)
{
	const struct perfx_flight_sample *sample = (const void *)dump->record;
	const struct perfx_code_record *code;
	const u64 *addresses;
	unsigned int count = perfx_kernel_addresses(sample, size, flight->callchain, &addresses);

	for (; count; count--, addresses++) {
		code = perfx_names_learn(&dump->names, *addresses);
		/* The search is slow, and finds nothing for the kernel's own code. */
		if ((!code || strchr(code->name, '[')) &&
		    !add_known_code(dump, flight->code.names.shelf, *addresses, sample->time))
			return false;
		code = perfx_shelf_next(dump->names.shelf, &dump->names_sent);
		if (code && !add(dump, code, false))
			return false;
	}
	return true;
}

static enum outcome take_record(struct perfx_dump *dump, const struct perfx_flight *flight,
				struct lane *lane, size_t size)
{
	if (!describe(dump, lane))
		return NOTHING_NEW;
	if (!add_names(dump, flight, size) ||
	    !perfx_dump_text_add(&dump->text, dump->record, size, false))
		return FULL;
	dump->nr_records++;
	return TOOK_SOME;
}

/* The ring of the CPU that has crashed may take as long as all the others. */
static size_t walk_limit(const struct source *source)
{
	if (source->ring->cpu == smp_processor_id())
		return WALK_BYTES;
	return max_t(size_t, WALK_BYTES / num_online_cpus(), SZ_512K);
}

/* Such a record goes with the sample behind it, and takes no turn of its own. */
static bool is_remark(const struct perf_event_header *header)
{
	const u32 type = READ_ONCE(header->type);

	return type == PERF_RECORD_LOST || type == PERF_RECORD_THROTTLE ||
	       type == PERF_RECORD_UNTHROTTLE;
}

/* Goes on until it has the @end newest of each event. The first round counts what gets nothing. */
static enum outcome take_round(struct perfx_dump *dump, const struct perfx_flight *flight,
			       struct source *source, unsigned int end)
{
	const unsigned int first = source->depth;
	enum outcome outcome = NOTHING_NEW, one;
	struct perfx_peek_cursor cursor = {};
	size_t size, limit, walked = 0;
	const void *record;
	unsigned int turn;
	struct lane *lane;

	if (!source->ring || first >= end)
		return NOTHING_NEW;
	source->depth = end;
	limit = walk_limit(source);
	for (lane = dump->lanes; lane < dump->lanes + dump->nr_lanes; lane++)
		lane->seen = 0;
	for (; walked < limit && (outcome != FULL || !first); walked += size) {
		record = perfx_peek_next(source->ring, &source->peek, &cursor, &size);
		if (!record)
			break;
		lane = lane_of(dump, perfx_flight_id(record, size));
		if (!lane || size > LARGEST_RECORD)
			continue;
		turn = is_remark(record) ? lane->seen + 1 : ++lane->seen;
		if (turn <= first || turn > end)
			continue;
		memcpy(dump->record, record, size);
		if (!perfx_peek_is_intact(source->ring, &source->peek, &cursor))
			break;
		one = take_record(dump, flight, lane, size);
		dump->left_out += !first && one != TOOK_SOME && !is_remark((void *)dump->record);
		outcome = max(outcome, one);
	}
	touch_nmi_watchdog();
	return outcome;
}

/* The sources in order of worth: by CPU from this one on, and on each, the drivers' first. */
static struct source *nth_source(struct perfx_dump *dump, unsigned int n)
{
	const unsigned int cpu = (smp_processor_id() + n / PERFX_NR_SETS) % nr_cpu_ids;

	return &dump->sources[n % PERFX_NR_SETS * nr_cpu_ids + cpu];
}

static void take_records(struct perfx_dump *dump, const struct perfx_flight *flight)
{
	const size_t half = dump->text.budget / 2;
	struct source *own = nth_source(dump, 0);
	enum outcome outcome = TOOK_SOME;
	unsigned int end, n;

	for (end = 1; end <= HEAD_START && outcome == TOOK_SOME && dump->text.budget > half; end++)
		outcome = take_round(dump, flight, own, end);

	/* Once a record has not fitted, an older one would leave a hole. */
	if (outcome == FULL)
		own->ring = NULL;
	outcome = TOOK_SOME;
	for (end = 1; outcome == TOOK_SOME; end += end / 4 + 1) {
		outcome = own->ring && own->depth >= end ? TOOK_SOME : NOTHING_NEW;
		for (n = 0; n < perfx_flight_nr_rings() && (outcome != FULL || end == 1); n++)
			outcome = max(outcome, take_round(dump, flight, nth_source(dump, n), end));
	}
}

static void take_about(struct perfx_dump *dump, const struct perfx_flight *flight)
{
	const struct perfx_flight_stamp stamp = {
		.header = { .type = PERFX_RECORD_STAMP, .size = sizeof(stamp) },
		.started = flight->atlas.first->started,
		.elapsed = local_clock() - flight->started,
	};
	const struct perf_event_header *header;
	u32 offset;

	add(dump, &stamp, true);
	dump->nr_lanes = 0;
	perfx_shelf_for_each(header, flight->about, offset) {
		if (header->type != PERFX_RECORD_EVENT)
			add(dump, header, header->type == PERFX_RECORD_MACHINE);
		else if (dump->nr_lanes < ARRAY_SIZE(dump->lanes))
			dump->lanes[dump->nr_lanes++] = (struct lane){ (const void *)header };
	}
	/* The others cost much, and follow once they have a record. */
	for (offset = 0; offset < dump->nr_lanes && !strchr(dump->lanes[offset].event->text, ':');
	     offset++)
		describe(dump, &dump->lanes[offset]);
}

/* After an oops the other CPUs go on, and must not overwrite what is being chosen. */
static void freeze_rings(struct perfx_dump *dump, const struct perfx_flight *flight)
{
	const struct perfx_event *leader = flight->leader;
	struct perfx_gap_record gap = perfx_flight_gap(PERFX_GAP_OPEN_RECORDS, 0);
	struct perfx_origin origin = { .time = local_clock() };
	struct perfx_ring *ring;
	struct source *source;
	unsigned int i;
	long lost;

	perfx_for_each_ring(flight->channel, i, ring) {
		lost = atomic_long_read(&ring->unannounced);
		atomic_inc(&ring->frozen);
		source = &dump->sources[i];
		*source = (struct source){ .ring = ring };
		perfx_ring_peek(ring, 0, &source->peek);
		gap.count += source->peek.unfinished + source->peek.skipped;
		if (!lost)
			continue;
		perfx_origin_set_cpu(&origin, leader, ring->cpu);
		perfx_encode_lost(dump->record, leader, &origin, lost);
		add(dump, dump->record, false);
	}
	if (gap.count)
		add(dump, &gap, true);
}

static void write_dump(const struct perfx_flight *flight, size_t bytes)
{
	struct perfx_dump *dump = flight->dump;
	struct perfx_gap_record gap;
	struct perfx_ring *ring;
	unsigned int i;

	perfx_dump_text_begin(&dump->text, bytes - min_t(size_t, bytes, NOTICES_COST + GAP_COST));
	dump->names.modules = flight->code.names.shelf;
	perfx_names_forget(&dump->names);
	dump->names_sent = 0;
	bitmap_zero(dump->code_sent, PERFX_CODE_SIZE / sizeof(u64));
	dump->nr_records = 0;
	dump->left_out = 0;

	take_about(dump, flight);
	freeze_rings(dump, flight);
	take_records(dump, flight);
	perfx_for_each_ring(flight->channel, i, ring)
		atomic_dec(&ring->frozen);
	gap = perfx_flight_gap(PERFX_GAP_LEFT_OUT, dump->left_out);
	dump->text.budget += min_t(size_t, bytes, GAP_COST);
	if (gap.count)
		add(dump, &gap, true);

	pr_crit("the newest %u records follow; read them with 'perfx-read script -i LOG'\n",
		dump->nr_records);
	perfx_dump_text_print(&dump->text,
			      hash_64(flight->atlas.first->started + local_clock(), 32));
}

static void write_off(struct perfx_ring *ring, u64 claim)
{
	struct perf_event_header *header = ring->data + (lower_32_bits(claim) & (ring->size - 1));

	memset(header, 0, upper_32_bits(claim));
	header->type = PERFX_RECORD_FILLER;
	header->size = upper_32_bits(claim);
	atomic_long_inc(&ring->unannounced);
}

/* A writer that has died would keep its ring from ever being published, and so from wrapping. */
static void bury_writers(const struct perfx_flight *flight)
{
	struct perfx_ring *ring;
	unsigned long flags, head;
	unsigned int i;
	u64 claim;

	local_irq_save(flags);
	perfx_for_each_ring(flight->channel, i, ring) {
		/* An oops in an interrupt is fatal, so only a task's own record can be left. */
		if (ring->cpu != smp_processor_id() || ring->nest != 1 || !in_task())
			continue;
		claim = atomic64_read(&ring->claims[1]);
		head = local_read(&ring->head);
		/* The claim may be an earlier writer's, or one that found no room. */
		if ((u32)(claim - head) < ring->published - head)
			write_off(ring, claim);
		perfx_ring_leave(ring);
	}
	local_irq_restore(flags);
}

/* The record may have been for another channel, which cannot be told. */
static void count_unbuilt_record(const struct perfx_flight *flight)
{
	struct perfx_ring *ring, *own = NULL;
	unsigned int i;

	perfx_for_each_ring(flight->channel, i, ring) {
		if (ring->cpu != smp_processor_id())
			continue;
		/* It got as far as opening the record, which is counted as that. */
		if (ring->nest)
			return;
		own = own ?: ring;
	}
	if (own)
		atomic_long_inc(&own->unannounced);
}

static void on_oops(struct kmsg_dumper *dumper, PERFX_DUMP_ARG(why))
{
	const unsigned int bytes = READ_ONCE(budget);
	const struct perfx_flight *flight = rcu_dereference(perfx_flight);
	struct perfx_dump *dump = flight ? flight->dump : NULL;
	bool was_building;

	if (perfx_dump_reason(why) != KMSG_DUMP_OOPS)
		return;
	/* Only a task that has died while building a record aside can still hold scratch memory. */
	was_building = in_task() && this_cpu_xchg(perfx_scratch->used, 0);
	if (!dump)
		return;
	preempt_disable();
	if (was_building)
		count_unbuilt_record(flight);
	if (bytes && atomic_cmpxchg(&dump->cpu, NOBODY, smp_processor_id()) == NOBODY) {
		if (dump->oopses++ < MAX_OOPSES) {
			write_dump(flight, bytes);
			dump->victim = current;
			dump->victim_pid = current->pid;
		}
		atomic_set_release(&dump->cpu, NOBODY);
	}
	bury_writers(flight);
	preempt_enable();
}

/* The other CPUs have been stopped, perhaps in a dump of their own. */
static int on_panic(struct notifier_block *notifier, unsigned long unused, void *message)
{
	const unsigned int bytes = READ_ONCE(budget);
	const struct perfx_flight *flight = rcu_dereference(perfx_flight);
	struct perfx_dump *dump;

	if (!flight)
		return NOTIFY_DONE;
	/* This CPU takes interrupts again afterwards, whose samples would fill its ring. */
	WRITE_ONCE(flight->leader->running, false);

	dump = flight->dump;
	if (!bytes || atomic_xchg(&dump->cpu, smp_processor_id()) == smp_processor_id())
		return NOTIFY_DONE;
	/* An oops that leads straight here has said it all. */
	if (dump->victim == current && dump->victim_pid == current->pid)
		return NOTIFY_DONE;
	write_dump(flight, bytes);
	/* A screen, and pstore, keep only the end of the log. */
	pr_crit("that was the dump for: Kernel panic - not syncing: %.160s\n",
		(const char *)message);
	return NOTIFY_DONE;
}

/* Both are called under rcu_read_lock(). pstore saves a panic's log after the notifiers. */
static struct kmsg_dumper oops_dumper = { .dump = on_oops, .max_reason = KMSG_DUMP_OOPS };
static struct notifier_block panic_notifier = { .notifier_call = on_panic };

int perfx_dump_init(void)
{
	int err = IS_ENABLED(CONFIG_PRINTK) ? kmsg_dump_register(&oops_dumper) : 0;

	if (!err)
		atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	return err;
}

void perfx_dump_exit(void)
{
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
	kmsg_dump_unregister(&oops_dumper);
}

struct perfx_dump *perfx_dump_create(void)
{
	struct perfx_dump *dump =
		kvzalloc(struct_size(dump, sources, perfx_flight_nr_rings()), GFP_KERNEL_ACCOUNT);

	if (!dump)
		return NULL;
	atomic_set(&dump->cpu, NOBODY);
	if (!perfx_names_init(&dump->names, NAMES_SIZE))
		return dump;
	perfx_dump_destroy(dump);
	return NULL;
}

void perfx_dump_destroy(struct perfx_dump *dump)
{
	if (dump)
		perfx_names_free(&dump->names);
	kvfree(dump);
}

const struct perfx_shelf *perfx_dump_names(const struct perfx_dump *dump)
{
	return dump->names.shelf;
}
