#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# flight= records with no process, and cat takes a snapshot that stands alone.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh
# shellcheck source=selftests/device/flight.sh
. ./flight.sh

numbers() {
	sed -n 's/.*example:rx: seq=\([0-9]*\) .*/\1/p' "$work/out" | xargs
}

late_driver_reads_as_the_recorder_has_it() {
	fly 'example:*'
	load example
	record -e 'example:*' -- sh -c 'echo 3 >/sys/module/perfx_example/parameters/emit'
	perf script -F trace:comm,tid,event,trace -i "$work/data" | tr -s ' ' >"$work/expected"
	[ "$(wc -l <"$work/expected")" = 4 ]
	snapshot
	for tool in perf perfx-read; do
		$tool script -F trace:comm,tid,event,trace -i "$work/data" >"$work/out" 2>"$work/said"
		tr -s ' ' <"$work/out" | cmp - "$work/expected"
		not grep -v 'Overriding previous field' "$work/said"
	done
	read_with perfx-read check
}

snapshots_consume_nothing() {
	load example
	fly example:rx
	emit 2
	snapshot
	emit 1
	snapshot
	read_with perfx-read script
	[ "$(numbers)" = "0 1 0" ]
	[ "$(count tick)" = 0 ]
}

small_ring_keeps_the_newest() {
	echo 1 >$PARAMETERS/ring_pages
	fly example:rx
	load example
	taskset 1 sh -c 'echo 1000 >/sys/module/perfx_example/parameters/emit'
	snapshot
	read_with perfx-read script
	kept=$(count example:rx)
	[ "$kept" -ge 30 ]
	[ "$kept" -lt 1000 ]
	[ "$(numbers)" = "$(seq $((1000 - kept)) 999 | xargs)" ]
}

clock_leaves_the_drivers_events_alone() {
	echo 1 >$PARAMETERS/ring_pages
	echo 100 >$PARAMETERS/freq
	fly example:rx,cpu-clock
	load example
	emit 5
	sleep 2
	snapshot
	read_with perfx-read script
	[ "$(numbers)" = "0 1 2 3 4" ]
	shows cpu-clock
}

pattern_that_matches_nothing_is_told() {
	fly 'cpu-cl*,zzz*'
	dmesg >"$work/out"
	shows 'waiting for a driver to register zzz\*'
	not shows 'register cpu-cl'
}

clock_has_its_rate_stacks_and_maps() {
	echo 1 >$PARAMETERS/callchain
	echo 50 >$PARAMETERS/freq
	fly cpu-clock,cs
	./work spin 60000 &
	sleep 3
	snapshot
	kill $!
	read_with perfx-read evlist -v
	shows '^cpu-clock: .*: 50, .*CALLCHAIN.*freq: 1'
	for tool in perf perfx-read; do
		read_with $tool script -F comm,ip,sym --show-switch-events
		shows ' outer$'
		shows '^ *work'
		shows SWITCH_CPU_WIDE
	done
}

# Neither task exists any more, and no side band was recorded.
names_are_those_of_the_moment() {
	fly example:rx
	load example
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'for name in first second first; do
		printf $name >/proc/$$/comm; echo 1 >/sys/module/perfx_example/parameters/emit; done'
	snapshot
	for tool in perf perfx-read; do
		read_with $tool script -F comm
		[ "$(xargs <"$work/out")" = "first second first" ]
	done
}

# The second driver usually gets the address of the first, whose init code is long gone.
code_that_is_gone_keeps_its_names() {
	echo 1 >$PARAMETERS/callchain
	fly '*:probe,example:rx'
	load sick
	rmmod perfx_sick
	load example
	emit 1
	snapshot
	read_elsewhere script -F event,ip,sym,dso
	grep -A3 sick:probe "$work/out" >"$work/probe"
	grep -q ' sick_probe (\[perfx_sick\])' "$work/probe"
	grep -q ' do_one_initcall (\[kernel.kallsyms\])' "$work/probe"
	grep -A1 example:rx "$work/out" | grep -q ' example_receive (\[perfx_example\])'
}

lists_are_taken_as_typed() {
	printf ' CPU-Clock, *-faults,,\r\n' >$PARAMETERS/flight
	snapshot
	read_with perfx-read evlist
	[ "$(xargs <"$work/out")" = "dummy cpu-clock page-faults minor-faults major-faults alignment-faults emulation-faults" ]
}

wrong_list_leaves_the_recorder_running() {
	fly example:rx
	for wrong in cpu-clok example: :rx a:b:c 'cs,rx'; do
		not fly $wrong
	done
	dmesg | grep -q "'cpu-clok' is neither"
	[ "$(cat $PARAMETERS/flight)" = example:rx ]
	snapshot
	fly ''
	[ "$(cat $PARAMETERS/flight)" = '' ]
	not snapshot
	for wrong in 1 2M many; do
		not sh -c "echo $wrong >$PARAMETERS/dump_bytes"
	done
}

starts_at_insmod() {
	rmmod perfx
	insmod ../modules/perfx.ko flight=example:rx,cpu-clock freq=20 ring_pages=4
	load example
	emit 5
	snapshot
	read_with perfx-read script
	[ "$(numbers)" = "0 1 2 3 4" ]
	read_with perfx-read evlist -v
	shows '^cpu-clock: .*: 20,'
	rmmod perfx_example perfx
	insmod ../modules/perfx.ko
}

afresh late_driver_reads_as_the_recorder_has_it
afresh snapshots_consume_nothing
afresh small_ring_keeps_the_newest
afresh clock_leaves_the_drivers_events_alone
afresh pattern_that_matches_nothing_is_told
afresh clock_has_its_rate_stacks_and_maps
afresh names_are_those_of_the_moment
afresh code_that_is_gone_keeps_its_names
afresh lists_are_taken_as_typed
afresh wrong_list_leaves_the_recorder_running
afresh starts_at_insmod
finish
