#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# record.sh DIR: make the reader benchmark's recordings with stock perf, in about a minute.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
top=$here/../..
perf=$("$top/scripts/get-perf" 6.12)
mkdir -p "$1"/{bin,home}
cd "$1/bin"
HOME=$(readlink -f ../home)
export HOME PERF_CONFIG=/dev/null DEBUGINFOD_URLS=

record() {
	echo "recording $1.data" >&2
	timeout 300 "$perf" record -q -o "../$1.data" "${@:2}" >/dev/null
}

# Short-lived compilers: many processes, and a large binary with few hot spots.
# shellcheck disable=SC2016 # the inner shell takes the seconds and the source as arguments
job=(bash -c 'while ((SECONDS < $1)); do gcc -O2 -c "$2" -o /dev/null; done' -)
source=$top/selftests/workloads/mix.c

/usr/bin/python3 "$here/maze.py" >maze.c
gcc -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls maze.c -o maze
g++ -O2 -g "$here/ledger.cpp" -o ledger

faults=(-e page-faults/period=1/)
record flat -m 2048 -e cpu-clock/freq=75000/ "${faults[@]}" -- "${job[@]}" 30 "$source"
record zstd -m 2048 -z -e cpu-clock/freq=60000/ "${faults[@]}" -- "${job[@]}" 12 "$source"
record stacks -m 2048 -e cpu-clock -F 40000 -g -- ./maze 12
record dwarf -m 2048 -e cpu-clock -F 2000 --call-graph dwarf -- ./ledger 5
record tiny -e cpu-clock -F 4000 -- ls /usr/bin /usr/lib
