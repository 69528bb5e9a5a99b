#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# cat is a recorder: stock perf reads its output without a
# warning, and names the job's own functions and the kernel's.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh

perf_names_the_frames() {
	record_with_cat page-faults,cpu-migrations 1 1 ./job
	perf script -i - -F comm,ip,sym <"$work/data" >"$work/out" 2>"$work/said"
	[ ! -s "$work/said" ]
	shows ' main$'
	shows ' load_elf_binary$'
	shows '^ *job'
}

check perf_names_the_frames
finish
