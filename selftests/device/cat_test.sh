#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# cat is a recorder: stock perf reads its output without a
# warning, and names the job's own functions and the kernel's.

parameters=/sys/module/perfx/parameters
work=$(mktemp -d)
count=0
status=0

echo "TAP version 13"
if [ ! -r /dev/perfx ] || ! command -v perf >/dev/null; then
	echo "1..0 # SKIP needs root, perfx.ko loaded, and perf"
	exit 4
fi

set_parameters() {
	echo "$1" >$parameters/abi
	echo "$2" >$parameters/event
	echo "$3" >$parameters/period
	echo "$4" >$parameters/callchain
	echo "$5" >$parameters/ring_pages
}

# wait_for TEXT: until the recording holds it, for at most a minute.
wait_for() {
	for _ in $(seq 600); do
		grep -q "$1" "$work/data" && return
		sleep 0.1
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

echo "1..2"
for abi in current 3.11; do
	count=$((count + 1))
	set_parameters $abi page-faults,cpu-migrations 1 1 1024
	if record_job && perf_names_the_frames; then
		echo "ok $count perf reads cat's recording under abi $abi"
	else
		head -n 20 "$work/err" "$work/out" | sed 's/^/# /'
		echo "not ok $count perf reads cat's recording under abi $abi"
		status=1
	fi
done

set_parameters current cpu-clock 0 0 128
rm -r "$work"
exit $status
