// SPDX-License-Identifier: LGPL-2.1-or-later

// Turns Python's values into the library's, and back. All of it needs the GIL.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>
#include <saliency.h>

#include <cmath>

namespace saliency::python {

namespace py = pybind11;

using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

inline py::object from_pictures(const char* name) {
  return py::module_::import("gst_saliency._pictures").attr(name);
}

/// One of the named tuples in _records.py.
template <typename... Fields>
py::object record(const char* name, const Fields&... fields) {
  return py::module_::import("gst_saliency._records").attr(name)(fields...);
}

inline py::object record(const Area& area) {
  return record("Area", area.left, area.top, area.right, area.bottom);
}

inline py::object record(const Rect& rect) {
  return record("Rect", rect.x, rect.y, rect.width, rect.height);
}

inline py::list records(const std::vector<Region>& regions) {
  py::list list;
  for (const auto& [id, area, focus, share, peak] : regions)
    list.append(record("Region", id, record(area), record("Point", focus.x, focus.y), share, peak));
  return list;
}

inline std::string type_name(py::handle value) {
  return py::str(py::type::of(value).attr("__name__"));
}

/// `value` as rows of `columns` numbers, or of any one length if that is 0. `form` describes them.
template <typename Array>
Array table_of(py::handle value, std::string_view name, int columns, std::string_view form) {
  const py::array given = py::array::ensure(value);
  if (!given || !std::string_view("biuf").contains(given.dtype().kind()))
    throw py::type_error(fmt::format("{} must be {}, not {}", name, form, type_name(value)));
  if (columns > 0 && given.size() == 0) return Array(std::array{0, columns});
  if (given.ndim() != 2 || (columns > 0 && given.shape(1) != columns)) {
    throw Error(fmt::format("{} must be {}, but the shape is ({})", name, form,
                            fmt::join(given.shape(), given.shape() + given.ndim(), ", ")));
  }
  return Array(given);
}

inline Floats density_of(py::handle value) {
  return table_of<Floats>(value, "the density", 0, "an array of (height, width)");
}

/// Sides that are too long for an int stay too long for the library.
inline Size size_of(const py::array& array) {
  const auto side = [&](int axis) {
    return int(std::min<py::ssize_t>(array.shape(axis), INT_MAX));
  };
  return {side(1), side(0)};
}

inline std::span<const float> values_of(const Floats& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

/// An array to be filled, which starts on a cache line since that is written more quickly.
inline Floats aligned_array(Size size) {
  constexpr size_t kCacheLine = 64;
  const size_t bytes = size.area() * sizeof(float);
  size_t room = bytes + kCacheLine;
  py::array_t<uint8_t> storage(static_cast<py::ssize_t>(room));
  void* start = storage.mutable_data();
  std::align(kCacheLine, bytes, start, room);
  return Floats({size.height, size.width}, static_cast<const float*>(start), storage);
}

/// None if there are no values.
inline py::object array_of(const std::vector<float>& values, Size size) {
  if (values.empty()) return py::none();
  return Floats({size.height, size.width}, values.data());
}

/// A Map, or an array that stands for that of a still picture.
inline Map map_of(py::handle value) {
  if (py::isinstance<Map>(value)) return value.cast<Map>();
  Floats density = density_of(value);
  // A picture may be larger than a map.
  const auto thinned = [&](int axis) {
    return py::slice(0, density.shape(axis), (density.shape(axis) - 1) / kMaxMapSide + 1);
  };
  density = Floats(density[py::make_tuple(thinned(0), thinned(1))]);
  // Each is a shot of its own. They count down, and so never meet an analyser's.
  static uint32_t shot = 0;
  return {size_of(density), values_of(density), {}, 0, --shot};
}

/// For the uses that follow a video.
inline Map timed_map_of(py::handle value) {
  if (py::isinstance<Map>(value)) return value.cast<Map>();
  throw py::type_error("this needs a Map, which has a time and a shot, not " + type_name(value));
}

inline std::vector<Area> areas_of(py::handle value, std::string_view name) {
  // A box may reach a little past the frame. One that reaches further was given in pixels.
  constexpr double kFurthest = 2;
  const auto boxes = table_of<Doubles>(value, name, 4, "rows of (left, top, right, bottom)");
  std::vector<Area> areas;
  for (py::ssize_t i = 0; i < boxes.shape(0); ++i) {
    const std::span box(boxes.data(i), 4);
    if (!std::ranges::all_of(box, [](double edge) { return std::abs(edge) <= kFurthest; })) {
      throw Error(fmt::format("{} must be in fractions of the picture, but one is ({})", name,
                              fmt::join(box, ", ")));
    }
    areas.push_back({box[0], box[1], box[2], box[3]});
  }
  return areas;
}

inline Area area_of(py::handle value) {
  return areas_of(py::make_tuple(value), "the area").at(0);
}

/// Rows of pixels (x, y), as the middles of those pixels in fractions of `size`.
inline std::vector<Point> points_of(py::handle value, std::string_view name, Size size) {
  const auto rows = table_of<Doubles>(value, name, 2, "rows of (x, y)");
  const std::span numbers(rows.data(), static_cast<size_t>(rows.size()));
  if (std::ranges::none_of(numbers, [](double number) { return number > 1; }) &&
      std::ranges::any_of(numbers, [](double number) { return number > 0 && number < 1; }))
    throw Error(fmt::format("{} must be in pixels, but look like fractions of the picture", name));
  std::vector<Point> points;
  points.reserve(rows.shape(0));
  for (py::ssize_t i = 0; i < rows.shape(0); ++i)
    points.push_back({(rows.at(i, 0) + 0.5) / size.width, (rows.at(i, 1) + 0.5) / size.height});
  return points;
}

/// A view of a `Pixels` from _pictures.py, which must outlive it.
inline MutableFrame frame_of(const py::object& pixels) {
  const auto array = pixels.attr("array").cast<py::array>();
  const auto [transpose, flip_x, flip_y] = pixels.attr("turn").cast<std::array<bool, 3>>();
  return {{.format = &PixelFormat::named(pixels.attr("format").cast<std::string>()),
           .size = size_of(array),
           .orientation = {transpose, flip_x, flip_y}},
          {static_cast<uint8_t*>(const_cast<void*>(array.data()))},
          {array.strides(0)}};
}

/// The value of an enumeration whose names are `names`, in order.
template <typename Enum>
Enum choice(std::string_view option, std::string_view name,
            std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw Error(
        fmt::format("{} is \"{}\"; it must be one of {}", option, name, fmt::join(names, ", ")));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace saliency::python
