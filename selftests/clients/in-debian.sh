#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each of perf's shell tests that records or reads must do as well through perfx as through perf.
# perf is behind perfx on PATH, for the workloads and for the commands that perfx lacks.
set -u

SHELL_TESTS=/opt/perf/tests/shell
SYSTEM_PATH=/usr/bin:/bin:/usr/sbin:/sbin
# These may not get by on perf's failing them too.
REQUIRED=" annotate buildid diff perftool-testsuite_report pipe_test record \
record+zstd_comp_decomp record_sideband script test_perf_data_converter_json test_task_analyzer "

export PERF_EXEC_PATH=/opt/perf

tests_that_record() {
	echo perftool-testsuite_report
	grep -lE 'perf(_tool|\})? +(record|report|script|diff|buildid-|data )' $SHELL_TESTS/*.sh |
		sed 's|.*/||; s/\.sh$//'
}

# run NAME PATH LOG: print the test's status, and how many of its parts it skipped.
run() {
	local status=0

	(cd "$(mktemp -d)" && PATH=$2 timeout 900 "$SHELL_TESTS/$1.sh") >"$3" 2>&1 || status=$?
	echo "$status $(grep -ci '\[ *skip' "$3")"
}

judge() {
	local name=$1 status skips its_status its_skips

	read -r status skips < <(run "$name" /opt/perfx:/opt/perf:$SYSTEM_PATH /tmp/perfx.log)
	its_status=$status its_skips=$skips
	if ((status || skips)); then
		read -r its_status its_skips < <(run "$name" /opt/perf:$SYSTEM_PATH /tmp/perf.log)
	fi
	if ((!status && skips <= its_skips)); then
		echo "ok $name"
		passed=$((passed + 1))
	elif ((its_status)) && [[ $REQUIRED != *" $name "* ]]; then
		echo "skip $name: perf itself ends it with status $its_status here"
		skipped=$((skipped + 1))
	else
		echo "FAILED $name: status $status and $skips skips, but $its_status and $its_skips with perf"
		tail -n 30 /tmp/perfx.log | cut -c1-200
		failed=$((failed + 1))
	fi
}

PATH=$SYSTEM_PATH
passed=0 failed=0 skipped=0
for name in ${TESTS:-$(tests_that_record)}; do
	judge "$name"
done
echo "$passed passed, $failed failed, $skipped skipped"
((passed && !failed))
