// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "saliency/frame.h"
#include "saliency/regions.h"

namespace saliency {

enum class OverlayMode : uint8_t { kHeatmap, kSpotlight, kContour, kRegions };
inline constexpr std::array<std::string_view, 4> kOverlayModeNames{"heatmap", "spotlight",
                                                                   "contour", "regions"};

/// Perceptually uniform colour maps, from dark to light.
enum class Colormap : uint8_t { kInferno, kMagma, kPlasma, kViridis, kCividis };
inline constexpr std::array<std::string_view, 5> kColormapNames{"inferno", "magma", "plasma",
                                                                "viridis", "cividis"};

struct OverlayOptions {
  OverlayMode mode = OverlayMode::kHeatmap;
  double opacity = 0.7;  ///< From 0 to 1.
  Colormap colormap = Colormap::kInferno;
  RegionOptions regions{};  ///< How kRegions finds the map's regions.

  bool operator==(const OverlayOptions&) const = default;
};

/// Draws maps on frames, in the frames' own format.
class SALIENCY_API Overlay {
 public:
  Overlay();
  ~Overlay();
  Overlay(Overlay&& other) noexcept;
  Overlay& operator=(Overlay&& other) noexcept;

  /// Throws Error for an option that is out of range, or a frame that fails Frame::check().
  void draw(const Map& map, const MutableFrame& frame, const OverlayOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace saliency
