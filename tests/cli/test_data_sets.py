import json
import shutil
import unicodedata
from pathlib import Path

import cv2
import numpy as np
import scipy.io
from PIL import Image
from support import Case

EVAL = ("gst-saliency", "eval", "--json", "-m", "lcksvd/fast", "--data", "set")


class DataSets(Case):
    """Each form of one data set scores as the clean one does."""

    def setUp(self):
        super().setUp()
        self.rows = self.make_stills("set", 3)
        self.pictures = sorted((self.folder / "set/images").iterdir())
        self.expected = self.scores()

    def scores(self):
        return json.loads(self.succeed(*EVAL).stdout)

    def points_on(self, picture):
        return np.array([(x, y) for name, x, y in self.rows if name == picture.name])

    def test_names_as_people_type_them(self):
        for spell in (lambda name: name[:-4], str.upper, lambda name: f"C:\\study\\{name}",
                      lambda name: unicodedata.normalize("NFD", name)):
            self.write_table("set", [(spell(name), x, y) for name, x, y in self.rows])
            self.assertEqual(self.scores(), self.expected)

    def test_unclear_names_are_refused(self):
        self.write_table("set", self.rows + [("missing.png", 5, 5)])
        self.refuse('fixations.csv: line 20: "missing.png" is not in', *EVAL)
        self.write_table("set", [(f"{side}/{self.rows[0][0]}", 5, 5) for side in "ab"])
        self.refuse("a name in another folder", *EVAL)
        shutil.copy(self.pictures[0], self.pictures[0].with_suffix(".jpg"))
        self.write_table("set", [(name[:-4], x, y) for name, x, y in self.rows])
        self.refuse('line 2: "café 0" could be', *EVAL)

    def test_lost_fixations_are_counted(self):
        name = self.rows[0][0]
        self.write_table("set", self.rows + [(name, "", 5), (name, -9, 5), (name, 5, 90)])
        left_out = {"left_out": {"empty": 1, "off_screen": 2}}
        self.assertEqual(self.scores(), self.expected | left_out)

    def test_other_units_are_never_taken_for_pixels(self):
        self.write_table("set", [(name, x / 160, y / 90) for name, x, y in self.rows])
        self.refuse("x and y lie in 0..1", *EVAL)
        self.write_table("set", self.rows + [(self.rows[0][0], 0.3, 0.4)] * 4)
        self.refuse("x and y lie in 0..1", *EVAL)
        self.write_table("set", [(name, x * 12, y * 12) for name, x, y in self.rows])
        self.refuse("lie on their pictures", *EVAL)

    def test_matlab_file(self):
        (self.folder / "set/fixations.csv").unlink()
        cells = np.empty((len(self.pictures), 1), object)
        for i, picture in enumerate(self.pictures):
            subjects = np.empty((2, 1), object)
            for k, part in enumerate(np.split(self.points_on(picture) + 1.0, 2)):
                subjects[k, 0] = {"fix_x": part[:, 0], "fix_y": part[:, 1].astype(np.uint16)}
            cells[i, 0] = {"img": picture.name, "subjects": subjects}
        scipy.io.savemat(self.folder / "set/fixations.mat", {"fixations": cells},
                         do_compression=True)
        (self.folder / "set/images").rename(self.folder / "set/stimuli")
        self.assertEqual(self.scores(), self.expected)
        path = self.folder / "set/fixations.mat"
        whole = path.read_bytes()
        path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
        self.refuse("fixations.mat: the file is damaged", *EVAL)
        path.write_bytes(whole[:-9])
        self.refuse("fixations.mat: the file is truncated", *EVAL)

    def test_fixation_images(self):
        (self.folder / "set/fixations.csv").unlink()
        (self.folder / "set/fixations").mkdir()
        for picture in self.pictures:
            marks = np.zeros((90, 160, 3), np.uint16)
            marks[(*self.points_on(picture).T[::-1], 2)] = [1, 1, 1, 1, 1, 9]
            path = str(self.folder / "set/fixations" / f"{picture.stem}_fixPts.png")
            cv2.imwrite(path, marks)
        self.assertAlmostEqual(self.scores()["cc"], self.expected["cc"], 5)
        self.assertAlmostEqual(self.scores()["nss"], self.expected["nss"], 5)
        cv2.imwrite(path, cv2.GaussianBlur(marks * 5000, None, 4))
        self.refuse("blurred map", *EVAL)

    def test_deep_transparent_gray_and_rotated_pictures(self):
        originals = [cv2.imread(str(picture)) for picture in self.pictures]

        def nss_when_saved(save):
            for picture, original in zip(self.pictures, originals):
                save(str(picture), original)
            return self.scores()["nss"]

        def turned(path, picture):
            exif = Image.Exif()
            exif[0x0112] = 6
            Image.fromarray(np.rot90(picture[..., ::-1])).save(path, "JPEG", exif=exif,
                                                               quality=100, subsampling=0)

        def turned_with_alpha(path, picture):
            exif = Image.Exif()
            exif[0x0112] = 6
            Image.fromarray(np.rot90(picture[..., ::-1])).convert("RGBA").save(path, exif=exif)

        def jpeg_and(trailer):
            return lambda path, picture: Path(path).write_bytes(
                cv2.imencode(".jpg", picture)[1].tobytes() + trailer)

        self.assertEqual(nss_when_saved(jpeg_and(b"\xff\xda..")), nss_when_saved(jpeg_and(b"")))
        for save in (turned_with_alpha,
                     lambda path, picture: cv2.imwrite(path, picture.astype(np.uint16) * 257),
                     lambda path, picture: cv2.imwrite(path, cv2.cvtColor(picture, 0))):
            self.assertAlmostEqual(nss_when_saved(save), self.expected["nss"], delta=0.05)
        self.assertEqual(nss_when_saved(turned),
                         nss_when_saved(lambda path, _: cv2.imwrite(path, cv2.imread(path))))
        self.assertEqual(nss_when_saved(lambda path, image: cv2.imwrite(path, image[..., 2])),
                         nss_when_saved(lambda path, image: cv2.imwrite(path, image[..., [2] * 3])))

    def test_alpha_and_rotation_in_each_format(self):
        gray = [Image.open(picture).convert("L") for picture in self.pictures]

        def scores_when_saved(change, kind, **options):
            for picture, original in zip(self.pictures, gray):
                change(original).save(picture, kind, **options)
            return self.scores()

        def with_hole(picture):
            return Image.merge("LA", (picture, picture.point(lambda level: 255 * (level != 100))))

        expected = scores_when_saved(with_hole, "PNG")
        opaque = scores_when_saved(Image.Image.copy, "PNG")
        self.assertNotEqual(opaque, expected)
        for kind in ("BMP", "GIF", "PPM"):
            self.assertEqual(scores_when_saved(Image.Image.copy, kind), opaque, kind)
        self.assertEqual(scores_when_saved(Image.Image.copy, "PNG", transparency=100), expected)
        exif = Image.Exif()
        exif[0x0112] = 6
        for kind in ("PNG", "TIFF", "WEBP"):
            turned = scores_when_saved(lambda picture: with_hole(picture).rotate(90, expand=True),
                                       kind, exif=exif, lossless=True, exact=True)
            self.assertEqual(turned, expected, kind)

    def test_levels_are_scaled_to_white_or_refused(self):
        originals = [cv2.imread(str(picture)) for picture in self.pictures]
        for picture in self.pictures:
            levels = np.rint(cv2.imread(str(picture))[..., ::-1] * (1023 / 255)).astype(">u2")
            picture.write_bytes(b"P6\n# ten bits\n160 90\n1023\n" + levels.tobytes())
        self.assertEqual(self.scores(), self.expected)
        for picture, original in zip(self.pictures, originals):
            picture.write_bytes(cv2.imencode(".hdr", original / np.float32(255))[1])
        self.assertAlmostEqual(self.scores()["nss"], self.expected["nss"], delta=0.3)
        for kind in (np.int16, np.float32):
            self.pictures[0].write_bytes(cv2.imencode(".tif", np.full((90, 160), 200, kind))[1])
            self.refuse("café 0.png: its levels have no known white", *EVAL)

    def test_a_picture_that_declares_a_huge_size_is_refused_unread(self):
        small = bytearray(cv2.imencode(".jpg", np.zeros((2, 2, 3), np.uint8))[1].tobytes())
        header = small.index(b"\xff\xc0")
        small[header + 5:header + 9] = (30000).to_bytes(2, "big") * 2
        self.pictures[0].write_bytes(small)
        self.refuse("30000x30000; the limit is", *EVAL)

    def test_a_cut_off_picture_is_refused(self):
        whole = cv2.imencode(".jpg", cv2.imread(str(self.pictures[0])))[1].tobytes()
        self.pictures[0].write_bytes(whole[:-200])
        self.refuse("café 0.png: the picture cannot be read: ", *EVAL)
