#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In the guest: run the kselftests through the kernel's own runner. TESTS holds
# COLLECTION:TEST names with commas between them.
set -e

mkdir kselftest/modules
cp /*.ko kselftest/modules

set --
for name in $(echo "$TESTS" | tr , ' '); do
	set -- "$@" --test "$name"
done
exec kselftest/run_kselftest.sh "$@"
