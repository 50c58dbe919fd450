"""Measures the encoders beside their plain twins, on the first four seconds of each clip.

  text CLIP     The change in PSNR on a ticker, scores and slides that are drawn over the clip
  vmaf CLIP...  The change in VMAF at the same setting, and in bits at equal VMAF. $VMAF is the
                command that runs libvmaf's program, by default "vmaf"
  time CLIP     CPU time at 1080p, as a ratio
"""
import argparse
import json
import os
import resource
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

# The plain encoder, ours, the settings of both, and the qualities that `gst-saliency bits` uses.
CODECS = {
    "h264": ("x264enc", "saliencyx264enc", "pass=qual quantizer={} bitrate=100000 threads=1 "
             "speed-preset=veryfast ! video/x-h264,stream-format=byte-stream", (26, 30, 34, 38)),
    "h265": ("x265enc", "saliencyx265enc", "option-string=crf={}:pools=1:frame-threads=1 tune=0 "
             "speed-preset=veryfast", (26, 30, 34, 38)),
    "av1": ("saliencysvtav1enc strength=0", "saliencysvtav1enc",
            "crf={} level-of-parallelism=1 ! matroskamux", (32, 39, 46, 53)),
}
NEWS = "Markets close higher - Storm warning for the northern coast - Council votes tonight - " * 2
SLIDE = ",".join(
    f"drawtext=text='%{{eif\\:t+{line}\\:d}}. Revenue grew while the costs of delivery fell':"
    f"fontsize={26 - 2 * line}:x=60+7*floor(t):y={60 + 62 * line}" for line in range(7))
# The frame's size, the filter that draws, and the rectangle of the text as width:height:x:y.
TEXTS = {
    "ticker": ("1280:720", f"drawbox=y=676:h=32:c=0xc02020:t=fill,drawtext=text={NEWS}:"
               "fontsize=18:fontcolor=0xffe0a0:x=-t*120:y=683", "1280:20:0:682"),
    "score": ("1280:720", "drawtext=text='LAL 87 - BOS 91  %{eif\\:59-t*5\\:d}':fontsize=18:"
              "fontcolor=white:box=1:boxcolor=black@0.6:boxborderw=6:x=30:y=26", "180:20:28:24"),
    "tiny score": ("1920:1080", "drawtext=text='ARS 2 - CHE 1  %{eif\\:10+t*5\\:d}':fontsize=18:"
                   "fontcolor=white:shadowx=1:shadowy=1:x=1690:y=30", "164:20:1690:28"),
    "slides": ("320:180", "pad=1280:720:950:530:white," + SLIDE, "720:400:60:56"),
}


def run(*words):
    return subprocess.run([str(word) for word in words], capture_output=True, check=True).stdout


def to_y4m(video, y4m, filters="null"):
    run("ffmpeg", "-y", "-i", video, "-vf", filters, "-vsync", "passthrough", "-frames:v", 120,
        "-pix_fmt", "yuv420p", "-chroma_sample_location", "center", y4m)
    return y4m


def encode(source, codec, quality, steered, extra=""):
    plain, ours, settings, _ = CODECS[codec]
    coded = source.with_name(f"{source.stem}-{quality}-{int(steered)}.{codec}")
    encoder = f"lcksvdsaliency ! {ours}" if steered else plain
    run("gst-launch-1.0", "filesrc", f"location={source}", "blocksize=4000000", "!", "y4mdec", "!",
        *f"{extra or encoder} {settings.format(quality)} ! filesink".split(), f"location={coded}")
    return coded


def text(codecs, clips, folder):
    def luma(video, box):
        return np.frombuffer(run("ffmpeg", "-i", video, "-vsync", "passthrough", "-vf",
                                 f"crop={box},extractplanes=y", "-f", "rawvideo", "-"), np.uint8)

    def row(name):
        size, drawing, box = TEXTS[name]
        source = to_y4m(clips[0], folder / f"{name[:4]}.y4m", f"scale={size},fps=30,{drawing}")
        original, changes = luma(source, box).astype(float), []
        for codec in codecs:
            for quality in CODECS[codec][3][::3]:
                plain, ours = (np.mean((luma(encode(source, codec, quality, steered), box)
                                        - original) ** 2) for steered in (False, True))
                changes.append(f"{codec} at {quality}: {10 * np.log10(plain / ours):+.1f} dB")
        return f"{name}: " + ", ".join(changes)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        print(*pool.map(row, TEXTS), sep="\n")


def vmaf(codecs, clips, folder):
    def curve(source, codec, steered):
        points = []
        for quality in CODECS[codec][3]:
            coded = encode(source, codec, quality, steered)
            back, log = to_y4m(coded, coded.with_suffix(".y4m")), coded.with_suffix(".json")
            run(*shlex.split(os.environ.get("VMAF", "vmaf")), "-r", source, "-d", back,
                "--subsample", 5, "--json", "-o", log)
            back.unlink()
            score = json.loads(log.read_text())["pooled_metrics"]["vmaf"]["mean"]
            points.append((score, np.log(coded.stat().st_size)))
        return np.array(points).T

    rows = {codec: [] for codec in codecs}
    with ThreadPoolExecutor(2) as pool:
        for clip in clips:
            source = to_y4m(clip, folder / "clip.y4m", "scale='min(iw,1280)':-8")
            for codec in codecs:
                plain, ours = pool.map(curve, [source] * 2, [codec] * 2, (False, True))
                shared = np.linspace(max(plain[0].min(), ours[0].min()),
                                     min(plain[0].max(), ours[0].max()))
                gap = np.polyval(np.polyfit(*ours, 2) - np.polyfit(*plain, 2), shared).mean()
                rows[codec].append((plain[0].mean(), ours[0].mean(), 100 * np.expm1(gap)))
    for codec, figures in rows.items():
        print("{}: VMAF {:.1f} plain and {:.1f} steered; {:+.0f}% bits at equal VMAF".format(
            codec, *np.mean(figures, 0)))


def time(codecs, clips, folder):
    def seconds(*arguments):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        encode(*arguments)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    source = to_y4m(clips[0], folder / "clip.y4m", "scale=1920:1080")
    for codec in codecs:
        _, ours, _, qualities = CODECS[codec]
        ways = ((False,), (False, f"{ours} strength=0"), (True,))
        plain, idle, steered = np.min([[seconds(source, codec, qualities[0], *way) for way in ways]
                                       for _ in range(3)], 0)
        print(f"{codec}: {idle / plain:.2f} at strength=0, {steered / plain:.2f} with the analyser")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (text, vmaf, time)}
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--codec", choices=CODECS, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        jobs[options.job](options.codec or list(CODECS), options.clips, Path(scratch))
