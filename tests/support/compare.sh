# Sourced after results.sh, by the tests of `guestbench compare`.

compare() {
	expect_status 0 "$GUESTBENCH" compare --format json "$@"
}

refused() {
	expect_status 2 "$GUESTBENCH" compare "$@"
	[ ! -s stdout ] || fail "a refusal printed a report"
}

# gate STATUS ARGUMENT...
gate() {
	gate_status=$1
	shift
	expect_status "$gate_status" "$GUESTBENCH" compare --format json --fail-if-worse "$@"
}

# These two read a report in JSON from the file stdout.
# expect_change METRIC JQ-CONDITION
expect_change() {
	expect_json stdout "[.comparisons[] | select(.name == \"$1\") | $2] | length > 0 and all"
}

expect_warning() {
	expect_json stdout "any(.warnings[]; contains(\"$1\"))"
}
