# SPDX-License-Identifier: GPL-2.0
#
# The kselftests, and the targets that run every test. In each collection:
#
#   NAME_test.c, NAME_test.sh   a test program
#   any other NAME.c            linked into each of the collection's programs
#   progs/NAME.c                a program that tests start; NAME32.c is 32-bit, without libc
#   config, settings            as in the kernel's own selftests
#
# Some prefixes of NAME ask for a special guest: see SPECIALS in run_tests.py.

# The slowest come first, so that the guests which run side by side end together.
KERNELS ?= debug debug-rt arm64 rt latest 6.12 6.1 5.10
SUBMAKE = $(MAKE) -s --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc))

KSFT_COLLECTIONS := device format
KSFT_OBJ := $(BUILD)/selftests
KSFT_KIT := $(KSFT_OBJ)/kit
KSFT_TREE := $(BUILD)/kselftest

ksft_files = $(wildcard $(foreach dir,$(KSFT_COLLECTIONS),$(addprefix selftests/$(dir)/,$(1))))
ksft_helpers = $(patsubst selftests/%.c,$(KSFT_OBJ)/%.o, \
	$(filter-out %_test.c,$(wildcard selftests/$(1)*.c)))

KSFT_PROGRAMS := $(patsubst selftests/%.c,$(KSFT_TREE)/%,$(call ksft_files,*_test.c))
KSFT_COPIES := $(patsubst selftests/%,$(KSFT_TREE)/%,$(call ksft_files,*.sh config settings))
KSFT_PROGS := $(patsubst selftests/%.c,$(KSFT_TREE)/%,$(subst /progs/,/, \
	$(call ksft_files,progs/*.c)))
KSFT_LIST := $(sort $(subst /,:,$(patsubst $(KSFT_TREE)/%,%, \
	$(KSFT_PROGRAMS) $(filter %_test.sh,$(KSFT_COPIES)))))

# The harness's macros leave parameters unused, and keep locals across setjmp().
KSFT_CFLAGS := -std=gnu11 -O2 -g -D_GNU_SOURCE -pthread -fno-omit-frame-pointer -Wall -Wextra \
	-Werror -Wno-unused-parameter -Wno-clobbered -I. -Iuapi -isystem $(KSFT_KIT)
CC32 ?= $(CC) -m32 -ffreestanding -fno-stack-protector -fno-pie -nostdlib -static \
	-idirafter /usr/include/x86_64-linux-gnu

.PHONY: kselftest-build kselftest-install kselftest test test-all check-threads

# KSRC names a kernel tree to take the harness from, in place of Debian's source package.
$(KSFT_KIT)/kselftest_harness.h:
	@mkdir -p $(@D)
	@from=$(if $(KSRC),$(KSRC)/tools/testing/selftests,$$(scripts/get-kernel kselftest)) && \
		cd "$$from" && cp -R kselftest kselftest.h run_kselftest.sh $(@F) $(abspath $(@D))

$(KSFT_OBJ)/%.o: selftests/%.c $(KSFT_KIT)/kselftest_harness.h
	@mkdir -p $(@D)
	$(CC) $(KSFT_CFLAGS) -MMD -MP -c $< -o $@

define ksft_collection
$(filter $(KSFT_TREE)/$(1)/%,$(KSFT_PROGRAMS)): $(KSFT_TREE)/%: $(KSFT_OBJ)/%.o \
		$(call ksft_helpers,$(1)/)
	@mkdir -p $$(@D)
	$$(CC) -pthread $$^ -o $$@

$(filter $(KSFT_TREE)/$(1)/%,$(KSFT_PROGS)): $(KSFT_TREE)/$(1)/%: selftests/$(1)/progs/%.c \
		$(wildcard uapi/*.h selftests/$(1)/*.h selftests/$(1)/progs/*.h)
	@mkdir -p $$(@D)
	$$(if $$(filter %32,$$@),$$(CC32),$$(CC)) $$(KSFT_CFLAGS) $$< -o $$@
endef
$(foreach dir,$(KSFT_COLLECTIONS),$(eval $(call ksft_collection,$(dir))))

$(KSFT_COPIES): $(KSFT_TREE)/%: selftests/%
	install -D -m $(if $(filter %.sh,$@),755,644) $< $@

kselftest-build: $(KSFT_PROGRAMS) $(KSFT_PROGS) $(KSFT_COPIES) $(KSFT_KIT)/kselftest_harness.h
	@mkdir -p $(KSFT_TREE)
	@cp -R $(KSFT_KIT)/kselftest $(KSFT_KIT)/run_kselftest.sh $(KSFT_TREE)
	@printf '%s\n' $(KSFT_LIST) >$(KSFT_TREE)/kselftest-list.txt

# For a test kernel of your own: give its KDIR, and copy INSTALL_PATH to it.
INSTALL_PATH ?= $(BUILD)/kselftest_install
kselftest-install: kselftest-build module test-modules
	mkdir -p $(INSTALL_PATH)/modules
	cp -R $(KSFT_TREE)/. $(INSTALL_PATH)
	cp $(BUILD)/*.ko $(INSTALL_PATH)/modules

RUN_TESTS = MAKE="$(MAKE)" PERFX_BUILD=$(BUILD) PERFX_KSELFTESTS="$(KSFT_LIST)" \
	/usr/bin/python3 selftests/run_tests.py

kselftest:
	@scripts/install-deps build vm test
	+@$(RUN_TESTS) $@ $(KERNEL)

test:
	@scripts/install-deps build vm test
	+@$(SUBMAKE) user unit
	+@$(RUN_TESTS) $@ $(KERNEL)

test-all:
	@scripts/install-deps build vm test
	+@$(RUN_TESTS) $@ $(KERNELS)

# For run_tests.py, which builds for one kernel at a time, but boots several guests at once.
.PHONY: kselftest-ready kselftest-boot
kselftest-ready: vm-ready
	+@$(GUEST_MAKE) kselftest-build

kselftest-boot:
	@$(VM_RUN) --file $(GUEST_BUILD)/kselftest selftests/vm/kselftest.sh

# A ThreadSanitizer report changes the exit status, which fails the test.
check-threads:
	@scripts/install-deps build test
	+@$(SUBMAKE) user unit BUILD=$(BUILD)/tsan SANITIZE=thread
	PERFX_BUILD=$(BUILD)/tsan /usr/bin/python3 -m pytest -q selftests/unit \
		$(patsubst %,selftests/reader/test_%.py,threads report script symbols unwind frames off_cpu \
			dwarf debug_data generated export options annotate browser)

-include $(wildcard $(KSFT_OBJ)/*/*.d)
