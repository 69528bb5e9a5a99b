#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In the guest: the records that each recorder loses in a system call storm on
# every CPU, with equal rings. The runs alternate, and stock perf counts the
# samples of both.
set -e

calls=50000
runs=3
total=$((calls * $(nproc)))
status=0

# lost PAGES RECORDER...: negative if the file has more samples than there were calls.
lost() {
	pages=$1
	shift
	rm -f /tmp/storm.data
	"$@" -m "$pages" -e syscalls:sys_enter_getpgid -o /tmp/storm.data \
		-- ./module-storm $calls 2>/tmp/storm.log || { cat /tmp/storm.log >&2 && exit 1; }
	samples=$(perf report --stats -i /tmp/storm.data 2>/dev/null |
		awk '$1 == "SAMPLE" { print $3; exit }')
	echo $((total - ${samples:?}))
}

echo "records lost of $((runs * total)), on $(nproc) CPUs"
printf '%10s %10s %10s  target\n' 'ring pages' perf perfx
for pages in 16 128; do
	theirs=0 ours=0
	for _ in $(seq $runs); do
		count=$(lost $pages perf record --no-buildid --no-bpf-event)
		if [ "$count" -lt 0 ]; then
			echo "perf saved $((-count)) samples too many; that run counts as no loss"
			count=0
		fi
		theirs=$((theirs + count))
		count=$(lost $pages perfx-record --backend=module)
		if [ "$count" -lt 0 ]; then
			echo "perfx-record saved $((-count)) samples too many" >&2
			exit 1
		fi
		ours=$((ours + count))
	done
	verdict=met
	[ $ours -le $theirs ] || verdict=MISSED status=1
	printf '%10d %10d %10d  no more than perf: %s\n' $pages $theirs $ours $verdict
done
exit $status
