# SPDX-License-Identifier: GPL-2.0
#
# RECORDINGS names the folder of large recordings, in which those that it lacks are made.
# CASES is a regular expression that picks some of the reader's cases.
# BASELINE is a commit, whose reader is then built and takes the place of perf.

BENCH_RECORDINGS = $(or $(RECORDINGS),$(BUILD)/bench/recordings)
BASELINE_TREE := $(if $(BASELINE),$(BUILD)/bench/$(shell git rev-parse --short '$(BASELINE)'))
BASELINE_READER := $(BASELINE_TREE:%=%/build/perfx-read)

.PHONY: bench bench-reader
# One after the other, even under -j: they must not share the CPUs.
bench:
	+@$(MAKE) -k -j1 --no-print-directory bench-reader bench-module

bench-reader: $(BASELINE_READER)
	@scripts/install-deps build test bench bench-$$(cut -d. -f1 /etc/debian_version)
	+@$(SUBMAKE) user python $(BUILD)/selftests/bench/loop
	@selftests/bench/record.sh $(BENCH_RECORDINGS)
	@PERFX_BUILD=$(BUILD) PYTHONPATH=selftests/lib /usr/bin/python3 selftests/bench/reader.py \
		$(BENCH_RECORDINGS) '$(CASES)' $(BASELINE_READER)

$(BUILD)/selftests/bench/loop: selftests/bench/loop.c $(BUILD)/libperfx.so $(LIBRARY_HEADER)
	@mkdir -p $(@D)
	@$(CC) -I$(BUILD)/include $(USER_CFLAGS) $(CFLAGS) $< -L$(BUILD) -lperfx \
		-Wl,-rpath,'$$ORIGIN/../..' -o $@

$(BUILD)/bench/%/build/perfx-read:
	@scripts/install-deps build
	@mkdir -p $(BASELINE_TREE) && git archive '$(BASELINE)' | tar -x -C $(BASELINE_TREE)
	+@$(SUBMAKE) -C $(BASELINE_TREE) BUILD=build BASELINE= user

include $(wildcard selftests/bench/module.mk)
