#!/bin/sh
# The time and memory that `guestbench compare` takes, on made-up results with 100 metrics.
. scripts/peers/support/figures.sh

# measure BOOTS: five runs, into the series BOOTS.seconds and BOOTS.mebibytes.
measure() {
	/usr/bin/python3 tests/support/made-up-results.py "$WORK/$1" base other \
		--boots "$1" --metrics 100 --noise 1 --scale other 'syscall/*' 1.1
	for _ in 1 2 3 4 5; do
		/usr/bin/time -o "$WORK/usage" -f '%e %M' \
			"$GUESTBENCH" compare "$WORK/$1/base" "$WORK/$1/other" >"$WORK/report"
		grep -q 'syscall/basic' "$WORK/report" || die "the planted change was not found"
		read -r seconds kibibytes <"$WORK/usage"
		keep "$WORK/$1.seconds" "$seconds"
		keep "$WORK/$1.mebibytes" "$(calculate "$kibibytes / 1024")"
	done
}

measure 10
measure 100
heading 'Comparing two variants with 100 metrics'
limit_row '10 boots of each: time' s "$(median "$WORK/10.seconds")" 'at most 1'
limit_row '10 boots of each: peak memory' MiB "$(median "$WORK/10.mebibytes")" 'at most 32'
limit_row '100 boots of each: time' s "$(median "$WORK/100.seconds")" 'at most 10'
limit_row '100 boots of each: peak memory' MiB "$(median "$WORK/100.mebibytes")" -
