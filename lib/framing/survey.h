// SPDX-License-Identifier: LGPL-2.1-or-later

// What a shot holds, and so which layout suits it. The rules, by what most of its frames show:
//
// - Text that is read more than any face is looked at, and is too large for the window, is fitted.
// - People who all matter and fit the window are cropped, as is a shot without people.
// - Two who do not fit are stacked, and more are fitted.
#pragma once

#include <optional>

#include "framing/composition.h"
#include "framing/sighting.h"

namespace saliency {

/// The frame without its black bars, as most of the frames have it. Only a map tells.
std::optional<Area> usual_picture(const Horizon& horizon);

/// Room for all the subtitles that are seen for long enough to be read, or kNoArea.
Area subtitle_area(const Horizon& horizon);

struct Survey {
  Layout layout = Layout::kCrop;
  Area part;  ///< What matters of the picture.
  /// The heads of the two main people, left first. Failing them, two hills of the map.
  std::optional<std::array<Area, 2>> pair;
};

/// `room` is that of the layout `crop`.
Survey survey(const Horizon& horizon, const Room& room, const Shapes& shapes);

}  // namespace saliency
