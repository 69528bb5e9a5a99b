#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317,SC2016 # scenarios are called by name, and run other shells
#
# Runs in the guest, and makes every recording that the tests examine. For each NAME,
# /out gets NAME.data, and the recorder's NAME.out, NAME.log and NAME.status.
# JOBS is the folder of programs. SCENARIOS, with commas, picks some.

CALL=syscalls:sys_enter_getpgid
EMIT=/sys/module/perfx_example/parameters/emit
CPU3=/sys/devices/system/cpu/cpu3/online

progress() {
	local now

	read -r now _ </proc/uptime
	echo "$now $1"
}

# attempt NAME COMMAND...
attempt() {
	local name=$1

	shift
	progress "  $name"
	"$@" >"/out/$name.out" 2>"/out/$name.log"
	echo $? >"/out/$name.status"
}

record() {
	local name=$1

	shift
	attempt "$name" perfx-record --backend=module -o "/out/$name.data" "$@"
}

record_pipe() {
	local name=$1

	shift
	{
		perfx-record --backend=module -o - "$@" 2>"/out/$name.log"
		echo $? >"/out/$name.status"
	} | cat >"/out/$name.data"
}

# begin NAME ARGUMENT... starts a recorder, whose pid is then in $recorder.
begin() {
	local name=$1

	shift
	perfx-record --backend=module -o "/out/$name.data" "$@" \
		>"/out/$name.out" 2>"/out/$name.log" &
	recorder=$!
}

finish() {
	wait "$recorder"
	echo $? >"/out/$1.status"
}

until_true() {
	local deadline=$(($(date +%s) + 120))

	until "$@" 2>/dev/null; do
		[ "$(date +%s)" -lt $deadline ] || { echo "timed out: $*"; return 1; }
		sleep 0.1
	done
}

larger_than() {
	[ "$(stat -c %s "$1")" -gt "$2" ]
}

# For "job freeze": lets the recorder go on once the job has exited.
record_frozen() {
	begin "$@"
	until_true grep -q frozen "/out/$1.out"
	until_true grep -q zombie "/proc/$(sed -n 's/^frozen //p' "/out/$1.out")/status"
	kill -CONT "$recorder"
	finish "$1"
}

scenario_formats() {
	set -- -g -e cpu-clock/freq=499/ -e cs/period=1/ -- ./job spread 5
	record spread "$@"
	record_pipe spread-pipe "$@"
	record spread-zstd -z "$@"
	record_pipe spread-zstd-pipe -z3 "$@"
	record spread-kernel --backend=kernel "$@"
	record split -g -F 999 -e cpu-clock:u -- ./first burn 2000
	record_frozen hops -- ./job freeze hop 7
}

scenario_scope() {
	local neighbour

	taskset -c 1 ./neighbour threads >/out/neighbour.out &
	neighbour=$!
	until_true grep -q second /out/neighbour.out
	record family -F 999 -- ./job family
	record alone -F 999 --no-inherit -- ./job family
	record system -ag -F 499 -- sleep 0.4
	record one-cpu -C 1 -F 499 -- taskset -c 2 ./job burn 300
	record process -p $neighbour -F 499 -- sleep 0.4
	record thread -t "$(sed -n 's/^second //p' /out/neighbour.out)" -F 499 -- sleep 0.4
	begin until-exit -p $neighbour -F 499
	until_true test -e /out/until-exit.data
	kill $neighbour
	finish until-exit
	attempt namespace unshare -pf --mount-proc \
		perfx-record --backend=module -o /out/namespace.data -F 999 -- ./job family
}

scenario_hotplug() {
	echo 0 >$CPU3
	record hotplug -a -F 199 -- \
		sh -c "echo 1 >$CPU3; sleep 0.3; taskset -c 3 ./job burn 300; echo 0 >$CPU3"
	echo 1 >$CPU3
}

