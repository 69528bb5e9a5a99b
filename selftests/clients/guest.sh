#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Sets up the guest's Debian, and runs in-debian.sh there.
set -e

root=/debian
mkdir $root
mount -t tmpfs -o size=90% debian $root
for archive in root.tar programs.tar; do
	tar -C $root -xf $archive
	rm $archive
done
cp in-debian.sh $root
mount -t cgroup2 cgroup /sys/fs/cgroup
for dir in dev proc sys; do
	mount --rbind /$dir $root/$dir
done
ip link set lo up
exec chroot $root /bin/bash /in-debian.sh
