/* SPDX-License-Identifier: GPL-2.0 */
/* Open events and their rings, from the module or from perf_event_open(). */
#ifndef PERFX_CAPTURE_CHANNEL_H
#define PERFX_CAPTURE_CHANNEL_H

#include "capture/request.h"
#include "capture/ring.h"

struct channel_loss {
	u64 samples; /* and side band too, if the back end cannot tell them apart */
	u64 sideband;
	/* The rest are as in struct perfx_loss. */
	u64 missed_mmaps, untracked_tasks, failed_counters, failed_rings, missed_events;
	u64 time_enabled, time_running, absent_cpus, probe_outages;
	u64 unpinned; /* the kernel's pinned counters that found no room */
};

struct channel_counter {
	int fd;
	u32 cpu;
	size_t thread, event; /* indexes */
	bool leads;
};

struct channel {
	const struct channel_backend *backend;
	const struct capture_request *request;
	const struct capture_scope *scope;
	u32 ring_pages; /* of the rings that take samples; 0 for no rings, when probing */
	u32 sideband_pages; /* with overwrite rings, of the others */

	VEC(struct capture_ring) rings;
	VEC(int) wakers; /* to poll; all hang up once the scope's tasks are gone */

	/* Set while a CPU may be stuck. The back end then asks nothing that waits for another. */
	bool is_wary;

	int device; /* the module's */
	u32 nr_cpus;
	VEC(size_t) watches; /* the index of the event whose pattern each is */
	struct text copy; /* of an overwrite ring */
	VEC(struct channel_counter) counters; /* the kernel's */
	struct number_list threads, online; /* when it was opened */
	VEC(u32) absent_cpus; /* by event */
	int cgroup; /* the folder of the event that is being added */
};

struct channel_backend {
	u32 lacks; /* the abilities that it never has */
	int (*open)(struct channel *channel, struct error *err);
	/*
	 * Opens the ->attr of an event and fills in its ->ids. Events are added in order.
	 * err->errnum is that of the refusal.
	 */
	int (*add)(struct channel *channel, struct capture_events *events, size_t index,
		   struct error *err);
	/* Sets the ->program of an event that has been added. */
	int (*filter)(struct channel *channel, struct capture_event *event, size_t index,
		      struct error *err);
	/* These two return -1 with errno set if they fail. @event leads a group, or is PERFX_ALL. */
	int (*run)(struct channel *channel, u32 event, bool running);
	int (*pause)(struct channel *channel, bool paused);
	/* These two may be NULL, wait for no other CPU, and return whether they worked. */
	bool (*halt)(struct channel *channel);
	bool (*copy)(struct channel *channel, struct capture_ring *ring, struct text *out);
	/* @event and @cpu may be PERFX_ALL. */
	struct channel_loss (*loss)(const struct channel *channel, u32 event, u32 cpu);
	/* Accepts a channel whose open() failed. */
	void (*close)(struct channel *channel);
};

extern const struct channel_backend module_backend, kernel_backend;

/* Whether the module is there at all, whatever the permissions. */
bool module_is_loaded(void);
/* Whether it is set to act like an older kernel. */
bool module_acts_old(void);

/* What a kernel, or the module acting as one, may lack. */
enum ability {
	CAN_SAMPLE_KERNEL = 1 << 0,
	CAN_TRAILERS = 1 << 1,
	CAN_USER_STACK = 1 << 2,
	CAN_IDENTIFIER = 1 << 3,
	CAN_DUMMY = 1 << 4,
	CAN_MMAP2 = 1 << 5,
	CAN_EXEC_FLAG = 1 << 6,
	CAN_CLOCK = 1 << 7,
	CAN_SWITCH = 1 << 8,
	CAN_BACKWARD = 1 << 9,
	CAN_MAX_STACK = 1 << 10,
	CAN_COUNT_LOSS = 1 << 11,
	CAN_NAMESPACES = 1 << 12,
	CAN_BUILD_ID = 1 << 13,
	CAN_EXCLUDE_GUEST = 1 << 14,
	CAN_KSYMBOL = 1 << 15,
	CAN_EVERYTHING = (1 << 16) - 1,
};

/* Tries each ability on a channel of its own. If nothing at all works, nothing is concluded. */
u32 abilities_probe(const struct channel_backend *backend, const struct capture_request *request);
/*
 * Tries the configured @event on a channel of its own, for what only its PMU knows: the best
 * precision, and whether it can leave guests out. Changes ->attr to what works, if anything does.
 */
void abilities_fit_event(const struct channel *channel, struct capture_event *event);
/* The smallest attr that holds all that is in use. */
u32 abilities_attr_size(u32 abilities);

/*
 * Works out each event's ->attr, and may append a dummy event to carry the side band.
 * Fails if the request depends on an ability that is missing.
 */
int attrs_configure(struct capture_request *request, const struct channel *channel, u32 abilities,
		    struct error *err);
/* Whether some event is running from when it is added, for the side band alone. */
bool attrs_track_early(const struct capture_events *events);
/* Tells the user what the configured events do without. */
void attrs_note_losses(const struct capture_request *request, u32 abilities);

/*
 * Chooses the back end, then opens the request's events, stepping down to what is offered.
 * Call channel_close() whether or not this fails.
 */
int channel_open(struct channel *channel, struct capture_request *request, struct error *err);
/* Notes how each event was opened. */
void channel_tell_events(const struct channel *channel);
/* Starts or stops @event, which may be PERFX_ALL. */
int channel_run(struct channel *channel, u32 event, bool running, struct error *err);
void channel_close(struct channel *channel);

/* For the back ends. Maps ->fd as a ring, and keeps it even if that fails. */
int channel_add_ring(struct channel *channel, int fd, u32 cpu, bool overwrite, struct error *err);
u32 channel_ring_pages(const struct channel *channel, bool overwrite);
/* Words errno as the reason why @event was refused. @reason may be empty. Returns -1. */
int channel_refusal(const struct capture_event *event, const char *reason, struct error *err);

#endif
