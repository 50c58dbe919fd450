"""The Python package, against the element, NumPy's own formulas and its stubs."""
import ast
import importlib.util
import inspect
import io
import re
import subprocess
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gst_saliency as gs
import numpy as np
from gst_saliency._pictures import pixels_of
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

ROOT = Path(__file__).resolve().parents[2]
PORTRAIT = Image.open(ROOT / "docs/astronaut.jpg").crop((0, 0, 512, 400))
RGB = np.array(PORTRAIT)
FACE = (225, 125)


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def square_at(x, y=60):
    frame = np.full((180, 320), 80, np.uint8)
    frame[y - 10:y + 10, x - 10:x + 10] = 240
    return frame


def element_maps(frames, pixels, element):
    """The element's maps of frames at 25 a second, at their size."""
    height, width = frames[0].shape[:2]
    launch = (f"gst-launch-1.0 -q fdsrc ! rawvideoparse format={pixels} width={width} "
              f"height={height} framerate=25/1 ! {element} output=map "
              "! video/x-raw,format=GRAY16_LE ! fdsink")
    raw = subprocess.run(launch.split(), input=np.stack(frames).tobytes(), stdout=subprocess.PIPE,
                         check=True).stdout
    return np.frombuffer(raw, "<u2").reshape(len(frames), height, width)


