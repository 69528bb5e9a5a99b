# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# For the shell tests, which try the tools as a user does. Each case is a function.

work=$(mktemp -d)
cases=0
status=0

echo "TAP version 13"

skip_all() {
	echo "1..0 # SKIP $1"
	exit 4
}

for tool in perf perfx-record perfx-read; do
	command -v $tool >/dev/null || skip_all "needs $tool"
done
[ -r /dev/perfx ] || skip_all "needs root, and perfx.ko loaded"

# check FUNCTION [ARGUMENT]...: a case, which ends at its first failing command.
check() {
	cases=$((cases + 1))
	rm -f "$work"/*
	(
		set -ex
		"$@"
	) >"$work/.log" 2>&1
	# shellcheck disable=SC2181 # a condition would switch "set -e" off
	if [ $? = 0 ]; then
		sed -n 's/^figure: /# /p' "$work/.log"
		echo "ok $cases $*"
	else
		tail -n 30 "$work/.log" "$work/said" "$work/out" 2>/dev/null | sed 's/^/# /'
		echo "not ok $cases $*"
		status=1
	fi
}

finish() {
	echo "1..$cases"
	rm -r "$work"
	return $status
}

# with FILE VALUE COMMAND...
with() {
	before=$(cat "$1")
	file=$1
	echo "$2" >"$file"
	shift 2
	"$@"
	echo "$before" >"$file"
}

record() {
	perfx-record -B -o "$work/data" "$@" 2>"$work/said"
}

# said TEXT, shows TEXT: whether the recorder said it, or the last command wrote it to "out".
said() {
	grep -q -- "$1" "$work/said"
}

shows() {
	grep -q -- "$1" "$work/out"
}

# Unlike "!", this ends a case.
not() {
	! "$@"
}

# read_with TOOL ARGUMENT...
read_with() {
	"$@" -i "$work/data" >"$work/out"
}

# count TEXT: the lines of "out" that hold it.
count() {
	grep -c -- "$1" "$work/out" || true
}

# within PERCENT A B
within() {
	[ "$3" -gt 0 ] && [ $(($2 * 100)) -ge $(($3 * (100 - $1))) ] &&
		[ $(($2 * 100)) -le $(($3 * (100 + $1))) ]
}

# wait_for TEXT FILE: for at most a minute.
wait_for() {
	for _ in $(seq 300); do
		grep -q "$1" "$2" && return
		sleep 0.2
	done
	return 1
}

# mark NAME: put a COMM record in the first ring that a pass reads, and wait for it.
mark() {
	# shellcheck disable=SC2016 # for the inner shell
	taskset 1 sh -c 'printf "$0" >/proc/$$/comm' "$1" && wait_for "$1" "$work/data"
}

set_parameters() {
	echo "$1" >/sys/module/perfx/parameters/event
	echo "$2" >/sys/module/perfx/parameters/period
	echo "$3" >/sys/module/perfx/parameters/callchain
	echo "$4" >/sys/module/perfx/parameters/ring_pages
}

# record_with_cat EVENTS PERIOD CALLCHAIN COMMAND...: "said" gets the kernel's new messages.
record_with_cat() {
	set_parameters "$1" "$2" "$3" 1024
	shift 3
	logged=$(dmesg | wc -l)
	: >"$work/data"
	cat /dev/perfx >"$work/data" &
	reader=$!
	recorded=0
	# The second mark shows that the pass with the first is complete.
	wait_for PERFILE2 "$work/data" && "$@" && mark first-mark && mark second-mark || recorded=1
	# A fatal signal would end its write() in the middle of a record.
	kill -STOP $reader
	wait_for 'State:.T' /proc/$reader/status || recorded=1
	kill -KILL $reader
	wait $reader || true
	dmesg | tail -n +$((logged + 1)) >"$work/said"
	set_parameters cpu-clock 0 0 128
	return $recorded
}
