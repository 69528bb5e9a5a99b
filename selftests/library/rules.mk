# SPDX-License-Identifier: GPL-2.0
#
# Programs that use libperfx as any other would, and its ABI.

LIBRARY_DRIVERS := $(patsubst selftests/%-main.c,$(BUILD)/selftests/%, \
	$(wildcard selftests/library/*-main.c))
RELEASED_ABI := user/api/libperfx.abi

.PHONY: library-drivers check-abi update-abi
library-drivers: $(LIBRARY_DRIVERS)

$(LIBRARY_DRIVERS): $(BUILD)/%: %-main.c $(wildcard selftests/library/walk.[ch]) \
		$(BUILD)/libperfx.so $(LIBRARY_HEADER)
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) -D_GNU_SOURCE -I$(BUILD)/include $(USER_CFLAGS) $(CFLAGS) $(filter %.c,$^) \
		-L$(BUILD) -lperfx -Wl,-rpath,'$$ORIGIN/../..' -o $@

$(BUILD)/libperfx.abi: $(BUILD)/libperfx.so $(LIBRARY_HEADER)
	abidw --header-file user/api/libperfx.h --drop-private-types --exported-interfaces-only \
		--no-architecture --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed \
		--type-id-style hash --out-file $@ $<

check-abi: $(BUILD)/libperfx.abi
	abidiff --no-added-syms --suppressions selftests/library/kernel-types.abignore $(RELEASED_ABI) $<

update-abi: check-abi
	cp $(BUILD)/libperfx.abi $(RELEASED_ABI)
