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
	write_workload waits 'touch /mnt/host/started; until [ -e /mnt/host/go ]; do sleep 0.1; done'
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

# Podman without root cannot limit memory on every host, and the limits are what is tested.
become_root() {
	if [ "$(id -u)" != 0 ] && sudo -n true 2>/dev/null; then
		exec sudo -n env BUILD="$BUILD" ONLY="${ONLY:-}" "$0"
	fi
}

# A store of its own, and settings that also work inside a container or a lean VM.
use_private_podman() {
	[ "$(id -u)" = 0 ] || skip "needs root, or sudo without a password"
	use_own_temporary_dir
	# Podman takes no long path for its sockets.
	store=$(mktemp -d /var/tmp/gb-XXXXXX)
	cat >containers.conf <<-CONF
		[containers]
		default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
		netns = "none"
		[engine]
		runtime = "runc"
		cgroup_manager = "cgroupfs"
		events_logger = "none"
		tmp_dir = "$store/tmp"
		[network]
		network_config_dir = "$store/networks"
	CONF
	printf '[storage]\ndriver = "vfs"\nrunroot = "%s/run"\ngraphroot = "%s/graph"\n' "$store" "$store" >storage.conf
	export CONTAINERS_CONF="$PWD/containers.conf" CONTAINERS_STORAGE_CONF="$PWD/storage.conf"
	trap 'podman pod rm -af -t 0; podman rm -af -t 0; rm -rf "$TMPDIR" "$store"' EXIT
}
