# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are shared with run
#
# The arm64 guest, for run. Its programs use the libraries of scripts/get-cross. A user's device
# tree may describe no more than one serial port, so the terminal and the kernel log share it.

QEMU=${QEMU:-$("$SCRIPTS/get-qemu" arm64)}
GUEST_ARCH=arm64
TERMINAL=ttyAMA0
MACHINE_APPEND="console=ttyAMA0 printk.time=1"
# It has a PMU and runs 32-bit programs. Emulation is slow at the standard algorithm
# for pointer authentication, and at long vectors.
EMULATED_CPU=neoverse-v1,pauth-impdef=on,sve=off

SYSROOT=$("$SCRIPTS/get-cross" sysroot)
LIBDIR=/usr/lib/aarch64-linux-gnu

# There is no ldd for another machine's programs, so follow their needs level by level.
add_libraries() {
	local tree=$1 files name

	add_library "$tree" "$SYSROOT/lib/ld-linux-aarch64.so.1" /lib/ld-linux-aarch64.so.1
	mapfile -t files < <(find "$tree" -type f -executable)
	while ((${#files[@]})); do
		set -- "${files[@]}"
		files=()
		while read -r name; do
			[[ -e $SYSROOT$LIBDIR/$name && ! -e $tree$LIBDIR/$name ]] || continue
			add_library "$tree" "$SYSROOT$LIBDIR/$name" "$LIBDIR/$name"
			files+=("$SYSROOT$LIBDIR/$name")
		done < <(LC_ALL=C readelf -d "$@" 2>/dev/null | sed -n 's/.*(NEEDED).*\[\(.*\)\]$/\1/p')
	done
}

make_perf_archive() {
	local dir=$1 tree=$1/tree

	add_file "$tree" "$SYSROOT/usr/bin/perf" /usr/bin/perf
	add_libraries "$tree"
	chmod -R go+rX "$tree"
	pack "$tree" >"$dir/perf.cpio"
	rm -rf "$tree"
}

perf_archive() {
	cached guest/perf-arm64 make_perf_archive
	cat "$CACHE/guest/perf-arm64/perf.cpio"
}

set_up_machine() {
	local echo=()

	read -ra machine <<<"$(emulation) -cpu $EMULATED_CPU -M virt,gic-version=3,its=off"
	machine+=(-serial chardev:terminal -device "virtio-blk-device,drive=out,bus=virtio-mmio-bus.0")
	if ((opt[hybrid])); then
		command -v dtc >/dev/null || die "dtc is missing; run scripts/install-deps vm-arm64"
		dtc -o "$work/hybrid.dtb" "$VM_DIR/hybrid.dts"
		machine+=(-dtb "$work/hybrid.dtb")
	fi
	image=$kernel/vmlinux

	[[ $script ]] || echo=(--echo)
	mkfifo "$work/serial"
	python3 "$VM_DIR/split_console.py" "${echo[@]}" "$work/console" "$work/out.tar" <"$work/serial" &
	exec {terminal}>"$work/serial"
}
