# Sourced by the scripts that build outside the checkout. The checkout will not do: third-party
# makefiles cannot bear a space in their path, and a Windows drive ignores chmod.

suits_work() {
	case $1 in *[!A-Za-z0-9_./+-]*) return 1 ;; esac
	printf '#!/bin/sh\n' >"$1/trial" && chmod 750 "$1/trial" &&
		[ "$(stat -c %a "$1/trial")" = 750 ] && "$1/trial" 2>/dev/null && rm "$1/trial"
}

# Sets `work` to a private directory that goes when the script ends.
make_work_dir() {
	for work_parent in "${TMPDIR:-/tmp}" /tmp /var/tmp "${BUILD:-build}"; do
		work=$(mktemp -d "$(realpath -m "$work_parent")/guestbench.XXXXXX" 2>/dev/null) || continue
		if suits_work "$work"; then
			trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
			trap 'exit 1' HUP INT TERM
			return
		fi
		rm -rf "$work"
	done
	echo "Set TMPDIR to a directory that runs programs, keeps modes and has no space in its path" >&2
	exit 1
}

# For files that came through the checkout, whose modes mean nothing: scripts and ELF files run.
set_modes_by_content() {
	find "$1" -type f -exec chmod 644 {} +
	find "$1" -type d -exec chmod 755 {} +
	# shellcheck disable=SC2016 # awk's own text
	find "$1" -type f -exec env LC_ALL=C awk \
		'/^(#!|\177ELF)/ { printf "%s%c", FILENAME, 0 } { nextfile }' {} + |
		xargs --null --no-run-if-empty chmod 755
}
