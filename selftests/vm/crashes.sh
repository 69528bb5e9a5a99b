#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# For test_crash.py: the guest's side of the scenario in CRASH. flight= is already set.
set -e

EMIT=/sys/module/perfx_example/parameters/emit
SICK=/sys/module/perfx_sick/parameters

# A last command would take the shell's place, and its death would end the session.
fail() {
	sh -c "echo $1 >$SICK/fail" || true
}

panic() {
	echo c >/proc/sysrq-trigger
}

# The host dumps the memory when it sees this.
wait_for_the_host() {
	echo "ready for the dump"
	sleep 600
}

packets() {
	insmod /perfx_example.ko
	echo 5 >$EMIT
	panic
}

budget() {
	echo 24K >/sys/module/perfx/parameters/dump_bytes
	# The packets will wrap the ring of the other CPU.
	taskset 2 insmod /perfx_sick.ko
	rmmod perfx_sick
	insmod /perfx_example.ko
	taskset 1 sh -c "echo 2000 >$EMIT"
	taskset 2 sh -c "printf last >/proc/self/comm; echo 2 >$EMIT"
	sleep 1
	panic
}

oopses() {
	insmod /perfx_sick.ko
	echo 0 >/proc/sys/kernel/panic_on_oops
	fail oops
	echo 1 >/proc/sys/kernel/panic_on_oops
	fail oops-midway
}

# The first oops kills a writer of another recorder.
late_flight() {
	taskset -p 1 $$
	insmod /perfx_sick.ko
	echo 0 >/proc/sys/kernel/panic_on_oops
	echo off >/sys/module/perfx/parameters/flight
	perfx-record -a -g -e sick:step -o /tmp/data -- sh -c "echo oops-midway >$SICK/fail" || true
	echo sick:step >/sys/module/perfx/parameters/flight
	fail oops
	panic
}

crowded() {
	echo 6K >/sys/module/perfx/parameters/dump_bytes
	insmod /perfx_sick.ko
	insmod /perfx_example.ko
	taskset 1 sh -c "echo 3 >$EMIT"
	sleep 1
	taskset -p 2 $$
	echo 1 >$EMIT
	panic
}

revived() {
	taskset -p 1 $$
	insmod /perfx_sick.ko
	insmod /perfx_example.ko
	echo 0 >/proc/sys/kernel/panic_on_oops
	fail oops-midway
	fail oops
	echo 5000 >$EMIT
	panic
}

hung() {
	# Soon after it boots, x86 stops every CPU to change clocks. That would wait for the hang.
	while grep -q tsc-early /sys/devices/system/clocksource/*/current_clocksource; do
		sleep 0.1
	done
	insmod /perfx_example.ko
	# Whatever is on the CPU that hangs, be it only a timer, may never run again.
	taskset -p 1 $$
	echo 3000 >$EMIT
	taskset 2 sh -c "echo 600 >/sys/module/perfx_example/parameters/hang" &
	sleep 2
	cat /dev/perfx-flight >/dev/null
	# Code that has not been in a sample before the hang.
	timeout 1 cat /proc/kallsyms >/dev/null || true
	sleep 1
	wait_for_the_host
}

$CRASH
