// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/spotter.h"

#include "framing/patches.h"
#include "framing/subtitles.h"
#include "image/upright_map.h"

namespace saliency {
namespace {

void read_text(const Density& map, std::span<const Patch> text, Sighting& sighting) {
  constexpr double kLeastRead = 0.01;  // Text with less of the attention is scenery.
  constexpr double kBlur = 0.02;       // How far a map spreads beyond text.
  for (const Patch& patch : text) {
    const double share = attention_in(map, patch.box.grown(kBlur, kBlur)).share;
    if (share < kLeastRead || !patch.box.intersection(sighting.subtitles).empty()) continue;
    sighting.text = sighting.text.joined(patch.box);
    sighting.text_attention += share;
  }
}

}  // namespace

void Spotter::read_profiles(const Density& map, Sighting& sighting) {
  constexpr double kLeastExtent = 1e-3;  // Keeps the scale finite for a map outside the frame.
  const auto scale = static_cast<float>(1 / std::max(sighting.picture.extent(), kLeastExtent));
  across_.sample(map, {Sighting::kBins, 1}, bins_);
  for (int bin = 0; bin < Sighting::kBins; ++bin) sighting.across[bin] = scale * bins_.at(bin, 0);
  down_.sample(map, {1, Sighting::kBins}, bins_);
  for (int bin = 0; bin < Sighting::kBins; ++bin) sighting.down[bin] = scale * bins_.at(0, bin);
}

Sighting Spotter::spot(const Evidence& evidence, Step step, Wanted wanted) {
  Sighting sighting{.step = step, .has_map = evidence.map != nullptr};
  const Density* map = evidence.map;
  if (map != nullptr && evidence.orientation != Orientation{}) {
    reorient(*map, evidence.orientation, upright_);
    map = &upright_;
  }
  if (map != nullptr) {
    sighting.picture = map->area.intersection({});
    read_profiles(*map, sighting);
    if (wanted.text) {
      const std::vector<Patch> text = find_patches(map->labels[kText], map->area);
      if (evidence.frame != nullptr)
        sighting.subtitles = find_subtitles(*evidence.frame, sighting.picture, text, glimpse_);
      read_text(*map, text, sighting);
    }
  }
  if (wanted.faces) {
    std::vector<Area> detected;
    for (const Area& stored : evidence.detected) {
      if (const Area box = evidence.orientation.apply(stored).intersection({}); !box.empty())
        detected.push_back(box);
    }
    sighting.faces = faces_.update(map, detected, evidence.frame, step);
  } else {
    faces_ = {};
  }
  return sighting;
}

}  // namespace saliency
