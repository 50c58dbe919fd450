"""thumbnail, heatmap on pictures, and predict on folders and videos."""
import cv2
import numpy as np
from footage import VideoCase
from PIL import Image, ImageCms
from support import ROOT, correlation, dot_picture, peak_of

EXIF_ORIENTATION = 0x112
EXIF_CAMERA = 0x110


class Pictures(VideoCase):
    def test_a_banner_keeps_the_head_of_a_photograph_that_is_stored_on_its_side(self):
        upright = Image.open(ROOT / "docs/astronaut.jpg").resize((2048, 2048))
        stored = upright.transpose(Image.Transpose.ROTATE_90)
        exif = stored.getexif()
        exif.update({EXIF_ORIENTATION: 6, EXIF_CAMERA: "private"})
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        stored.save(self.folder / "a b.JPG", exif=exif, icc_profile=profile)
        self.succeed("gst-saliency", "thumbnail", "-o", "out", "--size", "512x200", "33x57",
                     "a b.JPG")
        self.assertEqual(cv2.imread(str(self.folder / "out/a b-33x57.jpg")).shape, (57, 33, 3))
        banner = Image.open(self.folder / "out/a b-512x200.jpg")
        self.assertEqual(banner.info["icc_profile"], profile)
        self.assertNotIn(EXIF_CAMERA, banner.getexif())
        fits = cv2.matchTemplate(np.array(upright.resize((512, 512))), np.array(banner),
                                 cv2.TM_CCOEFF_NORMED)
        self.assertGreater(fits.max(), 0.98)
        # The hair starts at row 15, and the chin is at 180.
        self.assertLess(fits.argmax(), 15)

    def test_colours_under_transparent_pixels_do_not_show_in_a_thumbnail(self):
        picture = np.zeros((200, 200, 4), np.uint8)
        picture[:] = (0, 255, 0, 0)
        cv2.circle(picture, (100, 100), 60, (0, 0, 255, 255), -1)
        cv2.imwrite(str(self.folder / "logo.png"), picture)
        self.succeed(*"gst-saliency thumbnail logo.png -o out --size 30x30".split())
        small = cv2.imread(str(self.folder / "out/logo-30x30.png"), cv2.IMREAD_UNCHANGED)
        self.assertEqual((small[0, 0, 3], small[15, 15, 3]), (0, 255))
        self.assertEqual(small[..., 1].max(), 0)

    def test_a_folder_keeps_its_subfolders_and_a_bad_picture_is_named(self):
        for name in ("in/a.png", "in/deep/a.jpg"):
            (self.folder / name).parent.mkdir()
            cv2.imwrite(str(self.folder / name), dot_picture(40, 40))
        (self.folder / "in/bad.jpg").write_text("no picture")
        (self.folder / "in/notes.txt").write_text("no picture")
        for command, made in (("thumbnail --size=20x20", ["a-20x20.png", "deep/a-20x20.jpg"]),
                              ("heatmap", ["a.png", "deep/a.jpg"]),
                              ("predict", ["a.png", "deep/a.png"])):
            # The second run does not take the first one's results for inputs.
            for _ in range(2):
                self.refuse("in/bad.jpg: this is not a picture", "gst-saliency", *command.split(),
                            "in", "-o", "in/out", "--force")
            out = self.folder / "in/out"
            found = [path for path in out.rglob("*") if path.is_file()]
            self.assertEqual(sorted(str(path.relative_to(out)) for path in found), made)
            for path in found:
                path.unlink()

    def test_a_heat_map_of_a_picture_is_predict_s_overlay(self):
        cv2.imwrite(str(self.folder / "a.png"), dot_picture(40, 40))
        self.succeed(*"gst-saliency heatmap a.png -o hot.png".split())
        self.succeed(*"gst-saliency predict a.png -o out --overlay".split())
        hot = cv2.imread(str(self.folder / "hot.png"))
        np.testing.assert_array_equal(hot, cv2.imread(str(self.folder / "out/a.png")))
        self.assertGreater(np.abs(hot.astype(int) - dot_picture(40, 40)).max(), 50)

    def test_npy_holds_the_density_at_the_picture_s_size(self):
        gray = self.predicted("lcksvd/default", dot_picture(120, 25))
        self.succeed(*"gst-saliency predict asked.png -o out --format npy --center-bias 0".split())
        density = np.load(self.folder / "out/asked.npy")
        self.assertEqual((density.shape, density.dtype), ((90, 160), np.float32))
        self.assertAlmostEqual(density.mean(), 1, 4)
        self.assertGreater(correlation(density, gray), 0.995)

    def test_a_video_gives_a_map_and_a_time_for_each_frame(self):
        self.make_clip("a.mp4", 30)
        self.succeed(*"gst-saliency predict a.mp4 -o arrays --format npy".split())
        (self.folder / "pictures/a").mkdir(parents=True)
        (self.folder / "pictures/a/000030.png").write_text("of a longer video")
        self.succeed(*"gst-saliency predict a.mp4 -o pictures --force".split())
        densities = np.load(self.folder / "arrays/a.npy")
        self.assertEqual(densities.shape, (30, 36, 64))
        np.testing.assert_allclose(densities.mean((1, 2)), 1, atol=1e-4)
        np.testing.assert_allclose(np.loadtxt(self.folder / "arrays/a.csv",
                                              delimiter=",", skiprows=1),
                                   [(i, i / 30) for i in range(30)], atol=1e-3)
        self.assertEqual(len(list((self.folder / "pictures/a").iterdir())), 30)
        last = cv2.imread(str(self.folder / "pictures/a/000029.png"), cv2.IMREAD_UNCHANGED)
        self.assertGreater(correlation(cv2.resize(densities[29], (320, 180)), last), 0.99)
        self.assertLess(np.abs(peak_of(last) - (103, 65)).max(), 20)
