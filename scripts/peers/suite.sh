#!/bin/sh
# What a run costs, with the file cases in three directories. SUITE_RUNS (3) take about 60 s each.
. scripts/peers/support/figures.sh
. scripts/peers/support/pairs.sh
SUITE_RUNS=${SUITE_RUNS:-3}
mkdir "$WORK/host"

fact() {
	jq --arg key "$1" '.environment[$key]' "$WORK/result.json"
}

# time_profile PROFILE
time_profile() {
	start=$(now)
	run_suite --profile "$1" --dir "host=$WORK/host"
	keep "$WORK/$1" "$(calculate "$(now) - $start")"
	keep "$WORK/first-$1" "$(calculate "$(fact run.first_sample_unix_ms) - $start * 1000")"
	keep "$WORK/resident" "$(calculate "$(fact run.harness_peak_bytes) / 1048576")"
	jq '[.metrics[] | select(.status == "measured") | .name | sub("/dir=.*"; "")] | unique | length' \
		"$WORK/result.json" >"$WORK/distinct-$1"
}

for run in $(seq "$SUITE_RUNS"); do
	progress "suite.sh: run $run of $SUITE_RUNS"
	time_profile quick
	time_profile full
done

heading "The cost of a run on $(nproc) CPUs, medians of $SUITE_RUNS"
limit_row "\`full\`" s "$(median "$WORK/full")" 'at most 60 s'
limit_row "\`quick\`" s "$(median "$WORK/quick")" 'at most 10 s'
limit_row "Launch to the end of the first sample, \`full\`" ms "$(median "$WORK/first-full")" 'at most 100 ms'
limit_row 'The harness, resident (highest)' MiB "$(sort -g "$WORK/resident" | tail -n 1)" 'under 8 MiB'
limit_row "A result of \`full\`" KiB "$(calculate "$(wc -c <"$WORK/result.json") / 1024")" 'at most 1024 KiB'
limit_row 'The image' KiB "$(calculate "$(wc -c <"$IMAGE") / 1024")" 'at most 640 KiB'
limit_row "Distinct measurements in \`full\`" cases "$(cat "$WORK/distinct-full")" 'at least 60'
