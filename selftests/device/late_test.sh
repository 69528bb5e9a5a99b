#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The recorder waits for driver events that are not registered yet.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh
# shellcheck source=selftests/device/flight.sh
. ./flight.sh

EXAMPLE="insmod ../modules/perfx_example.ko; echo 100 >/sys/module/perfx_example/parameters/emit"

both_count() {
	for tool in perf perfx-read; do
		read_with $tool script
		[ "$(count "$1")" = "$2" ]
	done
}

# The driver is gone again before the recorder has looked.
probe_function_is_recorded() {
	record "$@" -e 'sick:*' -- sh -c 'insmod ../modules/perfx_sick.ko; rmmod perfx_sick'
	said "no driver has registered 'sick:\*' yet; waiting"
	said 'sick:probe has been registered'
	both_count 'sick:probe: number=42' 1
	read_with perfx-read check
}

pipe_gains_the_events() {
	perfx-record -a -z -F 20 -e cpu-clock -e 'sick:p*,example:*' -o - -- sh -c \
		"sleep 0.5; insmod ../modules/perfx_sick.ko; sleep 0.5; $EXAMPLE" >"$work/data" 2>"$work/said"
	# Stock perf takes only the first formats of a pipe.
	both_count example:rx 100
	[ "$(count 'example:tick: device=eth0')" = 1 ]
	perfx-read repair -i "$work/data" -o "$work/file"
	mv "$work/file" "$work/data"
	both_count 'example:rx: seq=' 100
	both_count 'sick:probe: number=42' 1
}

late_module_has_names() {
	record -g -e 'example:r*' -- sh -c "$EXAMPLE"
	read_with perfx-read script -F ip,sym
	[ "$(count example_receive)" = 100 ]
}

loaded_pattern_gains_another_driver() {
	load sick
	record -e '*ick:p*,*e:rx' -- sh -c "rmmod perfx_sick; insmod ../modules/perfx_sick.ko; $EXAMPLE"
	both_count 'sick:probe' 1
	both_count 'example:rx' 100
}

filter_holds_from_the_first_event() {
	record "$@" -e 'example:r*' --filter 'len >= 144 && queue != 3' -- sh -c "$EXAMPLE"
	both_count example:rx 15
	both_count queue=3 0
}

filter_that_does_not_fit_is_told() {
	record -e 'example:*' --filter 'queue == 3' -- sh -c "$EXAMPLE"
	said "'example:tick' is recorded without the filter.*budget"
	both_count example:rx 25
}

killed_recorder_leaves_the_formats() {
	perfx-record -a -e 'example:*' -o "$work/data" 2>"$work/said" &
	wait_for waiting "$work/said"
	wait_for PERFILE2 "$work/data"
	sh -c "$EXAMPLE"
	wait_for eth0 "$work/data"
	sleep 1
	kill -KILL $!
	wait $! || true
	read_with perf script
	[ "$(count 'example:rx: seq=')" = 100 ]
}

what_never_comes_is_told() {
	record -e 'nosuch:*' -- true
	said "no driver registered 'nosuch:\*' during the recording"
	read_with perf evlist
	not record -e nosuch:event -- true
	said 'to wait for a driver'
	not record -e 'sched:nosuch*' -- true
	not record -e 'nosuch:*' --filter 'len >' -- true
	not record --backend=kernel -e 'nosuch:*' -- true
}

afresh probe_function_is_recorded
afresh probe_function_is_recorded -ag --overwrite
afresh pipe_gains_the_events
afresh late_module_has_names
afresh loaded_pattern_gains_another_driver
afresh filter_holds_from_the_first_event
afresh filter_holds_from_the_first_event -ag
afresh filter_that_does_not_fit_is_told
afresh killed_recorder_leaves_the_formats
afresh what_never_comes_is_told
finish
