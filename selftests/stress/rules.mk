# SPDX-License-Identifier: GPL-2.0
#
# make stress [DURATION=seconds] [SEED=number]

DURATION ?= 600
STRESS_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard selftests/stress/*.c) \
	selftests/format/ring.c)
STRESS := $(BUILD)/selftests/stress/stress
# How the kernel announces injected failures, and that it has left out further such messages.
STRESS_WARNINGS := stress: (vmalloc error|page allocation failure)|[0-9]+ callbacks suppressed

$(STRESS): $(STRESS_OBJECTS)
	$(CC) $^ -o $@

.PHONY: stress
stress:
	@scripts/install-deps build vm
	+@$(SUBMAKE) $(STRESS)
	+@$(SUBMAKE) vm-run KERNEL=debug SCRIPT=selftests/stress/guest.sh FILES=$(STRESS) \
		VARS="DURATION=$(DURATION) SEED=$(or $(SEED),$$(date +%s))" MEMORY=3072 \
		TIMEOUT=$$(($(DURATION) * 2 + 1200)) LOG=$(BUILD)/stress.log \
		ALLOW='$(STRESS_WARNINGS)'
	@echo "stress: passed, with a clean kernel log and every record accounted for"
