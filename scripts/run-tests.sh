#!/bin/sh
# Runs cmocka programs and test scripts, JOBS at a time, shows the output of those that fail, and
# counts the tests.
# usage: run-tests.sh PROGRAM...
set -u

# Adds the line "PASSED FAILED SKIPPED" to $counts.
run_one() {
	log=$(mktemp "$counts.XXXXXX")
	started=$(date +%s)
	# A signal that our caller ignores, as nohup does, would stay ignored in every test.
	env --default-signal CMOCKA_MESSAGE_OUTPUT=TAP "$1" >"$log" 2>&1 </dev/null
	status=$?
	skips=$(grep -c '^\(not \)\{0,1\}ok .*# SKIP' "$log")
	good=$(grep '^ok ' "$log" | grep -vc '# SKIP')
	bad=$(grep '^not ok ' "$log" | grep -vc '# SKIP')
	# A program that dies, or that runs nothing, has failed even if no test says so.
	if [ "$bad" = 0 ] && { [ $status != 0 ] || [ $((good + skips)) = 0 ]; }; then
		bad=1
	fi
	if [ "$bad" = 0 ]; then
		report="ok    $1: $good in $(($(date +%s) - started)) s$(echo && grep '# SKIP' "$log")"
	else
		report="FAIL  $1 (exit status $status)$(echo && sed 's/^/      /' "$log")"
	fi
	printf '%s\n' "$report"
	echo "$good $bad $skips" >>"$counts"
}

if [ "${1:-}" = --one ]; then
	counts=$2
	run_one "$3"
	exit 0
fi

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' HUP INT TERM
: >"$dir/counts"
printf '%s\n' "$@" | xargs -P "${JOBS:-$(nproc)}" -n 1 "$0" --one "$dir/counts"

# A program whose runner was killed left no line, and counts as failed.
awk -v programs=$# -v ci="${CI:-}" '
	{ passed += $1; failed += $2; skipped += $3 }
	END {
		failed += programs - NR
		printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
		if (skipped && ci != "") print "CI skips no test"
		exit failed || !programs || (skipped && ci != "")
	}' "$dir/counts"
