#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# record.sh DIR: make the reader benchmark's missing recordings with stock perf, in 2 minutes.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
top=$here/../..
perf=$("$top/scripts/get-perf" 6.12)
mkdir -p "$1"/{bin,home}
cd "$1/bin"
HOME=$(readlink -f ../home)
export HOME PERF_CONFIG=/dev/null DEBUGINFOD_URLS=

record() {
	[[ ! -s ../$1.data ]] || return 0
	echo "recording $1.data" >&2
	timeout 300 "$perf" record -q -o "../$1.data" "${@:2}" >/dev/null
}

# Short-lived compilers: many processes, and a large binary with few hot spots.
# shellcheck disable=SC2016 # the inner shell takes the seconds and the source as arguments
job=(bash -c 'while ((SECONDS < $1)); do gcc -O2 -c "$2" -o /dev/null; done' -)
source=$top/selftests/workloads/mix.c

[[ -e maze ]] || /usr/bin/python3 "$here/maze.py" |
	gcc -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls -x c - -o maze
[[ -e ledger ]] || g++ -O2 -g "$here/ledger.cpp" -o ledger

dumps=(-m 2048 -e cpu-clock:u -F 2000 --call-graph 'dwarf,16384')
record clang "${dumps[@]}" -- clang++ -O2 -c "$here/ledger.cpp" -o /dev/null
record python "${dumps[@]}" -- /usr/bin/python3 "$here/audit.py" 5
record jvm "${dumps[@]}" -- java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions \
	-XX:+DumpPerfMapAtExit "$here/Routes.java" 2000

faults=(-e page-faults/period=1/)
record flat -m 2048 -e cpu-clock/freq=75000/ "${faults[@]}" -- "${job[@]}" 30 "$source"
record zstd -m 2048 -z -e cpu-clock/freq=60000/ "${faults[@]}" -- "${job[@]}" 12 "$source"
record stacks -m 2048 -e cpu-clock -F 40000 -g -- ./maze 12
record dwarf -m 2048 -e cpu-clock -F 2000 --call-graph dwarf -- ./ledger 5
record tiny -e cpu-clock -F 4000 -- ls /usr/bin /usr/lib
