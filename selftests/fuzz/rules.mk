# SPDX-License-Identifier: GPL-2.0
#
# libFuzzer targets, and a perfx-read from the same objects: all under ASan and UBSan.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
MUTANTS ?= 10000
FUZZ_TARGETS ?= $(patsubst selftests/fuzz/fuzz-%.c,%,$(wildcard selftests/fuzz/fuzz-*.c))

FUZZ_PROGRAMS := $(FUZZ_TARGETS:%=$(BUILD)/fuzz-%)
HOSTILE = PERFX_BUILD=$(BUILD) PYTHONPATH=selftests/lib /usr/bin/python3 selftests/fuzz/hostile.py

.PHONY: fuzz mutate fuzz-build fuzz-programs

fuzz: fuzz-build
	$(HOSTILE) fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS) $(addprefix --recordings=,$(RECORDINGS))

mutate: fuzz-build
	$(HOSTILE) mutate $(MUTANTS) $(addprefix --recordings=,$(RECORDINGS))

# Unlike gcc, clang 14 does not define the macro.
fuzz-build:
	+@$(SUBMAKE) fuzz-programs BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) WERROR= \
		CFLAGS="-O1 -gline-tables-only -gdwarf-4" CPPFLAGS=-D__SANITIZE_ADDRESS__ \
		SANITIZE=fuzzer-no-link,address,undefined

fuzz-programs: $(FUZZ_PROGRAMS) $(BUILD)/perfx-read

$(BUILD)/targets/%.o: selftests/fuzz/%.c
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) $(USER_CPPFLAGS) $(CPPFLAGS) $(USER_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/targets/read-main.o: $(BUILD)/user/cmd/read-main.o
	@mkdir -p $(@D)
	@objcopy --redefine-sym main=perfx_read_main $< $@

$(FUZZ_PROGRAMS): $(BUILD)/%: $(addprefix $(BUILD)/targets/,%.o drive.o read-main.o) $(USER_ARCHIVE)
	@echo "  LINK    $@"
	@$(CC) $(USER_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(USER_LIBS) -o $@

-include $(wildcard $(BUILD)/targets/*.d)
