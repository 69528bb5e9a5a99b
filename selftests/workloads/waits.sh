#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Runs in the guest, and records the programs WAITS and QUEUE in each way that shows waits.

set -e
cat /proc/kallsyms >/out/kallsyms
perfx-record --backend=module -o /out/system.data -ag -e cs -c 1 -- "$WAITS" >/out/system.out
perfx-record --backend=module -o /out/task.data -g -e cs -c 1 -- "$WAITS" >/out/task.out
perfx-record --backend=module -o /out/sched.data -g --sched -- "$WAITS" >/out/sched.out
perfx-record --backend=module -o /out/wall-system.data -a --wall -- "$QUEUE" >/out/wall-system.out
perfx-record --backend=module -o /out/wall-task.data --wall -- "$QUEUE" >/out/wall-task.out

# The lines must come out while the reader still runs; the guest's time limit bounds the loop.
perfx-read script -i /dev/perfx >/out/live.out &
until grep -q spin_a /out/live.out; do
	kill -0 $!
	"$WAITS" >/dev/null
done
kill $!
echo "all recorded"
