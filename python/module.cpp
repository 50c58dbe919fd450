// SPDX-License-Identifier: LGPL-2.1-or-later

// gst_saliency._core: the public API of the library, for Python. _core.pyi gives the types.
#include <unistd.h>

#include <mutex>

#include "conversions.h"

namespace saliency::python {
namespace {

using namespace py::literals;

// In full, since a file named "default" would take the place of the short name.
constexpr const char* kDefaultModel = "lcksvd/default";

// As py::gil_scoped_release, which would abort the process if it ends while a daemon thread works.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      // Python is ending this thread by unwinding it. From 3.14 on, it too waits for the end.
      while (true) pause();
    }
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

template <typename Work>
auto without_gil(const Work& work) {
  const ReleasedGil released;
  return work();
}

// The library's classes are for one thread at a time, which the GIL no longer sees to.
template <typename Object>
class Guarded {
 public:
  explicit Guarded(Object object) : object_(std::move(object)) {}

  template <typename Work>
  auto use(const Work& work) {
    return without_gil([&] {
      const std::lock_guard lock(mutex_);
      return work(object_);
    });
  }

 private:
  std::mutex mutex_;  // Guards object_. It is never taken with the GIL held.
  Object object_;
};

// Python's Model. Two are equal if they share the library's.
struct SharedModel {
  std::shared_ptr<const Model> model;
};

std::shared_ptr<const Model> model_of(const py::object& source) {
  if (py::isinstance<SharedModel>(source)) return source.cast<const SharedModel&>().model;
  if (py::isinstance<py::bytes>(source)) {
    const auto bytes = std::as_bytes(std::span(source.cast<std::string_view>()));
    return without_gil([&] { return load_model(bytes); });
  }
  if (!py::isinstance<py::str>(source) && !py::hasattr(source, "__fspath__"))
    throw py::type_error("a model is a name, a path, bytes or a Model, not " + type_name(source));
  // A Path is always a file, but would lose the "./" that says so.
  const py::module_ os = py::module_::import("os");
  const py::object name =
      py::isinstance<py::str>(source) ? source : os.attr("path").attr("abspath")(source);
  const auto encoded = os.attr("fsencode")(name).cast<std::string>();
  return without_gil([&] { return load_model(encoded); });
}

void bind_model(py::module_& module) {
  py::class_<SharedModel>(module, "Model", py::is_final(),
                          "A trained model, from load_model(). Threads may share it.")
      .def(
          "__eq__",
          [](const SharedModel& one, const SharedModel& other) { return one.model == other.model; },
          py::is_operator())
      .def("__hash__",
           [](const SharedModel& self) { return std::hash<decltype(self.model)>()(self.model); });
  module.def(
      "load_model", [](const py::object& source) { return SharedModel{model_of(source)}; },
      "source"_a = kDefaultModel,
      R"(Loads a built-in model, a model file, or the bytes of one.

The built-in ones are "default", "fast", "paper", "manifold/default", "manifold/paper", and "large"
once it has been downloaded.)");
}

void bind_map(py::module_& module) {
  const auto plane = [](std::vector<float> (Map::*cells)() const) {
    return [cells](const Map& map) { return array_of((map.*cells)(), map.size()); };
  };
  py::class_<Map>(module, "Map", py::is_final(),
                  "An attention map: a density on a coarse grid of cells. It never changes.")
      .def(py::init(
               [](const py::object& values, const py::object& area, double time, uint32_t shot) {
                 const Floats density = density_of(values);
                 return Map(size_of(density), values_of(density), area_of(area), time, shot);
               }),
           "values"_a, py::kw_only(), "area"_a = py::make_tuple(0, 0, 1, 1), "time"_a = 0.0,
           "shot"_a = 0,
           "A map from elsewhere. `values` is (height, width), not negative, at any scale.")
      .def_property_readonly("values", plane(&Map::values),
                             "The cells, as (height, width), with a mean of 1.")
      .def_property_readonly("faces", plane(&Map::faces),
                             "The chance that each cell lies on a face, or None if not known.")
      .def_property_readonly("text", plane(&Map::text),
                             "The chance that each cell lies on text, or None if not known.")
      .def_property_readonly(
          "area", [](const Map& map) { return record(map.area()); },
          "Where the cells lie in the picture. Black bars are outside it.")
      .def_property_readonly("time", &Map::time,
                             "In seconds, on the analyser's own clock, which never goes back.")
      .def_property_readonly("shot", &Map::shot, "Changes at each cut, reset and still picture.")
      .def(
          "sample",
          [](const Map& map, int width, int height) {
            // A size that the library will refuse takes no memory.
            const auto side = [](int pixels) {
              return pixels > kMaxFrameSide ? 0 : std::max(pixels, 0);
            };
            Floats density = aligned_array({side(width), side(height)});
            const std::span values(density.mutable_data(), density.size());
            without_gil([&] { map.sample({width, height}, values); });
            return density;
          },
          "width"_a, "height"_a, "The density over the whole picture, as (height, width).")
      .def("__repr__", [](const Map& map) {
        return fmt::format("<Map of {}x{} cells at {:.3f} s, shot {}>", map.size().width,
                           map.size().height, map.time(), map.shot());
      });
}

void bind_analyser(py::module_& module) {
  using Self = Guarded<Analyser>;
  const AnalyserOptions usual;
  py::class_<Self>(module, "Analyser", py::is_final(),
                   "Turns one video's frames into maps, with motion, smoothing and cuts.")
      .def(py::init([](const py::object& model, double center_bias, double smoothing,
                       double region_boost, int threads) {
             return std::make_unique<Self>(
                 Analyser(model_of(model), {center_bias, smoothing, region_boost, threads}));
           }),
           "model"_a = kDefaultModel, py::kw_only(), "center_bias"_a = usual.center_bias,
           "smoothing"_a = usual.smoothing, "region_boost"_a = usual.region_boost,
           "threads"_a = usual.threads,
           R"(`model` is a Model, or what load_model() takes.

`center_bias`, from 0 to 4, is the power of the model's liking for the middle. `smoothing` is the
seconds over which maps are averaged. `region_boost`, from 0 to 1, is the share of attention that
goes to the regions given with a frame. `threads` work on one frame; 0 takes every processor.)")
      .def(
          "analyse",
          [](Self& self, const py::object& picture, std::optional<double> time, bool bgr,
             const py::object& regions) {
            const py::object pixels = from_pictures("pixels_of")(picture, bgr);
            const Frame frame = frame_of(pixels);
            const std::vector<Area> areas = areas_of(regions, "regions");
            return self.use(
                [&](Analyser& analyser) { return analyser.analyse(frame, time, areas); });
          },
          "frame"_a, "time"_a = py::none(), py::kw_only(), "bgr"_a = false,
          "regions"_a = py::tuple(),
          R"(The Map of a frame, which is a picture as predict() takes it.

`time` is in seconds; a frame without one is a still picture. `regions` are what other detectors
have found, as rows of (left, top, right, bottom) in fractions of the frame. They get the share
`region_boost` of the attention, so set that too.)")
      .def(
          "reset", [](Self& self) { self.use([](Analyser& analyser) { analyser.reset(); }); },
          "Forgets the frames before, as after a seek.");
}

void bind_regions(py::module_& module) {
  struct Finder {
    RegionFinder finder;
    RegionOptions options;
  };
  using Self = Guarded<Finder>;
  const RegionOptions usual;
  py::class_<Self>(module, "RegionFinder", py::is_final(),
                   "Splits maps into regions, greatest share first. A flat map has none.")
      .def(py::init([](int most, double threshold, double least_share) {
             return std::make_unique<Self>(Finder{{}, {most, threshold, least_share}});
           }),
           py::kw_only(), "most"_a = usual.most, "threshold"_a = usual.threshold,
           "least_share"_a = usual.least_share,
           R"(Finds up to `most` regions, each with at least `least_share` of the attention.

A region's box holds the cells above `threshold` times its peak.)")
      .def(
          "find",
          [](Self& self, const py::object& given) {
            const Map map = map_of(given);
            return records(self.use([&](Finder& it) { return it.finder.find(map, it.options); }));
          },
          "map"_a, "The regions of one Map or density on its own.")
      .def(
          "track",
          [](Self& self, const py::object& given) {
            const Map map = timed_map_of(given);
            return records(self.use([&](Finder& it) { return it.finder.track(map, it.options); }));
          },
          "map"_a, "The regions of a video's next Map. Each keeps its id, but never past a cut.");
}

void bind_cropper(py::module_& module) {
  using Self = Guarded<Cropper>;
  const CropOptions usual;
  py::class_<Self>(module, "Cropper", py::is_final(),
                   R"(Places the largest window of a shape as a camera operator would.

Each frame is observed and later placed, in the same order. To look ahead, observe several frames
before you place the first.)")
      .def(py::init([](int width, int height, double aspect, double max_speed,
                       double max_acceleration, double steadiness) {
             return std::make_unique<Self>(Cropper({.size = {width, height}}, aspect,
                                                   {max_speed, max_acceleration, steadiness}));
           }),
           "width"_a, "height"_a, "aspect"_a = 9.0 / 16, py::kw_only(),
           "max_speed"_a = usual.max_speed, "max_acceleration"_a = usual.max_acceleration,
           "steadiness"_a = usual.steadiness,
           R"(For frames of this size, and a window whose width over its height is `aspect`.

`max_speed` is in frame widths a second, and `max_acceleration` in those each second. More
`steadiness` holds the window still for longer.)")
      .def(
          "observe",
          [](Self& self, const py::object& given, const py::object& faces) {
            const Map map = map_of(given);
            const std::vector<Area> areas = areas_of(faces, "faces");
            self.use([&](Cropper& cropper) { cropper.observe(map, areas); });
          },
          "map"_a, "faces"_a = py::tuple(),
          R"(Takes the next frame's Map, or the density of a still picture.

The window is composed around `faces`, rows of (left, top, right, bottom) in fractions of the frame,
or without any around those that the Map knows of.)")
      .def(
          "place",
          [](Self& self) {
            return record(self.use([](Cropper& cropper) { return cropper.place(); }));
          },
          "The window of the oldest frame that has not been placed, as a Rect.");
}

void bind_offsets(py::module_& module) {
  struct Grid {
    QuantiserOffsets offsets;
    Size blocks;
  };
  using Self = Guarded<Grid>;
  py::class_<Self>(module, "QuantiserOffsets", py::is_final(),
                   "Turns a video's maps into offsets of an H.264 or HEVC quantiser.")
      .def(py::init([](int width, int height, double strength) {
             const auto blocks = [](int side) { return (side - 1) / QuantiserOffsets::kBlock + 1; };
             return std::make_unique<Self>(Grid{QuantiserOffsets({width, height}, strength),
                                                {blocks(width), blocks(height)}});
           }),
           "width"_a, "height"_a, "strength"_a = 1.0,
           "For frames of this size. `strength`, from 0 to 3, scales the offsets.")
      .def(
          "next",
          [](Self& self, const py::object& given) {
            const Map map = timed_map_of(given);
            const auto [offsets, blocks] = self.use(
                [&](Grid& grid) { return std::pair(grid.offsets.next(map), grid.blocks); });
            return array_of(offsets, blocks);
          },
          "map"_a, "One offset for each block of 16x16 pixels: about 0 where people look.");
}

py::object overlay(const py::object& picture, const py::object& given, std::string_view mode,
                   double opacity, std::string_view colormap, bool bgr) {
  const OverlayOptions options{choice<OverlayMode>("mode", mode, kOverlayModeNames), opacity,
                               choice<Colormap>("colormap", colormap, kColormapNames)};
  const py::tuple canvas = from_pictures("canvas_of")(picture, bgr);
  const Map map = map_of(given);
  const MutableFrame frame = frame_of(canvas[1]);
  without_gil([&] {
    thread_local Overlay painter;  // Keeps its filters for the next frame.
    painter.draw(map, frame, options);
  });
  return canvas[0];
}

py::object scores(const py::object& given, const py::object& fixations, const py::object& others,
                  std::optional<double> degree) {
  const Floats density = density_of(given);
  const Size size = size_of(density);
  const std::vector<Point> points = points_of(fixations, "fixations", size);
  const std::vector<Point> elsewhere =
      others.is_none() ? std::vector<Point>() : points_of(others, "others", size);
  const std::span<const float> values = values_of(density);
  const auto [auc, sauc, nss, cc, sim, kl] =
      without_gil([&] { return score(size, values, points, elsewhere, degree); });
  return record("Scores", auc, sauc, nss, cc, sim, kl);
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.attr("__version__") = SALIENCY_VERSION;
  py::register_local_exception<Error>(module, "Error", PyExc_ValueError).doc() =
      "A fault in the input. The text names the cause.";
  bind_model(module);
  bind_map(module);
  bind_analyser(module);
  bind_regions(module);
  bind_cropper(module);
  bind_offsets(module);
  module.def("overlay", overlay, "picture"_a, "map"_a, py::kw_only(), "mode"_a = "heatmap",
             "opacity"_a = OverlayOptions().opacity, "colormap"_a = "inferno", "bgr"_a = false,
             R"(A copy of the picture, as an array, with a Map or a density drawn on it.

A gray picture stays gray. `mode` is "heatmap", "spotlight", "contour" or "regions". `colormap` is
"inferno", "magma", "plasma", "viridis" or "cividis".)");
  module.def("score", scores, "density"_a, "fixations"_a, py::kw_only(), "others"_a = py::none(),
             "degree"_a = py::none(),
             R"(How well a density predicts fixations, which are rows of its pixels (x, y).

Fixations that are NaN or off the picture are left out. `others` are those on other pictures, scaled
to this one; without them `sauc` is NaN. `degree` is the pixels in a degree of visual angle, by
default a thirtieth of the longer side.)");
  module.def("_pixels", [](const py::object& area, int width, int height) {
    return record(area_of(area).pixels({width, height}));
  });
  for (const char* name :
       {"Analyser", "Cropper", "Error", "Map", "Model", "QuantiserOffsets", "RegionFinder"})
    module.attr(name).attr("__module__") = "gst_saliency";
}

}  // namespace saliency::python
