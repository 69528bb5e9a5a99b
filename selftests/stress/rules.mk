# SPDX-License-Identifier: GPL-2.0
#
# make stress [DURATION=seconds] [SEED=number] [KERNEL=name]

DURATION ?= 600
STRESS_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard selftests/stress/*.c) \
	selftests/format/ring.c)
STRESS := $(BUILD)/selftests/stress/stress
# How the kernel announces injected failures, and that it has left out further such messages.
STRESS_WARNINGS := stress: (vmalloc error|page allocation failure)|[0-9]+ callbacks suppressed
STRESS_WARNINGS := $(STRESS_WARNINGS)|percpu: allocation failed, .* failed to populate

$(STRESS): $(STRESS_OBJECTS)
	$(CC) $^ -o $@

# Both debug kernels, unless the user chose a guest.
STRESS_KERNELS = $(if $(filter-out file,$(origin KERNEL))$(GUEST_IS_ARM64),$(KERNEL),debug debug-rt)

.PHONY: stress stress-build stress-one
stress-build: $(STRESS)

stress:
	+@for kernel in $(STRESS_KERNELS); do $(SUBMAKE) stress-one KERNEL=$$kernel || exit; done

stress-one:
	@scripts/install-deps build vm
	+@$(GUEST_MAKE) stress-build
	+@$(SUBMAKE) vm-run SCRIPT=selftests/stress/guest.sh \
		FILES=$(STRESS:$(BUILD)/%=$(GUEST_BUILD)/%) \
		VARS="DURATION=$(DURATION) SEED=$(or $(SEED),$$(date +%s))" MEMORY=3072 \
		TIMEOUT=$$(($(DURATION) * 2 + 1200)) LOG=$(BUILD)/stress-$(KERNEL).log \
		ALLOW='$(STRESS_WARNINGS)'
	@echo "stress: passed on $(KERNEL), with a clean kernel log and every record accounted for"
