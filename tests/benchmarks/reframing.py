"""Measures thumbnail and reframe beside libvips and FFmpeg.

heads: of the PICTURES with one face that fits, the share whose thumbnails keep it whole, with
headroom. The faces are model-labelled, by YuNet.
cost: the CPU time of thumbnail on 200 of the PICTURES, and of reframe on a 1080p CLIP.
length: reframe's memory on one minute and on ten, and the sound's delay at the end.
"""
import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

sys.path.append(str(Path(__file__).parents[2] / "trainer/scenes"))
from detectors import find_faces  # noqa: E402

SIZES = {"3:1": (384, 128), "16:9": (384, 216), "1:1": (256, 256), "9:16": (162, 288)}
LEAST_FACE_WIDTH = 1 / 20
HEADROOM = 0.25  # Above the box, which starts at the brow, in its heights.
SLACK = 0.03  # Of the box, for the rounding of the thumbnail and of the box.


def usage(*words):
    """CPU seconds and peak MiB."""
    with subprocess.Popen([str(word) for word in words], stderr=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = 0
    if status != 0:
        raise SystemExit(f"{words[:3]} failed")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def thumbnails(paths, size, folder):
    """For each program, its folder and its CPU seconds."""
    text = "{}x{}".format(*size)
    for name in ("gst-saliency", "vips"):
        (folder / name).mkdir(exist_ok=True)
    return {"gst-saliency": usage("gst-saliency", "thumbnail", *paths, "-o",
                                  folder / "gst-saliency",
                                  "--format=jpg", "--force", "--size", text)[0],
            "vips": usage("vipsthumbnail", *paths, "--smartcrop", "attention", "--size", text,
                          "-o", folder / "vips" / f"%s-{text}.jpg[Q=85,strip]")[0]}


def window_of(picture, path):
    """Where a thumbnail lies in its picture, as left, top, right and bottom."""
    small = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    scale = max(small.shape[1] / picture.width, small.shape[0] / picture.height)
    whole = picture.convert("L").resize([max(round(side * scale), least) for side, least
                                         in zip(picture.size, small.shape[::-1])], Image.LANCZOS)
    _, _, corner, _ = cv2.minMaxLoc(cv2.matchTemplate(np.array(whole), small, cv2.TM_SQDIFF))
    return np.array([*corner, *np.add(corner, small.shape[::-1])]) / scale


def heads(options, folder):
    portraits = []
    for path in options.pictures:
        picture = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
        faces = find_faces(picture, options.yunet)
        if (len(faces) == 1 and faces[0][2] - faces[0][0] >= LEAST_FACE_WIDTH * picture.width
                and find_faces(picture, options.yunet, options.score)):
            left, top, right, bottom = faces[0]
            slack = SLACK * np.array([1, 1, -1, -1]) * (right - left)
            head = np.array([left, top - HEADROOM * (bottom - top), right, bottom])
            portraits.append((path, picture, np.clip(head, 0, picture.size * 2) + slack))
    print("| Shape | Pictures | `thumbnail` | libvips |\n|---|---|---|---|")
    for shape, size in SIZES.items():
        fitting = [(path, picture, head) for path, picture, head in portraits
                   if all(head[2:] - head[:2] <= np.multiply(size,
                                                             min(np.divide(picture.size, size))))]
        shares = []
        for name in thumbnails([path for path, _, _ in fitting], size, folder):
            kept = []
            for path, picture, head in fitting:
                window = window_of(picture, folder / name / "{}-{}x{}.jpg".format(path.stem, *size))
                kept.append(all(window[:2] <= head[:2]) and all(window[2:] >= head[2:]))
                if options.list and name != "vips" and not kept[-1]:
                    print(shape, path, file=sys.stderr)
            shares.append(f"{100 * np.mean(kept):.1f}%")
        print(f"| {shape} | {len(fitting)} | {' | '.join(shares)} |")


def cost(options, folder):
    print("| Job | CPU s | The peer's | Ratio |\n|---|---|---|---|")

    def row(job, ours, theirs):
        print(f"| {job} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)

    row("`thumbnail`, 256x256", *thumbnails(options.pictures[:200], (256, 256), folder).values())
    for preset, size in (("medium", "1080x1920"), ("medium", "608x1080"),
                         ("veryfast", "1080x1920")):
        ours = usage("gst-saliency", "reframe", options.clip, "-o", folder / "o.mp4", "--force",
                     "--size", size, "--speed-preset", preset)
        theirs = usage("ffmpeg", "-y", "-i", options.clip, "-vf", f"crop=608:1080,scale={size}",
                       "-crf", 21, "-preset", preset, "-c:a", "copy", folder / "o.mp4")
        row(f"`reframe`, {size}, `{preset}`", ours[0], theirs[0])


def length(options, folder):
    print("| Minutes | Peak MiB | Sound after picture at the end, ms |\n|---|---|---|")
    for minutes in (1, 10):
        # A flash and a beep come together two seconds before the end.
        end = 60 * minutes - 2
        usage("ffmpeg", "-y", "-f", "lavfi", "-i", "testsrc2=s=640x360:r=30000/1001", "-f", "lavfi",
              "-i", f"aevalsrc='sin(6000*t)*gte(t,{end})':s=44100", "-t", 60 * minutes,
              "-vf", f"drawbox=c=white:t=fill:enable='gte(t,{end})'", "-preset", "ultrafast",
              folder / "long.mp4")
        _, memory = usage("gst-saliency", "reframe", folder / "long.mp4", "-o", folder / "o.mp4",
                          "--force", "--speed-preset=superfast")
        delays = []
        for name in ("long.mp4", "o.mp4"):
            log = subprocess.run(["ffmpeg", "-copyts", "-ss", str(end - 2), "-i", folder / name,
                                  "-vf", "negate,blackdetect=0.5:pix_th=0.35",
                                  "-af", "silencedetect=d=0.5", "-f", "null", "-"],
                                 capture_output=True, text=True).stderr
            flash, beep = (float(log.split(word)[1].split()[0])
                           for word in ("black_start:", "silence_end:"))
            delays.append(beep - flash)
        print(f"| {minutes} | {memory:.0f} | {1000 * (delays[1] - delays[0]):.0f} |", flush=True)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (heads, cost, length)}
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("pictures", nargs="*", type=Path, metavar="PICTURES")
    parser.add_argument("--yunet", type=Path, metavar="ONNX")
    parser.add_argument("--score", type=float, default=0.9,
                        help="YuNet's least for a face; less takes in dogs and plants")
    parser.add_argument("--clip", type=Path, metavar="CLIP")
    parser.add_argument("--list", action="store_true", help="name the pictures whose heads are cut")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        jobs[arguments.job](arguments, Path(scratch))
