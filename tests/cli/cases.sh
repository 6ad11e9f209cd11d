#!/bin/sh
# The light cases, run small. tests/slow/cases.sh has the rest.
. tests/support/test.sh
. tests/support/cases.sh

test_light_cases_do_their_declared_work() {
	expect_contract 0 contract 'light:*'
}

test_the_contract_catches_planted_faults() {
	[ "$(nproc)" -ge 2 ] || skip "pin=cross needs 2 CPUs"
	expect_contract 1 contract-faulty '*:syscall/basic' '*:fs/fsync' '*:mem/memcpy-cached' '*:*/pin=cross' '*:syscall/read'
	expect_equal "$(cat stdout)" 'syscall/basic: getppid is 0.5, not 1
fs/fsync: fsync is 0, not 1
mem/memcpy-cached: figure is 524288, not 65536
sched/futex/pin=cross: cpus is 1, not 2
sched/pipe/pin=cross: cpus is 1, not 2'
}

test_a_case_written_for_release_0_1_0_runs() {
	expect_status 0 "$BUILD/tests/guestbench-misbehaving" run --filter 'released/*' --format json
	expect_json stdout '.metrics | map([.unit, .status, (.samples | length)]) == [["ns/op", "measured", 4],
		["GiB/s", "measured", 3], ["ns", "measured", 15], ["s", "measured", 1], ["ns", "skipped", 0]]'
	expect_json stdout '.metrics[0].samples | min >= 100000'
}

# It once timed the wait for the other thread, and read 20 ms. The bound is far from any speed.
test_all_cpus_beside_a_busy_loop_time_no_wait() {
	[ "$(nproc)" -ge 2 ] || skip "cpus=all needs 2 CPUs"
	timeout 60 sh -c 'while :; do :; done' &
	busy=$!
	"$GUESTBENCH" run --profile quick --filter 'scale/syscall/*' --format json >result.json || true
	kill "$busy"
	expect_json result.json '.metrics | map(.samples | min) | .[0] < 100 * .[1]'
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

test_a_file_in_memory_is_never_called_cold() {
	smoke bwrap --dev-bind / / --tmpfs /dev/shm "$GUESTBENCH" run --filter '*cold/dir=tmpfs'
	expect_json stdout '.metrics | length == 4 and all(.status == "skipped")'
}

test_programs_start_without_proc() {
	smoke bwrap --dev-bind / / --tmpfs /proc --tmpfs /dev/shm "$GUESTBENCH" run --filter 'process/*'
	expect_json stdout '.metrics | all(.status == "measured")'
}

test_programs_are_skipped_in_a_noexec_dir() {
	mkdir memory
	smoke unshare --map-root-user --mount sh -c 'mount -t tmpfs -o noexec none memory && exec "$@"' sh \
		"$GUESTBENCH" run --dir tmpfs=memory --filter process/exec --filter process/spawn
	expect_json stdout '.metrics | length == 2 and all(.reason | test("noexec"))'
}

test_no_network_means_skips() {
	smoke unshare --map-root-user --net "$GUESTBENCH" run --filter 'ipc/*'
	expect_json stdout '.metrics | all((.status == "skipped") == (.name | test("tcp|udp")))'
}

run_tests
