#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# What was asked is delivered, or the user is told: by the recorder, by the kernel log, by explain.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh

FTRACE=/proc/sys/kernel/ftrace_enabled
KPROBES=/sys/kernel/debug/kprobes/enabled
ONLINE=/sys/devices/system/cpu/cpu1/online

job_is_named() {
	read_with perfx-read script -F ip,sym
	shows ' leaf$'
}

explain_tells() {
	read_with perfx-read explain
	shows "$1"
	not shows "no gaps"
	read_with perf script -F ip
}

# Where kprobes are not built on ftrace, as on arm64, its switch costs nothing.
needs_no_word() {
	[ "$1" = $FTRACE ] && ! said ftrace_enabled
}

healthy_recording_has_no_gaps() {
	record ./work spin 200
	not said "perf_event_open"
	job_is_named
	read_with perfx-read explain
	shows "no gaps"
}

recorder_falls_back() {
	record ./work spin 200
	needs_no_word "$1" || said "through perf_event_open.*${1##*/}"
	job_is_named
}

module_names_the_setting() {
	record --backend=module ./work spin 200
	if needs_no_word "$1"; then
		job_is_named
		return
	fi
	said "kprobes were switched off.*${1##*/}"
	said "missed at least [1-9][0-9]* mappings"
	explain_tells "${1##*/}"
}

cat_names_the_setting() {
	record_with_cat cpu-clock 0 0 ./work spin 700
	if needs_no_word "$1"; then
		job_is_named
		return
	fi
	said "perfx: kprobes do not fire"
	explain_tells "${1##*/}"
}

outage_in_the_middle_is_told() {
	record --backend=module sh -c "echo 0 >$KPROBES; ./work spin 1; echo 1 >$KPROBES"
	said "kprobes were switched off"
	explain_tells "kprobes were switched off"
}

throttling_is_recorded() {
	read_with perf report --stats
	shows ' THROTTLE events'
	shows 'UNTHROTTLE events'
	explain_tells "times throttled"
}

recorder_tells_of_throttling() {
	record --backend="$1" -e cpu-clock -c 200000 ./work spin 500
	said "throttled.*perf_event_max_sample_rate"
	throttling_is_recorded
}

# Each hit weighs its nanoseconds, and gives as many samples until the kernel throttles it.
weighted_tracepoint_is_throttled() {
	record --backend=module -e sched:sched_stat_runtime -c 1 --no-period ./work spin 500
	said "throttled.*perf_event_max_sample_rate"
	throttling_is_recorded
}

cat_tells_of_throttling() {
	record_with_cat cpu-clock 200000 0 ./work spin 1000
	said "perfx: cpu-clock is being throttled"
	throttling_is_recorded
}

unsupported_request_falls_back() {
	record -e cpu-clock:D ./work spin 200
	said "through perf_event_open.*pinned"
	job_is_named
	not record --backend=module -e cpu-clock:D true
	said "pinned: not supported"
}

# late_cpu_is_told STATE_AT_THE_START [OPTION]
late_cpu_is_told() {
	echo "$1" >$ONLINE
	record --backend=kernel ${2:+"$2"} sh -c "echo 0 >$ONLINE; sleep 1; echo 1 >$ONLINE"
	said "1 CPUs came online"
	explain_tells "1 CPUs came online"
}

# A dying CPU's last switches ask for a wake-up, which must not be left waiting for it.
recorder_ends_while_a_cpu_is_offline() {
	perfx-record -B -o "$work/data" --backend=module -a --switch-events -m 1 \
		sh -c "echo 0 >$ONLINE" 2>"$work/said" && echo ended >"$work/out" &
	ended=0
	wait_for ended "$work/out" || ended=1
	echo 1 >$ONLINE
	wait $!
	return $ended
}

# The command fills the ring with new names. It has no more to say until the snapshot is copied.
snapshot_tells_of_lost_side_band() {
	mkfifo "$work/go"
	# shellcheck disable=SC2016 # for the inner shell
	taskset 1 perfx-record -B --overwrite -F 20 -e cpu-clock -o "$work/live" -- sh -c '
		kill -STOP $PPID
		for _ in $(seq 15000); do printf name; done >/proc/$$/comm
		kill -USR2 $PPID; kill -CONT $PPID
		read -r _ <"$0"' "$work/go" 2>"$work/said" &
	wait_for saved "$work/said"
	perfx-read script -i "$work/live" 2>"$work/out" >/dev/null
	lost=$(sed -n 's/.*the recorder lost \([0-9]*\) records.*/\1/p' "$work/out")
	echo >"$work/go"
	wait $!
	[ "$lost" -gt 1000 ]
	perfx-read script -i "$work/live" 2>"$work/out" >/dev/null
	within 5 "$(sed -n 's/.*the recorder lost \([0-9]*\) records.*/\1/p' "$work/out")" "$lost"
}

check healthy_recording_has_no_gaps
check snapshot_tells_of_lost_side_band
for setting in $FTRACE $KPROBES; do
	with "$setting" 0 check recorder_falls_back "$setting"
	with "$setting" 0 check module_names_the_setting "$setting"
	with "$setting" 0 check cat_names_the_setting "$setting"
done
check outage_in_the_middle_is_told
for backend in module kernel; do
	with /proc/sys/kernel/perf_event_max_sample_rate 1000 check recorder_tells_of_throttling $backend
done
with /proc/sys/kernel/perf_event_max_sample_rate 1000 check cat_tells_of_throttling
with /proc/sys/kernel/perf_event_max_sample_rate 1000 check weighted_tracepoint_is_throttled
check unsupported_request_falls_back
check late_cpu_is_told 0
check late_cpu_is_told 1 -a
check recorder_ends_while_a_cpu_is_offline
finish
