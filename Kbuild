# SPDX-License-Identifier: GPL-2.0

# PERFX_ARCH=generic builds the portable fallback anywhere.
PERFX_ARCH ?= $(if $(CONFIG_X86_64),x86,$(if $(CONFIG_ARM64),arm64,generic))

# Kbuild has -Wall. The four warnings that are turned off fire in the kernel's own headers.
ccflags-y := -I$(src)/uapi -I$(src)/kmod -Wextra -Wno-unused-parameter -Wno-sign-compare \
	-Wno-missing-field-initializers -Wno-type-limits
ccflags-$(PERFX_WERROR) += -Werror

obj-m := perfx.o perfx_example.o
obj-$(PERFX_TEST_MODULES) += perfx_nest.o perfx_sick.o

perfx-y := $(addprefix kmod/, arch_$(PERFX_ARCH).o atlas.o attr.o canary.o channel.o code.o \
	counter.o device.o driver.o dump.o dump_text.o emit.o encode.o event.o filter.o flight.o \
	flight_file.o flight_head.o flight_param.o formats.o gaps.o hook.o hotplug.o inject.o \
	ksymbol.o machine.o mmap.o names.o overflow.o params.o peek.o pipe.o pulse.o ring.o \
	ring_file.o sample.o scratch.o sideband.o snapshot.o stream.o tasks.o watch.o worker.o)
perfx-$(CONFIG_PREEMPT_RT) += kmod/namer.o
perfx-y += $(if $(filter x86,$(PERFX_ARCH)),,kmod/stacktrace.o)
perfx-$(CONFIG_UPROBES) += kmod/uretprobe.o
perfx_example-y := kmod/example/example.o
# For addr2line, also where the kernel has no debug data.
CFLAGS_kmod/example/example.o := -g
perfx_nest-y := selftests/modules/nest.o
perfx_sick-y := selftests/modules/sick.o
