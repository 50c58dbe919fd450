"""What every command that writes a video promises."""
import resource
import signal
import subprocess

import numpy as np
from footage import VideoCase

FRAME = 0.04


def cap_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))


class Videos(VideoCase):
    def test_frames_and_sound_keep_their_times_in_every_container(self):
        for source, codec, output, written in (
                ("a.mp4", "aac", "o.mp4", "aac"), ("a.mp4", "aac", "o.mkv", "aac"),
                ("a.mp4", "aac", "o.ts", "aac"), ("a.mp4", "aac", "o.webm", "opus"),
                ("b.mkv", "flac", "o.MP4", "aac"), ("b.mkv", "flac", "o.mkv", "flac"),
                ("c.ts", "aac", "o.mov", "aac"), ("d.ts", "ac3", "o.mp4", "ac3"),
                ("e.mov", "pcm_s16le", "o.mp4", "aac"), ("f.webm", "libopus", "o.mp4", "opus"),
                ("g.avi", "mp3", "o.mp4", "mp3"), ("h.mkv", "libvorbis", "o.webm", "vorbis")):
            with self.subTest(source=source, output=output):
                if not (self.folder / source).exists():
                    self.flashes(source, "-c:a", codec, "-deadline", "realtime")
                self.run_tool("reframe", source, "-o", output, "--force")
                self.assertEqual([track["codec_name"] for track in self.streams(output, "a")],
                                 [written])
                np.testing.assert_allclose(np.diff(self.times(output)), [FRAME] * 74, atol=0.004)
                self.assertLess(abs(self.sound_delay(output)), FRAME)

    def test_every_sound_track_is_kept_with_its_language_and_its_late_start(self):
        self.flashes("one.mkv", "-c:a", "aac")
        self.ffmpeg(*"-i one.mkv -itsoffset 0.2 -i one.mkv -map 0 -map 1:a -c copy -c:a:1 ac3 "
                    "-metadata:s:a:0 language=fra -metadata:s:a:1 language=jpn two.mkv".split())
        for command, output in (("reframe", "o.mp4"), ("heatmap", "o.mkv")):
            self.run_tool(command, "two.mkv", "-o", output)
            tracks = self.streams(output, "a")
            self.assertEqual([track["codec_name"] for track in tracks], ["aac", "ac3"])
            self.assertEqual([track["tags"]["language"][:2] for track in tracks], ["fr", "jp"])
            for track in (0, 1):
                # GStreamer does not read the codec's delay, which newer Matroska files state.
                source = self.streams("two.mkv", "a")[track]
                unread = source.get("initial_padding", 0) / int(source["sample_rate"])
                self.assertAlmostEqual(self.sound_delay(output, track) - unread,
                                       self.sound_delay("two.mkv", track), delta=0.5 * FRAME)

    def test_a_varying_frame_rate_is_kept(self):
        for source in ("a.mp4", "a.mkv"):
            self.flashes(source, "-vf", "select='lt(n,20)+not(mod(n,4))+gt(n,55)'", "-vsync", "vfr")
            for command in ("reframe", "heatmap"):
                self.run_tool(command, source, "-o", "o.mp4", "-f")
                np.testing.assert_allclose(np.diff(self.times("o.mp4")),
                                           np.diff(self.times(source)), atol=0.004)

    def test_the_last_frames_are_shown_when_the_rate_has_fallen(self):
        self.ffmpeg(*"-f lavfi -i testsrc2=s=320x180:r=25:d=1 -vf select='lt(n,8)+not(mod(n,4))' "
                    "-vsync vfr -preset ultrafast a.mp4".split())
        for words in ("reframe", "shrink", "shrink --codec h265"):
            self.run_tool(*words.split(), "a.mp4", "-fo", "o.mp4")
            np.testing.assert_allclose(self.times("o.mp4"), self.times("a.mp4"), atol=0.004)

    def test_gray_stays_gray_with_its_levels(self):
        for depth in ("gray", "gray16le"):
            self.ffmpeg(*f"-f lavfi -i testsrc2=s=320x180:d=0.2 -pix_fmt {depth} -c:v ffv1 "
                        "a.mkv".split())
            for words in ("shrink", "heatmap --opacity 0"):
                self.run_tool(*words.split(), "a.mkv", "-fo", "o.mp4")
                self.assertLess(np.abs(self.frames("o.mp4") - 1.0 * self.frames("a.mkv")).mean(), 4)

    def test_busy_trimmed_and_interlaced_video_keeps_every_frame(self):
        self.ffmpeg(*"-f lavfi -i testsrc2=s=320x180:r=25:d=4 -f lavfi -i sine=d=4 "
                    "-g 50 whole.mp4".split())
        self.ffmpeg(*"-ss 1.8 -i whole.mp4 -t 1.2 -c copy trimmed.mp4".split())
        for order in "01":
            self.ffmpeg(*f"-i whole.mp4 -t 1 -flags +ildct+ilme -top {order} "
                        f"fields{order}.mp4".split())
        for source, output in (("trimmed.mp4", "o.mp4"), ("trimmed.mp4", "o.webm"),
                               ("fields0.mp4", "o.mp4"), ("fields1.mp4", "o.mp4")):
            with self.subTest(source=source, output=output):
                self.run_tool("reframe", source, "-o", output, "-f")
                np.testing.assert_allclose(np.diff(self.times(output)), np.diff(self.times(source)),
                                           atol=0.004)

    def test_brief_many_channelled_and_broadcast_sound_is_kept(self):
        for source, options, channels in (("brief.mp4", "-af atrim=end=0.3", 1),
                                          ("camera.mov", "-ac 6 -c:a pcm_s24le", 6),
                                          ("loas.ts", "-c:a aac -mpegts_flags latm", 1)):
            self.flashes(source, *options.split())
            self.run_tool("reframe", source, "-o", "o.mp4", "-f")
            self.assertEqual([track["channels"] for track in self.streams("o.mp4", "a")],
                             [channels])

    def test_full_range_keeps_its_colours_and_a_new_shape_its_frames(self):
        self.ffmpeg(*"-f lavfi -i color=0x20c040:s=320x180:d=0.2 -vf scale=out_color_matrix=bt709:"
                    "out_range=pc,format=yuvj420p -colorspace bt709 -color_primaries bt709 "
                    "-color_trc bt709 full.mp4".split())
        self.run_tool("reframe", "full.mp4", "-o", "o.mp4")
        np.testing.assert_allclose(self.frames("o.mp4").mean((0, 1, 2)), (0x20, 0xC0, 0x40), atol=4)
        for name, size, start in (("wide.ts", "320x180", 0), ("narrow.ts", "240x180", 1)):
            self.ffmpeg(*f"-f lavfi -i testsrc2=s={size}:d=1 -c:v libx264 "
                        f"-output_ts_offset {start} {name}".split())
        self.succeed("sh", "-c", "cat wide.ts narrow.ts >both.ts")
        for command in ("reframe", "heatmap"):
            self.run_tool(command, "both.ts", "-o", "o.mp4", "-f")
            self.assertEqual(len(self.times("o.mp4")), 50)

    def test_what_would_come_out_wrong_is_refused(self):
        self.ffmpeg(*"-f lavfi -i testsrc2=s=320x180:d=1 -c:v libx264 -preset ultrafast "
                    "part.ts".split())
        (self.folder / "joined.ts").write_bytes((self.folder / "part.ts").read_bytes() * 2)
        self.refuse("clock steps back", "gst-saliency", "reframe", "joined.ts", "-o", "o.mp4")
        self.ffmpeg("-i", "part.ts", "-frames:v", "1", "cover.jpg")
        self.refuse("thumbnail", "gst-saliency", "reframe", "cover.jpg", "-o", "o.mp4")
        self.ffmpeg(*"-i cover.jpg -i part.ts -map 0 -map 1:v -c copy covered.mkv".split())
        self.refuse("single picture", "gst-saliency", "reframe", "covered.mkv", "-o", "o.mp4")
        self.refuse("16 or more", *"gst-saliency reframe part.ts -o o.mp4 --size 14x14".split())

    def test_the_title_is_kept_and_the_place_is_not(self):
        self.flashes("a.3gp", *"-c:v libx264 -c:a aac -metadata title=Holiday "
                     "-metadata location=+52.37+004.89/".split(), seconds=1)
        self.assertIn("52.3", str(self.probe("a.3gp", "-show_format")))
        self.run_tool("reframe", "a.3gp", "-o", "o.mp4")
        self.assertIn("Holiday", str(self.probe("o.mp4", "-show_format")))
        self.assertNotRegex((self.folder / "o.mp4").read_bytes(), rb"loci|\xa9xyz|GPS")

    def test_an_mp4_has_its_index_first(self):
        self.flashes("a.mkv", seconds=1)
        self.run_tool("reframe", "a.mkv", "-o", "o.mp4")
        written = (self.folder / "o.mp4").read_bytes()
        self.assertLess(written.index(b"moov"), written.index(b"mdat"))

    def test_turned_squeezed_interlaced_deep_and_hdr_video_looks_like_the_plain_one(self):
        self.ffmpeg(*"-f lavfi -i smptehdbars=s=320x180:r=25:d=0.4 -vf eq=saturation=0.6:"
                    "contrast=0.7,drawbox=x=200:y=40:w=40:h=40:c=0x806020:t=fill -crf 5 "
                    "plain.mp4".split())
        hdr = "-vf zscale=tin=709:pin=709:min=709:t={}:p=2020:m=2020_ncl:npl=203,format=yuv420p10le"
        for name, options in (
                ("stored", "-vf transpose=2"), ("squeezed", "-vf scale=240:180,setsar=4/3"),
                ("interlaced", "-flags +ildct+ilme -top 1"), ("deep", "-pix_fmt yuv422p10le"),
                ("pq", hdr.format("smpte2084")), ("hlg", hdr.format("arib-std-b67"))):
            self.ffmpeg("-i", "plain.mp4", *options.split(), "-crf", "5", f"{name}.mp4")
        self.tag_rotation("stored.mp4", 270, "turned.mp4")
        (self.folder / "stored.mp4").unlink()
        sources = self.listing()
        for command, options in (("reframe", "--size=180x320 --layout=fit"),
                                 ("heatmap", "--opacity=0")):
            self.run_tool(command, *sources, "-o", command, *options.split())
            plain = self.frames(f"{command}/plain.mp4").astype(float)
            for source in sources:
                with self.subTest(command=command, source=source):
                    video, = self.streams(f"{command}/{source}", "v")
                    self.assertEqual(
                        (video["pix_fmt"], video["sample_aspect_ratio"], video["field_order"]),
                        ("yuv420p", "1:1", "progressive"))
                    self.assertNotIn("side_data_list", video)
                    self.assertNotIn(video.get("color_transfer"), ("smpte2084", "arib-std-b67"))
                    frames = self.frames(f"{command}/{source}")
                    self.assertEqual(frames.shape, plain.shape)
                    self.assertLess(np.abs(frames - plain).mean(), 8)

    def test_names_stay_text_and_a_bad_file_does_not_stop_a_batch(self):
        names = ['a ! fakesink b="c" %d.mp4', "é\n'$(x)'.mkv", "-x.mp4"]
        for name in names:
            self.flashes(name, seconds=1)
        (self.folder / "cut.mkv").write_bytes((self.folder / names[1]).read_bytes()[:5000])
        (self.folder / "text.mp4").write_text("not a video")
        result = self.call("gst-saliency", "reframe", "-o", "out ! x", "--",
                           "cut.mkv", "text.mp4", "absent.mp4", *names)
        self.assertEqual(result.returncode, 1)
        for reason in ("cut.mkv: ", "text.mp4: this is not a video", "absent.mp4: No such file",
                       "3 of 6 videos"):
            self.assertIn(reason, result.stderr)
        self.assertEqual(sorted(path.name for path in (self.folder / "out ! x").iterdir()),
                         sorted(names))

    def test_nothing_is_replaced_unasked(self):
        self.flashes("a.mp4", seconds=1)
        (self.folder / "o.mp4").write_text("mine")
        for command in ("reframe", "heatmap"):
            self.refuse("--force", "gst-saliency", command, "a.mp4", "-o", "o.mp4")
            self.refuse("is an input", "gst-saliency", command, "a.mp4", "-o", ".", "-f")
            self.refuse(".mkv", "gst-saliency", command, "a.mp4", "-o", "o.xyz")
            self.refuse("need a folder", "gst-saliency", command, "a.mp4", "o.mp4", "-o", "p.mp4")
            self.refuse("no/o.mp4", "gst-saliency", command, "a.mp4", "-o", "no/o.mp4")
        self.assertEqual((self.folder / "o.mp4").read_text(), "mine")

    def test_a_full_disk_leaves_the_old_file_and_nothing_else(self):
        self.flashes("a.mp4")
        for output in ("o.mp4", "o.mkv"):
            (self.folder / output).write_text("mine")
            before = self.listing()
            self.refuse("a.mp4: ", "gst-saliency", "reframe", "a.mp4", "-o", output, "-f",
                        preexec_fn=cap_file_size)
            self.assertEqual(self.listing(), before)
            self.assertEqual((self.folder / output).read_text(), "mine")

    def test_ctrl_c_leaves_nothing_after_showing_the_time_left(self):
        self.flashes("a.mp4", "-preset", "ultrafast", seconds=20)
        for number in (signal.SIGINT, signal.SIGTERM):
            with subprocess.Popen("gst-saliency reframe a.mp4 -o o.mp4 --size 2160x3840".split(),
                                  cwd=self.folder, stderr=subprocess.PIPE, text=True) as process:
                line = next(line for line in process.stderr if line.startswith("Writing"))
                self.assertRegex(line, r"o.mp4: \d+%, \d+:\d\d left")
                process.send_signal(number)
                self.assertEqual(process.wait(100), -number)
            self.assertEqual(self.listing(), ["a.mp4"])
