#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Kprobe and uprobe events of tracefs, through the module.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh
# shellcheck source=selftests/device/probes.sh
. ./probes.sh

# Stock perf must print the same.
print_events() {
	read_with perf script -F tid,event,trace
	mv "$work/out" "$work/theirs"
	read_with perfx-read script -F tid,event,trace
	cmp "$work/theirs" "$work/out"
}

# kprobes [OPTION]
kprobes() {
	record --backend=module "$@" -e 'perfx_test:burst*' -- \
		sh -c "printf 12 >$EMIT; printf no >$EMIT; true"
	print_events
	[ "$(count .)" = 4 ]
	shows 'burst: .* text="12"$'
	shows 'burst: .* text="no"$'
	shows 'bursted: .* result=0$'
	shows 'bursted: .* result=-22$'
}

# rounds COUNT
rounds() {
	print_events
	[ "$(count 'visit: ')" = $((40 * $1)) ]
	[ "$(count 'visited: ')" = $((40 * $1)) ]
	[ "$(count ' n=3 name="shell" .* s32=-286331153 ')" = "$1" ]
	[ "$(count ' result=-78$')" = "$1" ]
}

# uprobes ROUNDS [OPTION]
uprobes() {
	record --backend=module ${2:+"$2"} -e 'perfx_test:visit*' -- ./probed family
	rounds "$1"
}

# The process has its code mapped before the probe is armed.
uprobes_in_a_running_process() {
	mkfifo "$work/gate"
	./probed wait <>"$work/gate" >"$work/waits" &
	waiter=$!
	wait_for waiting "$work/waits"
	record --backend=module -e 'perfx_test:visit*' -p $waiter -- \
		sh -c "echo >$work/gate; timeout 60 sh -c 'while [ -e /proc/$waiter/exe ]; do sleep 0.1; done'"
	wait $waiter
	rounds 2
}

neighbours_are_left_out() {
	mkfifo "$work/start" "$work/end"
	timeout 60 sh -c "cat $work/start; ./probed once; echo 1 >$EMIT; echo >$work/end" &
	record --backend=module -e 'perfx_test:*' -- \
		sh -c "echo >$work/start; ./probed once; cat $work/end"
	wait
	rounds 1
	not shows burst
}

stacks_start_at_the_probe() {
	record --backend=module -g -e perfx_test:visit,perfx_test:burst -- \
		sh -c "./probed once; echo 1 >$EMIT"
	read_with perfx-read script -F event,ip,sym
	[ "$(grep -A1 'visit: ' "$work/out" | grep -c ' visit$')" = 40 ]
	grep -A1 'burst: ' "$work/out" | grep ' example_burst$'
	shows ' vfs_write$'
}

fetched_arguments_filter() {
	record --backend=module -e perfx_test:visit --filter 'name == bash && s8 < 0' \
		-e perfx_test:bursted --filter 'result < 0' -e perfx_test:burst --filter 'text ~ "n*"' \
		-- sh -c "./probed family; printf 1 >$EMIT; printf no >$EMIT; true"
	print_events
	[ "$(count 'visit: .* name="bash" .* s32=-')" = 8 ]
	shows 'text="no"$'
	shows 'result=-22$'
	[ "$(count .)" = 10 ]
}

check kprobes
check kprobes -a
check uprobes 4
check uprobes 4 -a
check uprobes 1 --no-inherit
check uprobes_in_a_running_process
check neighbours_are_left_out
check stacks_start_at_the_probe
check fetched_arguments_filter
finish
