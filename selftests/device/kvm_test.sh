#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# On a KVM host, the time of a guest is not charged to the host's code.

# shellcheck source=selftests/device/tap.sh
. ./tap.sh

[ -c /dev/kvm ] || skip_all "needs KVM"
[ "$(uname -m)" = aarch64 ] || skip_all "has a guest only for arm64"

# Sets "guest" and "host" to the numbers of samples that were taken there.
count_places() {
	read_with perf report -D
	guest=$(count 'PERF_RECORD_SAMPLE(IP, 0x4)')
	host=$(count 'PERF_RECORD_SAMPLE(IP, 0x[12])')
	echo "figure: $guest samples in the guest, $host in the host"
}

clock_charges_the_guest() {
	record --backend=module -g -F 100 ./vcpu 3
	count_places
	[ "$guest" -gt $((2 * host)) ]
}

# Three seconds in the guest would be 300 samples.
counter_leaves_the_guest_out() {
	record --backend=module -c 10000000 -e cycles ./vcpu 3
	count_places
	[ "$guest" = 0 ]
	[ "$host" -lt 100 ]
}

counter_takes_the_guest_if_asked() {
	record --backend=module -c 10000000 -e cycles:GH ./vcpu 3
	count_places
	[ "$guest" -gt $((2 * host)) ]
	record -e cycles:G true
	said "through perf_event_open.*guest"
}

check clock_charges_the_guest
check counter_leaves_the_guest_out
check counter_takes_the_guest_if_asked
finish
