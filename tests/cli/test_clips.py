import json

import cv2
import numpy as np
from support import ROOT, Case

# A model that is never trained again, since the tolerances here depend on it.
MODEL = ROOT / "tests/data/format-1/fast.safetensors"
EVAL = ("gst-saliency", "eval", "--json", "-m", MODEL, "--data", "set")
EVERY_FRAME = "-vf setpts=N/30/TB -r 30"  # One after another, whatever their timestamps.


class Clips(Case):
    """Each form of one clip scores as the plain one does, or is refused."""

    def setUp(self):
        super().setUp()
        self.make_clips("set")
        self.clip = self.folder / "set/videos/square.mp4"
        self.expected = self.nss()
        self.clip.rename(self.folder / "plain.mp4")

    def nss(self):
        return json.loads(self.succeed(*EVAL).stdout)["nss"]

    def convert(self, options, source="plain.mp4", target=None):
        self.succeed("ffmpeg", "-y", "-i", source, *options.split(), target or self.clip)
        return (self.folder / (target or self.clip)).read_bytes()

    def trim(self, source, seconds, options=""):
        self.succeed(*f"ffmpeg -y -ss {seconds} -i {source} -c copy {options}".split(), self.clip)

    def assert_scores_as_converted(self, options, tolerance=0):
        nss = self.nss()
        self.convert(f"{options} -qp 0", self.clip.rename(self.folder / "uneven"))
        self.assertAlmostEqual(nss, self.nss(), delta=tolerance * nss)

    def test_containers(self):
        for container in ("matroska", "mpegts", "flv", "h264", "avi"):
            self.convert(f"-c copy -f {container}")
            self.assertAlmostEqual(self.nss(), self.expected, 9, container)
        self.succeed("sh", "-c", 'ffmpeg -i plain.mp4 -c copy -f matroska - >"$0"', self.clip)
        self.assertEqual(self.nss(), self.expected)

    def test_a_clip_may_start_after_zero(self):
        for container in ("matroska", "flv", "mp4"):
            self.convert(f"-c copy -output_ts_offset 3 -f {container}")
            self.assertEqual(self.nss(), self.expected, container)
        whole = self.convert("-g 1 -output_ts_offset 3 -f matroska")
        self.clip.write_bytes(whole[:len(whole) // 2])
        self.refuse("square.mp4: the video is cut short", *EVAL)

    def test_an_edit_list_may_hide_the_only_key_frame(self):
        self.trim("plain.mp4", 0.2)
        self.assert_scores_as_converted(EVERY_FRAME)

    def test_an_open_gop_may_be_cut(self):
        self.convert("-x264-params open-gop=1:keyint=16:min-keyint=16:scenecut=0:b-adapt=0",
                     target="open.mp4")
        # The lost leading pictures count towards the length, so the gaze stops before the end.
        self.write_table("set", [("square", 100 + x, 65, 0, 1100) for x in range(6)],
                         "video,x,y,start_ms,duration_ms")
        version = self.succeed("gst-launch-1.0", "--version").stdout
        for options in ("-f mp4", "-f matroska", "-f matroska -avoid_negative_ts make_zero"):
            with self.subTest(options):
                self.trim("open.mp4", 0.6, options)
                predict = ("gst-saliency", "predict", self.clip, "--format=npy", "-fo", "maps")
                if "GStreamer 1.22" not in version and self.call(*EVAL).returncode != 0:
                    self.refuse("cut within an open GOP", *EVAL)
                    self.refuse("cut within an open GOP", *predict)
                    continue
                self.succeed(*predict)
                self.assertGreater(len(np.load(self.folder / "maps/square.npy")), 40)
                self.assert_scores_as_converted(EVERY_FRAME)

    def test_b_frames_in_avi(self):
        for codec in ("mpeg4", "mpeg2video", "libxvid", "libx264"):
            with self.subTest(codec):
                self.convert(f"-c:v {codec} -q 2 -bf 2 -f avi")
                self.assert_scores_as_converted(EVERY_FRAME)

    def test_frames_left_out_of_an_avi_keep_their_time(self):
        self.convert("-vf select=not(between(n\\,20\\,29)) -vsync vfr -c:v mpeg4 -q 2 -f avi")
        self.assert_scores_as_converted("-vf fps=30")

    def test_a_whole_ivf(self):
        self.convert("-c:v libvpx -deadline realtime -f ivf")
        self.assert_scores_as_converted(EVERY_FRAME)

    def test_raw_rows_without_padding(self):
        self.convert("-vf crop=318:180:0:0 -c:v rawvideo -f avi")
        self.assert_scores_as_converted(EVERY_FRAME)

    def test_the_first_video_track_is_read_as_playbin_does(self):
        self.convert("-f lavfi -i color=d=2 -map 0:v -map 1:v -c:v:0 copy -disposition:v:0 0 "
                     "-disposition:v:1 default -f matroska")
        self.assertEqual(self.nss(), self.expected)

    def test_what_gstreamer_cannot_read_is_refused_with_the_cause(self):
        for container in ("nut", "gif", "apng", "mjpeg"):
            self.convert(f"-frames:v 5 -f {container}")
            # Newer versions do not know NUT at all.
            self.assertRegex(self.refuse("not a video that can be read", *EVAL).stderr,
                             container.upper() + "|No valid frames" * (container == "nut"))

    def test_video_that_is_a_small_part_of_its_file(self):
        for options in ("-f lavfi -i sine=d=11:r=8000 -c:v copy", "-c copy -output_ts_offset 10"):
            self.convert(options)
            self.assertAlmostEqual(self.nss(), self.expected, 9, options)

    def test_what_only_some_versions_of_gstreamer_read(self):
        for options, cause in (("-vf crop=318:180:0:0 -f yuv4mpegpipe", "Y4M"),
                               ("-pix_fmt yuv420p10 -strict -1 -f yuv4mpegpipe", "Y4M"),
                               ("-pix_fmt gray -f yuv4mpegpipe", "Y4M")):
            with self.subTest(options):
                self.convert(options)
                result = self.call(*EVAL)
                if result.returncode == 0:
                    self.assertAlmostEqual(json.loads(result.stdout)["nss"], self.expected,
                                           delta=0.1 * self.expected)
                else:
                    self.assertRegex(result.stderr, f"not a video that can be read: .*{cause}")

    def test_rotation_tags(self):
        for stored, angle in (("transpose=clock", 90), ("transpose=cclock", 270),
                              ("hflip,vflip", 180)):
            self.convert(f"-vf {stored} -qp 0", target="turned.mp4")
            self.tag_rotation("turned.mp4", angle, self.clip)
            self.assertAlmostEqual(self.nss(), self.expected, delta=0.01, msg=angle)

    def test_a_variable_frame_rate(self):
        self.convert("-vf select=gt(n\\,40)+not(mod(n\\,2)) -vsync vfr -qp 0")
        self.assert_scores_as_converted("-vf fps=30")

    def test_a_few_late_frames_or_a_long_still_do_not_set_the_rate(self):
        for delay in ("750*not(mod(N+1\\,17))", "N*7*mod(N\\,2)+900000*eq(N\\,59)"):
            self.convert(f"-vf settb=1/90000,setpts=PTS+{delay} -vsync passthrough -qp 0 "
                         "-enc_time_base 1/90000")
            self.assert_scores_as_converted("-vf fps=30")

    def test_a_capture_may_stop_anywhere(self):
        whole = self.convert("-c:v mpeg2video -q 2 -bf 2 -f mpegts")
        for lost in range(1000, 6000, 1000):
            self.clip.write_bytes(whole[:-lost])
            self.assertEqual(self.succeed(*EVAL).stderr.count("\n"), 1)

    def test_joined_streams_of_one_size_or_two(self):
        for size in ("320:180", "640:360"):
            self.clip.write_bytes(
                self.convert("-vf trim=end_frame=30 -f mpegts") +
                self.convert(f"-vf trim=start_frame=30,setpts=PTS-STARTPTS,scale={size} -r 30 "
                             "-f mpegts"))
            self.assert_scores_as_converted("-vf scale=320:180", 0.02)

    def test_colour_follows_the_tags_or_else_the_size(self):
        cv2.imwrite(str(self.folder / "red.png"), np.full((180, 320, 3), (30, 30, 230), np.uint8))
        for options in ("320:180:out_color_matrix=bt601",
                        "1280:720:out_color_matrix=bt709",
                        "320:180:out_color_matrix=bt709 -colorspace bt709",
                        "320:180:out_range=full -color_range pc"):
            self.convert(f"-vf loop=29:1,scale={options} -pix_fmt yuv420p -c:v ffv1 -f matroska",
                         "red.png")
            self.succeed(*EVAL, "--contact-sheet", "sheet.png", "--force")
            sheet = cv2.imread(str(self.folder / "sheet.png")).astype(int)
            self.assertGreater(np.mean(abs(sheet - (30, 30, 230)).max(2) <= 4), 0.1, options)

    def test_a_cut_off_or_damaged_clip_is_refused(self):
        for options in ("-movflags faststart", "-f matroska", "-f avi",
                        "-c:v libvpx -deadline realtime -f ivf"):
            whole = self.convert(f"-g 1 {options}")
            self.clip.write_bytes(whole[:len(whole) * 6 // 10])
            self.refuse("square.mp4: the video is cut short", *EVAL)
        whole = self.convert("-g 1")
        third = len(whole) // 3
        self.clip.write_bytes(whole[:third] + bytes(third // 2) + whole[third + third // 2:])
        self.refuse("square.mp4: the video is damaged after", *EVAL)

    def test_damage_at_the_start_is_no_ragged_start(self):
        whole = self.convert("-c copy")
        self.clip.write_bytes(whole[:2000] + b"\xff" * 16 + whole[2016:])
        self.refuse("square.mp4: the video is damaged after 0.0 s", *EVAL)

    def test_a_few_damaged_bytes_are_refused(self):
        damaged = bytearray(self.convert("-g 1"))
        damaged[len(damaged) // 3:len(damaged) // 3 + 16] = b"\xff" * 16
        self.clip.write_bytes(damaged)
        self.refuse("square.mp4: the video is damaged after", *EVAL)

    def test_sound_may_come_first_and_last_longer(self):
        for container, seconds in (("mp4", 9), ("matroska", 600)):
            self.convert(f"-f lavfi -i sine=d={seconds} -map 1:a -map 0:v -c:v copy "
                         f"-c:a alac -f {container}")
            self.assertEqual(self.nss(), self.expected, container)

    def test_what_is_no_video_is_refused(self):
        self.convert("-f lavfi -i sine=d=1 -map 1:a -f matroska")
        self.refuse("square.mp4: this is not a video", *EVAL)
        self.convert("-c copy -f mpegts", target="part.ts")
        for text in ("", "some text\n", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n"
                     f"file://{self.folder}/part.ts\n#EXT-X-ENDLIST\n"):
            self.clip.write_text(text)
            self.refuse("square.mp4: this is not a video", *EVAL)

    def test_the_tool_sees_what_the_elements_see(self):
        # HDR, with pixels that are not square, stored on its side.
        self.convert("-vf transpose=clock,scale=180:160,setsar=1/2 -pix_fmt yuv420p10 -qp 0 "
                     "-color_trc arib-std-b67 -colorspace bt2020nc -color_primaries bt2020",
                     target="turned.mp4")
        self.tag_rotation("turned.mp4", 90, self.clip)
        self.write_table("set", [("square", 37, 65, 400, 30)] * 5, "video,x,y,start_ms,duration_ms")
        self.succeed(*f"gst-launch-1.0 filesrc location={self.clip} ! decodebin ! lcksvdsaliency "
                     f"model={MODEL} output=map ! "
                     "video/x-raw,format=GRAY16_LE,width=270,height=480 ! "
                     "filesink location=maps".split())
        seen = np.rot90(np.fromfile(self.folder / "maps", "<u2").reshape(-1, 480, 270)[12])
        self.assertAlmostEqual(self.nss(), (seen[98, 112] - seen.mean()) / seen.std(), delta=0.02)

    def test_gaze_on_another_clock_is_refused(self):
        self.convert("-c copy")
        self.write_table("set", [("square", 5, 5, 734000, 100)], "video,x,y,start_ms,duration_ms")
        self.refuse("start_ms counts from", *EVAL)
