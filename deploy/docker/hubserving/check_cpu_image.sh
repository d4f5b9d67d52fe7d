#!/bin/bash
# Build the CPU image with no Docker engine, start it and call it. Run it as root, with the project installed.
#   check_cpu_image.sh IMAGE [ROOTFS]
# Needs Debian's buildah, jq and curl. Where no base image can be pulled, give a ROOTFS made by
#   debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates trixie ROOTFS
set -euo pipefail
image=$(realpath "$1") rootfs=${2:+$(realpath "$2")} port=${PPOCR_PORT:-8868}
cd "$(dirname "$0")/../../.."
work=$(mktemp -d)
chmod a+rx "$work"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker # the OCI format has no health check
builder=(buildah --storage-driver vfs --root "$work/store" --runroot "$work/run")

base=()
if [ -n "$rootfs" ]; then
    container=$("${builder[@]}" from scratch)
    "${builder[@]}" add --quiet "$container" "$rootfs" /
    "${builder[@]}" config --env PATH=/usr/sbin:/usr/bin "$container"
    "${builder[@]}" commit --quiet --rm "$container" base
    base=(--build-arg BASE=localhost/base)
fi
"${builder[@]}" build "${base[@]}" --volume /etc/ssl/certs:/etc/ssl/certs:ro \
    --file deploy/docker/hubserving/cpu/Dockerfile --tag ocr .
"${builder[@]}" images

config=$("${builder[@]}" inspect --type image ocr | jq .Docker.config)
readarray -t entrypoint < <(jq -r '.Entrypoint[]' <<<"$config")
readarray -t health_check < <(jq -r '.Healthcheck.Test[1:][]' <<<"$config")
run=("${builder[@]}" run --env "PPOCR_PORT=$port" --volume "$PWD/ppocr/pretrained/lite:/model:ro" "$("${builder[@]}" from ocr)" --)
test "$("${run[@]}" id -u)" != 0
"${run[@]}" du -sm /opt/ppocr
"${run[@]}" test -r /usr/share/fonts/truetype/wqy/wqy-microhei.ttc

# The container shares the host's network, so the server listens on loopback only.
for model in lite /model; do
    "${run[@]}" "${entrypoint[@]}" --host 127.0.0.1 --model "$model" &
    curl --fail --silent --retry 30 --retry-connrefused --retry-delay 1 "http://127.0.0.1:$port/ready"
    "${run[@]}" "${health_check[@]}"
    for module in ocr_rec ocr_det ocr_system; do
        python tools/test_hubserving.py "http://127.0.0.1:$port/predict/$module" "$image"
    done
    curl --fail --silent --form "files=@$image" --output "$work/searchable.pdf" "http://127.0.0.1:$port/v1/pdf"
    curl --fail --silent --form "files=@$work/searchable.pdf" "http://127.0.0.1:$port/v1/pages" | jq -r '.results[].text'
    curl --fail --silent --form "files=@$image" --form format=markdown "http://127.0.0.1:$port/v1/pages"
    kill $!
    wait $! || true
done
echo "The image works."
