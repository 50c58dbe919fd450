"""The source's folders, and what the built files show of themselves."""
import graphlib
import re
from collections import defaultdict

from support import BUILD, ROOT, Case

INCLUDE_ROOTS = [ROOT / name for name in ("lib/include", "lib", "plugins", "")]
PUBLIC_NAMES = ("Analyser Cropper Error Frame FrameLayout Map MutableFrame Orientation Overlay "
                "PixelFormat QuantiserOffsets RegionFinder copy_window load_model score").split()


def sources(*folders):
    return [path for folder in folders for path in (ROOT / folder).rglob("*")
            if path.suffix in (".h", ".cpp")]


def folder_graph():
    """For each folder, the others from which it includes a file."""
    uses = defaultdict(set)
    for path in sources("lib", "media", "plugins", "trainer", "tools"):
        for name in re.findall(r'#include "(.*)"', path.read_text()):
            found = next(root / name for root in [*INCLUDE_ROOTS, path.parent]
                         if (root / name).exists())
            if found.parent != path.parent:
                uses[str(path.parent.relative_to(ROOT))].add(str(found.parent.relative_to(ROOT)))
    return uses


class Layout(Case):
    def test_no_folders_include_each_other(self):
        order = list(graphlib.TopologicalSorter(folder_graph()).static_order())
        self.assertLess(order.index("lib/model"), order.index("lib/lcksvd"))

    def test_includes_point_away_from_the_users(self):
        allowed = {"lib": ["lib"], "plugins": ["lib", "plugins"],
                   "media": ["lib", "plugins/video"], "trainer": ["lib", "media", "trainer"],
                   "tools": ["lib", "media", "plugins/video", "trainer"]}
        for folder, used in folder_graph().items():
            starts = tuple(allowed[folder.split("/")[0]])
            self.assertEqual([name for name in used if not name.startswith(starts)], [], folder)
        for path in sources("lib"):
            self.assertNotIn("#include <gst/", path.read_text(), path)

    def test_public_headers_are_few_and_need_only_the_standard_library(self):
        self.assertLess(len(sources("lib/include")), 12)
        for path in sources("lib/include"):
            for name in re.findall(r"#include (.*)", path.read_text()):
                self.assertRegex(name, r'^(<[a-z_]+>|"saliency/\w+\.h")$', path)

    def test_only_the_api_is_exported(self):
        listed = self.succeed("nm", "-DC", "--defined-only", BUILD / "lib/libsaliency-0.so").stdout
        names = {re.sub(r"^(\w+ for |typeinfo name for )?saliency::(\w+).*", r"\2", line[19:])
                 for line in listed.splitlines()}
        self.assertEqual(sorted(names), PUBLIC_NAMES)

    def test_the_tool_leaves_codecs_to_gstreamer_and_libvips(self):
        needed = self.succeed("readelf", "-d", BUILD / "tools/gst-saliency").stdout
        self.assertIn("libvips", needed)
        self.assertNotRegex(needed, "libav|libsw|libicu|imgcodecs|videoio")
