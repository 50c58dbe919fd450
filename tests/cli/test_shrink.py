"""gst-saliency shrink. test_videos.py has what it shares with the other commands."""
import numpy as np
from footage import VideoCase
from support import BUILD, ROOT

CODECS = ["h264"] + [codec for codec, plugin in (("h265", "x265"), ("av1", "svtav1"))
                     if (BUILD / f"plugins/libgstsaliency{plugin}.so").exists()]
NAMES = {"h264": "h264", "h265": "hevc", "av1": "av1"}


class Shrink(VideoCase):
    def size(self, name):
        return (self.folder / name).stat().st_size

    def test_each_codec_keeps_frames_and_sound_in_each_container(self):
        self.flashes("a.mp4")
        for codec in CODECS:
            for kind in ("mp4", "mkv") + (("webm",) if codec == "av1" else ("mov", "ts")):
                with self.subTest(codec=codec, kind=kind):
                    name = f"{codec}.{kind}"
                    self.run_tool("shrink", "a.mp4", "-o", name, "--codec", codec)
                    self.assertEqual(self.streams(name, "v")[0]["codec_name"], NAMES[codec])
                    self.assertEqual(self.succeed("ffprobe", "-v", "warning", name).stderr, "")
                    np.testing.assert_allclose(np.diff(self.times(name)), [0.04] * 74, atol=0.004)
                    self.assertLess(abs(self.sound_delay(name)), 0.04)
        if "av1" in CODECS:
            record = (self.folder / "av1.mp4").read_bytes().partition(b"av1C")[2]
            self.assertEqual((record[0], record[4]), (0x81, 0x0A))

    def test_attention_saves_bytes_and_keeps_the_subject(self):
        self.ffmpeg("-loop", "1", "-i", ROOT / "docs/astronaut.jpg", *"-t 0.6 -pix_fmt yuv420p "
                    "-vf scale=512:512,noise=alls=6:allf=t -crf 10 -preset ultrafast a.mp4".split())
        original = self.frames("a.mp4").astype(float)

        def error_on_subject(name):
            return ((self.frames(name) - original)[:, 80:170, 185:265] ** 2).mean()

        for codec in CODECS:
            self.run_tool("shrink", "a.mp4", "-fo", "plain.mkv", "--codec", codec, "--strength=0")
            said = self.run_tool("shrink", "a.mp4", "-fo", "o.mkv", "--codec", codec).stdout
            self.assertLess(self.size("o.mkv"), 0.9 * self.size("plain.mkv"), codec)
            self.assertLess(error_on_subject("o.mkv"), 1.25 * error_on_subject("plain.mkv"), codec)
            saved = round(100 - 100 * self.size("o.mkv") / self.size("a.mp4"))
            self.assertRegex(said, rf"^a.mp4: .*B before, .*kB after, {saved}% smaller\n$")

    def test_it_says_when_the_input_was_smaller(self):
        self.ffmpeg(*"-f lavfi -i testsrc2=s=320x180:d=2 -crf 36 a.mp4".split())
        said = self.run_tool("shrink", "a.mp4", "-o", "o.mp4").stdout
        self.assertIn("larger. The input was already smaller", said)
        self.assertIn("a --quality above 23", said)

    def test_a_bitrate_is_met_and_its_working_files_go(self):
        self.ffmpeg(*"-f lavfi -i testsrc2=s=320x180:d=6,noise=alls=9:allf=t -crf 12 "
                    "-preset ultrafast a.mp4".split())
        for codec in CODECS:
            self.run_tool("shrink", "a.mp4", "-fo", "a:b c/", "--codec", codec, "--bitrate=0.3M")
            self.assertAlmostEqual(self.size("a:b c/a.mp4") * 8 / 6, 300e3, delta=60e3, msg=codec)
        self.assertEqual(self.listing(), ["a.mp4", "a:b c", "a:b c/a.mp4"])

    def test_hdr_is_kept_where_the_codec_is_played_in_it(self):
        self.ffmpeg(*"-f lavfi -i testsrc2=s=320x180:d=0.4 -pix_fmt yuv420p10le -c:v libx265 "
                    "-vf setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc "
                    "-x265-params log-level=none:max-cll=900,300 flat.mp4".split())
        self.tag_rotation("flat.mp4", 90, "a.mp4")
        for codec in CODECS:
            self.run_tool("shrink", "a.mp4", "-fo", "o.mkv", "--codec", codec)
            video, = self.streams("o.mkv", "v")
            self.assertEqual((video["width"], video["pix_fmt"], video["color_transfer"]),
                             (180, "yuv420p", "bt709") if codec == "h264" else
                             (180, "yuv420p10le", "smpte2084"))
            first = self.probe("o.mkv", "-show_frames", "-read_intervals", "%+#1")
            self.assertEqual("'max_content': 900" in str(first), codec != "h264", codec)

    def test_the_shape_of_the_pixels_is_kept_and_a_folder_gets_a_container_that_fits(self):
        (self.folder / "in").mkdir()
        self.ffmpeg(*"-f lavfi -i testsrc=s=241x181:d=0.4,setsar=4/3 -pix_fmt yuv420p "
                    "-deadline realtime in/a.webm".split())
        self.run_tool("shrink", "in", "-o", "out")
        video, = self.streams("out/a.mp4", "v")
        self.assertEqual((video["width"], video["height"]), (240, 180))
        self.assertAlmostEqual(np.divide(*map(int, video["sample_aspect_ratio"].split(":"))),
                               4 / 3, delta=0.01)

    def test_wrong_options_are_named(self):
        self.flashes("a.mp4", seconds=1)
        self.ffmpeg("-i", "a.mp4", "-frames:v", "1", "a.png")
        self.ffmpeg("-i", "a.mp4", "-s", "40x8", "b.mp4")
        for reason, words in (("h264, h265", "a.mp4 -o o.mp4 --codec vp8"),
                              ("not both", "a.mp4 -o o.mp4 --quality 20 --bitrate 500"),
                              ("from 1 to 50", "a.mp4 -o o.mp4 --quality 60"),
                              ("kbit/s", "a.mp4 -o o.mp4 --bitrate 2000000"),
                              ("kbit/s", "a.mp4 -o o.mp4 --bitrate fast"),
                              ("does not hold h264", "a.mp4 -o o.webm --codec h264"),
                              ("this is a picture", "a.png -o o.mp4"),
                              ("sides of 16", "b.mp4 -o o.mp4"),
                              ("a.mp4", "a.mp4 -o a.mp4 --force")):
            self.refuse(reason, "gst-saliency", "shrink", *words.split())
        self.assertEqual(self.listing(), ["a.mp4", "a.png", "b.mp4"])
