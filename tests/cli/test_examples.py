import json
import os
import re
import subprocess

from support import BUILD, ROOT, Case

SOURCE = "filesrc location=clip.mp4 ! decodebin"
SERVER = BUILD / "examples/rtsp-server"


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
        reader = ROOT / "examples/read_maps.py"
        self.check_peaks(self.succeed(reader, SOURCE).stdout)
        (self.folder / "clip.mp4").rename(self.folder / "my ! clip.mp4")
        peaks = self.succeed(reader, "my ! clip.mp4").stdout
        self.check_peaks(peaks)
        self.assertTrue(peaks.startswith("0.000 "))
        self.succeed(*"ffmpeg -f lavfi -i sine=d=1 sound.wav".split())
        self.refuse("gives no video", reader, "sound.wav")
        self.refuse("clip.mp4 is no file", reader, "clip.mp4")

    def serve(self, *words):
        """Starts the RTSP server, and returns the addresses of its three streams."""
        server = self.enterContext(subprocess.Popen([SERVER, "--port=0", *words], cwd=self.folder,
                                                    stdout=subprocess.PIPE, text=True))
        self.addCleanup(server.terminate)
        urls = [server.stdout.readline().strip() for _ in range(3)]
        self.assertTrue(all(url.startswith("rtsp://127.0.0.1:") for url in urls), urls)
        return urls

    def record(self, url, seconds):
        # FFmpeg 7 takes no packet of this AAC for a key frame.
        self.succeed(*f"ffmpeg -v error -y -rtsp_transport tcp -i {url} -t {seconds} -c copy "
                     "-copyinkf:a pulled.mkv".split())
        probed = self.succeed("ffprobe", "-of", "json", "-show_streams", "pulled.mkv")
        return json.loads(probed.stdout)["streams"]

    def test_rtsp_server_loops_a_file_without_sound(self):
        first_frames = set()
        for width, url in zip((320, 320, 102), self.serve("clip.mp4")):
            self.succeed(*f"ffmpeg -v error -xerror -y -rtsp_transport tcp -i {url} "
                         "-frames:v 70 -f rawvideo -pix_fmt yuv420p pulled".split())
            pixels = (self.folder / "pulled").read_bytes()
            self.assertEqual(len(pixels), 70 * width * 270)
            chroma = pixels[width * 180:width * 270]
            first_frames.add((width, max(chroma) - min(chroma) > 30))
        self.assertEqual(first_frames, {(320, False), (320, True), (102, False)})

    def test_rtsp_server_keeps_the_sound_with_the_picture(self):
        # A flash and a beep come together once a second.
        self.succeed("ffmpeg", "-f", "lavfi", "-i", "color=gray:s=160x90:r=25:d=2,"
                     "drawbox=c=white:t=fill:enable='between(mod(t,1),0.39,0.59)'", "-f", "lavfi",
                     "-i", "aevalsrc='between(mod(t,1),0.4,0.6)*sin(3000*t)':d=2", "a ! beep.mp4")
        self.record(self.serve("a ! beep.mp4")[0], 5)
        report = self.succeed(*"ffmpeg -i pulled.mkv -vf negate,blackdetect=d=0.1 -af "
                              "silencedetect=d=0.3:n=0.05 -f null -".split()).stderr
        flashes, beeps = ([float(time) for time in re.findall(rf"{name}: ?([\d.]+)", report)]
                          for name in ("black_start", "silence_end"))
        self.assertGreater(len(flashes), 3)
        for flash in flashes[1:-1]:
            self.assertLess(min(abs(flash - beep) for beep in beeps), 0.1, (flashes, beeps))

    def test_rtsp_server_takes_options(self):
        urls = self.serve("--test", "--model=fast", "--strength=0.5", "--vertical-size=90x160")
        video, sound = self.record(urls[2], 1)
        self.assertEqual((video["profile"], video["width"], video["height"], sound["codec_name"]),
                         ("High", 90, 160, "aac"))
        for reason, *words in (("no such file", "--model=missing", "--test"),
                               ("two even numbers", "--vertical-size=91x160", "--test"),
                               ("from 0 to 3", "--strength=4", "--test"),
                               ("not found", "missing.mp4")):
            self.refuse(reason, SERVER, "--port=0", *words)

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
        self.assertIn("objects left alive: 0", self.succeed(BUILD / "tests/soak", "0.25").stdout)
