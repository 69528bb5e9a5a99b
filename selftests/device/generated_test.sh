#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Code that the kernel generates has names: BPF programs and ftrace's trampolines.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh

TRACING=/sys/kernel/tracing
PROGRAM='bpf_prog_[0-9a-f]\{16\}_busy_filter'

# The program is gone by now, so the name can come only from the recording.
both_name_the_program() {
	read_with perfx-read script -F ip,sym
	ours=$(count "$PROGRAM")
	# Given the live one, perf loses such names when it reads /proc/kcore.
	grep -v busy_filter /proc/kallsyms >"$work/kallsyms"
	read_with perf script -F ip,sym --kallsyms "$work/kallsyms"
	[ "$ours" -ge 10 ]
	[ "$ours" = "$(count "$PROGRAM")" ]
}

start_program() {
	./work filter 600000 >"$work/ready" &
	filter=$!
	trap 'kill $filter 2>/dev/null || true' EXIT
	wait_for loaded "$work/ready"
}

stop_program() {
	kill "$filter"
	wait "$filter" || true
}

program_loaded_before() {
	start_program
	record --backend="$1" -F 500 -p "$filter" sleep 1
	stop_program
	both_name_the_program
}

program_loaded_meanwhile() {
	record --backend="$1" -F 500 ./work filter 1000
	both_name_the_program
}

cat_sees_program_loaded_meanwhile() {
	record_with_cat cpu-clock 2000000 0 ./work filter 1000
	both_name_the_program
}

# A stream has no names for the kernel's older code. They come from kallsyms, here or as a copy.
cat_sees_program_loaded_before() {
	start_program
	record_with_cat cpu-clock 2000000 0 sleep 1
	read_with perfx-read script -F ip,sym
	shows "$PROGRAM"
	cat /proc/kallsyms >"$work/kallsyms"
	stop_program
	read_with perfx-read script -F ip,sym --kallsyms "$work/kallsyms"
	shows "$PROGRAM"
}

trampoline_made_before() {
	trap 'echo nop >$TRACING/current_tracer; echo >$TRACING/set_ftrace_filter' EXIT
	echo '*sys_getppid' >$TRACING/set_ftrace_filter
	echo function >$TRACING/current_tracer
	record --backend=module -F 2000 ./work call 1500
	echo nop >$TRACING/current_tracer
	read_with perfx-read script -F ip,sym
	shows ' ftrace_trampoline$'
}

for backend in module kernel; do
	check program_loaded_before $backend
	check program_loaded_meanwhile $backend
done
check cat_sees_program_loaded_meanwhile
check cat_sees_program_loaded_before
# Other architectures make no trampolines.
[ "$(uname -m)" != x86_64 ] || check trampoline_made_before
finish
