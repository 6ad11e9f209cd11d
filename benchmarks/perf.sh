#!/bin/sh
# The four workloads of `perf bench`: agreement, the best copy, and the spread between runs, all
# from the same runs. PAIRS (10) take about 40 s each.
. benchmarks/support/figures.sh
. benchmarks/support/pairs.sh
PAIRS=${PAIRS:-10}
WORKLOADS='syscall/basic sched/pipe sched/messaging mem/memcpy'

ours() {
	# shellcheck disable=SC2086 # a list of names
	measure_ours $WORKLOADS 'sched/pipe/pin=*' 'mem/memcpy/impl=*'
	jq -c '.metrics[]' "$WORK/result.json" >>"$WORK/metrics"
}

peer() {
	keep "$(series peer syscall/basic)" "$(perf_ns_per_op perf bench syscall basic)"
	keep "$(series peer sched/pipe)" "$(perf_ns_per_op perf bench sched pipe -l 100000)"
	keep "$(series peer sched/messaging)" "$(perf bench -f simple sched messaging -g 20)"
	perf_bandwidths memcpy >"$WORK/copies"
	while read -r function bandwidth; do
		keep "$(series peer "mem/memcpy/impl=$function")" "$bandwidth"
	done <"$WORK/copies"
	keep "$(series peer mem/memcpy)" "$(sed -n 's/^default //p' "$WORK/copies")"
}

# best_copy SIDE: the series with the highest median. Taking each pair's best would favour noise.
best_copy() {
	for file in "$(series "$1" mem/memcpy)"*; do
		echo "$(median "$file") $file"
	done | sort -g | tail -n 1 | cut -d ' ' -f 2-
}

variant_name() {
	case $1 in
	*impl=*) echo "${1##*impl=}" ;;
	*) echo default ;;
	esac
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
agreement_row sched/pipe ns 'within 15%'
agreement_row sched/messaging s 'within 15%'
agreement_row mem/memcpy GiB/s - "\`mem/memcpy\` (musl) beside perf's default (glibc)"
our_best=$(best_copy ours)
peer_best=$(best_copy peer)
label="Best copy: $(variant_name "$our_best") beside $(variant_name "$peer_best")"
paired_row "$label" GiB/s "$our_best" "$peer_best" 'at least 1.0'
paired_row "$label" GiB/s "$our_best" "$peer_best" 'at least 1.1 (aim)'

if [ "$PAIRS" -ge 2 ]; then
	heading "Spread between the same $PAIRS runs (coefficient of variation)"
	for name in $WORKLOADS; do
		ratio_row "\`$name\`" % "$(cv "$(series ours "$name")")" "$(cv "$(series peer "$name")")" \
			'at most 0.5'
	done
	estimator_table
fi
