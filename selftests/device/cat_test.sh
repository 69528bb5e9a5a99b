#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# cat is a recorder: stock perf reads its output without a
# warning, and names the job's own functions and the kernel's.

parameters=/sys/module/perfx/parameters
work=$(mktemp -d)
status=0

echo "TAP version 13"
if [ ! -r /dev/perfx ] || ! command -v perf >/dev/null; then
	echo "1..0 # SKIP needs root, perfx.ko loaded, and perf"
	exit 4
fi

set_parameters() {
	echo "$1" >$parameters/event
	echo "$2" >$parameters/period
	echo "$3" >$parameters/callchain
	echo "$4" >$parameters/ring_pages
}

# wait_for TEXT: until the recording holds it, for at most a minute.
wait_for() {
	for _ in $(seq 120); do
		grep -q "$1" "$work/data" && return
		sleep 0.5
	done
	return 1
}

# mark NAME: put a COMM record in the first ring that a pass reads, and wait for it.
mark() {
	# shellcheck disable=SC2016 # for the inner shell
	taskset 1 sh -c 'printf "$0" >/proc/$$/comm' "$1" && wait_for "$1"
}

record_job() {
	: >"$work/data"
	cat /dev/perfx >"$work/data" &
	# The second mark shows that the pass with the first is complete.
	wait_for PERFILE2 && ./job && mark first-mark && mark second-mark
	recorded=$?
	kill $!
	wait
	return $recorded
}

perf_names_the_frames() {
	perf script -i - -F comm,ip,sym <"$work/data" >"$work/out" 2>"$work/err" &&
		[ ! -s "$work/err" ] && grep -q ' main$' "$work/out" &&
		grep -q ' load_elf_binary$' "$work/out" && grep -q '^ *job' "$work/out"
}

echo "1..1"
set_parameters page-faults,cpu-migrations 1 1 1024
if record_job && perf_names_the_frames; then
	echo "ok 1 perf reads cat's recording"
else
	head -n 20 "$work/err" "$work/out" | sed 's/^/# /'
	echo "not ok 1 perf reads cat's recording"
	status=1
fi

set_parameters cpu-clock 0 0 128
rm -r "$work"
exit $status
