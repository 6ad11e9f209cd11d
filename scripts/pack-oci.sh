#!/bin/sh
# Wraps an image's tarball, as its only layer, in an archive that Podman and Docker load.
# usage: pack-oci.sh IMAGE.tar.gz OUT.oci.tar
set -eu
umask 022

image=$1 out=$2
. scripts/work-dir.sh
make_work_dir
layout=$work
blobs=$layout/blobs/sha256
media=application/vnd.oci.image

hash_of_input() { sha256sum | cut -d' ' -f1; }
image_manifest() { gzip -dc <"$image" | tar -xO etc/guestbench/manifest; }
field() { image_manifest | sed -n "s/^$1\t//p"; }

# Stores standard input, and prints its hash.
add_blob() {
	cat >"$layout/blob"
	hash=$(hash_of_input <"$layout/blob")
	mv "$layout/blob" "$blobs/$hash"
	echo "$hash"
}

# describe MEDIA-TYPE HASH
describe() {
	printf '"mediaType": "%s", "digest": "sha256:%s", "size": %s' "$media.$1" "$2" \
		"$(wc -c <"$blobs/$2")"
}

version=$(field version)
tag=localhost/$(field name):$version
arch=$(field arch | sed 's/x86_64/amd64/; s/aarch64/arm64/')
platform="\"architecture\": \"$arch\", \"os\": \"linux\""

mkdir -p "$blobs"
layer=$(add_blob <"$image")

config=$(
	add_blob <<EOF
{$platform, "created": "2020-01-01T00:00:00Z",
 "config": {"Entrypoint": ["/sbin/init"], "WorkingDir": "/root",
  "Env": ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "container=oci"],
  "Labels": {"org.opencontainers.image.version": "$version",
   "guestbench.image.id": "$(image_manifest | hash_of_input)"}},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(gzip -dc <"$image" | hash_of_input)"]}}
EOF
)

manifest=$(
	add_blob <<EOF
{"schemaVersion": 2, "mediaType": "$media.manifest.v1+json",
 "config": {$(describe config.v1+json "$config")},
 "layers": [{$(describe layer.v1.tar+gzip "$layer")}]}
EOF
)

cat >"$layout/index.json" <<EOF
{"schemaVersion": 2, "mediaType": "$media.index.v1+json",
 "manifests": [{$(describe manifest.v1+json "$manifest"), "platform": {$platform},
  "annotations": {"io.containerd.image.name": "$tag", "org.opencontainers.image.ref.name": "$tag"}}]}
EOF
echo '{"imageLayoutVersion": "1.0.0"}' >"$layout/oci-layout"

# Docker without its containerd image store reads this in place of index.json.
cat >"$layout/manifest.json" <<EOF
[{"Config": "blobs/sha256/$config", "RepoTags": ["$tag"], "Layers": ["blobs/sha256/$layer"]}]
EOF

scripts/pack-image.sh "$layout" "$out"
