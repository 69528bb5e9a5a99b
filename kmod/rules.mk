# SPDX-License-Identifier: GPL-2.0

# The running kernel's headers, or else the newest installed ones.
KDIR ?= $(patsubst %/Module.symvers,%,$(firstword \
	$(wildcard /lib/modules/$(shell uname -r)/build/Module.symvers) \
	$(shell ls -vr /usr/src/linux-headers-*/Module.symvers \
		/usr/src/kernels/*/Module.symvers 2>/dev/null)))

# Kbuild writes its objects beside the sources, so each kernel gets its own copy of them.
KMOD_DIR = $(abspath $(BUILD))/kmod/$(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
	$(KDIR)/include/generated/utsrelease.h 2>/dev/null)
KMOD_SOURCES := Kbuild $(wildcard uapi/*.h kmod/*.[ch] kmod/example/*.c selftests/modules/*.[ch])
PERFX_WERROR ?= y
KMOD_MAKE = $(MAKE) -C $(KDIR) M=$(KMOD_DIR) PERFX_WERROR=$(PERFX_WERROR)

.PHONY: module test-modules sparse kmod-sources

# VERSION and BUILD mean something else to kbuild.
module test-modules sparse: MAKEOVERRIDES := $(filter-out VERSION=% BUILD=%,$(MAKEOVERRIDES))

kmod-sources:
	@test -f "$(KDIR)/include/generated/utsrelease.h" || { \
		echo "perfx: no kernel headers$(if $(KDIR), in $(KDIR)): install" \
			"linux-headers-$$(uname -r), or pass KDIR=DIR;" \
			"'make user' builds the tools alone" >&2; exit 1; }
	@mkdir -p $(KMOD_DIR)
	@cp -p --parents $(KMOD_SOURCES) $(KMOD_DIR)

module: kmod-sources
	+$(KMOD_MAKE) modules
	cp $(KMOD_DIR)/perfx.ko $(KMOD_DIR)/perfx_example.ko $(BUILD)

# After "module", since both run kbuild in one directory.
test-modules: module
	+$(KMOD_MAKE) PERFX_TEST_MODULES=m modules
	cp $(KMOD_DIR)/perfx_nest.ko $(KMOD_DIR)/perfx_sick.ko $(BUILD)

sparse: kmod-sources
	+$(KMOD_MAKE) PERFX_TEST_MODULES=m C=2 CF=-Wsparse-error modules
