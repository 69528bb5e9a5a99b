// SPDX-License-Identifier: GPL-2.0
/*
 * A 32-bit program. It adds an event through a pointer in a struct, and exits with 0 if that works.
 * On the way it faults, 1 + JOB_DEPTH calls below its entry point.
 */
#include "uapi/perfx.h"

#include "job.h"

/* The same on i386 and ARM. */
#define CALL_EXIT  1
#define CALL_OPEN  5
#define CALL_IOCTL 54
#define PAGE	   4096

static char untouched[2 * PAGE];

/* The first 64 bytes of a perf_event_attr: a software event, the dummy. */
static const __u32 dummy_attr[16] = { 1, 64, 9 };
static struct perfx_add_event add = { .size = sizeof(add) };

#ifdef __arm__
static long call(long number, long first, long second, long third)
{
	register long r7 __asm__("r7") = number;
	register long r0 __asm__("r0") = first;
	register long r1 __asm__("r1") = second;
	register long r2 __asm__("r2") = third;

	__asm__ volatile("svc 0" : "+r"(r0) : "r"(r7), "r"(r1), "r"(r2) : "memory");
	return r0;
}
#else
static long call(long number, long first, long second, long third)
{
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(second), "d"(third)
			 : "memory");
	return number;
}
#endif

static __attribute__((noinline)) void fault(int depth)
{
	if (depth)
		fault(depth - 1);
	else
		((volatile char *)untouched)[sizeof(untouched) - 1] = 1;
	__asm__ volatile("");
}

void _start(void)
{
	long fd = call(CALL_OPEN, (long)PERFX_DEVICE, 0, 0);

	fault(JOB_DEPTH);
	add.attr = (unsigned long)dummy_attr;
	call(CALL_EXIT, call(CALL_IOCTL, fd, PERFX_IOC_ADD_EVENT, (long)&add) || !add.first_id, 0,
	     0);
}
