#!/bin/bash
# Uses an installed gst-saliency as a new user would, in an empty folder, with no source at hand.
set -euo pipefail
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
export GST_REGISTRY=$PWD/registry.bin SVT_LOG=1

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
plugin=$(gst-inspect-1.0 saliency | sed -n 's/^ *Filename *//p')
if [[ -e ${plugin%.so}svtav1.so ]]; then
  gst-launch-1.0 -q videotestsrc num-buffers=10 ! lcksvdsaliency ! saliencysvtav1enc @preset=file \
    ! matroskamux ! filesink location=av1.mkv
  gst-saliency shrink clip.mp4 -o av1.mp4 --codec av1
  [[ -s av1.mkv && -s av1.mp4 ]]
fi
gst-saliency reframe clip.mp4 -o vertical.mp4 --size 90x160
gst-saliency heatmap clip.mp4 -o heat.mp4
gst-saliency shrink clip.mp4 -o h264.mp4
gst-saliency shrink clip.mp4 -o hevc.mp4 --codec h265
for video in vertical heat h264 hevc; do
  gst-saliency predict --format npy $video.mp4 -o frames
  [[ $(wc -l <frames/$video.csv) == 11 ]]
done
gst-saliency predict --model lcksvd/default plain.png -o maps
gst-saliency thumbnail plain.png -o small --size 64x64
gst-saliency train manifold/default --data maps -o own.safetensors 2>train.log
gst-saliency inspect own.safetensors | grep manifold >/dev/null
[[ -s clip.mp4 && -s clip.h265 && -s maps/plain.png && -s small/plain-64x64.png ]]
echo "The installed elements, presets and tool work."
