#!/bin/sh
# What init runs on a machine booted from the ISO. The arguments are `guestbench run`'s.

pause_seconds=$(sed -n 's/.*guestbench\.pause=\([0-9][0-9]*\).*/\1/p' /proc/cmdline)
pause_seconds=${pause_seconds:-600}

# Of two volumes, the later one takes the result.
out=
for option; do
	shift
	case $option in
	--out=*) out=${option#--out=} ;;
	*) set -- "$@" "$option" ;;
	esac
done
[ -z "$out" ] || set -- "$@" "--out=$out"
stored_results() { echo "$out"/*.json; }
stored_before=$(stored_results)

# After Ctrl-C, the partial result is still delivered.
trap : INT TERM
guestbench run --format=console "$@" >/run/output
status=$?
sync

grep -v '^@gb1 ' /run/output >/run/table
cat /run/table
cat /run/output 2>/dev/null >/dev/ttyS0 || echo "There is no serial port."
if [ -z "$out" ]; then
	echo "No volume labelled GUESTBENCH is mounted: only the serial port has the result."
elif [ "$(stored_results)" = "$stored_before" ]; then
	echo "No result was written to the volume GUESTBENCH."
else
	echo "The result is in guestbench-results on the volume GUESTBENCH."
fi

# Power-off clears the screen, and the table is longer than one.
while [ "$pause_seconds" -gt 0 ]; do
	echo "Enter: read the table by pages. q, Enter: power off now, not in $pause_seconds s."
	# shellcheck disable=SC3045 # BusyBox's shell has -t
	read -r -t "$pause_seconds" answer || break
	[ -z "$answer" ] || break
	more /run/table
done
exit $status
