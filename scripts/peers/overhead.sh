#!/bin/sh
# What the harness adds: syscall/basic beside the same loop in a program of its own, with samples
# of the same number over the same time. OVERHEAD_PAIRS (61) take about 1.5 s each.
. scripts/peers/support/figures.sh
. scripts/peers/support/pairs.sh
OVERHEAD_PAIRS=${OVERHEAD_PAIRS:-61}

ours() {
	measure_ours syscall/basic
}

peer() {
	samples=$(jq '.metrics[0].samples | length' "$WORK/result.json")
	seconds=$(jq '.environment["run.elapsed_s"]' "$WORK/result.json")
	calls=$(calculate "int($seconds * 1e9 / $samples / $(metric "$WORK/result.json" syscall/basic))")
	keep "$(series peer syscall/basic)" "$("$BUILD/benchmarks/bare_loop" "$samples" "$calls" | median)"
}

alternate "$OVERHEAD_PAIRS" ours peer

heading "The harness beside a bare loop, medians of $OVERHEAD_PAIRS alternating pairs"
agreement_row syscall/basic ns 'within 1%'
