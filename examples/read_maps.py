#!/usr/bin/python3
"""Reads each frame's attention map into NumPy, and prints where it peaks.

    ./read_maps.py clip.mp4
    ./read_maps.py 'v4l2src ! videoconvert'

The argument is a file, or else the start of a pipeline.
"""
import os
import sys
from collections.abc import Iterator

import gi
import numpy as np
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

Place = tuple[float, float, float, float]


def read_map(frame: Gst.Buffer) -> tuple[NDArray[np.float32], Place] | None:
    """The densities, row by row, and their left, top, right and bottom in the frame's pixels."""
    meta = frame.get_custom_meta("GstSaliencyMeta")
    if meta is None:
        return None
    field = meta.get_structure().get_value
    cells = field("map")
    values = np.frombuffer(cells.extract_dup(0, cells.get_size()), "<f4")
    place = (field("left"), field("top"), field("right"), field("bottom"))
    return values.reshape(field("height"), field("width")), place


def make_pipeline(source: str) -> Gst.Pipeline:
    analysis = "lcksvdsaliency ! appsink name=sink sync=false max-buffers=2"
    if os.path.isfile(source):
        pipeline = Gst.parse_launch(f"filesrc name=file ! decodebin ! videoconvert ! {analysis}")
        pipeline.get_by_name("file").set_property("location", source)
        return pipeline
    try:
        return Gst.parse_launch_full(f"{source} ! {analysis}", None, Gst.ParseFlags.FATAL_ERRORS)
    except GLib.Error as error:
        sys.exit(f"{source} is no file, and as a pipeline: {error.message}")


def frames(source: str) -> Iterator[tuple[float, Gst.Buffer]]:
    """Each frame, with its time in seconds as a player shows it."""
    pipeline = make_pipeline(source)
    sink = pipeline.get_by_name("sink")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            if sample := sink.emit("try-pull-sample", Gst.SECOND // 10):
                frame = sample.get_buffer()
                time = sample.get_segment().to_stream_time(Gst.Format.TIME, frame.pts)
                yield time / Gst.SECOND, frame
            elif failure := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                error, details = failure.parse_error()
                sys.exit(f"{source} gives no video" if "not-linked" in details else error.message)
            elif sink.get_property("eos"):
                return
    finally:
        pipeline.set_state(Gst.State.NULL)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Gst.init(None)
    for seconds, frame in frames(sys.argv[1]):
        if found := read_map(frame):
            density, (left, top, right, bottom) = found
            row, column = np.unravel_index(density.argmax(), density.shape)
            x = left + (column + 0.5) / density.shape[1] * (right - left)
            y = top + (row + 0.5) / density.shape[0] * (bottom - top)
            print(f"{seconds:.3f} x={x:.0f} y={y:.0f} density={density.max():.1f}")


if __name__ == "__main__":
    main()
