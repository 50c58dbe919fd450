"""What the tests of the built programs share."""
import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import cv2
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["SALIENCY_BUILD"])


def dot_picture(x, y):
    """A red dot at (x, y), and a green one opposite it."""
    picture = np.full((90, 160, 3), 100, np.uint8)
    cv2.circle(picture, (x, y), 9, (0, 0, 255), -1)
    cv2.circle(picture, (160 - x, 90 - y), 9, (0, 150, 0), -1)
    return picture


def peak_of(found):
    return np.array(np.unravel_index(found.argmax(), found.shape)[::-1])


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


class Case(unittest.TestCase):
    """Runs each test in a folder of its own."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *words, **options):
        return subprocess.run([str(word) for word in words], cwd=self.folder, capture_output=True,
                              text=True, timeout=120, stdin=subprocess.DEVNULL, **options)

    def succeed(self, *words, **options):
        result = self.call(*words, **options)
        self.assertEqual(result.returncode, 0, f"{words}\n{result.stdout}{result.stderr}")
        return result

    def refuse(self, reason, *words, **options):
        result = self.call(*words, **options)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn(reason, result.stderr)
        return result

    def predicted(self, model, picture):
        """A model's map of a picture, with no prior."""
        cv2.imwrite(str(self.folder / "asked.png"), picture)
        self.succeed("gst-saliency", "predict", "-m", model, "--center-bias=0", "asked.png",
                     "-o", "answers", "--force")
        return cv2.imread(str(self.folder / "answers/asked.png"), cv2.IMREAD_UNCHANGED) / 65535

    def planes(self, element, picture):
        """The planes that an element attaches to a picture, at the picture's size."""
        cv2.imwrite(str(self.folder / "asked.png"), picture)
        self.succeed(sys.executable, Path(__file__).with_name("save_planes.py"), element)
        with np.load(self.folder / "planes.npz") as planes:
            return {name: cv2.resize(plane, picture.shape[1::-1]) for name, plane in planes.items()}

    def tag_rotation(self, source, degrees, target):
        """Copies an MP4, and marks its first track to be turned anticlockwise when it is shown.

        No option of FFmpeg's does that in all its versions.
        """
        self.succeed("ffmpeg", "-y", "-i", source, "-c", "copy", "-f", "mp4", target)
        data = bytearray((self.folder / target).read_bytes())
        cos, sin = (round(part(np.radians(degrees))) << 16 for part in (np.cos, np.sin))
        matrix = data.index(b"tkhd", data.rindex(b"moov")) + 44
        struct.pack_into(">5i", data, matrix, cos, -sin, 0, sin, cos)
        (self.folder / target).write_bytes(data)

    def make_stills(self, name, count=12):
        """A data set in which everyone looks at the red dot. Returns its rows."""
        random = np.random.default_rng(1)
        (self.folder / name / "images").mkdir(parents=True)
        rows = []
        for i in range(count):
            x, y = int(random.integers(20, 60)) + 80 * (i % 2), int(random.integers(20, 70))
            cv2.imwrite(str(self.folder / name / "images" / f"café {i}.png"), dot_picture(x, y))
            rows += [(f"café {i}.png", x + dx, y + dy) for dx in (-2, 0, 2) for dy in (-2, 2)]
        self.write_table(name, rows)
        return rows

    def write_table(self, name, rows, header="image,x,y"):
        lines = [header] + [",".join(map(str, row)) for row in rows]
        (self.folder / name / "fixations.csv").write_text("\n".join(lines) + "\n")

    def make_clip(self, name, frames=60):
        """A textured clip with a bright square that crosses it at 60 pixels a second."""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(1).integers(60, 120, (90, 200), np.uint8)
        texture = cv2.resize(noise, (640, 180))
        video = np.stack([texture[:, i % 300:i % 300 + 320] for i in range(frames)])
        for i, frame in enumerate(video):
            frame[50:80, 30 + 2 * i:60 + 2 * i] += 130
        video.tofile(self.folder / "raw")
        self.succeed(*"ffmpeg -v error -f rawvideo -pix_fmt gray -s 320x180 -r 30 -i raw".split(),
                     *"-pix_fmt yuv420p -crf 12 -preset veryfast".split(), f"file:{name}")

    def make_clips(self, name):
        self.make_clip(f"{name}/videos/square.mp4")
        rows = [("square.mp4", 45 + 6 * step + viewer, 65, 100 * step, 100)
                for step in range(20) for viewer in range(6)]
        self.write_table(name, rows, "video,x,y,start_ms,duration_ms")
