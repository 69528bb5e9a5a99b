# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2154 # "work" is tap.sh's
#
# After tap.sh: for the tests of the flight recorder, and of drivers that come and go.

PARAMETERS=/sys/module/perfx/parameters
SICK=/sys/module/perfx_sick/parameters

load() {
	insmod "../modules/perfx_$1.ko"
}

emit() {
	echo "$1" >/sys/module/perfx_example/parameters/emit
}

fly() {
	echo "$1" >$PARAMETERS/flight
}

snapshot() {
	cat /dev/perfx-flight >"$work/data"
}

# As on another machine, where there is neither kallsyms nor any binary.
read_elsewhere() {
	read_with perfx-read "$@" --symfs /var/empty
}

# afresh FUNCTION [ARGUMENT]...: a case that starts with no driver, and leaves none.
afresh() {
	check "$@"
	[ ! -e $SICK ] || echo 1 >$SICK/released
	fly off
	rmmod perfx_example 2>/dev/null
	rmmod perfx_sick 2>/dev/null
	set_parameters cpu-clock 0 0 128
	echo 1000 >$PARAMETERS/freq
}

mkdir -p /var/empty
rmmod perfx_example 2>/dev/null
