# SPDX-License-Identifier: GPL-2.0
#
# make bench-module [KERNEL=...]: the module's cost and losses beside the stock kernel's.

MODULE_BENCH := $(BUILD)/bench/module-cost $(BUILD)/bench/module-storm
MODULE_BENCH_RUN = $(SUBMAKE) vm-run KERNEL=$(KERNEL) FILES="$(MODULE_BENCH)"

.PHONY: bench-module bench-module-cost bench-module-loss

$(MODULE_BENCH): $(BUILD)/bench/%: selftests/bench/%.c uapi/perfx.h \
		$(wildcard selftests/device/channel.[ch] selftests/device/system.[ch])
	@mkdir -p $(@D)
	$(CC) $(KSFT_CFLAGS) $(filter %.c,$^) -o $@

bench-module-cost: $(MODULE_BENCH)
	+@$(MODULE_BENCH_RUN) SCRIPT=selftests/bench/module-cost.sh ICOUNT=1 WITH_PERF=0

bench-module-loss: $(MODULE_BENCH)
	+@$(MODULE_BENCH_RUN) SCRIPT=selftests/bench/module-loss.sh ICOUNT=1
	+@$(MODULE_BENCH_RUN) SCRIPT=selftests/bench/module-loss.sh CPUS=4 PARALLEL=1

# One guest at a time, and the second even if the first misses a target.
bench-module:
	+@scripts/install-deps build vm
	+@$(MAKE) -s --no-print-directory -k -j1 bench-module-cost bench-module-loss
