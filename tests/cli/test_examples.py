import json
import os
import re
import subprocess

from support import BUILD, ROOT, Case

SOURCE = "filesrc location=clip.mp4 ! decodebin"


class Examples(Case):
    def setUp(self):
        super().setUp()
        self.make_clip("clip.mp4")

    def decoded_frames(self, name):
        played = self.succeed("ffmpeg", "-v", "warning", "-i", name, "-f", "null", "-")
        self.assertEqual(played.stderr, "")
        listed = self.succeed("ffprobe", "-v", "error", "-show_frames", "-of", "json", name)
        return json.loads(listed.stdout)["frames"]

    def check_peaks(self, text):
        peaks = [tuple(map(int, peak)) for peak in re.findall(r"x=(\d+) y=(\d+)", text)]
        self.assertEqual(len(peaks), 60)
        on_the_square = [abs(x - 45 - 2 * i) + abs(y - 65) < 35 for i, (x, y) in enumerate(peaks)]
        self.assertGreater(sum(on_the_square), 54)

    def test_encoded_files_play_whole_and_in_order(self):
        for muxer, name in (("mp4mux", "out.mp4"), ("mpegtsmux", "out.ts")):
            self.succeed(*f"gst-launch-1.0 {SOURCE} ! lcksvdsaliency ! saliencyx264enc bframes=3 "
                         f"! {muxer} ! filesink location={name}".split())
            frames = self.decoded_frames(name)
            self.assertEqual(len(frames), 60)
            self.assertIn("B", {frame["pict_type"] for frame in frames})
            for before, after in zip(frames, frames[1:]):
                step = float(after["pts_time"]) - float(before["pts_time"])
                self.assertAlmostEqual(step, 1 / 30, delta=0.001)

    def test_hls(self):
        self.make_clip('a "long" 100% clip.mp4', 130)
        self.succeed(ROOT / "examples/hls.sh", 'a "long" 100% clip.mp4', "50% hls")
        self.assertGreater(len(list((self.folder / "50% hls").glob("*.ts"))), 1)
        (self.folder / "50% hls").rename(self.folder / "hls")
        self.assertEqual(len(self.decoded_frames("hls/playlist.m3u8")), 130)

    def test_python_reader(self):
        self.check_peaks(self.succeed(ROOT / "examples/read_maps.py", SOURCE).stdout)

    def test_rtsp_server(self):
        with subprocess.Popen([BUILD / "examples/rtsp-server", "--port=0", "clip.mp4"],
                              cwd=self.folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                first_frames = set()
                for width in (320, 320, 102):
                    url = server.stdout.readline().strip()
                    self.assertTrue(url.startswith("rtsp://127.0.0.1:"))
                    self.succeed(*f"ffmpeg -v error -xerror -y -rtsp_transport tcp -i {url} "
                                 "-frames:v 70 -f rawvideo -pix_fmt yuv420p pulled".split())
                    pixels = (self.folder / "pulled").read_bytes()
                    self.assertEqual(len(pixels), 70 * width * 270)
                    chroma = pixels[width * 180:width * 270]
                    first_frames.add((width, max(chroma) - min(chroma) > 30))
                self.assertEqual(first_frames, {(320, False), (320, True), (102, False)})
            finally:
                server.terminate()

    def test_installed_files_work_on_their_own(self):
        stage = self.folder / "stage"
        self.succeed("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
        libdir = next(stage.rglob("libsaliency-0.so")).parent
        prefix = next(stage.rglob("bin/gst-saliency")).parents[1]
        env = os.environ | {"LD_LIBRARY_PATH": str(libdir), "GST_REGISTRY": "registry.bin",
                            "GST_PLUGIN_PATH": str(libdir / "gstreamer-1.0"),
                            "GST_PRESET_PATH": str(prefix / "share/gstreamer-1.0/presets"),
                            "PKG_CONFIG_PATH": str(libdir / "pkgconfig")}
        for pc_file in (libdir / "pkgconfig").iterdir():
            pc_file.write_text(re.sub(r"(?m)^prefix=.*", f"prefix={prefix}", pc_file.read_text()))

        def build(compiler, source, package):
            flags = self.succeed("pkg-config", "--cflags", "--libs", package, env=env).stdout
            self.succeed(*compiler.split(), ROOT / "examples" / source, *flags.split(), "-o", "a")

        build("cc -Wall -Werror", "print_peak.c", "gstreamer-saliency-0")
        self.check_peaks(self.succeed("./a", SOURCE, env=env).stdout)
        build("c++ -std=c++20", "library.cpp", "saliency-0")
        self.assertIn("x=0.7 y=0.3", self.succeed("./a", env=env).stdout)

        self.assertNotIn("opencv", self.succeed("ldd", *libdir.glob("gstreamer-1.0/*")).stdout)
        for element, preset in (("lcksvdsaliency", "many-streams"), ("manifoldsaliency", "pop-out"),
                                ("saliencycrop", "vertical-file"), ("saliencyoverlay", "subtle"),
                                ("saliencyx264enc", "live"), ("saliencyx265enc", "file")):
            self.succeed("gst-launch-1.0", *f"videotestsrc num-buffers=2 ! {element} "
                         f"@preset={preset} ! fakesink".split(), env=env)

    def test_soak_for_one_cycle(self):
        self.assertIn("objects left alive: 0", self.succeed(BUILD / "tests/soak", "0.5").stdout)
