#!/bin/sh
# guestbench boot --on container, and the Kubernetes Job's pod, under a real Podman.
. tests/support/test.sh
. tests/support/boot.sh

JOB=$TOP/config/kubernetes/job.yaml

become_root

expect_nothing_left() {
	expect_equal "$(podman ps -aq)$(podman images -q)$(ls -A "$TMPDIR")" ""
}

test_podman_measures_with_fixed_resources_and_leaves_nothing() {
	use_private_podman
	mkdir 'my, directory'
	write_workload builds 'cp /bin/busybox ./true && ./true'
	expect_status 0 "$GUESTBENCH" boot --on container --engine podman --profile quick --format json \
		--set wsl2.processors=1 --filter 'fs/dd-1k/*' --dir 'mine=my, directory' \
		--workload builds.ini --filter 'work/builds/wall/*'
	expect_json stdout '.environment | .["container.engine"] == "podman" and .["cpu.count"] == 1 and
		.["cgroup.memory_bytes"] == 4294967296 and .["image.changed"] == null'
	expect_json stdout '[.metrics[] | select(.status == "measured") | .name | sub(".*="; "")] | sort ==
		["host", "host", "mine", "mine", "root", "root", "tmpfs", "tmpfs"]'
	expect_nothing_left
}

test_the_oci_archive_is_the_same_image() {
	use_private_podman
	set -- --out out --boots 1 --profile quick --filter control/integer
	expect_status 0 "$GUESTBENCH" boot "$@" --variant sandbox
	expect_status 0 "$GUESTBENCH" boot "$@" --on container --engine podman \
		--image "$BUILD/guestbench.oci.tar" --variant podman
	expect_equal "$(jq .image.id out/podman/*.json)" "$(jq .image.id out/sandbox/*.json)"
	expect_text stdout container.engine
}

test_no_container_outlasts_an_interruption_or_the_launch_after_a_kill() {
	use_private_podman
	write_waiting_workload
	set -- "$GUESTBENCH" boot --on container --engine podman --out out
	start_waiting "$@"
	stop_launcher KILL 137
	abandoned=$(podman ps -q)
	[ -n "$abandoned" ]
	start_waiting "$@"
	stop_launcher INT 130
	expect_json out/default/unfinished/*.json '.status == "partial"'
	expect_nothing_left
}

test_the_job_has_the_fixed_resources_and_this_version() {
	yq . "$JOB" >job.json
	"$GUESTBENCH" check --format json "$TOP/config/wslconfig" >fixed.json
	wanted=$(jq -c '.settings | {cpu: "\(.["wsl2.processors"])", memory: "\(.["wsl2.memory"] / 1073741824)Gi"}' fixed.json)
	version=$("$GUESTBENCH" --version)
	expect_json job.json ".spec.template.spec.containers[0] | .resources.limits == $wanted and
		.resources.requests == $wanted and .image == \"localhost/guestbench:${version#* }\""
	expect_json job.json '.spec | .completions == .parallelism and .template.metadata.labels ==
		.template.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector.matchLabels'
}

test_the_jobs_pod_leaves_a_log_that_collect_reads() {
	use_private_podman
	podman load -q -i "$BUILD/guestbench.oci.tar"
	# Podman 4.3 knows pods but not Jobs, no nodes, and no emptyDir in memory.
	yq -y '.spec.template | {apiVersion: "v1", kind: "Pod", metadata: {name: "job"}, spec} |
		.spec.containers[0].args += ["--profile=quick", "--filter=fs/dd-1k/*"] |
		(.spec.containers[0].env[] | select(.valueFrom)) |= {name, value: "node-1"} |
		.spec.volumes[].emptyDir = {}' "$JOB" >pod.yaml
	podman kube play --network none pod.yaml
	expect_equal "$(podman wait job-guestbench)" 0
	podman logs job-guestbench 2>&1 | sed 's|^|[pod/guestbench-0-x7k2p/guestbench] |' >nodes.log
	expect_status 0 "$GUESTBENCH" collect nodes.log --out nodes
	expect_json nodes/*.json '.label == "kubernetes" and .environment["cgroup.memory_bytes"] == 4294967296'
	expect_json nodes/*.json '.environment | .["image.changed"] == null and has("machine.id")'
	expect_no_text nodes/*.json node-1
	expect_json nodes/*.json 'any(.metrics[]; .name == "fs/dd-1k/dir=host" and .status == "measured")'
}

run_tests
