#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# cat is a recorder: stock perf reads its output without a
# warning, and names the job's own functions and the kernel's. The stream needs no other file.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh
# shellcheck source=selftests/device/flight.sh
. ./flight.sh

perf_names_the_frames() {
	record_with_cat page-faults,cpu-migrations 1 1 ./job
	perf script -i - -F comm,ip,sym <"$work/data" >"$work/out" 2>"$work/said"
	[ ! -s "$work/said" ]
	shows ' main$'
	shows ' load_elf_binary$'
	shows '^ *job'
}

# The example driver comes, spins and goes, and another takes its place.
change_drivers() {
	load example
	echo 1 >/sys/module/perfx_example/parameters/hang
	rmmod perfx_example
	load sick
	echo 1 >$SICK/seconds
	echo preempt >$SICK/fail
}

stream_stands_alone() {
	record_with_cat cpu-clock 20000000 1 change_drivers
	read_elsewhere script -F ip,sym,dso
	shows ' example_reset (\[perfx_example\])'
	shows ' sick_spin (\[perfx_sick\])'
	shows ' example_hang (\[perfx_example\])'
	shows ' param_attr_store (\[kernel.kallsyms\])'
	not shows ' example_.*perfx_sick'
	not shows ' sick_.*perfx_example'
	# Every function of the kernel's own is one that kallsyms has at that address.
	read_elsewhere script -G -F ip,sym,symoff,dso
	awk '/kernel.kallsyms/ { split($2, name, "+"); print $1, name[1], name[2] }' "$work/out" |
		sort -u | head -n 8 >"$work/frames"
	[ -s "$work/frames" ]
	cat /proc/kallsyms >"$work/kallsyms"
	while read -r address name offset; do
		grep -q "^$(printf %x $((0x$address - offset))) . $name\$" "$work/kallsyms"
	done <"$work/frames"

	read_with perfx-read script --header --show-mmap-events
	shows "^# os release : $(uname -r)\$"
	shows 'PERF_RECORD_MMAP .* \[perfx\]$'
	read_with perfx-read buildid-list
	shows "^$(perf buildid-list -k) \[kernel.kallsyms\]"
	read_with perf script --show-mmap-events 2>"$work/said"
	shows 'PERF_RECORD_MMAP .* \[perfx_example\]$'
}

check perf_names_the_frames
afresh stream_stands_alone
finish
