#!/bin/sh
# A result as each release stored it, from a QEMU guest. These files are never edited.
. tests/support/test.sh
. tests/support/results.sh

test_every_released_result_opens_whole() {
	for result in "$DATA"/results/release-*.json; do
		expect_valid_result "$result"
		expect_status 0 "$GUESTBENCH" show "$result"
		expect_text stdout "$(jq '[.metrics[] | select(.status == "measured")] | length' "$result") measured"
		expect_text stdout "$(jq -r '.environment["kernel.release"]' "$result")"
	done
}

run_tests
