# For the tests of `guestbench boot` in a sandbox or a container. Source it after test.sh.

# count PATTERN...: how many of the expanded names exist.
count() {
	found=0
	for name; do [ ! -e "$name" ] || found=$((found + 1)); done
	echo $found
}

# write_workload NAME SCRIPT: makes NAME.ini.
write_workload() {
	printf '[workload]\nname = %s\nsamples = 1\ncommand = %s\n' "$1" "$2" >"$1.ini"
}

# Makes the directory shared and waits.ini, whose run signs in there, then waits for shared/go.
write_waiting_workload() {
	mkdir -m 777 shared
	write_workload waits 'touch /mnt/host/started; until [ -e /mnt/host/go ]; do sleep 1; done'
}

# start_waiting COMMAND...: runs it with that workload until it waits, and sets $launcher.
start_waiting() {
	rm -f shared/started
	"$@" --profile quick --workload waits.ini --filter 'work/waits/wall/dir=root' \
		--dir host=shared >launcher.out 2>launcher.err &
	launcher=$!
	wait_until 120 test -e shared/started
}

# stop_launcher SIGNAL STATUS
stop_launcher() {
	kill "-$1" "$launcher"
	ended=0
	wait "$launcher" || ended=$?
	expect_equal $ended "$2"
}

# The launcher's own directories go here, if it is on a disk.
use_own_temporary_dir() {
	TMPDIR=$(mktemp -d "/var/tmp/guestbench-test-XXXXXX")
	chmod 1777 "$TMPDIR"
	export TMPDIR
	trap 'rm -rf "$TMPDIR"' EXIT
}
