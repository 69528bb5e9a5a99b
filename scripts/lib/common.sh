# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Messages and the user-level cache, for every script that sources this file.

# Without this, a failure inside $(...) would go unnoticed.
shopt -s inherit_errexit

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/perfx

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# cached NAME COMMAND...: make sure that $CACHE/NAME is complete.
#
# On first use, COMMAND runs with the empty folder as its last argument and its
# output on standard error. Other callers wait for it, and an interrupted run
# starts afresh. Entries hold absolute paths, so they are filled in place.
cached() {
	local dir=$CACHE/$1
	shift

	[[ -e $dir/.complete ]] && return
	mkdir -p "${dir%/*}"
	(
		if ! flock -n 9; then
			say "waiting for another process to fill $dir"
			flock 9
		fi
		[[ -e $dir/.complete ]] && exit
		rm -rf "$dir"
		mkdir "$dir"
		"$@" "$dir" >&2 </dev/null
		touch "$dir/.complete"
	) 9>"$dir.lock"
}

# conda_forge DIR PACKAGE...: install what Debian lacks into DIR, or exit with status 4.
conda_forge() {
	local dir=$1
	shift

	if ! command -v micromamba >/dev/null; then
		say "fetching $* needs micromamba, which is not installed"
		exit 4
	fi
	micromamba create --quiet --yes --prefix "$dir" --override-channels --channel conda-forge "$@"
}
