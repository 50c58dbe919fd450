import hashlib
import json
import resource
import signal

import cv2
import numpy as np
from support import ROOT, Case, dot_picture

DATA = ROOT / "tests" / "data"


def cap_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


def cap_memory(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


class Commands(Case):
    def train(self, recipe, *more):
        return ("gst-saliency", "train", recipe, "--data", "dots", "-o", "model", *more)

    def element_map(self, element):
        cv2.imwrite(str(self.folder / "new.png"), dot_picture(120, 25))
        self.succeed(*f"gst-launch-1.0 filesrc location=new.png ! pngdec ! {element} output=map ! "
                     "video/x-raw,format=GRAY16_LE ! filesink location=map".split())
        return np.fromfile(self.folder / "map", "<u2").reshape(90, 160)

    def test_a_trained_model_finds_the_right_dot_in_an_element_and_in_predict(self):
        self.make_stills("dots")
        for recipe, element in (("omp", "lcksvd"), ("threshold", "lcksvd"), ("pyramid", "lcksvd")):
            self.succeed(*self.train(DATA / f"{recipe}.recipe"))
            found = self.element_map(f"{element}saliency model=model")
            y, x = np.unravel_index(found.argmax(), found.shape)
            self.assertLess(np.hypot(x - 120, y - 25), 15, recipe)
            self.succeed(*"gst-saliency predict --model model new.png -o maps -f".split())
            predicted = cv2.imread(str(self.folder / "maps/new.png"), cv2.IMREAD_UNCHANGED)
            np.testing.assert_allclose(predicted, found, atol=100)

    def test_manifold_trains_without_gaze(self):
        self.make_stills("dots")
        (self.folder / "dots/fixations.csv").unlink()
        self.assertIn("no gaze", self.succeed(*self.train(DATA / "manifold.recipe")).stderr)
        found = self.element_map("manifoldsaliency model=model")
        self.assertGreater(found[25, 120], 3 * found[25, 40])

    def test_fine_tuning_learns_new_gaze_and_keeps_the_credit(self):
        rows = self.make_stills("dots")
        self.write_table("dots", [(name, 160 - x, 90 - y) for name, x, y in rows])
        self.make_clips("clips")
        self.succeed(*self.train("lcksvd/fine-tune", "--data", "clips", "--set",
                                 "model.start=lcksvd/fast", "refine.passes=40"))
        before, after = (json.loads(self.succeed(
            "gst-saliency", "eval", "--json", "--data", "dots", "-m", model).stdout)["nss"]
            for model in ("lcksvd/fast", "model"))
        self.assertGreater(after, before + 1)
        described = self.succeed("gst-saliency", "inspect", "model").stdout
        for words in ("Judd", "dots (12 pictures)", "clips (1 clips)", "passes=40"):
            self.assertIn(words, described)

    def test_eval_agrees_with_numpy(self):
        rows = self.make_stills("dots", 3)
        pictures = sorted((self.folder / "dots/images").iterdir())
        self.succeed("gst-saliency", "predict", *pictures, "-o", "maps")
        expected = []
        for picture in pictures:
            found = cv2.imread(str(self.folder / "maps" / picture.name), -1).astype(float)
            points = np.array([(y, x) for name, x, y in rows if name == picture.name])
            hits = found[tuple(points.T)]
            grid = np.indices(found.shape)[..., None]
            truth = np.exp(-((grid - points.T[:, None, None]) ** 2).sum(0) / (2 * 6**2)).sum(-1)
            expected.append([(hits[:, None] > found.ravel()).mean(),
                             (hits.mean() - found.mean()) / found.std(),
                             np.corrcoef(found.ravel(), truth.ravel())[0, 1]])
        scores = json.loads(self.succeed(*"gst-saliency eval --data dots --degree 6 --json "
                                         "--contact-sheet sheet.png".split()).stdout)
        np.testing.assert_allclose([scores[key] for key in ("auc", "nss", "cc")],
                                   np.mean(expected, 0), atol=0.005)
        self.assertGreater(cv2.imread(str(self.folder / "sheet.png")).std(), 20)

    def test_clips_are_scored_cropped_and_encoded(self):
        self.make_clips("clips")
        scores, cropped, coded = (json.loads(self.succeed(
            "gst-saliency", command, "--data", "clips", "--json").stdout)
            for command in ("eval", "crop", "bits"))
        self.assertGreater(scores["nss"], scores["center_only"]["nss"] + 1)
        self.assertGreater(cropped["gaze_kept"], cropped["gaze_kept_by_center"] + 0.3)
        self.assertLess(coded["bits_at_equal_gaze_psnr"], -10)
        points = np.genfromtxt(self.succeed(*"gst-saliency bits --data clips --points".split())
                               .stdout.splitlines(), delimiter=",", names=True)
        plain, steered = (points["bits_per_pixel"][points["steered"] == on] for on in (0, 1))
        self.assertAlmostEqual(100 * np.mean(steered / plain - 1), coded["size_at_same_setting"],
                               delta=1)

    def test_inspect_draws_every_kind(self):
        for model in ("lcksvd/default", "lcksvd/paper", "manifold/paper"):
            self.succeed("gst-saliency", "inspect", model, "--picture", "atoms.png", "--force")
            self.assertGreater(cv2.imread(str(self.folder / "atoms.png")).std(), 20)

    def test_numpy_opens_a_model_file(self):
        raw = (ROOT / "presets/manifold/paper.safetensors").read_bytes()
        length = int.from_bytes(raw[:8], "little")
        entry = json.loads(raw[8:8 + length])["filters"]
        begin, end = entry["data_offsets"]
        filters = np.frombuffer(raw[8 + length:][begin:end], "<f4").reshape(entry["shape"])
        self.assertEqual(np.linalg.matrix_rank(filters.reshape(192, -1).astype(float)), 192)
        self.assertEqual(hashlib.sha256(raw[:-32]).digest(), raw[-32:])

    def test_nothing_is_lost(self):
        self.make_stills("dots")
        recipe = DATA / "omp.recipe"
        (self.folder / "model").write_text("the old model")
        self.refuse("cannot write model", *self.train(recipe), preexec_fn=cap_file_size)
        self.refuse("not a known setting", *self.train(recipe, "--set", "map.blurr=1"))
        self.assertEqual((self.folder / "model").read_text(), "the old model")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"dots", "model"})

        picture = "dots/images/café 0.png"
        self.refuse("is an input", *self.train(recipe, "-o", "dots/../dots/fixations.csv"))
        self.refuse("is an input", "gst-saliency", "predict", picture, "-o", "dots/images/")
        self.refuse("is an input", "gst-saliency", "eval", "--data", "dots",
                    "--contact-sheet", picture)
        self.refuse("would both be written", "gst-saliency", "predict", "a/x.jpg", "b/X.png",
                    "-o", "maps")
        self.refuse("1 of 2 pictures", "gst-saliency", "predict", "model", picture, "-o", "maps")
        self.assertTrue((self.folder / "maps/café 0.png").exists())
        self.refuse("cannot write the output", "sh", "-c",
                    "gst-saliency inspect lcksvd/fast >/dev/full")

    def test_no_file_is_replaced_without_force(self):
        self.make_stills("dots", 2)
        for name in ("w.jpg", "x.jpg"):
            cv2.imwrite(str(self.folder / name), dot_picture(40, 40))
        own = self.folder / "x.png"
        for command in ("predict w.jpg x.jpg -o .", "eval --data dots --contact-sheet x.png",
                        "inspect lcksvd/fast --picture x.png"):
            own.write_text("mine")
            before = set(self.folder.iterdir())
            self.refuse("x.png exists; add --force", "gst-saliency", *command.split())
            self.assertEqual((own.read_text(), set(self.folder.iterdir())), ("mine", before))
            self.succeed("gst-saliency", *command.split(), "--force")
            self.assertIsNotNone(cv2.imread(str(own)))
        self.refuse("is an input", *"gst-saliency predict x.png -o . --force".split())

    def test_a_lack_of_memory_is_not_blamed_on_the_picture(self):
        # Decoding a progressive JPEG takes all its coefficients at once.
        for progressive in (0, 1):
            cv2.imwrite(str(self.folder / "big.jpg"), np.zeros((12000, 12000, 3), np.uint8),
                        [cv2.IMWRITE_JPEG_PROGRESSIVE, progressive])
            for megabytes in (400, 700):
                result = self.call(*"gst-saliency predict big.jpg -o maps".split(),
                                   preexec_fn=cap_memory(megabytes))
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, "big.jpg: .*memory")

    def test_crop_counts_pixels_by_their_shape(self):
        self.make_clip("square.mp4")
        rows = [("even", x, 90, 0, 2000) for x in range(320)]
        (self.folder / "set/videos").mkdir(parents=True)
        self.write_table("set", rows, "video,x,y,start_ms,duration_ms")
        for shape, kept in (("16:9", 102 / 320), ("32:9", 50 / 320), ("8:9", 202 / 320)):
            self.succeed(*f"ffmpeg -y -i square.mp4 -c copy -aspect {shape} "
                         "set/videos/even.mp4".split())
            scores = json.loads(self.succeed(*"gst-saliency crop --data set --json".split()).stdout)
            self.assertAlmostEqual(scores["gaze_kept"], kept, delta=0.01)

    def test_huge_files_are_refused_under_a_memory_cap(self):
        self.make_stills("dots", 1)
        for name, words in (("huge", ["inspect", "huge"]),
                            ("dots/fixations.csv", ["eval", "--data", "dots"])):
            with open(self.folder / name, "wb") as file:
                file.truncate(8 << 30)
            self.refuse("the limit is", "gst-saliency", *words, preexec_fn=cap_memory(1024))

    def test_man_page_and_completion_know_every_option(self):
        page = (ROOT / "tools/gst-saliency.1").read_text().replace("\\-", "-")

        def complete(line):
            return self.succeed("bash", "-c", f'. "$0"; COMP_WORDS=({line}); '
                                'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gst_saliency; '
                                'echo "${COMPREPLY[@]}"',
                                ROOT / "tools/gst-saliency.bash").stdout.split()

        self.assertEqual(len(complete("gst-saliency ''")), 11)
        for command in complete("gst-saliency ''"):
            options = complete(f"gst-saliency {command} --")
            self.assertGreater(len(options), 1)
            self.assertEqual([option for option in options if option not in page], [])
