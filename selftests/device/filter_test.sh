#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --filter in the recorder, on both back ends, and in the reader. The kernel's own filter, as stock
# perf sets it, is the judge.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh
# shellcheck source=selftests/device/probes.sh
. ./probes.sh

WANTED='len >= 144 && queue != 3'

# rows: "SAMPLES KEY" for each row of a report in "out", on one line.
rows() {
	awk '/^ +[0-9]/ { print $2, $3 }' "$work/out" | sort -k2 | xargs
}

driver_packets() {
	record "$@" -e example:rx --filter "$WANTED" -- sh -c "echo 100 >$EMIT"
	for tool in perf perfx-read; do
		read_with $tool report --stdio -n -g none --no-children --sort queue
		[ "$(rows)" = "5 0 5 1 5 2" ]
	done
}

driver_packets_in_the_reader() {
	record -e 'example:*' -- sh -c "echo 100 >$EMIT"
	read_with perfx-read report -n --sort queue --filter "$WANTED"
	[ "$(rows)" = "5 0 5 1 5 2" ]
	read_with perfx-read script --filter 'device ~ "eth[0-9]" && budget == -36 || flags & 0x80'
	[ "$(count .)" = 2 ]
}

rare_events_survive_a_small_ring() {
	record -m 1 --overwrite -e example:rx --filter 'seq == 7 || flags & 0x80' -- \
		sh -c "echo 50000 >$EMIT"
	read_with perfx-read script
	[ "$(count .)" = 2 ]
	shows 'seq=7 '
	shows 'seq=49999 '
	said "2 samples, 0 lost"
}

filters_add_up_on_the_last_events() {
	record -e example:tick -e 'example:r*,example:rx' --filter 'queue == 1 || queue == 2' \
		--filter 'seq < 2' -- sh -c "echo 9 >$EMIT"
	read_with perfx-read script
	[ "$(count 'rx: seq=1 ')" = 2 ]
	[ "$(count .)" = 3 ]
}

# The matches are 0, 8, 16, 24 and 32, all on one CPU.
period_counts_matches() {
	record "$@" -c 2 -e perfx_test:visit --filter '!(n & 7)' ./probed once
	read_with perfx-read script -F trace
	# Older kernels also sample their own counter's first hit.
	[ "$1" != --backend=kernel ] || sed -i '/ n=0 /d' "$work/out"
	[ "$(grep -o ' n=[0-9]*' "$work/out" | xargs)" = "n=8 n=24" ]
}

driver_period_counts_matches() {
	record -c 5 -e example:rx --filter 'queue == 1' -- taskset 1 sh -c "echo 50 >$EMIT"
	read_with perfx-read script -F trace
	[ "$(grep -o 'seq=[0-9]*' "$work/out" | xargs)" = "seq=17 seq=37" ]
}

# Each line is an expression. After a ";" may come one that the kernel takes to mean the same.
numbers() {
	cat <<-'END'
		n == 7
		n != 7 && n<=010
		n >= 0x21||n<3
		n & 5
		s8 < -3
		s8 == 0xff
		s16 >= -0x0505
		s32 > -1
		s64 <= -1 && s64 & 2
		u8 > 200
		u16 < 0x0a0a
		u32 >= 0x80000000
		u64 > 0xf000000000000000
		n < 5 || n > 30 && u8 & 1
		(n < 5 || n > 30) && u8 & 1
		!(n < 5 || n > 30) && !(u8 & 1)
		!(n > 10 && !(n & 1)) || n == 20
		common_pid > 0 && common_pid != 1 && n == 1
		CPU == 1
		cpu < 1 && n > 20
		common_cpu != 0;CPU != 0
	END
}

