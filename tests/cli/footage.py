"""Videos for the tests of the file commands, and ways to look into what those write."""
import json
import subprocess

import numpy as np
from support import Case

# A flash of the whole picture and a beep, together, each second from half a second on.
FLASHES = ("color=0x405060:s=320x180:r=25:d={0},drawbox=x=200:y=60:w=40:h=40:c=red:t=fill,"
           "drawbox=c=white:t=fill:enable='between(mod(t,1),0.47,0.51)'")
BEEPS = "aevalsrc='sin(2*PI*1000*t)*between(mod(t,1),0.48,0.58)':s=48000:d={0}"


class VideoCase(Case):
    def ffmpeg(self, *words):
        self.succeed("ffmpeg", "-v", "error", "-y", *words)

    def flashes(self, name, *options, seconds=3):
        self.ffmpeg("-f", "lavfi", "-i", FLASHES.format(seconds), "-f", "lavfi",
                    "-i", BEEPS.format(seconds), *options, f"file:{name}")

    def run_tool(self, command, *words):
        return self.succeed("gst-saliency", command, "--speed-preset=superfast", *words)

    def probe(self, name, *options):
        return json.loads(self.succeed("ffprobe", "-v", "error", "-of", "json", *options,
                                       f"file:{name}").stdout)

    def streams(self, name, kind):
        return self.probe(name, "-show_streams", "-select_streams", kind)["streams"]

    def times(self, name, kind="v:0"):
        frames = self.probe(name, "-select_streams", kind, "-show_entries",
                            "frame=best_effort_timestamp_time")["frames"]
        return np.array([float(frame.get("best_effort_timestamp_time", "nan")) for frame in frames])

    def decoded(self, name, *options):
        return subprocess.run(["ffmpeg", "-v", "error", "-i", f"file:{name}", *options, "-"],
                              cwd=self.folder, capture_output=True, check=True).stdout

    def frames(self, name):
        """As stored, in RGB."""
        video, = self.streams(name, "v")
        data = self.decoded(name, "-vsync", "passthrough", "-pix_fmt", "rgb24", "-f", "rawvideo")
        return np.frombuffer(data, np.uint8).reshape(-1, video["height"], video["width"], 3)

    def sound_delay(self, name, track=0):
        """Seconds from the last flash to the last beep."""
        flash = self.times(name)[self.frames(name).mean((1, 2, 3)) > 200][-1]
        data = self.decoded(name, "-map", f"0:a:{track}", "-ac", "1", "-ar", "8000", "-f", "f32le")
        loud = np.flatnonzero(np.abs(np.frombuffer(data, np.float32)) > 0.3) / 8000
        return self.times(name, f"a:{track}")[0] + loud[loud > loud[-1] - 0.3][0] - flash

    def listing(self):
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*"))
