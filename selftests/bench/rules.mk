# SPDX-License-Identifier: GPL-2.0
#
# RECORDINGS names the folder of large recordings, which are made if it has none.
# CASES is a regular expression that picks some of the reader's cases.

BENCH_RECORDINGS = $(or $(RECORDINGS),$(BUILD)/bench/recordings)

.PHONY: bench bench-reader
# One after the other, even under -j: they must not share the CPUs.
bench:
	+@$(MAKE) -k -j1 --no-print-directory bench-reader bench-module

bench-reader:
	@scripts/install-deps build test bench
	+@$(SUBMAKE) user
	@test -e $(BENCH_RECORDINGS)/tiny.data || selftests/bench/record.sh $(BENCH_RECORDINGS)
	@PERFX_BUILD=$(BUILD) PYTHONPATH=selftests/lib /usr/bin/python3 selftests/bench/reader.py \
		$(BENCH_RECORDINGS) '$(CASES)'

include $(wildcard selftests/bench/module.mk)
