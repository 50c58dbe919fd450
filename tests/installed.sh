#!/bin/bash
# Uses an installed gst-saliency as a new user would, in an empty folder, with no source at hand.
set -euo pipefail
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
export GST_REGISTRY=$PWD/registry.bin

picture() {
  local file=$1
  shift
  gst-launch-1.0 -q videotestsrc pattern=ball num-buffers=1 ! video/x-raw,format=RGB ! "$@" \
    ! pngenc ! filesink location="$file"
}
picture plain.png lcksvdsaliency
picture overlay.png lcksvdsaliency ! saliencyoverlay
picture subtle.png lcksvdsaliency ! saliencyoverlay @preset=subtle
[[ $(md5sum ./*.png | cut -c 1-32 | sort -u | wc -l) == 3 ]]

gst-launch-1.0 -q videotestsrc num-buffers=10 ! manifoldsaliency ! saliencyroi ! saliencycrop \
  ! saliencyx264enc ! mp4mux ! filesink location=clip.mp4
gst-launch-1.0 -q videotestsrc num-buffers=10 ! lcksvdsaliency ! saliencyx265enc @preset=file \
  ! filesink location=clip.h265
gst-saliency predict --model lcksvd/default plain.png -o maps
gst-saliency thumbnail plain.png -o small --size 64x64
gst-saliency train manifold/default --data maps -o own.safetensors 2>train.log
gst-saliency inspect own.safetensors | grep manifold >/dev/null
[[ -s clip.mp4 && -s clip.h265 && -s maps/plain.png && -s small/plain-64x64.png ]]
echo "The installed elements, presets and tool work."
