// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/containers.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"
#include "core/text.h"

namespace saliency {
namespace {

using enum VideoCodec;
constexpr std::array kAllSteered{kH264, kH265, kAv1};
constexpr std::array kMpeg{kH264, kH265};
constexpr std::array kWeb{kVp9, kAv1};

constexpr std::array kContainers{
    Container{".mp4", "mp4mux", "audio_%u", kAllSteered, "avenc_aac"},
    Container{".m4v", "mp4mux", "audio_%u", kAllSteered, "avenc_aac"},
    Container{".mov", "qtmux", "audio_%u", kMpeg, "avenc_aac"},
    Container{".mkv", "matroskamux", "audio_%u", kAllSteered, "avenc_aac"},
    Container{".webm", "webmmux", "audio_%u", kWeb, "opusenc"},
    Container{".ts", "mpegtsmux", "sink_%d", kMpeg, "avenc_aac"},
};

}  // namespace

bool Container::takes(VideoCodec codec) const {
  return std::ranges::count(codecs, codec) > 0;
}

const Container* Container::find(const std::filesystem::path& path) {
  const auto* found =
      std::ranges::find(kContainers, folded(path.extension().string()), &Container::extension);
  return found != kContainers.end() ? found : nullptr;
}

const Container& Container::of(const std::filesystem::path& path) {
  if (const Container* found = find(path)) return *found;
  std::vector<std::string_view> known(kContainers.size());
  std::ranges::transform(kContainers, known.begin(), &Container::extension);
  throw InputError("cannot write {}: a video's name must end in one of {}", path.string(),
                   fmt::join(known, ", "));
}

}  // namespace saliency
