# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Build the guest's root file system. It is a chain of plain cpio archives,
# because decompressing under emulation costs more than all of the boot.

# pack TREE: print a folder as an archive.
pack() {
	(cd "$1" && find . -mindepth 1 | cpio --quiet -o -H newc -R 0:0)
}

# add_file TREE SOURCE DEST
add_file() {
	mkdir -p "$1/$(dirname "$3")"
	cp -RLT "$2" "$1/$3"
}

# add_library TREE FILE NAME: add a library that programs know as NAME. It gets the path that it
# has here, so that a guest's recording finds the same files when read on the host.
add_library() {
	local tree=$1 name=$3 real

	real=$(readlink -f "$2")
	add_file "$tree" "$real" "$real"
	mkdir -p "$tree/${name%/*}"
	[[ -e $tree/$name ]] || ln -sr "$tree/$real" "$tree/$name"
}

# Debian's static busybox runs its own applets in preference to PATH, without an
# exec. That hides programs from a recording, so use the ordinary build.
fetch_busybox() {
	DEBIAN_ARCH=$1 debian_unpack_alone bookworm "$2" busybox
}

# add_base TREE ARCH: the shell, its tools and the first process.
add_base() {
	local tree=$1 arch=$2

	cached "guest/busybox-$arch" fetch_busybox "$arch"
	add_file "$tree" "$CACHE/guest/busybox-$arch/bin/busybox" /bin/busybox
	add_file "$tree" "$VM_DIR/init" /init
	mkdir -p "$tree/etc"
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$tree/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$tree/etc/group"
}