scenario_events() {
	record fields -d -c 1 -e page-faults:u --sample-cpu --sample-identifier -k mono -- \
		./job pages 20
	record every-tenth -c 10 -e $CALL -- taskset -c 1 ./job calls 1000
	record kernel-only -e cpu-clock:k -F 1999 -- ./job calls 200000
	record glob -e 'syscalls:sys_*_getpgid' -- ./job calls 5
	record dwarf --call-graph dwarf,4096 -e cpu-clock:u -F 199 -- ./frameless burn 200
	record groups -e '{page-faults/period=1/,cpu-clock/freq=999/}' \
		-e "{cs/period=1/,task-clock/freq=999/,$CALL}" -- ./job family
	record delayed -D 600000 -- ./job burn 50
	record sched --sched -- ./job spread 2
}

scenario_beside_perf() {
	attempt beside perf record -qN -B -o /out/beside-perf.data -g -e $CALL -- \
		perfx-record --backend=module -o /out/beside.data -g -e $CALL -- ./job family
}

# name_samples NAME: reads a recording here, where the build-id cache is, into /out/NAME.names.
name_samples() {
	perfx-read script -i "/out/$1.data" -F ip,sym >"/out/$1.names"
}

scenario_true_names() {
	local boxed='mount -o bind box app && exec app/server 300'

	export HOME=/tmp
	record boxed -F 999 -- unshare -m sh -c "$boxed"
	record boxed-ids -F 999 --buildid-mmap --namespaces -- unshare -m sh -c "$boxed"
	record boxed-jit -F 999 -k monotonic -- unshare -mpf ./jit tmp one fork two dump =three
	record reloaded -F 999 -- ./plugins 'mv new.so plugin.so'
	rm -r box plugin.so
	for name in boxed boxed-ids boxed-jit reloaded; do
		name_samples $name
	done
}

scenario_loss() {
	record_frozen last-loss -m 1 -e $CALL -- ./job freeze calls 5000
	record storm -m 1 -e $CALL -- ./job storm 10000
}

scenario_flight_recorder() {
	mkfifo /tmp/go
	begin flight --overwrite -m 1 -e $CALL -- taskset -c 1 sh -c \
		'./job calls 3000; echo first; read -r _ </tmp/go; ./after-exec calls 2000'
	until_true grep -q first /out/flight.out
	kill -USR2 "$recorder"
	until_true grep -q saved /out/flight.log
	cp /out/flight.data /out/flight-signal.data
	echo >/tmp/go
	finish flight
}

scenario_driver() {
	local reader

	attempt list perfx-record --list
	record driver -g -F 999 -e 'example:*,cpu-clock' -e sched:sched_process_exec -- \
		sh -c "./job burn 30; echo 70 >$EMIT; ./job burn 30"
	record_pipe driver-pipe -e example:rx -- sh -c "echo 3 >$EMIT"
	attempt driver-kernel perfx-record --backend=kernel -o /tmp/none -e example:rx true

	# The last event before a lull must come out while the recorder still runs.
	mkfifo /tmp/live
	perfx-read script -i - </tmp/live >/out/live.out &
	reader=$!
	perfx-record -q --backend=module -o /tmp/live -e example:tick -- \
		sh -c "echo 1 >$EMIT; exec sleep 600" &
	until_true grep -q budget /out/live.out
	cp /out/live.out /out/live-early.out
	kill $!
	wait $! $reader

	record unload -e example:rx -- sh -c "echo 2 >$EMIT; rmmod perfx_example"
}

scenario_cat() {
	echo 99 >/sys/module/perfx/parameters/freq
	# shellcheck disable=SC2002 # cat is the recorder
	cat /dev/perfx | perfx-read script -i - >/out/cat.out 2>/out/cat.log &
	until_true sh -c './after-exec burn 100; grep -q after-exec /out/cat.out'
	cp /out/cat.out /out/cat-early.out
	killall cat
	wait $!
}

