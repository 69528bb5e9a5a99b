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
