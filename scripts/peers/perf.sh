#!/bin/sh
# The four workloads of `perf bench`: agreement and the spread between runs, both
# from the same runs. PAIRS (10) take about 30 s each.
. scripts/peers/support/figures.sh
. scripts/peers/support/pairs.sh
PAIRS=${PAIRS:-10}
WORKLOADS='syscall/basic sched/pipe sched/messaging mem/memcpy'

ours() {
	# shellcheck disable=SC2086 # a list of names
	measure_ours $WORKLOADS 'sched/pipe/pin=*'
	keep "$(series ours syscall-mean)" "$(jq '.metrics[] | select(.name == "syscall/basic") | .slices.mean' "$WORK/result.json")"
	jq -c '.metrics[]' "$WORK/result.json" >>"$WORK/metrics"
}

peer() {
	keep "$(series peer syscall/basic)" "$(perf_ns_per_op perf bench syscall basic)"
	keep "$(series peer sched/pipe)" "$(perf_ns_per_op perf bench sched pipe -l 100000)"
	keep "$(series peer sched/messaging)" "$(perf bench -f simple sched messaging -g 20)"
	keep "$(series peer mem/memcpy)" "$(perf_bandwidths memcpy -f default | cut -d ' ' -f 2)"
}

# spread_with METRIC JQ-ESTIMATOR: between the runs, had that estimator summed up their samples.
spread_with() {
	rounded "$(jq --arg name "$1" "select(.name == \$name) | $2" "$WORK/metrics" | cv)"
}

# The median is what reports use. The others show what a change of estimator would bring.
estimator_table() {
	printf '\n### Spread between the same runs by estimator, in percent\n\n'
	echo '| Metric | Median | Mean | Best quartile | Best | First sample alone |'
	echo '|---|--:|--:|--:|--:|--:|'
	best_first='(if .better == "lower" then .samples | sort else .samples | sort | reverse end)'
	for name in $WORKLOADS sched/pipe/pin=same sched/pipe/pin=cross; do
		[ -s "$(series ours "$name")" ] || continue
		printf '| %s | %s ' "\`$name\`" "$(rounded "$(cv "$(series ours "$name")")")"
		for estimator in '.samples | add / length' "$best_first | .[length / 4 | floor]" \
			"$best_first | first" '.samples[0]'; do
			printf '| %s ' "$(spread_with "$name" "$estimator")"
		done
		echo '|'
	done
}

alternate "$PAIRS" ours peer

heading "Beside $(perf --version), medians of $PAIRS alternating pairs"
agreement_row syscall/basic ns 'within 5%'
# perf prints a mean. Where a core has two speeds, a median is the commoner one and differs from it.
paired_row "\`syscall/basic\`, mean of all calls" ns "$(series ours syscall-mean)" "$(series peer syscall/basic)" 'within 5%'
agreement_row sched/pipe ns 'within 15%'
agreement_row sched/messaging s 'within 15%'
agreement_row mem/memcpy GiB/s - "\`mem/memcpy\` (musl) beside perf's default (glibc)"

if [ "$PAIRS" -ge 2 ]; then
	heading "Spread between the same $PAIRS runs (coefficient of variation)"
	for name in $WORKLOADS; do
		ratio_row "\`$name\`" % "$(cv "$(series ours "$name")")" "$(cv "$(series peer "$name")")" \
			'at most 0.5'
	done
	estimator_table
fi