scenario_abi() {
	local abi

	for abi in 2.6.37 3.11 current; do
		set -- --abi $abi -e cpu-clock:u -F 999 -- taskset -c 1 ./first relay 300 ./second
		record "relay-$abi" "$@"
		record_pipe "relay-$abi-pipe" "$@"
		record "mixed-$abi" --abi $abi -e cpu-clock/freq=499,call-graph=fp/ -e $CALL -- \
			./job burn 50 7
	done
	record_frozen moved --abi 2.6.37 -e cpu-clock:u -F 999 -- \
		taskset -c 3 ./first freeze move 200
	record old-dwarf --abi 2.6.37 --call-graph dwarf true
	echo 3.11 >/sys/module/perfx/parameters/abi
	record by-parameter -a -e cs -c 1 -- sleep 0.05
	echo current >/sys/module/perfx/parameters/abi
}

scenario_endings() {
	local signal

	for signal in INT KILL; do
		begin "$signal" -e $CALL -- sh -c 'echo $$; ./job calls 2000; exec sleep 600'
		until_true larger_than "/out/$signal.data" 150000
		kill -$signal "$recorder"
		finish "$signal"
		kill "$(cat "/out/$signal.out")" 2>/dev/null
	done
	mkdir /tmp/small
	mount -t tmpfs -o size=128k none /tmp/small
	record full -o /tmp/small/full.data -e $CALL -- ./job calls 4000
	cp /tmp/small/full.data /out
	record still-full -o /tmp/small/other.data true
	ls /tmp/small >/out/small.out
	record exit-7 -- sh -c 'exit 7'
}

# With no back end named: the module where it can, and else the kernel.
scenario_wrappers() {
	local group=/sys/fs/cgroup/web

	mount -t cgroup2 none /sys/fs/cgroup
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	attempt cgroup perfx-record -o /out/cgroup.data -e cpu-clock -F 999 -G web -a --all-cgroups -- \
		sh -c "./neighbour burn 100; echo \$\$ >$group/cgroup.procs; exec ./job burn 100"
	./job as-nobody ./neighbour burn 20000 &
	local user=$!
	until grep -qs neighbour /proc/$user/comm; do sleep 0.1; done
	attempt user perfx-record -o /out/user.data -F 999 -u nobody ./job burn 200
	kill $user
	attempt counts perfx-record -o /out/counts.data -F 999 -s ./job family
	attempt registers perfx-record -o /out/registers.data -F 999 -Iip --user-regs=sp ./job burn 50
	record cycles -e cycles -F 999 -C 0 ./job move 50
	mkdir /out/rotated
	record rotated -o /out/rotated/part -e $CALL --switch-output=signal -- \
		sh -c './job calls 100; kill -USR2 $PPID; until ls /out/rotated/part.2*; do sleep 0.1; done; ./job calls 50'
}

# Unloads the module, so it comes last.
scenario_refusals() {
	echo earlier >/out/kept.data
	record no-counter -o /out/kept.data -e instructions true
	record no-cache -o /out/kept.data -e L1-dcache-load-misses true
	record no-raw -o /out/kept.data -e r003c true
	record pinned -o /out/kept.data --backend=module -e cpu-clock:D true
	record no-tracepoint -o /out/kept.data -e sched:nonesuch true
	record no-command -o /out/kept.data ./nonesuch
	attempt no-permission ./job as-nobody perfx-record -o /tmp/denied true
	rmmod perfx_example 2>/dev/null
	rmmod perfx
	record no-module -o /out/kept.data true
	attempt fallback perfx-record -F 999 -o /out/fallback.data ./job burn 50
}

cd "$JOBS" || exit
insmod /perfx_example.ko
# perf leaves a module's symbol unnamed if it is the first that it looks up, and a timer may
# well fire first in perfx itself. Without those symbols, the readers can be compared exactly.
grep -vF '[perfx]' /proc/kallsyms >/out/kallsyms
ALL=formats,scope,hotplug,events,beside_perf,loss,flight_recorder,driver,cat,abi,true_names,wrappers,endings,refusals
for scenario in $(echo "${SCENARIOS:-$ALL}" | tr , ' '); do
	progress "$scenario"
	"scenario_$scenario"
done
echo "all scenarios ran"
