# SPDX-License-Identifier: GPL-2.0
#
# Programs that check the reader's interfaces from C. test_interfaces.py runs them.

UNIT_PROGRAMS := $(patsubst selftests/%.c,$(BUILD)/%,$(wildcard selftests/unit/*.c))

.PHONY: unit
unit: $(UNIT_PROGRAMS)

$(UNIT_PROGRAMS): $(BUILD)/%: selftests/%.c selftests/unit/unit.h $(USER_ARCHIVE)
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) $(CFLAGS) $< $(USER_ARCHIVE) $(USER_LIBS) -o $@

# check-arm64: the tests find launchers in place of arm64's programs. They keep this machine's
# recorder, because the emulator has no perf_event_open.
EMULATED := $(BUILD)/arm64-emulated
LAUNCHERS := $(addprefix $(EMULATED)/,perfx-read $(UNIT_PROGRAMS:$(BUILD)/%=%))

# Not QEMU's -L, which would put the sysroot's files in place of those that a recording names.
# Not dash, which cannot start with the few descriptors that some tests allow.
$(LAUNCHERS): $(EMULATED)/%: FORCE
	@mkdir -p $(@D)
	@qemu=$$(scripts/get-qemu arm64-user) && root=$$(scripts/get-cross sysroot) && \
		printf '#!/bin/bash\nexec "%s" -cpu neoverse-n1 "%s" --library-path "%s" "%s" "$$@"\n' \
		"$$qemu" "$$root/lib/ld-linux-aarch64.so.1" "$$root/usr/lib/aarch64-linux-gnu" \
		"$(abspath $(ARM64_BUILD))/$*" >$@
	@chmod +x $@

.PHONY: check-arm64 FORCE
check-arm64: $(LAUNCHERS)
	@scripts/install-deps build vm test
	+@$(SUBMAKE) user
	+@$(ARM64_MAKE) user unit
	@ln -sfn ../perfx-record $(EMULATED)/perfx-record
	PERFX_BUILD=$(EMULATED) PERFX_EMULATED=1 /usr/bin/python3 -m pytest -q \
		selftests/unit selftests/reader
