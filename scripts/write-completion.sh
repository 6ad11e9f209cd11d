#!/bin/sh
# Prints the bash completion, made from the program's own --help.
# usage: write-completion.sh PROGRAM
set -eu
export LC_ALL=C

program=$1
commands=$("$program" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p' | paste -sd ' ')

# Turns `--format FORMAT  text (the default), csv or html` into `--format text|csv|html`.
join_listed_values() {
	sed -E 's/ \(the default\)//
		/^  --[a-z-]+ [A-Z]+ +([a-z]+, )*[a-z]+ or [a-z]+$/ { s/ [A-Z]+ +/ /; s/, | or /|/g; }'
}

# One branch for each option with fixed values, one for those with any value, one for the rest.
branches_of() {
	"$program" "$1" --help | grep -E '^(usage:| )' | join_listed_values >"$help"
	grep -oE -e '--[a-z-]+ [a-z0-9]+(\|[a-z0-9]+)+' "$help" | sort -u -k 1,1 | tr '|' ' ' |
		sed "s/\([^ ]*\) \(.*\)/\t$1:\1:*) words='\2' ;;/"
	grep -oE -e '--[a-z-]+ [A-Z]' "$help" | sort -u -k 1,1 | sed "s/\(.*\) ./\t$1:\1:*) ;;/"
	printf "\t%s:*:-*) words='%s' ;;\n" "$1" \
		"$({ echo --help && grep -oE -e '(^|[[ ])--[a-z][a-z-]*' "$help"; } | tr -d '[ ' | sort -u | paste -sd ' ')"
}

help=$(mktemp)
trap 'rm -f "$help"' EXIT

cat <<'EOF'
# Bash completion for guestbench. Where it offers no word, bash offers file names.
_guestbench() {
	local current=$2 previous=$3 command=${COMP_WORDS[1]} words=
	((COMP_CWORD > 1)) || command=
	case $command:$previous:$current in
EOF
printf "\t:*) words='%s --help --version' ;;\n" "$commands"
for command in $commands; do
	branches_of "$command"
done
cat <<'EOF'
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _guestbench guestbench
EOF
