#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Hardware counters, against stock perf. QEMU counts instructions only with ICOUNT=1.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh

DEVICES=/sys/bus/event_source/devices
ONLINE=/sys/devices/system/cpu/cpu1/online

perf stat -e cycles true 2>&1 | grep -q '[0-9]  *[a-z0-9_/]*cycles' || skip_all "needs a PMU"
pmus=$(for list in "$DEVICES"/*/cpus; do basename "${list%/cpus}"; done)
# An emulated cycle is a nanosecond. With ICOUNT=1 so is an instruction, and they are slow to come.
MS=$((${ICOUNT:-0} ? 1000 : 2000))

counts_agree() {
	perf record -q -B -o "$work/data" "$@" ./work spin $MS &&
		read_with perf script -G -F ip && theirs=$(count .) &&
		record --backend=module "$@" ./work spin $MS &&
		read_with perf script -G -F ip &&
		echo "figure: $*: $(count .) samples, perf has $theirs" &&
		within 10 "$(count .)" "$theirs"
}

# An emulator on a busy machine stands still now and then, which costs either side samples.
counts_match() {
	counts_agree "$@" || counts_agree "$@" || counts_agree "$@"
}

# stacks_of TOOL: a line for each sample.
stacks_of() {
	"$1" script -i "$work/data" --no-inline -F ip,sym |
		awk 'NF { line = line " " $2; next } { print line; line = "" }' >"$work/out"
}

# user_stacks_are_whole MODE PERFS_STACK. The functions sign their return addresses, which perf's
# DWARF unwinder does not undo.
user_stacks_are_whole() {
	record --backend=module -F 200 -e cycles --call-graph "$1" ./work spin $MS
	stacks_of perf
	within 5 "$(count "^ $2")" "$(count '^ leaf')"
	stacks_of perfx-read
	within 5 "$(count '^ leaf middle outer main')" "$(count '^ leaf')"
}

kernel_stacks_are_whole() {
	record --backend=module -g -F 200 -e cycles:k ./work draw $MS
	stacks_of perf
	within 5 "$(count 'random_bytes_user .*sys_getrandom .* main')" "$(count random_bytes_user)"
	# The module's hooks do run during the exec, but the handler is in no stack.
	not shows 'perfx_.*random_bytes_user\|perf_event_overflow'
}

# share EVENT: the percentage that the recorder gave.
share() {
	sed -n "s/.*'$1' .*had a counter for \([0-9]*\).*/\1/p" "$work/said"
}

# copies COUNT [MODIFIERS]: of cycles, called c1, c2 and so on.
copies() {
	seq "$1" | sed "s|.*|cycles/name=c&/$2|" | tr '\n' , | sed 's/,$//'
}

# There are 6 counters and one for cycles alone, so each of 14 events gets half of the time.
multiplexing_is_told() {
	record --backend="$1" -c 50000000 -e "$(copies 14)" ${2:+"$2"} taskset 1 ./work spin $MS
	for event in $(seq 14); do
		within 30 "$(share "c$event")" 50
	done
	read_with perfx-read explain
	shows "'c14' was multiplexed"
	not shows "no gaps"
	read_with perf script
}

starving_is_told() {
	perf stat -a -e "$(copies 7 D)" -o /dev/null -- \
		perfx-record -B -o "$work/data" --backend="$1" -e cycles ./work spin 100 2>"$work/said"
	said "'cycles' was starved"
}

pinned_event_without_room_is_told() {
	record -e "$(copies 8 D)" taskset 1 ./work spin 100
	# Which of the two depends on whether the kernel still lets the counter be read.
	said "'c8' \(found no room\|was starved\)"
}

cat_tells_of_starving() {
	record_with_cat cycles 0 0 perf stat -a -e "$(copies 7 D)" -o /dev/null sleep 2
	said "perfx: cycles had no counter for"
	read_with perfx-read explain
	shows "'cycles.*had a counter for"
}

precision_is_not_silent() {
	record --backend="$1" -e cycles:P ./work spin 50
	read_with perf evlist -v
	shows precise_ip
	shows "exclude_guest: 1"
	said "promises none"
}

# on_cpu N: the samples of the job there. Most must have its function's name.
on_cpu() {
	read_with perf script -F comm,cpu,ip,sym
	all=$(count "work  *\[00$1\]")
	[ $((2 * $(count "\[00$1\].* leaf$"))) -lt "$all" ] || echo "$all"
}

