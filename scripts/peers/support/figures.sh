# Sourced by each benchmark, which runs from the top of the checkout and prints Markdown.
# It gets BUILD, GUESTBENCH, IMAGE, and WORK: an empty directory that goes when the script ends.
set -eu
LC_ALL=C
BUILD=$(cd "${BUILD:-build}" && pwd)
GUESTBENCH=$BUILD/guestbench
IMAGE=$BUILD/guestbench.tar.gz
WORK=$(mktemp -d)
export LC_ALL BUILD GUESTBENCH IMAGE WORK
trap 'rm -rf "$WORK"' EXIT
trap 'exit 1' HUP INT TERM

die() {
	echo "$0: $*" >&2
	exit 1
}

progress() {
	echo "$*" >&2
}

now() {
	date +%s.%N
}

# calculate EXPRESSION
calculate() {
	awk "BEGIN { printf \"%.15g\\n\", ($1) }"
}

# keep FILE VALUE: adds a line to a series. A run that gave no number stops the benchmark.
keep() {
	case $2 in
	'' | *[!0-9.e+-]*) die "no figure for ${1##*/}: '$2'" ;;
	esac
	echo "$2" >>"$1"
}

# median [FILE]: of one number a line.
median() {
	sort -g "${1:--}" | awk '{ value[NR] = $1 }
		END { if (!NR) exit 1
		      printf "%.10g\n", (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}

# cv [FILE]: the sample standard deviation, in percent of the mean; 0 for a single value.
cv() {
	awk '{ value[NR] = $1; sum += $1 }
		END { if (!NR) exit 1
		      for (i = 1; i <= NR; i++) squares += (value[i] - sum / NR) ^ 2
		      printf "%.10g\n", (NR > 1 ? 100 * sqrt(squares / (NR - 1)) / (sum / NR) : 0) }' "${1:--}"
}

# ratios FILE FILE: of their lines, pair by pair.
ratios() {
	paste "$1" "$2" | awk '{ printf "%.10g\n", $1 / $2 }'
}

# interval: " (LOW to HIGH)", the sign test's 95% interval of the median. It takes six values.
interval() {
	sort -g | awk '{ value[NR] = $1 }
		END { for (tail = term = 0.5 ^ NR; tail <= 0.025; tail += term) {
			      rank++
			      term *= (NR - rank + 1) / rank
		      }
		      if (rank) printf " (%.3f to %.3f)", value[rank], value[NR + 1 - rank] }'
}

# metric RESULT NAME: the median of a metric's samples, as reports show it.
metric() {
	jq --arg name "$2" '.metrics[] | select(.name == $name) | .samples[]?' "$1" | median ||
		die "$2 was not measured"
}

# verdict VALUE TARGET: met or missed, for "at most N", "under N", "at least N", "within N%" (of 1).
# Words after N are for the reader. Any other target, such as "-", has no verdict.
verdict() {
	echo "$2" | awk -v value="$1" '
		/^at most / { met = value <= $3 + 0 }
		/^at least / { met = value >= $3 + 0 }
		/^under / { met = value < $2 + 0 }
		/^within / { met = value >= 1 - $2 / 100 && value <= 1 + $2 / 100 }
		{ print (met == "" ? "-" : met ? "met" : "missed") }'
}

# rounded VALUE: four significant digits, and no exponent for a large value.
rounded() {
	awk -v value="$1" 'BEGIN { printf (value >= 1000 ? "%.0f" : "%.4g"), value }'
}

# heading TITLE: starts a table for the rows below.
heading() {
	printf '\n### %s\n\n| Measure | guestbench | Peer | Ratio | Target | Verdict |\n' "$1"
	echo '|---|--:|--:|--:|---|---|'
}

# ratio_row LABEL UNIT OURS PEER TARGET [RATIO INTERVAL]: the ratio is by default OURS/PEER.
ratio_row() {
	row_ratio=${6:-$(calculate "$3 / $4")}
	printf '| %s | %s %s | %s %s | %.3f%s | %s | %s |\n' "$1" "$(rounded "$3")" "$2" \
		"$(rounded "$4")" "$2" "$row_ratio" "${7:-}" "$5" "$(verdict "$row_ratio" "$5")"
}

# paired_row LABEL UNIT OURS-FILE PEER-FILE TARGET: medians, and the median ratio of the pairs.
paired_row() {
	ratio_row "$1" "$2" "$(median "$3")" "$(median "$4")" "$5" \
		"$(ratios "$3" "$4" | median)" "$(ratios "$3" "$4" | interval)"
}

# limit_row LABEL UNIT VALUE TARGET: a figure with no peer.
limit_row() {
	printf '| %s | %s %s | | | %s | %s |\n' "$1" "$(rounded "$3")" "$2" "$4" "$(verdict "$3" "$4")"
}
