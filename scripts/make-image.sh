#!/bin/sh
# Stages an image and packs it, in a directory that keeps modes. stage-image.sh describes overlays.
# usage: make-image.sh OUT.tar.gz NAME [OVERLAY]...
set -eu
. scripts/work-dir.sh

out=$1
shift
make_work_dir
scripts/stage-image.sh "$work/root" "$@"
scripts/pack-image.sh "$work/root" "$out"
