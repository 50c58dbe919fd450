"""Times gst_saliency beside OpenCV's spectral residual, on a picture scaled to several sizes."""
import argparse
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import gst_saliency
import numpy as np

SIZES = ((640, 360), (1920, 1080), (3840, 2160))
ROUNDS = 15
CALLS = 20


def milliseconds(calls):
    """The median time of each call. They take turns, so that all meet the same machine."""
    times = np.zeros((ROUNDS, len(calls), CALLS))
    for turn, call, repeat in np.ndindex(times.shape):
        start = time.perf_counter()
        calls[call]()
        times[turn, call, repeat] = time.perf_counter() - start
    return 1000 * np.median(times, (0, 2))


def rate(threads, rgb):
    with ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        for _ in pool.map(lambda _: gst_saliency.predict(rgb).size, range(10 * CALLS)):
            pass
        return 10 * CALLS / (time.perf_counter() - start)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    picture = cv2.imread(parser.parse_args().picture)[..., ::-1]
    cv2.setNumThreads(1)
    peer = cv2.saliency.StaticSaliencySpectralResidual_create()
    for size in SIZES:
        rgb = cv2.resize(picture, size)
        theirs, default, fast = milliseconds([lambda: peer.computeSaliency(rgb),
                                              lambda: gst_saliency.predict(rgb),
                                              lambda: gst_saliency.predict(rgb, "fast")])
        gain = np.median([rate(2, rgb) / rate(1, rgb) for _ in range(5)])
        print(f"{size[1]}p: OpenCV {theirs:.2f} ms; default {default:.2f} ms, "
              f"{default / theirs:.2f} times that; fast {fast:.2f} ms, {fast / theirs:.2f}; "
              f"two threads give {gain:.2f} times the rate")
