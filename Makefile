# SPDX-License-Identifier: GPL-2.0

VERSION := 0.1.0
BUILD ?= build

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all clean lint format

all: user module

include $(wildcard user/rules.mk user/api/rules.mk kmod/rules.mk selftests/rules.mk selftests/*/rules.mk \
	packaging/rules.mk Documentation/rules.mk)

lint:
	scripts/lint

format:
	scripts/lint --fix

clean:
	rm -rf $(BUILD)
