#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In a guest that counts instructions.
set -e

insmod /perfx_example.ko
# Let the boot settle.
sleep 5
echo "Linux $(uname -r)"
./module-cost
