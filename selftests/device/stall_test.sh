#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Saving while CPU 1 is stuck. Each file is copied before that CPU is let go, and read afterwards.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh
# shellcheck source=selftests/device/flight.sh
. ./flight.sh

[ "$(nproc)" -ge 2 ] || skip_all "needs two CPUs"
taskset -p 1 $$ >/dev/null

# The kernel has chores for which it spins until every CPU has answered: it frees a new module's
# init code, and patches its own a second after an event has closed. They must be over first.
stall() {
	sleep 1.5
	echo 50 >$SICK/seconds
	taskset 2 sh -c "echo $1 >$SICK/fail" &
	stalled=$!
	wait_for Y $SICK/stuck
}

release() {
	[ "$(cat $SICK/stuck)" = Y ]
	echo 1 >$SICK/released
	wait "$stalled"
}

has_last_steps() {
	for tool in perf perfx-read; do
		read_with $tool script -F cpu,event,trace
		[ "$(sed -n 's/^\[001\] *sick:step: number=//p' "$work/out" | xargs)" = "0 1 2" ]
	done
	read_with perfx-read check
}

start_recorder() {
	perfx-record -a -F 20 -o "$work/live" "$@" 2>"$work/said" &
	recorder=$!
	wait_for PERFILE2 "$work/live"
}

# A file that is still being written has its features ahead of its records.
wait_until_complete() {
	for _ in $(seq 100); do
		cp "$work/live" "$work/data"
		read_with perfx-read check && return
		sleep 0.2
	done
	cat "/proc/$recorder/stack" >>"$work/out"
	return 1
}

cat_saves() {
	echo 20 >$PARAMETERS/freq
	fly sick:step,cpu-clock
	load sick
	stall "$1"
	snapshot
	release
	has_last_steps
}

# They use more memory than the kernel frees without flushing the TLB of every CPU.
many_snapshots_wait_for_nobody() {
	echo 2048 >$PARAMETERS/ring_pages
	fly sick:step
	load sick
	stall irqs
	for _ in $(seq 12); do
		snapshot
	done
	release
	has_last_steps
}

no_cpu_spins_to_read_a_counter() {
	echo 20 >$PARAMETERS/freq
	fly sick:step,cpu-clock,cycles
	load sick
	sleep 2
	stall irqs
	sleep 4
	snapshot
	release
	has_last_steps
	read_with perfx-read script -F ip,sym
	[ "$(count smp_call_function_single)" -lt 10 ]
}

signal_saves() {
	load sick
	start_recorder --overwrite -e sick:step -e cpu-clock
	stall "$1"
	kill -USR2 $recorder
	wait_for saved "$work/said"
	cp "$work/live" "$work/data"
	release
	kill -INT $recorder
	wait $recorder
	has_last_steps
	said ' 0 lost'
}

# Nobody can finish the last mappings of this CPU before it is stuck, and no other maps a file.
stall_after_mappings() {
	echo 50 >$SICK/seconds
	taskset -p 2 "$worker"
	taskset 2 sh -c "sleep 2; exec ./urgent sh -c 'echo irqs >$SICK/fail'" &
	stalled=$!
	sleep 6
}

has_last_mappings() {
	read_with "$1" script --show-mmap-events -F comm,cpu,event
	shows "^ *sh \[00[^1]\].*MMAP2 $stalled/.*libc"
}

last_mappings_are_saved() {
	load sick
	start_recorder --overwrite -e sick:step
	stall_after_mappings
	kill -USR2 $recorder
	wait_for saved "$work/said"
	cp "$work/live" "$work/data"
	release
	kill -INT $recorder
	wait $recorder
	has_last_steps
	has_last_mappings perf
}

last_mappings_are_in_time() {
	load sick
	start_recorder -e sick:step -e cpu-clock
	stall_after_mappings
	kill -INT $recorder
	wait_until_complete
	release
	wait $recorder
	has_last_mappings perfx-read 2>"$work/said"
	not said 'too late'
}

start_cat() {
	echo 20 >$PARAMETERS/freq
	cat /dev/perfx >"$work/live" &
	reader=$!
	wait_for PERFILE2 "$work/live"
}

last_mappings_reach_cat() {
	load sick
	start_cat
	stall_after_mappings
	kill -STOP $reader
	cp "$work/live" "$work/data"
	release
	kill -KILL $reader
	has_last_mappings perfx-read
}

# Those of its samples that fell in its own code.
work_has_names() {
	read_with perfx-read script -F comm,ip,sym,dso 2>"$work/said"
	not said 'too late'
	[ "$(count '^ *work .* leaf ')" -ge 10 ]
	not shows '^ *work  *[0-9a-f]\{1,12\} .*(\[unknown\])'
}

