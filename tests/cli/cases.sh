#!/bin/sh
# Every registered case, run small.
. tests/support/test.sh
. tests/support/harness.sh

# What a host may lack, for each case that may be skipped. Any other skip is a fault.
ALLOWED_SKIPS='
	(.name | test("cache=cold")) and (.reason | test("keeps the file in memory|no O_DIRECT")) or
	(.name | test("impl=avx")) and (.reason | test("the CPU has no AVX")) or
	.name == "mem/fault-huge" and (.reason | test("transparent huge page")) or
	.name == "io/uring-nop" and (.reason | test("ENOSYS|EPERM|denies io_uring")) or
	(.name | test("fs/dd-1k")) and (.reason | test("free space")) or
	(.name | test("^mem/")) and (.reason | test("needs 2[0-9]{3} MiB of free memory")) or
	(.name | test("cpus=all|pin=cross|shootdown")) and (.reason | test("needs 2 CPUs"))'

smoke() {
	expect_status 0 "$@" --smoke --format json
}

test_every_case_measures() {
	mkdir root
	smoke "$GUESTBENCH" run --dir root=root
	jq ".metrics | map(select(.status == \"measured\" and .samples[0] > 0 or
		.status == \"skipped\" and ($ALLOWED_SKIPS) | not))" stdout >unexpected
	expect_json unexpected 'length == 0'
	expect_equal "$(jq -r '.metrics[].name | sub("/dir=.*"; "/dir=LABEL")' stdout | sort -u)" \
		"$("$GUESTBENCH" list --format json | jq -r '.[].name' | sort)"
	expect_equal "$(ls -A root)" ''
}

test_the_suite_is_described() {
	"$GUESTBENCH" list --format json >cases
	expect_json cases 'length >= 60 and all(.summary | length > 10)'
	expect_json cases '["syscall/basic", "sched/pipe", "sched/messaging", "mem/memcpy", "fs/dd-1k/dir=LABEL"] - map(.name) == []'
	expect_json cases '.[] | select(.name == "sched/messaging") | .params | .groups == 20 and .tasks == 800 and .loops == 100'
	expect_json cases '.[] | select(.name == "mem/memcpy") | .params.bytes == 1073741824'
}

test_the_metrics_page_is_current() {
	[ "$(uname -m)" = x86_64 ] || skip "the page lists the x86-64 cases"
	"$TOP/scripts/metrics-page.sh" "$GUESTBENCH" >metrics.md
	diff "$TOP/docs/metrics.md" metrics.md || fail "run: make metrics-page"
}

# Calibrated counts, and fixtures that outlive their process, which --smoke never has.
test_file_cases_keep_their_checks_over_several_samples() {
	mkdir root
	expect_status 0 "$GUESTBENCH" run --profile quick --dir root=root --filter 'fs/*/dir=root' --format json
	expect_json stdout ".metrics | all((.samples | length) >= 2 or ($ALLOWED_SKIPS))"
}

test_a_file_in_memory_is_never_called_cold() {
	smoke bwrap --dev-bind / / --tmpfs /dev/shm "$GUESTBENCH" run --filter '*cold/dir=tmpfs'
	expect_json stdout '.metrics | length == 4 and all(.status == "skipped")'
}

test_programs_start_without_proc() {
	smoke bwrap --dev-bind / / --tmpfs /proc --tmpfs /dev/shm "$GUESTBENCH" run --filter 'process/*'
	expect_json stdout '.metrics | all(.status == "measured")'
}

test_programs_start_from_a_noexec_dir() {
	mkdir memory
	smoke unshare --map-root-user --mount sh -c 'mount -t tmpfs -o noexec none memory && exec "$@"' sh \
		"$GUESTBENCH" run --dir tmpfs=memory --filter process/exec --filter process/spawn
	expect_json stdout '.metrics | length == 2 and all(.status == "measured")'
}

test_no_network_means_skips() {
	smoke unshare --map-root-user --net "$GUESTBENCH" run --filter 'ipc/*'
	expect_json stdout '.metrics | all((.status == "skipped") == (.name | test("tcp|udp")))'
}

run_tests
