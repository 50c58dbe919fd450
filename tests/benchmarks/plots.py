"""Draws the manual's plots into docs/.

  accuracy STILLS CLIP  NSS on a data set of pictures, against the time for a 1080p frame of a clip
  bits CLIPS            Gaze-weighted PSNR against size, on a data set of clips
"""
import argparse
import csv
import subprocess
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

import cv2
import gst_saliency
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import NullFormatter

DOCS = Path(__file__).resolve().parents[2] / "docs"
MODELS = ("fast", "default", "large", "paper", "manifold/default")
PEERS = {"OpenCV spectral residual": cv2.saliency.StaticSaliencySpectralResidual_create,
         "OpenCV fine-grained": cv2.saliency.StaticSaliencyFineGrained_create}
CODECS = {"h264": "H.264", "h265": "HEVC", "av1": "AV1"}
OURS, THEIRS = "#d9480f", "#495057"
FRAMES = 30


def read_stills(folder):
    fixations = defaultdict(list)
    with open(folder / "fixations.csv", newline="") as table:
        for row in csv.DictReader(table):
            fixations[row["image"]].append((float(row["x"]), float(row["y"])))
    return [(cv2.imread(str(folder / "images" / name)), at) for name, at in fixations.items()]


def read_frames(clip):
    video = cv2.VideoCapture(str(clip))
    while (frame := video.read()[1]) is not None:
        yield cv2.resize(frame, (1920, 1080))


def centre(picture):
    down, across = (np.exp(-((np.linspace(0, 1, side) - 0.5) / 0.2) ** 2 / 2)
                    for side in picture.shape[:2])
    return np.outer(down, across)


def accuracy(stills, clip):
    stills, frames = read_stills(stills), list(islice(read_frames(clip), FRAMES))
    cv2.setNumThreads(1)

    def nss(density_of):
        return np.mean([gst_saliency.score(density_of(picture), at).nss for picture, at in stills])

    def milliseconds(analyse):
        times = []
        for number, frame in enumerate(frames):
            fresh = frame.copy()
            start = time.perf_counter()
            analyse(fresh, number / FRAMES)
            times.append(time.perf_counter() - start)
        return 1000 * np.median(np.reshape(times, (-1, 3)).mean(1))

    points = {}
    for name in MODELS:
        analyser = gst_saliency.Analyser(name)
        points[name] = (milliseconds(lambda frame, at: analyser.analyse(frame, at, bgr=True)),
                        nss(lambda picture: gst_saliency.predict(picture, name, bgr=True)))
    for name, make in PEERS.items():
        peer = make()
        points[name] = (milliseconds(lambda frame, _: peer.computeSaliency(frame)),
                        nss(lambda picture: peer.computeSaliency(picture)[1]))

    _, axes = plt.subplots(figsize=(7.5, 3.8), layout="constrained")
    for name, point in points.items():
        print("{}: {:.2f} ms, NSS {:.2f}".format(name, *point))
        colour = THEIRS if name in PEERS else OURS
        axes.plot(*point, "s" if name in PEERS else "o", color=colour)
        axes.annotate(name, point, (0, 7), textcoords="offset points", ha="center", color=colour)
    baseline = nss(centre)
    axes.axhline(baseline, color=THEIRS, linestyle=":")
    axes.annotate("A centred Gaussian", (0.99, baseline), (0, 4), ("axes fraction", "data"),
                  "offset points", ha="right", color=THEIRS)
    axes.set(xscale="log", xlim=(0.2, 1000), ylim=(0, 3), ylabel="NSS (higher is better)",
             xlabel="Milliseconds for a 1080p BGR frame of video, on one core")
    axes.xaxis.set_major_formatter("{x:g}")


def bits(clips):
    _, panels = plt.subplots(1, len(CODECS), figsize=(9, 3.3), layout="constrained")
    for axes, (codec, title) in zip(panels, CODECS.items()):
        table = subprocess.run(["gst-saliency", "bits", "--points", "--codec", codec, "--data",
                                clips], stdout=subprocess.PIPE, text=True, check=True).stdout
        print(codec, table, sep="\n")
        rows = np.genfromtxt(table.splitlines(), delimiter=",", names=True)
        for steered, label, colour in ((0, "Plain", THEIRS), (1, "By attention", OURS)):
            settings = [rows[(rows["steered"] == steered) & (rows["quality"] == quality)]
                        for quality in np.unique(rows["quality"])]
            axes.plot([np.exp(np.log(each["bits_per_pixel"]).mean()) for each in settings],
                      [each["gaze_psnr"].mean() for each in settings], "o-", color=colour,
                      label=label)
        axes.set(title=title, xscale="log", xlabel="Bits a pixel")
        axes.set_xticks([tick for tick in (0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
                         if axes.get_xlim()[0] < tick < axes.get_xlim()[1]])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    panels[0].set_ylabel("PSNR where viewers looked, dB")
    panels[0].legend(frameon=False)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (accuracy, bits)}
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("inputs", nargs="+", type=Path)
    options = parser.parse_args()
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    jobs[options.job](*options.inputs)
    plt.savefig(DOCS / f"{options.job}.png", dpi=110)
