import json
import re
import shlex

import cv2
import numpy as np
from PIL import Image
from support import BUILD, ROOT, Case, dot_picture

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
STAND_INS = {
    r"\bv4l2src\b": "videotestsrc is-live=true num-buffers=10 ! video/x-raw,width=1920,height=1080",
    r"\bvideotestsrc(?! is-live)": "videotestsrc num-buffers=10",
    r"\bautovideosink\b": "fakesink",
    r"\bautoaudiosink\b": "fakesink",
}
EXIF_ORIENTATION = 0x112


def launch_lines():
    text = "".join(page.read_text() for page in [*PAGES, *ROOT.glob("plugins/*/*.cpp")])
    lines = re.findall(r"(?m)^[ *]*(gst-launch-1.0 .*)", re.sub(r"\\\n[ *]*", "", text))
    for device, stand_in in STAND_INS.items():
        lines = [re.sub(device, stand_in, line) for line in lines]
    has_av1 = (BUILD / "plugins/libgstsaliencysvtav1.so").exists()
    return [line for line in lines if has_av1 or "saliencysvtav1enc" not in line]


class Manual(Case):
    def test_every_launch_line_runs_on_1080p_with_sound(self):
        # The clip is longer than the look-ahead, and than a queue holds.
        self.succeed(*"ffmpeg -f lavfi -i testsrc2=s=1920x1080:r=15:d=2.5 -f lavfi -i sine=d=2.5 "
                     "-preset ultrafast clip.mp4".split())
        self.make_clip("gaze.mp4", 75)
        cv2.imwrite(str(self.folder / "photo.jpg"), dot_picture(40, 40))
        self.assertGreater(len(launch_lines()), 15)
        for line in launch_lines():
            with self.subTest(line):
                result = self.succeed(*shlex.split(line))
                self.assertNotIn("WARNING", result.stdout + result.stderr)

    def test_every_file_command_runs_and_keeps_the_sound(self):
        self.succeed(*"ffmpeg -f lavfi -i testsrc2=s=320x180:r=5:d=1 -f lavfi -i sine=d=1 "
                     "clip.mp4".split())
        cv2.imwrite(str(self.folder / "photo.jpg"), dot_picture(40, 40))
        for name in ("../README", "commands", "reframing", "pipelines"):
            text = (ROOT / f"docs/{name}.md").read_text().replace("\\\n", "")
            lines = re.findall(r"(?m)^(?:gst-saliency \w+ (?:clip|photo)|ffmpeg ).*", text)
            self.assertTrue(lines, name)
            for line in lines:
                self.succeed("bash", "-o", "pipefail", "-c", line + " -f" * line.startswith("gst-"))
        for output in ("vertical.mp4", "heat.mp4", "final.mp4", "piped.mp4"):
            probed = self.succeed("ffprobe", "-of", "json", "-show_streams", output).stdout
            self.assertEqual([(stream["codec_name"], round(float(stream["duration"]), 1))
                              for stream in json.loads(probed)["streams"]],
                             [("h264", 1), ("aac", 1)])

    def test_the_manual_s_plan_can_be_followed(self):
        plan, = re.findall(r"(?s)```json(.*?)```", (ROOT / "docs/reframing.md").read_text())
        (self.folder / "plan.json").write_text(plan)
        self.succeed(*"ffmpeg -f lavfi -i testsrc2=s=320x180:r=2:d=10 clip.mp4".split())
        self.succeed(*"gst-saliency reframe clip.mp4 -o o.mp4 --plan plan.json "
                     "--size 90x160".split())

    def test_files_from_a_phone_come_out_upright(self):
        # Sky above and ground below, stored on its side.
        upright = np.zeros((320, 240, 3), np.uint8)
        upright[:160] = 230
        stored = Image.fromarray(np.rot90(upright))
        exif = stored.getexif()
        exif[EXIF_ORIENTATION] = 6
        stored.save(self.folder / "photo.jpg", exif=exif)
        stored.save(self.folder / "stored.png")
        self.succeed(*"ffmpeg -loop 1 -t 0.4 -i stored.png -f lavfi -i sine=d=0.4 "
                     "-pix_fmt yuv420p stored.mp4".split())
        self.tag_rotation("stored.mp4", 270, "clip.mp4")
        for output, shape in (("vertical.mp4", (320, 180)), ("small.mp4", (320, 240)),
                              ("thumbnail.jpg", (240, 240))):
            line, = (line for line in launch_lines() if f"location={output}" in line)
            self.succeed(*shlex.split(line))
            self.succeed("ffmpeg", "-y", "-i", output, "-frames:v", "1", "shown.png")
            shown = cv2.imread(str(self.folder / "shown.png"), cv2.IMREAD_GRAYSCALE)
            self.assertEqual(shown.shape, shape, output)
            self.assertGreater(shown[:30].min(), shown[-30:].max() + 150, output)

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
