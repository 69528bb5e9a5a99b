#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Hardware breakpoints. "work watch" stores to one word 100 times, and loads it 50 times.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh

WORD=0x10000000

# hits EVENT COUNT [OPTION]
hits() {
	record -e "$1" ${3:+"$3"} ./work watch 0
	read_with perf script -F ip,sym
	[ "$(count .)" = "$2" ]
	[ "$(count ' watch$')" = "$2" ]
}

misuse_is_explained() {
	not record -e mem:$WORD/3x true
	said "mem:ADDRESS\[/LENGTH\]"
	not record -e mem:$WORD/100 true
	said "cannot watch this address, length and access"
	not record -e mem:$WORD/16:w true
	said "cannot watch this address, length and access; try 1, 2, 4 or 8"
}

# Only perf's own handler makes an arm64 task step over its breakpoint.
module_leaves_it_to_the_kernel() {
	record -e mem:$WORD:w ./work watch 0
	said "through perf_event_open.*step over a breakpoint"
	not record --backend=module -e mem:$WORD:w true
}

check hits mem:$WORD/8:w:u 100
check hits mem:$WORD:u 150
check hits mem:$WORD/8:w/period=10/u 10
check hits mem:$WORD:w:u,mem:0x20000000/8:w:u 100 --backend=kernel
check misuse_is_explained
if [ "$(uname -m)" = x86_64 ]; then
	check hits mem:$WORD:rw:u 150 --backend=module
else
	check module_leaves_it_to_the_kernel
fi
finish
