# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Use the packages of any Debian suite without installing them, and without
# root. They come from the mirror that apt already uses. Needs common.sh.

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
DEBIAN_LIBDIR=lib/x86_64-linux-gnu
# Whose packages to fetch. For another, set it for one call: DEBIAN_ARCH=arm64 debian_unpack ...
DEBIAN_ARCH=amd64

# Print the address of the main Debian archive, as opposed to the security
# archive or a third party's.
debian_mirror() {
	if [[ ${DEBIAN_MIRROR:-} ]]; then
		echo "$DEBIAN_MIRROR"
		return
	fi
	# shellcheck disable=SC2016 # apt expands the field
	{
		apt-get indextargets --format '$(REPO_URI)' 'Label: Debian'
		apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/$' || true
	} 2>/dev/null | awk 'NR == 1 { print } END { exit !NR }' ||
		die "apt has no Debian source; set DEBIAN_MIRROR to the address of a Debian mirror"
}

# debian_apt STATE ARGS...: apt-get on a private state with nothing installed.
debian_apt() {
	local state=$1
	shift
	apt-get -qq -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::Etc::Preferences=- -o Dir::Etc::PreferencesParts="$state/lists/partial" \
		-o Dir::State="$state" -o Dir::State::Lists="$state/lists" \
		-o Dir::State::status=/dev/null -o Dir::Cache="$state" -o APT::Default-Release= \
		-o APT::Architecture="$DEBIAN_ARCH" -o APT::Architectures="$DEBIAN_ARCH" \
		-o Acquire::Languages=none -o Acquire::Retries=3 -o Debug::NoLocking=1 \
		-o APT::Sandbox::User="$(id -un)" "$@"
}

# debian_index SUITE STATE: fetch the list of a suite's packages.
debian_index() {
	local suite=$1 state=$2 mirror

	if ! command -v apt-get >/dev/null || [[ ! -r $DEBIAN_KEYRING ]]; then
		die "fetching Debian's packages needs apt-get and $DEBIAN_KEYRING;" \
			"install apt and debian-archive-keyring"
	fi
	mirror=$(debian_mirror)
	mkdir -p "$state"/{lists,archives}/partial
	echo "deb [arch=$DEBIAN_ARCH signed-by=$DEBIAN_KEYRING] $mirror $suite main" \
		>"$state/sources.list"
	debian_apt "$state" update --error-on=any ||
		die "cannot fetch the index of Debian $suite from $mirror"
}

# debian_extract STATE ROOT: unpack what was downloaded, and drop the state.
debian_extract() {
	find "$1/archives" -name '*.deb' -print0 | xargs -0 -I{} dpkg-deb -x {} "$2"
	rm -rf "$1"
}

# debian_unpack SUITE ROOT PACKAGE...: unpack packages and all that they need.
debian_unpack() {
	local suite=$1 root=$2 state=$2.apt
	shift 2

	say "fetching $* from Debian $suite for $DEBIAN_ARCH"
	debian_index "$suite" "$state"
	debian_apt "$state" install -y --download-only --no-install-recommends "$@"
	debian_extract "$state" "$root"
}

# debian_unpack_alone SUITE ROOT PACKAGE...: the same without dependencies.
debian_unpack_alone() {
	local suite=$1 root=$2 state=$2.apt
	shift 2

	say "fetching $* from Debian $suite for $DEBIAN_ARCH"
	debian_index "$suite" "$state"
	(cd "$state/archives" && debian_apt "$state" download "$@")
	debian_extract "$state" "$root"
}

# debian_needs SUITE STATE PACKAGE...: print the packages that debian_unpack would take.
debian_needs() {
	local suite=$1 state=$2
	shift 2

	debian_index "$suite" "$state" >&2
	debian_apt "$state" install --simulate --no-install-recommends "$@" |
		awk '$1 == "Inst" { print $2 }'
	rm -rf "$state"
}

# debian_loader ROOT: print the path of the dynamic loader in ROOT.
debian_loader() {
	find "$1" -path "*/$DEBIAN_LIBDIR/ld-linux-x86-64.so.2" -print -quit
}

# debian_libraries ROOT: print the search path for the libraries in ROOT.
debian_libraries() {
	echo "$1/usr/$DEBIAN_LIBDIR:$1/$DEBIAN_LIBDIR"
}

# write_launcher FILE LOADER LIBRARIES PROGRAM: write a script that runs PROGRAM
# on its own suite's C library, which may be newer than this machine's.
write_launcher() {
	printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' "$2" "$3" "$4" >"$1"
	chmod +x "$1"
}

# debian_relocate ROOT TEST...: replace by launchers the programs in ROOT that pass find's TEST.
# Any suite's toolchain then runs here with no chroot, and hence with no root.
debian_relocate() {
	local root=$1 loader file
	shift

	loader=$(debian_loader "$root")
	while read -r file; do
		readelf -l "$file" 2>/dev/null | grep INTERP >/dev/null || continue
		mv "$file" "$file.real"
		write_launcher "$file" "$loader" "$(debian_libraries "$root")" "$file.real"
	done < <(find "$root/usr" -type f -executable ! -name '*.real' \( "$@" \))
}
