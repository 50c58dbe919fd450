import re
import shlex

import cv2
from support import ROOT, Case, dot_picture

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
STAND_INS = {
    r"\bv4l2src\b": "videotestsrc is-live=true num-buffers=10",
    r"\bvideotestsrc(?! is-live)": "videotestsrc num-buffers=10",
    r"\bautovideosink\b": "fakesink",
}


class Manual(Case):
    def test_every_launch_line_runs(self):
        self.make_clip("clip.mp4", 12)
        self.make_clip("gaze.mp4", 12)
        cv2.imwrite(str(self.folder / "photo.jpg"), dot_picture(40, 40))
        text = "".join(page.read_text() for page in [*PAGES, *ROOT.glob("plugins/*/*.cpp")])
        lines = re.findall(r"(?m)^[ *]*(gst-launch-1.0 .*)", re.sub(r"\\\n[ *]*", "", text))
        self.assertGreater(len(lines), 15)
        for line in lines:
            with self.subTest(line):
                for device, stand_in in STAND_INS.items():
                    line = re.sub(device, stand_in, line)
                result = self.succeed(*shlex.split(line))
                self.assertNotIn("WARNING", result.stdout + result.stderr)

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
