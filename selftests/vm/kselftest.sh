#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In the guest: run the kselftests through the kernel's own runner. TESTS holds
# COLLECTION or COLLECTION:TEST names with commas between them; empty means all.
set -e

mkdir kselftest/modules
cp /*.ko kselftest/modules

set --
for name in $(echo "$TESTS" | tr , ' '); do
	case $name in
	*:*) set -- "$@" --test "$name" ;;
	*) set -- "$@" --collection "$name" ;;
	esac
done
exec kselftest/run_kselftest.sh "$@"