class Predict(unittest.TestCase):
    def test_gives_the_element_s_map(self):
        for model, element in (("default", "lcksvdsaliency"), ("fast", "lcksvdsaliency model=fast"),
                               ("manifold/default", "manifoldsaliency")):
            density = gs.predict(RGB, model)
            self.assertEqual((density.shape, density.dtype), ((400, 512), np.float32))
            self.assertAlmostEqual(density.mean(), 1, 3)
            self.assertGreater(correlation(density, element_maps([RGB], "rgb", element)), 0.9999)

    def test_a_call_knows_nothing_of_the_one_before(self):
        first = gs.predict(RGB)
        self.assertFalse(np.array_equal(gs.predict(RGB, center_bias=0), first))
        gs.predict(np.pad(RGB[50:350], ((50, 50), (0, 0), (0, 0))))
        assert_array_equal(gs.predict(RGB), first)

    def test_black_bars_get_no_attention(self):
        density = gs.predict(np.pad(RGB, ((80, 80), (0, 0), (0, 0))))
        self.assertEqual(density[:70].max(), 0)
        self.assertAlmostEqual(density.mean(), 1, 3)

    def test_any_view_gives_what_its_copy_gives(self):
        random = np.random.default_rng(1)
        rgba = np.dstack([RGB, np.full(RGB.shape[:2], 255, np.uint8)])
        for _ in range(60):
            channels = [np.s_[:], np.s_[:3], np.s_[1:], np.s_[2::-1], np.s_[:1], 1]
            view = rgba[::random.choice([1, -1, 2]), random.integers(9)::random.choice([1, 1, 3])]
            view = view[..., channels[random.integers(len(channels))]]
            if random.random() < 0.2:
                view = np.rot90(view)
            assert_allclose(gs.predict(view, "fast"), gs.predict(view.copy(), "fast"), atol=1e-4)
        for view in (RGB[:1, :1], RGB[:, :1], RGB[:1], np.broadcast_to(RGB[:1], RGB.shape),
                     np.asfortranarray(RGB), RGB[:, ::-1]):
            assert_array_equal(gs.predict(view, "fast"), gs.predict(view.copy(), "fast"))

    def test_common_views_are_not_copied(self):
        rgba = np.zeros((20, 30, 4), np.uint8)
        for view in (RGB, RGB[5:50, 7:90], RGB[::-2], RGB[..., ::-1], rgba, rgba[..., :3],
                     rgba[..., 2::-1], rgba.reshape(20, 120)):
            self.assertTrue(np.shares_memory(pixels_of(view, False).array, view))
        # The byte after this one's last pixel is not there to be read.
        self.assertFalse(np.shares_memory(pixels_of(rgba[..., 1:], False).array, rgba))

    def test_bgr(self):
        swapped = RGB[..., ::-1].copy()
        assert_allclose(gs.predict(swapped, bgr=True), gs.predict(RGB), atol=1e-4)
        self.assertLess(correlation(gs.predict(swapped), gs.predict(RGB)), 0.999)

    def test_pillow_images_are_read_as_shown(self):
        for mode in ("RGB", "RGBA", "P", "CMYK", "YCbCr"):
            self.assertGreater(correlation(gs.predict(PORTRAIT.convert(mode), bgr=True),
                                           gs.predict(RGB)), 0.98, mode)
        gray = np.array(PORTRAIT.convert("L"))
        for image in (PORTRAIT.convert("L"), Image.fromarray(gray.astype(np.uint16) * 257)):
            assert_array_equal(gs.predict(image), gs.predict(gray))

    def test_a_photograph_on_its_side_is_analysed_upright(self):
        exif = Image.Exif()
        for exif[0x112] in range(1, 9):
            def tagged(image):
                file = io.BytesIO()
                image.save(file, "PNG", exif=exif, compress_level=0)
                return Image.open(file)
            photograph = tagged(PORTRAIT)
            density = gs.predict(photograph)
            self.assertEqual(density.shape, RGB.shape[:2])
            levels = Image.fromarray((density * (255 / density.max())).astype(np.uint8))
            self.assertGreater(correlation(np.array(ImageOps.exif_transpose(tagged(levels))),
                                           gs.predict(ImageOps.exif_transpose(photograph))), 0.99)

    def test_a_tiff_file_on_its_side_is_turned_once(self):
        file = io.BytesIO()
        PORTRAIT.transpose(Image.Transpose.ROTATE_90).save(file, "TIFF", tiffinfo={0x112: 6})
        self.assertGreater(correlation(gs.predict(Image.open(file)), gs.predict(RGB)), 0.9999)

    def test_a_program_ends_cleanly_while_its_threads_work_beside_a_file_named_default(self):
        program = """if True:
            import threading, time, gst_saliency, numpy
            picture = numpy.zeros((90, 160), "u1")
            def work():
                while True:
                    gst_saliency.predict(picture)
            gst_saliency.predict(picture)
            for _ in range(2):
                threading.Thread(target=work, daemon=True).start()
            time.sleep(0.05)"""
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "default").write_text("not a model")
            subprocess.run([sys.executable, "-c", program], cwd=folder, check=True)

    def test_models_come_by_name_path_or_bytes(self):
        path = ROOT / "tests/data/format-2/pyramid.safetensors"
        for model in (str(path), gs.load_model(path.read_bytes())):
            assert_array_equal(gs.predict(RGB, model), gs.predict(RGB, path))
        self.assertEqual(gs.load_model("fast"), gs.load_model("lcksvd/fast"))
        self.assertNotEqual(gs.load_model("fast"), gs.load_model())

    def test_threads_get_their_own_answers(self):
        pictures = [square_at(x) for x in range(20, 300, 7)]
        shared = gs.Analyser()
        with ThreadPoolExecutor(4) as pool:
            for call in (gs.predict, lambda picture: shared.analyse(picture).sample(320, 180)):
                assert_array_equal(list(pool.map(call, pictures)), list(map(gs.predict, pictures)))

    def test_other_threads_run_during_an_analysis(self):
        analyser = gs.Analyser("paper")
        worker = threading.Thread(target=analyser.analyse, args=[RGB])
        worker.start()
        turns = 0
        while worker.is_alive():
            worker.join(0.001)
            turns += 1
        self.assertGreater(turns, 10)

    def test_wrong_input_is_named(self):
        analyser, flat = gs.Analyser(), np.ones((4, 4))
        for kind, words, call in (
                (TypeError, "dtype is float64", lambda: gs.predict(RGB / 255)),
                (TypeError, "not str", lambda: gs.predict("photo.jpg")),
                (TypeError, "not NoneType", lambda: gs.predict(None)),
                (TypeError, "mode F", lambda: gs.predict(PORTRAIT.convert("F"))),
                (TypeError, "a model is", lambda: gs.predict(RGB, 3)),
                (TypeError, "the density must be", lambda: gs.overlay(RGB, "map")),
                (gs.Error, "(3, 400, 512)", lambda: gs.predict(RGB.transpose(2, 0, 1))),
                (gs.Error, "(0, 512, 3)", lambda: gs.predict(RGB[:0])),
                (gs.Error, "1 to 16384", lambda: gs.predict(np.zeros((1, 20000), np.uint8))),
                (gs.Error, "lcksvd/fast", lambda: gs.predict(RGB, "quick")),
                (gs.Error, "center_bias is 9", lambda: gs.predict(RGB, center_bias=9)),
                (gs.Error, "fractions", lambda: analyser.analyse(RGB, regions=[(9, 9, 50, 50)])),
                (gs.Error, "negative", lambda: gs.Map(-flat)),
                (gs.Error, "0x0", lambda: gs.Map(flat[:0, :0])),
                (gs.Error, "1 to 16384", lambda: gs.Map(flat).sample(10 ** 9, 10 ** 9)),
                (gs.Error, "spotlight", lambda: gs.overlay(RGB, flat, mode="heat")),
                (gs.Error, "has been placed", lambda: gs.Cropper(320, 180).place()),
                (gs.Error, "rows of (x, y)", lambda: gs.score(flat, [1, 2, 3])),
                (gs.Error, "must be in pixels", lambda: gs.score(flat, [(0.4, 0.2), (0.5, 1)])),
                (TypeError, "needs a Map", lambda: gs.RegionFinder().track(flat)),
                (gs.Error, "none of the 1", lambda: gs.score(flat, [(9, 9)]))):
            with self.assertRaisesRegex(kind, re.escape(words)):
                call()


