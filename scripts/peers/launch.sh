#!/bin/sh
# From typing `guestbench boot` to the end of the first sample, unpacking and namespaces included.
. scripts/peers/support/figures.sh
LAUNCHES=${LAUNCHES:-11}

for _ in $(seq "$LAUNCHES"); do
	start=$(now)
	"$GUESTBENCH" boot --on sandbox --out "$WORK/out" --format json --profile quick \
		--filter control/integer >"$WORK/result.json" 2>"$WORK/log" || die "$(cat "$WORK/log")"
	keep "$WORK/milliseconds" \
		"$(jq ".environment[\"run.first_sample_unix_ms\"] - $start * 1000" "$WORK/result.json")"
done

heading "Starting the sandbox, median of $LAUNCHES"
limit_row "From launch to the first sample" ms "$(median "$WORK/milliseconds")" 'under 100 ms'
