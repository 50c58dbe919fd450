#!/bin/sh
# Writes a video as HLS, with bits spent by attention: ./hls.sh clip.mp4 FOLDER
set -eu
[ $# -eq 2 ] || { echo "Usage: $0 VIDEO FOLDER" >&2; exit 2; }
[ -r "$1" ] || { echo "$1 cannot be read" >&2; exit 1; }
mkdir -p "$2"
# The names stay out of the launch line, where quotes and percent signs would have a meaning.
exec 3<"$1"
cd "$2"
[ ! -e playlist.m3u8 ] || { echo "$2 already holds a playlist" >&2; exit 1; }
exec gst-launch-1.0 -q -e filesrc location=/dev/fd/3 ! decodebin ! videoconvert \
  ! videoflip video-direction=auto \
  ! lcksvdsaliency ! saliencyx264enc speed-preset=veryfast bitrate=1500 ! video/x-h264,profile=high \
  ! h264parse ! mpegtsmux ! hlssink target-duration=2 playlist-length=0 max-files=0
