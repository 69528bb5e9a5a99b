#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A machine that declares far more CPUs than it has. Rings take memory only where a CPU runs.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh

ONLINE=/sys/devices/system/cpu/cpu1/online

[ "$(cut -d- -f2 /sys/devices/system/cpu/possible)" -ge 63 ] || skip_all "needs 64 possible CPUs"

free_mb() {
	awk '/^MemFree/ { print int($2 / 1024) }' "$1"
}

stack_dumps_fit() {
	before=$(free_mb /proc/meminfo)
	record --backend=module --call-graph dwarf -F 200 sh -c \
		"cat /proc/meminfo >$work/memory; ./work spin 300"
	used=$((before - $(free_mb "$work/memory")))
	echo "figure: recording took $used MB"
	[ $used -lt 64 ]
	read_with perfx-read script -F ip,sym
	shows ' outer$'
}

late_cpu_is_recorded() {
	echo 0 >$ONLINE
	record --backend=module --call-graph dwarf -F 200 "$@" --sample-cpu sh -c \
		"echo 1 >$ONLINE; taskset 2 ./work spin 500"
	said " 0 lost"
	read_with perf script -G -F cpu,ip,sym
	[ "$(count '\[001\].* leaf$')" -ge 50 ]
}

cat_records_a_late_cpu() {
	echo 0 >$ONLINE
	record_with_cat cpu-clock 0 0 sh -c "echo 1 >$ONLINE; taskset 2 ./work spin 500"
	read_with perf script -F cpu,ip,sym
	[ "$(count '\[001\].* leaf$')" -ge 50 ]
}

# Each of these rings fits in the quarter of RAM that all may take, but two do not.
late_cpu_without_memory_is_told() {
	echo 0 >$ONLINE
	record --backend=module -a -m 65536 sh -c "echo 1 >$ONLINE; taskset 2 ./work spin 300"
	said "1 rings could not be made"
	not said enlarge
	read_with perfx-read explain
	shows "1 rings could not be made"
	not shows "larger -m"
}

check stack_dumps_fit
check late_cpu_is_recorded
check late_cpu_is_recorded -a
check late_cpu_is_recorded -a --overwrite
check cat_records_a_late_cpu
check late_cpu_without_memory_is_told
finish
