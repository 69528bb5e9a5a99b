# SPDX-License-Identifier: GPL-2.0
#
# make check-clients: other people's programs and tests, with perfx linked as perf.

.PHONY: check-clients
check-clients:
	@scripts/install-deps build vm clients bolt-$$(cut -d. -f1 /etc/debian_version)
	+@$(SUBMAKE) user
	@selftests/clients/programs $(BUILD)
	@selftests/clients/perf-tests $(BUILD) $(TESTS)
