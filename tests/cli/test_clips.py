import json

import cv2
import numpy as np
from support import Case

EVAL = ("gst-saliency", "eval", "--json", "-m", "lcksvd/fast", "--data", "set")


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

    def assert_scores_as_converted(self, options, tolerance=0):
        nss = self.nss()
        self.convert(f"{options} -qp 0", self.clip.rename(self.folder / "uneven"))
        self.assertAlmostEqual(nss, self.nss(), delta=tolerance * nss)

    def test_containers(self):
        for container in ("matroska", "mpegts", "flv", "h264", "avi"):
            self.convert(f"-c copy -f {container}")
            self.assertEqual(self.nss(), self.expected, container)
        self.succeed("sh", "-c", 'ffmpeg -i plain.mp4 -c copy -f matroska - >"$0"', self.clip)
        self.assertEqual(self.nss(), self.expected)

    def test_rotation_tags(self):
        for stored, angle in (("transpose=clock", 90), ("transpose=cclock", 270),
                              ("hflip,vflip", 180)):
            self.convert(f"-vf {stored} -qp 0", target="turned.mp4")
            self.convert(f"-c copy -metadata:s:v rotate={angle}", "turned.mp4")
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

    def test_joined_streams_of_two_sizes(self):
        self.clip.write_bytes(
            self.convert("-vf trim=end_frame=30 -qp 0 -f mpegts") +
            self.convert("-vf trim=start_frame=30,setpts=PTS-STARTPTS,scale=640:360 -qp 0 "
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
        for options in ("-movflags faststart", "-f matroska", "-f avi"):
            whole = self.convert(f"-g 1 {options}")
            self.clip.write_bytes(whole[:len(whole) * 6 // 10])
            self.refuse("square.mp4: the video is cut short", *EVAL)
        whole = self.convert("-g 1")
        third = len(whole) // 3
        self.clip.write_bytes(whole[:third] + bytes(third // 2) + whole[third + third // 2:])
        self.refuse("square.mp4: the video is damaged after", *EVAL)

    def test_a_few_damaged_bytes_are_refused(self):
        damaged = bytearray(self.convert("-g 1"))
        damaged[len(damaged) // 3:len(damaged) // 3 + 16] = b"\xff" * 16
        self.clip.write_bytes(damaged)
        self.refuse("square.mp4: the video is damaged after", *EVAL)

    def test_sound_may_come_first_and_last_longer(self):
        for container in ("mp4", "matroska"):
            self.convert(f"-f lavfi -i sine=d=4 -map 1:a -map 0:v -c:v copy -f {container}")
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
        self.convert("-c copy -metadata:s:v rotate=90", "turned.mp4")
        self.write_table("set", [("square", 37, 65, 400, 30)] * 5, "video,x,y,start_ms,duration_ms")
        self.succeed(*f"gst-launch-1.0 filesrc location={self.clip} ! decodebin ! lcksvdsaliency "
                     "model=fast output=map ! video/x-raw,format=GRAY16_LE,width=270,height=480 ! "
                     "filesink location=maps".split())
        seen = np.rot90(np.fromfile(self.folder / "maps", "<u2").reshape(-1, 480, 270)[12])
        self.assertAlmostEqual(self.nss(), (seen[98, 112] - seen.mean()) / seen.std(), delta=0.02)

    def test_gaze_on_another_clock_is_refused(self):
        self.convert("-c copy")
        self.write_table("set", [("square", 5, 5, 734000, 100)], "video,x,y,start_ms,duration_ms")
        self.refuse("start_ms counts from", *EVAL)
