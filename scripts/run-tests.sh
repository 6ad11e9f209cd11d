#!/bin/sh
# Runs cmocka programs and test scripts, shows the output of those that fail, and counts the tests.
# usage: run-tests.sh PROGRAM...
set -u

log=$(mktemp)
trap 'rm -f "$log"' EXIT
passed=0 failed=0 skipped=0

for program; do
	started=$(date +%s)
	CMOCKA_MESSAGE_OUTPUT=TAP "$program" >"$log" 2>&1 </dev/null
	status=$?
	skips=$(grep -c '^\(not \)\{0,1\}ok .*# SKIP' "$log")
	good=$(grep '^ok ' "$log" | grep -vc '# SKIP')
	bad=$(grep '^not ok ' "$log" | grep -vc '# SKIP')
	# A program that dies, or that runs nothing, has failed even if no test says so.
	if [ "$bad" = 0 ] && { [ $status != 0 ] || [ $((good + skips)) = 0 ]; }; then
		bad=1
	fi
	if [ "$bad" = 0 ]; then
		echo "ok    $program: $good in $(($(date +%s) - started)) s"
		grep '# SKIP' "$log"
	else
		echo "FAIL  $program (exit status $status)"
		sed 's/^/      /' "$log"
	fi
	passed=$((passed + good)) failed=$((failed + bad)) skipped=$((skipped + skips))
done

echo "$passed passed, $failed failed, $skipped skipped"
if [ $skipped != 0 ] && [ -n "${CI:-}" ]; then
	echo "CI skips no test" >&2
	exit 1
fi
[ $failed = 0 ]
