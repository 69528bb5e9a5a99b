#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In the guest: the three stages of "make stress".
set -e

echo "# kernel $KERNEL, seed $SEED"
echo 4 >/sys/module/perfx/parameters/ring_pages

# Linux 6.12 stops a dying CPU's fair server even if it has stopped already, and then warns of its
# own accounts, with no module loaded. A write stops it too, so each comes from the server's CPU.
for server in /sys/kernel/debug/sched/fair_server/cpu*; do
	[ ! -e "$server" ] || taskset -c "${server##*cpu}" sh -c "echo 0 >$server/runtime"
done

# Let any allocation fail on request, and without a stack dump each time.
allow_failures() (
	cd /sys/kernel/debug
	echo N | tee failslab/ignore-gfp-wait fail_page_alloc/ignore-gfp-wait \
		fail_page_alloc/ignore-gfp-highmem >/dev/null
	echo 0 | tee fail*/verbose fail_page_alloc/min-order >/dev/null
	[ -e kmemleak ] || return 0
	# But none of kmemleak's own. It would complain while holding a lock, which lockdep reports.
	echo Y >failslab/cache-filter
	for cache in /sys/kernel/slab/*; do
		case $cache in
		*/kmemleak_*) ;;
		*) echo 1 >"$cache/failslab" ;;
		esac
	done
)

echo "# Stage 1: fail each allocation of each kind of set-up, in turn"
case $KERNEL in
debug*)
	allow_failures
	./stress 0 "$SEED" fail_each_allocation
	echo "# again, with a CPU offline"
	echo 0 >/sys/devices/system/cpu/cpu1/online
	./stress 0 "$SEED" fail_each_allocation
	echo 1 >/sys/devices/system/cpu/cpu1/online
	failing=fail_one_allocation
	;;
*)
	echo "# only the debug kernels can make allocations fail"
	failing=
	;;
esac
echo off >/sys/module/perfx/parameters/flight
./stress 0 "$SEED" free_ring_pages

echo "# Stage 2: everything at once for $DURATION s"
./stress "$DURATION" "$SEED" count_syscalls count_syscalls_by_cpu count_tasks \
	count_driver_events emit_driver_events listen_to_driver \
	open_and_close open_and_close open_and_close kill_reader keep_mappings \
	spoil_control_page trigger_self random_ioctls random_filters ${failing:+"$failing"} \
	unplug_cpu refuse_unload run_stock_perf run_recorder change_flight read_flight save_overwrite_rings

echo "# Stage 3: unloading races with opening"
./stress $((DURATION / 10)) "$SEED" reload_module open_and_close

# Nothing may hold the module now, and lockdep must not have switched itself off.
rmmod perfx
case $KERNEL in
debug*) grep -Eq 'debug_locks: +1' /proc/lockdep_stats ;;
esac
