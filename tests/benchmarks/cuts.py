"""Counts missed and false cuts beside FFmpeg's scdet and PySceneDetect's adaptive detector.

Run it as `./run benchmark-cuts CLIP...`. Each clip must be one unbroken shot. Pieces of them are
joined into montages whose cuts are known, and each montage is coded as H.264.
"""
import argparse
import random
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scenedetect import AdaptiveDetector, detect

WIDTH, HEIGHT = 480, 270
SUBTITLES = ("drawtext=text='We were never going to make it back in time, were we?':fontsize=17:"
             "fontcolor=white:x=(w-tw)/2:y=h-26:enable='lt(mod(t,1.7),1)'")
# The rate at which a montage is cut, and what is then done to it.
MONTAGES = {
    "Plain": (25, "null"),
    "Dark": (25, "lutyuv=y=16+(val-16)/10:u=128+(val-128)/10:v=128+(val-128)/10"),
    "24 to 60 frames a second": (24, "fps=60"),
    "25 to 30 frames a second": (25, "fps=30"),
    "A flash in one frame of 25": (25, "lutyuv=y='min(1.6*val+60,255)':enable='eq(mod(n,25),7)'"),
    "Letterboxed, with subtitles": (25, f"crop=480:200,pad=480:270:0:35,{SUBTITLES}"),
}


def run(*words, **options):
    return subprocess.run([str(word) for word in words], check=True, capture_output=True, **options)


def raw(rate):
    return ["-f", "rawvideo", "-pix_fmt", "yuv420p", "-s", f"{WIDTH}x{HEIGHT}", "-r", rate]


def decode(clip):
    """The clip's frames at 25 a second, which the montages also play at 24."""
    frames = run("ffmpeg", "-i", f"file:{clip}", "-vf", "fps=25", *raw(25), "-").stdout
    return np.frombuffer(frames, np.uint8).reshape(-1, WIDTH * HEIGHT * 3 // 2)


def join(clips, dice, seconds):
    """Frames, and the numbers of those that start a shot. One shot in five is a few frames long."""
    pieces, last = [], None
    while sum(map(len, pieces)) < 25 * seconds:
        last = dice.choice([i for i in range(len(clips)) if i != last])
        length = dice.randint(3, 8) if dice.random() < 0.2 else dice.randint(12, 75)
        start = dice.randrange(len(clips[last]) - length)
        pieces.append(clips[last][start:start + length])
    return np.concatenate(pieces), np.cumsum([len(piece) for piece in pieces[:-1]])


def ours(path, rate, model):
    log = run("gst-launch-1.0", "--gst-debug=lcksvdsaliency:INFO", "filesrc", f"location={path}",
              *f"! qtdemux ! avdec_h264 ! lcksvdsaliency model={model} ! fakesink".split(),
              text=True).stderr
    times = [3600 * int(h) + 60 * int(m) + float(s)
             for h, m, s in re.findall(r"cut at (\d+):(\d+):([\d.]+)", log)]
    return {round((time - times[0]) * rate) for time in times[1:]}


def scdet(path, rate):
    log = run("ffmpeg", "-i", path, "-vf", "scdet", "-f", "null", "-", text=True).stderr
    return {round(float(time) * rate) for time in re.findall(r"scd\.time: ([\d.]+)", log)}


def adaptive(path):
    # By default it would not report shots of under 15 frames.
    shots = detect(str(path), AdaptiveDetector(min_scene_len=1))
    return {start.frame_num for start, _ in shots[1:]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+")
    parser.add_argument("--seconds", type=int, default=180, help="of each montage")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    clips = [decode(clip) for clip in args.clips]
    dice = random.Random(args.seed)
    print("| Montage | Cuts | `default` | `fast` | `scdet` | PySceneDetect |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "montage.mp4"
        for name, (rate, change) in MONTAGES.items():
            frames, starts = join(clips, dice, args.seconds)
            run("ffmpeg", "-y", *raw(rate), "-i", "-", "-vf", change, "-preset", "veryfast", path,
                input=frames.tobytes())
            shown = int(change[4:]) if change.startswith("fps=") else rate
            # The fps filter rounds to the nearest frame.
            cuts = {int(start * shown / rate + 0.5) for start in starts}
            found = [ours(path, shown, "default"), ours(path, shown, "fast"), scdet(path, shown),
                     adaptive(path)]
            cells = [f"{len(cuts - each)}, {len(each - cuts)}" for each in found]
            print(f"| {name} | {len(cuts)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