# stranded_mappings_are_saved SIGNAL [OPTION]...: the module's thread is woken on the stuck CPU.
stranded_mappings_are_saved() {
	load sick
	signal=$1
	shift
	start_recorder "$@" -e sick:step -e cpu-clock
	taskset -p 2 "$worker"
	stall irqs
	./work spin 1500
	kill -"$signal" $recorder
	wait_until_complete
	release
	[ "$signal" = INT ] || kill -INT $recorder
	wait $recorder
	work_has_names
}

# Ends the stall, and judges what cat had delivered by then.
work_reaches_cat() {
	./work spin 1500
	sleep 1
	cp "$work/live" "$work/data"
	release
	kill "$reader"
	work_has_names
}

stranded_mappings_reach_cat() {
	load sick
	start_cat
	taskset -p 2 "$worker"
	stall irqs
	work_reaches_cat
}

# cat_goes_on EVENT: it starts on the CPU that gets stuck, so that its timer would be there.
cat_goes_on() {
	echo "$1" >$PARAMETERS/event
	load sick
	taskset -p 2 $$ >/dev/null
	start_cat
	taskset -p 1 $$ >/dev/null
	taskset -p 1 $reader >/dev/null
	echo cpu-clock >$PARAMETERS/event
	stall irqs
	sleep 1
	work_reaches_cat
}

# With the others busy, the scheduler wakes unbound kworkers on the stuck CPU.
cat_goes_on_under_load() {
	load sick
	start_cat
	busy=
	trap 'kill $busy 2>/dev/null || true' EXIT
	for cpu in 0 $(seq 2 $(($(nproc --all) - 1))); do
		for _ in 1 2 3 4; do
			taskset -c "$cpu" timeout 600 sh -c 'while :; do :; done' &
			busy="$busy $!"
		done
	done
	stall preempt
	sleep 3
	before=$(wc -c <"$work/live")
	sleep 2
	after=$(wc -c <"$work/live")
	# shellcheck disable=SC2086 # a list
	kill $busy
	release
	kill $reader
	[ "$after" -gt "$before" ]
}

interrupt_saves_first() {
	load sick
	failure=$1
	shift
	start_recorder "$@" -e sick:step -e cpu-clock
	stall "$failure"
	kill -INT $recorder
	wait_until_complete
	release
	wait $recorder
	has_last_steps
	cp "$work/live" "$work/data"
	has_last_steps
}

kernels_events_are_saved_too() {
	load sick
	start_recorder --backend=kernel "$@" -e syscalls:sys_enter_write
	stall irqs
	kill -INT $recorder
	wait_until_complete
	release
	wait $recorder
	read_with perf script -F cpu,event
	shows '^\[001\] syscalls:sys_enter_write'
}

save_reaches_the_disk() {
	start_recorder --overwrite -e cpu-clock
	perfx-record -B -p $recorder -e syscalls:sys_enter_fsync -o "$work/data" -- sh -c \
		"kill -USR2 $recorder; until grep -q saved $work/said; do sleep 0.2; done"
	kill -INT $recorder
	wait $recorder
	read_with perf script
	[ "$(count fsync)" = 2 ]
}

# The interrupt may fall just outside the record, so this takes some tries.
open_record_is_marked() {
	load sick
	for _ in $(seq 12); do
		rm -f "$work/live"
		if [ "$1" = cat ]; then fly 'sick:*'; else start_recorder --overwrite -m 8 -e 'sick:*'; fi
		stall midway
		if [ "$1" = cat ]; then
			snapshot
			release
		else
			kill -INT "$recorder"
			wait_until_complete
			release
			wait "$recorder"
		fi
		has_last_steps
		read_with perfx-read script 2>"$work/said"
		not grep -q 'sick:bulk: filler=\($\|[^f]\)' "$work/out"
		said '1 records were left unfinished' && return
	done
	return 1
}

for failure in irqs preempt; do
	afresh cat_saves $failure
	afresh signal_saves $failure
	afresh interrupt_saves_first $failure --overwrite
done
afresh many_snapshots_wait_for_nobody
afresh cat_goes_on cpu-clock
afresh cat_goes_on_under_load
# Only the arm64 guests have a PMU.
if fly cycles 2>/dev/null; then
	afresh no_cpu_spins_to_read_a_counter
	afresh cat_goes_on cpu-clock,cycles
fi
# Only PREEMPT_RT has that thread.
if worker=$(pidof perfx); then
	affinity=$(taskset -p "$worker")
	afresh last_mappings_are_saved
	afresh last_mappings_are_in_time
	afresh last_mappings_reach_cat
	afresh stranded_mappings_are_saved USR2 --overwrite
	afresh stranded_mappings_are_saved INT
	afresh stranded_mappings_reach_cat
	taskset -p "${affinity##* }" "$worker" >/dev/null
fi
afresh interrupt_saves_first irqs
afresh kernels_events_are_saved_too
afresh kernels_events_are_saved_too --overwrite
afresh open_record_is_marked cat
afresh open_record_is_marked recorder
afresh save_reaches_the_disk
finish
