# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are shared with run
#
# The x86-64 guest, for run. Its programs use this machine's libraries. The first
# serial port is the terminal, and the second carries the kernel log.

QEMU=${QEMU:-$("$SCRIPTS/get-qemu" x86)}
GUEST_ARCH=amd64
TERMINAL=ttyS0
MACHINE_APPEND="console=ttyS1,115200 reboot=t no_timer_check tsc=reliable pci=noacpi"
# Emulation is slow at five-level page tables and at string instructions.
EMULATED_CPU=max,la57=off,erms=off,fsrm=off

# Print the paths in the output of ldd.
resolved_libraries() {
	sed -n 's/^\t\(.* => \)\?\(\/.*\) (0x[0-9a-f]*)$/\2/p' | sort -u
}

add_libraries() {
	local tree=$1 library

	while read -r library; do
		[[ $library == "$tree"/* || -e $tree/$library ]] ||
			add_library "$tree" "$library" "$library"
	done < <(find "$tree" -type f -executable -exec ldd {} + 2>/dev/null | resolved_libraries)
}

# make_perf_archive PERF DIR: stock perf with its own loader and libraries.
make_perf_archive() {
	local root=${1%/*}/root dir=$2 tree=$2/tree loader library

	loader=$(debian_loader "$root")
	add_file "$tree" "$root/usr/bin/perf" /opt/perf/perf
	add_file "$tree" "$loader" /opt/perf/ld.so
	while read -r library; do
		add_file "$tree" "$library" "/opt/perf/lib/${library##*/}"
	done < <("$loader" --library-path "$(debian_libraries "$root")" --list "$root/usr/bin/perf" |
		resolved_libraries)
	mkdir -p "$tree/usr/bin"
	write_launcher "$tree/usr/bin/perf" /opt/perf/ld.so /opt/perf/lib /opt/perf/perf
	pack "$tree" >"$dir/perf.cpio"
	rm -rf "$tree"
}

perf_archive() {
	local perf

	perf=$("$SCRIPTS/get-perf" 6.12)
	cached guest/perf make_perf_archive "$perf"
	cat "$CACHE/guest/perf/perf.cpio"
}

set_up_machine() {
	if ((!opt[icount])) && grep -qwE 'vmx|svm' /proc/cpuinfo && [[ -r /dev/kvm && -w /dev/kvm ]]; then
		# No counters, so that tests see the same machine everywhere.
		machine=(-accel kvm -cpu "host,pmu=off")
	else
		read -ra machine <<<"$(emulation) -cpu $EMULATED_CPU"
	fi
	machine+=(-serial chardev:terminal -serial "file:$work/console" -device "virtio-blk-pci,drive=out")

	# It is the decompressor that moves the kernel.
	image=$kernel/vmlinux
	[[ ${opt[kaslr]} == 0 && -e $image ]] || image=$kernel/vmlinuz
	exec {terminal}>&1
}
