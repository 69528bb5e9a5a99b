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

# The drivers follow each other at one address.
SICK_RUNS="echo 0 >$SICK/seconds; echo preempt >$SICK/fail"
EXAMPLE_RUNS="echo 100 >/sys/module/perfx_example/parameters/emit"

# Neither driver's events are put in the other.
no_name_is_wrong() {
	read_with perfx-read check
	read_with perf script
	read_with perfx-read script -G -F event,ip,sym,dso
	not shows 'sick:.* example_\|sick:.*perfx_example'
	not shows 'example:.* sick_\|example:.*perfx_sick'
}

# The arguments are the seconds of rest around each run, and options.
replaced_driver_keeps_to_its_time() {
	pause="sleep $1"
	shift
	perfx-record -a -e 'sick:s*,example:r*' "$@" -o "$work/data" -- sh -c "
		insmod ../modules/perfx_example.ko; $pause; $EXAMPLE_RUNS; $pause; rmmod perfx_example
		insmod ../modules/perfx_sick.ko; $pause; $SICK_RUNS; $pause; rmmod perfx_sick
		insmod ../modules/perfx_example.ko; sleep 1; $EXAMPLE_RUNS" 2>"$work/said"
	no_name_is_wrong
	[ "$(count example:rx)" = 200 ]
	[ "$(count example_receive)" -ge 100 ]
	[ "$pause" = "sleep 0" ] || [ "$(count 'sick:step.*perfx_sick')" = "$(count sick:step)" ]
}

first_driver_is_replaced_in_a_pipe() {
	load sick
	perfx-record -a -e 'sick:step,example:r*' -o - -- sh -c "$SICK_RUNS; sleep 1; rmmod perfx_sick
		insmod ../modules/perfx_example.ko; sleep 1; $EXAMPLE_RUNS" >"$work/data" 2>"$work/said"
	no_name_is_wrong
	shows 'sick:step.*perfx_sick'
	[ "$(count example_receive)" = 100 ]
}

# The recorder is stopped, so it finds only the last driver, where the first has run.
unseen_driver_has_no_names() {
	record -a -e 'sick:s*,example:r*' -- sh -c "kill -STOP \$PPID
		insmod ../modules/perfx_sick.ko; $SICK_RUNS; rmmod perfx_sick
		insmod ../modules/perfx_example.ko; kill -CONT \$PPID; sleep 1; $EXAMPLE_RUNS"
	no_name_is_wrong
	shows 'sick:step.*unknown'
	[ "$(count example_receive)" = 100 ]
}

# The copy has another build id, and another name for the same function.
rebuilt_driver_lends_no_names() {
	sed s/example_receive/example_rebuilt/g ../modules/perfx_example.ko >"$work/new.ko"
	notes=$(strings -n 3 -t d "$work/new.ko" | awk '$2 == "GNU" { print $1 }')
	for at in $notes; do
		[ "$(od -An -tu4 -j $((at - 4)) -N 4 "$work/new.ko")" -ne 3 ] ||
			printf rebuilt | dd of="$work/new.ko" bs=1 seek=$((at + 4)) conv=notrunc
	done
	load example
	perfx-record -a -e example:rx -o "$work/data" -- sh -c "$EXAMPLE_RUNS; sleep 1
		rmmod perfx_example; insmod $work/new.ko; sleep 1; $EXAMPLE_RUNS" 2>"$work/said"
	read_with perfx-read script -F event,ip,sym
	[ "$(count example:rx)" = 200 ]
	[ "$(count example_rebuilt)" = 100 ]
}

# The second driver comes after the recording, where the first one was.
later_driver_lends_no_names() {
	record -a -e 'sick:s*' -- sh -c "kill -STOP \$PPID
		insmod ../modules/perfx_sick.ko; $SICK_RUNS; rmmod perfx_sick; kill -CONT \$PPID"
	load example
	no_name_is_wrong
	shows 'sick:step.*unknown'
}

unloaded_driver_is_named_by_the_cache() {
	load example
	export HOME="$work/home"
	perfx-record -a -e example:rx -o "$work/data" -- sh -c "$EXAMPLE_RUNS" 2>"$work/said"
	rmmod perfx_example
	read_with perfx-read script -F event,ip,sym
	named=$(count example_receive)
	rm "$HOME"/.debug/*kallsyms*/*/kallsyms.modules
	read_with perfx-read script -F event,ip,sym
	rm -r "${work:?}/home"
	[ "$named $(count example_receive)" = "100 0" ]
}

cached_kallsyms_tells_its_builds() {
	load example
	HOME=$work/home perfx-record -a -e example:rx -o "$work/data" -- true 2>"$work/said"
	id=$(tail -c 20 /sys/module/perfx_example/notes/.note.gnu.build-id | od -An -tx1 | tr -d ' \n')
	cat "$work"/home/.debug/*kallsyms*/*/kallsyms.modules >"$work/ids"
	rm -r "${work:?}/home"
	grep -qx "$id" "$work/ids"
}

# With stacks, since an emulator takes most interrupts in the clock that the driver reads.
driver_without_events_is_followed() {
	load example
	record "$@" -ag -e cpu-clock -F 50 -- sh -c "rmmod perfx_example
		insmod ../modules/perfx_sick.ko; sleep 1; echo 1 >$SICK/seconds; echo preempt >$SICK/fail"
	read_with perfx-read script -F ip,sym,dso
	shows 'sick_spin.*perfx_sick'
}

second_pattern_is_told() {
	record -e 'example:r*' --filter 'queue == 1' -e 'example:*' -- sh -c "$EXAMPLE"
	said "example:rx is recorded only once, .* of 'example:r\*' and not of 'example:\*'"
	not said 'example:tick is recorded only once'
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
afresh replaced_driver_keeps_to_its_time 1
afresh replaced_driver_keeps_to_its_time 1 --overwrite
afresh replaced_driver_keeps_to_its_time 0
afresh first_driver_is_replaced_in_a_pipe
afresh unseen_driver_has_no_names
afresh rebuilt_driver_lends_no_names
afresh later_driver_lends_no_names
afresh unloaded_driver_is_named_by_the_cache
afresh cached_kallsyms_tells_its_builds
afresh driver_without_events_is_followed
afresh driver_without_events_is_followed --backend=kernel --overwrite
afresh second_pattern_is_told
afresh loaded_pattern_gains_another_driver
afresh filter_holds_from_the_first_event
afresh filter_holds_from_the_first_event -ag
afresh filter_that_does_not_fit_is_told
afresh killed_recorder_leaves_the_formats
afresh what_never_comes_is_told
finish
