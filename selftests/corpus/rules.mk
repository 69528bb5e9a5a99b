# SPDX-License-Identifier: GPL-2.0
#
# make corpus: recordings with their expected samples, for the authors of other readers.

.PHONY: corpus
corpus:
	@rm -rf $(BUILD)/corpus
	@perf=$$(scripts/get-perf 6.12) && PYTHONPATH=selftests/lib \
		/usr/bin/python3 selftests/corpus/make_corpus.py "$$perf" $(BUILD)/corpus
