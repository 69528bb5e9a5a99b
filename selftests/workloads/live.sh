#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Runs in the guest: annotates the running kernel, and watches it with top. Results go to /out.
set -e

EMIT=/sys/module/perfx_example/parameters/emit

perfx-record -q -e cpu-clock:k -F 1000 -o kernel.data -- timeout 3 dd if=/dev/zero of=/dev/null ||
	true
hottest=$(perfx-read report -i kernel.data --sort sym | sed -n 's/.*% *\[k\] \([^ ]*\).*/\1/p' |
	head -n 3)
for function in $hottest; do
	perfx-read annotate -i kernel.data "$function" >>/out/kernel.ours
	perf annotate --stdio --no-source -i kernel.data "$function" >>/out/kernel.perf
done

mkdir -p "/lib/modules/$(uname -r)"
echo /perfx_example.ko: >"/lib/modules/$(uname -r)/modules.dep"
insmod /perfx_example.ko
perfx-record -q -e cpu-clock:k -F 1000 -o module.data -- \
	timeout 3 sh -c "while :; do echo 1000000 >$EMIT; done" || true
perfx-read annotate -i module.data --json example_burst >/out/module.running
rmmod perfx_example
perfx-read annotate -i module.data --json example_burst >/out/module.unloaded

timeout 100 dd if=/dev/zero of=/dev/null bs=64k &
for backend in module kernel; do
	: >"/out/top.$backend"
	# shellcheck disable=SC2094 # it is read only to know when to type q
	{
		timeout 90 sh -c "until grep -q read_zero /out/top.$backend; do sleep 1; done"
		echo q
	} | perfx top --backend $backend -a -g -F 200 -d 2 -E 40 >"/out/top.$backend"
done
kill $!
echo "all done"