class Uses(unittest.TestCase):
    def test_a_video_gives_the_element_s_maps(self):
        frames = [np.roll(RGB, 6 * i, 1) for i in range(8)]
        analyser = gs.Analyser()
        maps = [analyser.analyse(frame, i / 25) for i, frame in enumerate(frames)]
        for ours, theirs in zip(maps, element_maps(frames, "rgb", "lcksvdsaliency")):
            self.assertGreater(correlation(ours.sample(512, 400), theirs), 0.9999)
        self.assertEqual({found.shot for found in maps}, {maps[0].shot})
        self.assertAlmostEqual(maps[5].time - maps[0].time, 0.2)
        analyser.reset()
        self.assertNotEqual(analyser.analyse(frames[-1], 8 / 25).shot, maps[0].shot)

    def test_planes_and_regions_find_the_face(self):
        found = gs.Analyser().analyse(RGB)
        rows, columns = found.values.shape
        self.assertGreater(found.faces[FACE[1] * rows // 400, FACE[0] * columns // 512], 0.8)
        self.assertIsNone(gs.Map(found.values).faces)
        for given in (found, found.sample(512, 400)):
            box = gs.RegionFinder().find(given)[0].area.pixels(512, 400)
            self.assertTrue(0 < FACE[0] - box.x < box.width and 0 < FACE[1] - box.y < box.height)

    def test_uses_follow_a_subject(self):
        analyser, finder = gs.Analyser(), gs.RegionFinder(most=1)
        cropper, offsets = gs.Cropper(320, 180), gs.QuantiserOffsets(320, 180)
        ids = set()
        for i in range(20):
            frame = square_at(220 + i)
            found = analyser.analyse(frame, i / 25)
            ids |= {region.id for region in finder.track(found)}
            cropper.observe(found)
            window = frame[cropper.place().slices]
            self.assertEqual((window.shape, (window == 240).sum()), ((180, 102), 400))
            blocks = offsets.next(found)
        self.assertEqual((ids, blocks.shape), ({1}, (12, 20)))
        self.assertGreater(blocks[10, 2], blocks[3, 15] + 3)

    def test_each_density_is_a_picture_of_its_own(self):
        cropper = gs.Cropper(320, 180)
        for frame in (square_at(40), square_at(280), square_at(150)):
            cropper.observe(gs.predict(frame))
            self.assertEqual((frame[cropper.place().slices] == 240).sum(), 400)

    def test_a_density_may_be_as_large_as_a_picture(self):
        density = np.zeros((40, 16384))
        density[:, 12000:12600] = 1
        region, = gs.RegionFinder().find(density)
        self.assertTrue(12000 < region.focus.x * 16384 < 12600)

    def test_the_overlay_is_a_copy_in_the_picture_s_order(self):
        density = gs.predict(RGB)
        drawn = gs.overlay(RGB, density)
        assert_array_equal(RGB, np.array(PORTRAIT))
        assert_array_equal(gs.overlay(PORTRAIT, density), drawn)
        assert_array_equal(gs.overlay(RGB[..., ::-1], density, bgr=True)[..., ::-1], drawn)
        change = np.abs(drawn.astype(int) - RGB).sum(2)
        self.assertGreater(change[density > density.max() / 2].mean(), 40)
        self.assertLess(change[density < 0.05].mean(), 2)

    def test_scores_are_those_of_the_formulas(self):
        random = np.random.default_rng(1)
        for count in (1, 30, 2500):
            density = random.random((37, 53)) ** 4 + 1e-6
            points, others = (random.integers((53, 37), size=(n, 2)) for n in (count, 99))
            hits, misses = (density[p[:, 1], p[:, 0]] for p in (points, others))
            down, across = (np.exp(-((np.arange(side) - points[:, axis, None]) / 3) ** 2 / 2)
                            for side, axis in ((37, 1), (53, 0)))
            truth, spread = down.T @ across, density / density.sum()
            truth /= truth.sum()
            areas = [(np.sign(hits[:, None] - negatives).mean() + 1) / 2
                     for negatives in (density.ravel(), misses)]
            assert_allclose(gs.score(density, points, others=others, degree=3), [
                *areas, (hits.mean() - density.mean()) / density.std(), correlation(density, truth),
                np.minimum(spread, truth).sum(), (truth * np.log(truth / spread + 1e-30)).sum()],
                atol=1e-4)


class Documentation(unittest.TestCase):
    def test_the_stubs_name_the_same_arguments_and_all_has_a_docstring(self):
        def check(owner, body):
            for node in body:
                if isinstance(node, ast.ClassDef):
                    self.assertTrue(getattr(owner, node.name).__doc__)
                    check(getattr(owner, node.name), node.body)
                elif isinstance(node, ast.FunctionDef) and node.name != "_pixels":
                    text = inspect.getdoc(getattr(owner, node.name))
                    if not node.decorator_list:
                        signature, _, text = text.partition("\n")
                        self.assertEqual(re.findall(r"(\w+): ", signature), [
                            argument.arg for argument in node.args.args + node.args.kwonlyargs])
                    self.assertTrue(text.strip(), node.name)
            stubbed = {getattr(node, "name", "") for node in body}
            self.assertEqual({name for name in vars(owner) if name[0] != "_"} - stubbed, set())

        check(gs._core, ast.parse(Path(gs.__file__).with_name("_core.pyi").read_text()).body)

    @unittest.skipUnless(importlib.util.find_spec("cv2"), "the examples read video with OpenCV")
    def test_the_manual_s_examples_run(self):
        with tempfile.TemporaryDirectory() as folder:
            PORTRAIT.save(Path(folder) / "photo.jpg")
            subprocess.run("ffmpeg -v error -loop 1 -i photo.jpg -t 0.4 clip.mp4".split(),
                           cwd=folder, check=True)
            for page in ("README.md", "docs/python.md"):
                blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text())
                self.assertTrue(blocks)
                subprocess.run([sys.executable, "-c", "".join(blocks)], cwd=folder, check=True,
                               stdout=subprocess.DEVNULL)
