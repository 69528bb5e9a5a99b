/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lets another module put its own events on a perfx recording's timeline.
 *
 *	struct rx {
 *		u32 queue;
 *		u32 len;
 *	};
 *
 *	static const struct perfx_field rx_fields[] = {
 *		PERFX_INTEGER(struct rx, queue),
 *		PERFX_INTEGER(struct rx, len),
 *	};
 *	static struct perfx_driver_event rx_event =
 *		PERFX_DRIVER_EVENT("mydrv", "rx", struct rx, rx_fields);
 *
 *	err = perfx_register(&rx_event);
 *	perfx_emit(&rx_event, &(struct rx){ .queue = queue, .len = len });
 *	perfx_unregister(&rx_event);
 */
#ifndef PERFX_DRIVER_API_H
#define PERFX_DRIVER_API_H

#include <linux/jump_label.h>
#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/version.h>

#include "perfx.h"

/* One member of the payload. Use the macros below, in the order of the members. */
struct perfx_field {
	const char *name;
	enum perfx_field_type type;
	unsigned int offset;
	unsigned int size; /* of one element */
	unsigned int count;
};

#define __PERFX_MEMBER(payload, member) (((payload *)NULL)->member)
#define __PERFX_SIGN(value) \
	(is_signed_type(typeof(value)) ? PERFX_FIELD_SIGNED : PERFX_FIELD_UNSIGNED)
#define __PERFX_FIELD(payload, member, kind, element)                                    \
	{                                                                                \
		.name = #member, .type = (kind), .offset = offsetof(payload, member),    \
		.size = sizeof(__PERFX_MEMBER(payload, element)),                        \
		.count = sizeof_field(payload, member) / sizeof_field(payload, element), \
	}

#define PERFX_INTEGER(payload, member) \
	__PERFX_FIELD(payload, member, __PERFX_SIGN(__PERFX_MEMBER(payload, member)), member)
#define PERFX_HEX(payload, member) __PERFX_FIELD(payload, member, PERFX_FIELD_HEX, member)
#define PERFX_ARRAY(payload, member) \
	__PERFX_FIELD(payload, member, __PERFX_SIGN(__PERFX_MEMBER(payload, member[0])), member[0])
/* A char array. All of it is recorded, so clear what follows the NUL, as strscpy_pad() does. */
#define PERFX_STRING(payload, member) __PERFX_FIELD(payload, member, PERFX_FIELD_STRING, member[0])

/* Must have static storage, since it holds a static key. Set it with PERFX_DRIVER_EVENT(). */
struct perfx_driver_event {
	const char *system;
	const char *name;
	const struct perfx_field *fields;
	unsigned int nr_fields;
	unsigned int payload_size;

	/* private: */
	struct static_key_false listening;
	struct perfx_source __rcu *source;
};

#define PERFX_DRIVER_EVENT(system_name, event_name, payload, field_array)               \
	{                                                                               \
		.system = (system_name), .name = (event_name), .fields = (field_array), \
		.nr_fields = ARRAY_SIZE(field_array), .payload_size = sizeof(payload),  \
		.listening = STATIC_KEY_FALSE_INIT,                                     \
	}

/**
 * perfx_register() - make an event available to recorders
 * @event: its description, which perfx copies
 *
 * Names are C identifiers shorter than PERFX_NAME_SIZE. There are 1 to PERFX_MAX_FIELDS fields, in
 * a payload of at most PERFX_MAX_PAYLOAD bytes. Bytes that no field covers are recorded as zeros.
 *
 * Context: May sleep.
 * Return: 0, -EINVAL (the kernel log says why), -EEXIST if the name is taken, -ENOSPC or -ENOMEM.
 */
int perfx_register(struct perfx_driver_event *event);

/**
 * perfx_unregister() - withdraw an event, even while it is being recorded
 * @event: the event; nothing happens if it is not registered
 *
 * Context: May sleep. It waits for the perfx_emit() calls in progress; later ones do nothing.
 */
void perfx_unregister(struct perfx_driver_event *event);

void __perfx_emit(struct perfx_driver_event *event, const void *payload, size_t size);

/*
 * Whether a channel has the event. It is a static branch, but for Linux 5.10, which does not switch
 * those in a module's init code. 5.11: "jump_label: Fix usage in module __init"
 */
#if KERNEL_VERSION(5, 11, 0) <= LINUX_VERSION_CODE
#define perfx_enabled(event) static_branch_unlikely(&(event)->listening)
#else
#define perfx_enabled(event) unlikely(static_key_enabled(&(event)->listening))
#endif

/*
 * perfx_emit(event, payload) records the struct that @payload points to. @payload is evaluated only
 * if perfx_enabled(). Any context that RCU watches, NMI included; it takes no lock and never
 * sleeps.
 */
#define perfx_emit(event, ...)                                                      \
	do {                                                                        \
		if (perfx_enabled(event))                                           \
			__perfx_emit(event, (__VA_ARGS__), sizeof(*(__VA_ARGS__))); \
	} while (0)

#endif /* PERFX_DRIVER_API_H */
