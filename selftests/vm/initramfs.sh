# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Build the guest's root file system. It is a chain of plain cpio archives,
# because decompressing under emulation costs more than all of the boot.

# pack TREE: print a folder as an archive.
pack() {
	(cd "$1" && find . -mindepth 1 | cpio --quiet -o -H newc -R 0:0)
}

# Print the paths in the output of ldd.
resolved_libraries() {
	sed -n 's/^\t\(.* => \)\?\(\/.*\) (0x[0-9a-f]*)$/\2/p' | sort -u
}

# add_file TREE SOURCE DEST
add_file() {
	mkdir -p "$1/$(dirname "$3")"
	cp -RLT "$2" "$1/$3"
}

# add_libraries TREE: add what the programs in TREE need, under the paths it has
# here, so that a guest's recording finds the same files when read on the host.
add_libraries() {
	local tree=$1 library real

	while read -r library; do
		[[ $library == "$tree"/* || -e $tree/$library ]] && continue
		real=$(readlink -f "$library")
		add_file "$tree" "$real" "$real"
		mkdir -p "$tree/${library%/*}"
		[[ -e $tree/$library ]] || ln -sr "$tree/$real" "$tree/$library"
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

# Debian's static busybox runs its own applets in preference to PATH, without an
# exec. That hides programs from a recording, so use the ordinary build.
fetch_busybox() {
	debian_unpack_alone bookworm "$1" busybox
}

# add_base TREE: the shell, its tools and the first process.
add_base() {
	local tree=$1

	cached guest/busybox fetch_busybox
	add_file "$tree" "$CACHE/guest/busybox/bin/busybox" /bin/busybox
	add_file "$tree" "$VM_DIR/init" /init
	mkdir -p "$tree/etc"
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$tree/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$tree/etc/group"
}