every_core_is_covered() {
	record --backend="$1" ${2:+"$2"} --sample-cpu -c 5000000 -e cycles ./work hop $MS
	not said "counter"
	within 20 "$(on_cpu 0)" $((MS / 10))
	within 20 "$(on_cpu 1)" $((MS / 10))
}

cat_covers_every_core() {
	record_with_cat cycles 5000000 0 ./work hop $MS
	within 20 "$(on_cpu 0)" $((MS / 10))
	within 20 "$(on_cpu 1)" $((MS / 10))
}

# one_pmu_is_recorded BACKEND PMU EVENT [OPTION]
one_pmu_is_recorded() {
	cpu=$(cat "$DEVICES/$2/cpus")
	record --backend="$1" ${4:+"$4"} --sample-cpu -c 5000000 -e "$2/$3/" ./work hop $MS
	said "not recorded on 1 of 2 CPUs"
	[ "$4" ] || within 20 "$(share "$2.$3.")" 50
	within 20 "$(on_cpu "$cpu")" $((MS / 10))
	[ "$(on_cpu $((1 - cpu)))" = 0 ]
	not record --backend="$1" -C $((1 - cpu)) -e "$2/$3/" true
	said "none of the chosen CPUs has"
}

pmus_complete_each_other() {
	record --backend="$1" ${2:+"$2"} -c 5000000 \
		-e "$(echo "$pmus" | sed 's|$|/cycles/|' | paste -sd,)" ./work hop 500
	not said "counter\|not recorded"
	read_with perfx-read explain
	not shows "gap:"
}

time_on_other_cpus_is_no_gap() {
	pmu=$(echo "$pmus" | head -n 1)
	./work hop $MS &
	record --backend=module -C "$(cat "$DEVICES/$pmu/cpus")" -p $! -c 5000000 -e "$pmu/cycles/"
	not said "counter"
}

late_cpu_without_the_event_is_told() {
	list=$(grep -lx 0 "$DEVICES"/*/cpus)
	echo 0 >$ONLINE
	record --backend=module -c 5000000 -e "$(basename "${list%/cpus}")/cycles/" \
		sh -c "echo 1 >$ONLINE; ./work hop 500"
	said "not recorded on 1 of 2 CPUs"
	not said "failed"
}

group_across_pmus_is_explained() {
	not record --backend=kernel -e "{$(echo "$pmus" | sed 's|$|/cycles/|' | paste -sd,)}" true
	said "no CPU has both it and its group's leader"
}

events_are_listed() {
	perfx-record --list cpu_cycles >"$work/out"
	for pmu in $pmus; do
		shows "$pmu/cpu_cycles/"
	done
}

check events_are_listed
if [ "${HYBRID:-0}" = 1 ]; then
	for backend in module kernel; do
		check every_core_is_covered $backend
		check every_core_is_covered $backend -a
		check one_pmu_is_recorded $backend "$(echo "$pmus" | head -n 1)" CPU_CYCLES
		check one_pmu_is_recorded $backend "$(echo "$pmus" | tail -n 1)" cycles -a
		check pmus_complete_each_other $backend
		check pmus_complete_each_other $backend -a
		check multiplexing_is_told $backend
	done
	check time_on_other_cpus_is_no_gap
	check late_cpu_without_the_event_is_told
	check group_across_pmus_is_explained
	check cat_covers_every_core
	check counts_match -c 5000000 -e cycles
elif [ "${ICOUNT:-0}" = 1 ]; then
	check counts_match -c 10000000 -e instructions
	check counts_match -F 100 -e instructions
	check counts_match -c 1000000 -e cycles
else
	check counts_match -g -F 200 -e cycles
	check counts_match -c 5000000 -e cycles
	check user_stacks_are_whole fp "leaf middle outer main"
	check user_stacks_are_whole dwarf "leaf middle"
	check kernel_stacks_are_whole
	for backend in module kernel; do
		check multiplexing_is_told $backend
		check multiplexing_is_told $backend -a
		check starving_is_told $backend
		check precision_is_not_silent $backend
	done
	check pinned_event_without_room_is_told
	check cat_tells_of_starving
fi
finish
