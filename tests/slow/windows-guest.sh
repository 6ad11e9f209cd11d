#!/bin/sh
# guestbench.exe under Wine, with the real suite behind the mock, in a sandbox on this kernel.
. tests/support/test.sh
. tests/support/wine.sh

describe_files() {
	(cd "$1" && find etc home bin sbin usr -printf '%p %m %s %T@\n' | sort)
}

test_a_command_runs_in_the_users_distribution_with_their_path_and_its_arguments() {
	new_machine
	use_sandbox_as_guest
	make_userland "$WSL/roots/Ubuntu"
	mkdir -p "$WSL/roots/Ubuntu/mnt/c"
	describe_files "$WSL/roots/Ubuntu" >before
	# shellcheck disable=SC1003,SC2016 # no shell may touch these
	set -- 'a "b" \"c\ *' '' '$HOME; %PATH%' 'é 日本\' --out=x
	expect_status 0 guestbench boot --out out --boots 1 --profile quick --distro ubuntu \
		--project /home/me/app --filter 'work/*/wall/dir=root' --sweep wsl2.processors=1,2 -- build "$@"
	expect_equal "$(cat seen)" "$(printf '%s\n' 1000 'my source' "$@")"
	jq -s . out/*/*.json >results
	expect_json results 'length == 2 and all(.environment.userland | test("ubuntu"; "i")) and
		all(any(.metrics[]; (.name | endswith("/wall/dir=root")) and .status == "measured"))'
	expect_text stdout 'not the fixed one'
	describe_files "$WSL/roots/Ubuntu" | diff before -
	expect_equal "$(find "$WSL/roots/Ubuntu" -name '*guestbench*')" ''
	expect_no_text "$WSL/log" --import
	expect_no_text "$WSL/log" --unregister
	expect_machine_as_it_was
}

test_each_boot_of_a_rootfs_starts_from_the_tarball() {
	new_machine
	use_sandbox_as_guest
	make_userland root
	tar -czf 'my root.tar.gz' -C root .
	printf '%s\n' '[workload]' name=fresh samples=1 'command = cat /home/me/app/source' \
		'setup = mkdir /left-behind && ! grep systemd /etc/wsl.conf' >fresh.ini
	expect_status 0 guestbench boot --out out --boots 2 --profile quick --rootfs 'my root.tar.gz' \
		--workload fresh.ini --filter 'work/fresh/wall/dir=root'
	jq -s . out/*/*.json >results
	expect_json results 'length == 2 and
		all(any(.metrics[]; .name == "work/fresh/wall/dir=root" and .status == "measured"))'
	expect_machine_as_it_was
}

# network VARIANT TO: the statuses or reasons of the three metrics of that direction.
network() {
	jq -r --arg to "/to=$2" '[.metrics[] | select(.name | startswith("net/win-") and endswith($to)) |
		if (.samples | length) == 3 and (.samples | min) > 0 then .status else .reason end] |
		"\(length) \(unique | join(" "))"' out/"$1"/*.json
}

test_localhost_is_measured_where_it_is_carried_and_else_the_setting_is_named() {
	new_machine
	use_sandbox_as_guest
	expect_status 0 guestbench boot --out out --boots 1 --profile quick --filter 'net/win-*' \
		--variant fixed --variant forwarded --set wsl2.localhostForwarding=true \
		--variant mirrored --set wsl2.networkingMode=mirrored
	network fixed guest | grep '^3 .*use --set wsl2.localhostForwarding=true$'
	network forwarded windows | grep '^3 .*use --set wsl2.networkingMode=mirrored$'
	expect_equal "$(network forwarded guest), $(network mirrored guest), $(network mirrored windows)" \
		'3 measured, 3 measured, 3 measured'
}

test_the_image_of_release_0_1_0_boots_under_that_releases_file() {
	new_machine
	use_sandbox_as_guest
	cp "$BUILD/tests/released/build/guestbench.tar.gz" old.tar.gz
	expect_status 0 boot_once --image old.tar.gz --variant old
	expect_json out/old/*.json '.image.suite == null and
		any(.metrics[]; .name == "syscall/basic" and .status == "measured")'
	expect_equal "$(grep -v '^#' "$WSL/config-of-last-vm" | sort)" \
		"$(grep -v -e '^#' -e ^kernelCommandLine "$DATA/journal-0.1.0.wslconfig" | sort)"
}

run_tests_in_wine
