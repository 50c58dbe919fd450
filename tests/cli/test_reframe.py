"""The layouts and the plans of reframe, on footage of a real face."""
import json

import cv2
import numpy as np
from footage import VideoCase
from support import ROOT

PORTRAIT = cv2.imread(str(ROOT / "docs/astronaut.jpg"))


def scene(*middles):
    """The portrait's head and shoulders at each of these shares of the width."""
    frame = np.full((360, 640, 3), (110, 120, 130), np.uint8)
    person = cv2.resize(PORTRAIT[:360, 100:350], (160, 230), interpolation=cv2.INTER_AREA)
    for middle in middles:
        left = round(640 * middle) - 80
        frame[70:300, left:left + 160] = person
    return frame


def slide():
    frame = np.full((360, 640, 3), 245, np.uint8)
    for row, line in enumerate(("Results of the year and next steps", "Sales grew in every region",
                                "Costs fell by about a tenth")):
        cv2.putText(frame, line, (30, 70 + 80 * row), cv2.FONT_HERSHEY_DUPLEX, 1, (20, 20, 20), 2,
                    cv2.LINE_AA)
    return frame


def letterboxed(frame, subtitle):
    boxed = cv2.copyMakeBorder(frame, 60, 60, 0, 0, cv2.BORDER_CONSTANT)
    cv2.putText(boxed, subtitle, (70, 458), cv2.FONT_HERSHEY_DUPLEX, 0.8, (0, 255, 255), 2,
                cv2.LINE_AA)
    return boxed


class Reframe(VideoCase):
    def film(self, *shots):
        """Two seconds of each frame."""
        for i, shot in enumerate(shots):
            cv2.imwrite(str(self.folder / f"shot{i}.png"), shot)
        self.ffmpeg(*"-r 0.5 -i shot%d.png -vf fps=10 -pix_fmt yuv420p -crf 12 film.mp4".split())

    def plan(self, name="plan.json"):
        return json.loads((self.folder / name).read_text())

    def test_auto_gives_each_shot_its_layout_and_holds_still(self):
        self.film(scene(0.75), slide(), scene(0.2, 0.8), 255 - slide(), scene(0.15, 0.5, 0.85))
        self.run_tool("reframe", *"film.mp4 --save-plan plan.json".split())
        shots = self.plan()["shots"]
        self.assertEqual([(shot["start"], shot["layout"], len(shot["keys"])) for shot in shots],
                         [(0, "crop", 1), (2, "fit", 1), (4, "stack", 1),
                          (6, "fit", 1), (8, "fit", 1)])
        self.assertAlmostEqual(shots[0]["keys"][0]["x"], 0.75, delta=0.04)
        self.assertLess(shots[2]["top"][0]["x"], 0.35)
        self.assertGreater(shots[2]["bottom"][0]["x"], 0.65)

    def test_bars_go_and_the_subtitles_in_them_stay_whole(self):
        source = letterboxed(scene(0.25), "I never thought that we would meet again")
        self.film(source)
        self.run_tool("reframe", *"film.mp4 -o o.mp4 --size 540x960".split())
        frame = self.frames("o.mp4")[10].astype(int)
        self.assertGreater(frame[:880].mean((1, 2)).min(), 30)
        shapes = []
        for picture in (source[420:, :, ::-1].astype(int), frame[880:]):
            rows, columns = np.nonzero(picture[..., 1] - picture[..., 2] > 120)
            shapes.append(np.ptp(columns) / np.ptp(rows))
        self.assertAlmostEqual(shapes[1] / shapes[0], 1, delta=0.12)
        self.assertGreater(np.ptp(columns), 400)

    def test_a_saved_plan_gives_the_same_video_and_an_edit_changes_one_shot(self):
        self.film(scene(0.75), slide(), scene(0.25))
        self.run_tool("reframe", *"film.mp4 -o a.mp4 --aspect-ratio 1:1 "
                      "--save-plan plan.json".split())
        self.run_tool("reframe", *"film.mp4 -o b.mp4 --plan plan.json --model absent".split())
        np.testing.assert_array_equal(self.frames("b.mp4"), self.frames("a.mp4"))

        plan = self.plan()
        plan["shots"][1].update(layout="crop", keys=[{"x": 0}])
        # As an editor on Windows might save it.
        (self.folder / "edit.json").write_text(json.dumps(plan, indent=1), "utf-16", newline="\r\n")
        self.run_tool("reframe", *"film.mp4 -o c.mp4 --plan edit.json".split())
        edited = self.frames("c.mp4").astype(int)
        changed = np.abs(edited - self.frames("a.mp4")).mean((1, 2, 3)) > 5
        self.assertEqual(list(np.flatnonzero(changed)), list(range(20, 40)))
        self.assertLess(np.abs(edited[30] - slide()[:, :360]).mean(), 4)

    def test_a_plan_is_refused_with_the_place_and_the_cause(self):
        self.film(scene(0.75), slide())
        self.run_tool("reframe", *"film.mp4 --save-plan plan.json".split())
        text = (self.folder / "plan.json").read_text()
        for old, new, reason in (('"fit"', '"zoom"',
                                  'edit.json: shot 2, at 2 s: "layout" is "zoom"'),
                                 ('"fit",', '"fit"', "line 14"),
                                 ('"height": 360, "last', '"height": 640, "last',
                                  "a video of 640x640"),
                                 ("3.900", "30", "a video of 30.0 s")):
            (self.folder / "edit.json").write_text(text.replace(old, new))
            self.refuse(reason, *"gst-saliency reframe film.mp4 -o o.mp4 --plan edit.json".split())
        self.assertFalse((self.folder / "o.mp4").exists())

    def test_the_command_follows_the_plan_of_the_live_element(self):
        self.film(scene(0.75), slide())
        self.succeed(*"gst-launch-1.0 filesrc location=film.mp4 ! decodebin ! lcksvdsaliency ! "
                     "saliencycrop width=90 height=160 layout=auto save-plan=plan.json ! "
                     "x264enc pass=qual ! mp4mux ! filesink location=live.mp4".split())
        self.run_tool("reframe", *"film.mp4 -o o.mp4 --plan plan.json".split())
        self.assertEqual([shot["layout"] for shot in self.plan()["shots"]], ["crop", "fit"])
        difference = self.frames("o.mp4").astype(int) - self.frames("live.mp4")
        self.assertLess(np.abs(difference).mean(), 4)

    def test_wrong_options_are_named(self):
        for option, reason in (("--size=1081x1920", "even"), ("--size=big", "1080x1920"),
                               ("--layout=zoom", "stack"), ("--aspect-ratio=0", "9/16"),
                               ("--speed-preset=x ! y", "veryslow")):
            self.refuse(reason, "gst-saliency", "reframe", "film.mp4", "-o", "o.mp4", option)
