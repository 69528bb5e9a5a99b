# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# shellcheck disable=SC2016 # the kernel expands $retval and $arg1
#
# After tap.sh: loads the example driver, and defines probes on it and on progs/probed.c.

TRACEFS=/sys/kernel/tracing
EMIT=/sys/module/perfx_example/parameters/emit

for file in $TRACEFS/kprobe_events $TRACEFS/uprobe_events; do
	[ -w "$file" ] || skip_all "needs $file"
done
[ "$(nproc)" -ge 2 ] || skip_all "needs two CPUs"
case $(uname -m) in
x86_64) set -- %di %si %dx ;;
aarch64) set -- %x0 %x1 %x2 ;;
*) skip_all "does not know this machine's registers" ;;
esac

[ -e $EMIT ] || insmod ../modules/perfx_example.ko
place=$PWD/probed:$(./probed offset)
cat >>$TRACEFS/uprobe_events <<END
p:perfx_test/visit $place n=$1:u32 name=+0($2):string s8=$3:s8 s16=$3:s16 s32=$3:s32 s64=$3:s64 \
u8=$3:u8 u16=$3:u16 u32=$3:u32 u64=$3:x64
r:perfx_test/visited $place result=\$retval:s64
END
cat >>$TRACEFS/kprobe_events <<'END'
p:perfx_test/burst perfx_example:example_burst text=+0($arg1):string
r:perfx_test/bursted perfx_example:example_burst result=$retval:s32
END

remove_probes() {
	printf -- '-:perfx_test/%s\n' visit visited >>$TRACEFS/uprobe_events
	printf -- '-:perfx_test/%s\n' burst bursted >>$TRACEFS/kprobe_events
	rmmod perfx_example
}
trap remove_probes EXIT