strings() {
	sed "s/@/$1/g" <<-'END'
		@ == "sh"
		@ != 'sh' && @ != ""
		@ == "fifteen-letters" || @ == "a b"
		@ == bash;@ == "bash"
		@ ~ sh*;@ ~ "sh*"
		@ ~ "*sh*";@ ~ "*[s]h*"
		@ ~ "*sh";@ ~ "*[s]h"
		@ ~ "9*";@ ~ "[9]*"
		@ ~ "b*sh"
		@ ~ "?ash"
		@ ~ "?[!a-d]*[0-9l]"
		@ ~ "x\[1[]]"
		@ ~ "!*e*";@ ~ "!*[e]*"
	END
}

# by_event: "fN TEXT" for each sample, without what differs from run to run.
by_event() {
	perfx-read script -i "$work/data" -F event,trace "$@" |
		sed 's/^ *//; s/: *([0-9a-f]*)/:/; s/ pid=[0-9]*//; s/  */ /g' | sort
}

# agree EVENT COMMAND...: on each expression that the command prints.
agree() {
	event=$1
	shift
	"$@" >"$work/list"
	record -e "$event/name=all/" ./probed once
	total=$(by_event | wc -l)
	n=0
	set --
	while IFS=';' read -r ours _; do
		n=$((n + 1))
		set -- "$@" -e "$event/name=f$n/" --filter "$ours"
		by_event --filter "$ours" | sed "s/^all/f$n/" >"$work/out"
		kept=$(count .)
		[ "$kept" -gt 0 ]
		[ "$kept" -lt "$total" ]
		echo "$kept" >>"$work/counts"
		cat "$work/out" >>"$work/found"
	done <"$work/list"
	sort "$work/found" >"$work/reader"

	for backend in module kernel; do
		record --backend=$backend "$@" ./probed once
		by_event | diff "$work/reader" -
	done

	set --
	while IFS=';' read -r ours theirs; do
		set -- "$@" -e "$event" --filter "${theirs:-$ours}"
	done <"$work/list"
	perf stat -x ' ' -o "$work/out" "$@" ./probed once
	grep -o '^[0-9][0-9]*' "$work/out" | diff "$work/counts" -
}

mistakes_are_explained() {
	not record "$1" -e perfx_test:visited --filter 'result > 1 && reslut < 5' true
	said "column 15 of .*no field reslut; the fields of perfx_test:visited are .* result "
	not record "$1" -e perfx_test:visited --filter '(result > 1' true
	said "column 12 of .*expected &&, || or ); the fields .* result "
	not record "$1" -e perfx_test:visit,cs --filter 'n == 1' true
	said "'cs' has no fields"
	not record "$1" --filter 'n == 1' -e perfx_test:visit true
	said "must follow the -e"
}

the_rest_is_left_to_the_kernel() {
	record -F 100 -e perfx_test:visit --filter 'n == 0' ./probed once
	said "through perf_event_open.*at a frequency"
	not record -e example:rx --filter 'queue & CPUS{1-2}' true
	said "only the kernel's own filter can test CPUS{}"
	set -- -e syscalls:sys_enter_chdir --filter 'filename.ustring ~ "/pr*"' sh -c 'cd /proc; cd /'
	not record --backend=module "$@"
	said "only the kernel's own filter can test .ustring; use --backend=kernel"
	if ! record "$@"; then
		not record --backend=kernel "$@"
		said "the kernel refuses the filter.*\.ustring"
		return
	fi
	said "through perf_event_open"
	read_with perfx-read script
	[ "$(count .)" = 1 ]
}

check driver_packets
check driver_packets -a
check driver_packets -g
check driver_packets_in_the_reader
check rare_events_survive_a_small_ring
check filters_add_up_on_the_last_events
check driver_period_counts_matches
check period_counts_matches --backend=module
check period_counts_matches --backend=module -a
check period_counts_matches --backend=kernel
check agree perfx_test:visit numbers
check agree perfx_test:visit strings name
check agree perfx_test:visit strings comm
check agree task:task_rename strings newcomm
check mistakes_are_explained --backend=module
check mistakes_are_explained --backend=kernel
check the_rest_is_left_to_the_kernel
finish
