#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In the guest: the records that each recorder loses in a system call storm. The runs alternate,
# and stock perf counts the samples of both. On one CPU the storm comes in bursts that keep the
# recorder waiting, so that the scheduler has no say; on several it runs freely.
set -e

total=200000
calls=$((total / $(nproc)))
runs=3
rows='default:0'
[ "$(nproc)" -gt 1 ] || rows='default:5000 default:20000 default:50000 128:20000'
status=0

# lost PAGES RECORDER...: negative if the file has more samples than there were calls.
lost() {
	pages=$1
	shift
	[ "$pages" = default ] || set -- "$@" -m "$pages"
	rm -f /tmp/storm.data
	"$@" -e syscalls:sys_enter_getpgid -o /tmp/storm.data -- ./module-storm $calls "$burst" \
		2>/tmp/storm.log || { cat /tmp/storm.log >&2 && exit 1; }
	samples=$(perf report --stats -i /tmp/storm.data 2>/dev/null |
		awk '$1 == "SAMPLE" { print $3; exit }')
	echo $((total - ${samples:?}))
}

echo "records lost of $total, in each of $runs runs; CPUs: $(nproc)"
printf '%10s %6s %21s %21s  target\n' 'ring pages' burst perf perfx
for row in $rows; do
	pages=${row%:*} burst=${row#*:}
	theirs=0 ours=0 their_runs='' our_runs=''
	for _ in $(seq $runs); do
		count=$(lost "$pages" perf record --no-buildid --no-bpf-event)
		if [ "$count" -lt 0 ]; then
			echo "perf saved $((-count)) samples too many; that run counts as no loss"
			count=0
		fi
		theirs=$((theirs + count)) their_runs="$their_runs $count"
		count=$(lost "$pages" perfx-record --backend=module)
		if [ "$count" -lt 0 ]; then
			echo "perfx-record saved $((-count)) samples too many" >&2
			exit 1
		fi
		ours=$((ours + count)) our_runs="$our_runs $count"
	done
	verdict=met
	[ $ours -le $theirs ] || verdict=MISSED status=1
	printf '%10s %6s %21s %21s  no more than perf: %s\n' "$pages" "$burst" \
		"$their_runs" "$our_runs" $verdict
done
exit $status
