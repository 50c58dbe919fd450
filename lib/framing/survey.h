// SPDX-License-Identifier: LGPL-2.1-or-later

// What a shot holds, and so which layout suits it. The rules, by what most of its frames show:
//
// - Text that draws much of the attention, and is too large for the window, is fitted.
// - People who all matter and fit the window are cropped, as is a shot without people.
// - Two who do not fit are stacked, and more are fitted, if the shot is long enough to take that
// in.
#pragma once

#include <optional>

#include "framing/composition.h"
#include "framing/sighting.h"

namespace saliency {

/// The frame without its black bars, as most of the frames have it. Only a map tells.
std::optional<Area> usual_picture(const Horizon& horizon);

/// Room for all the subtitles that are seen for long enough to be read, or kNoArea.
Area subtitle_area(const Horizon& horizon, const Area& picture);

struct Survey {
  Layout layout = Layout::kCrop;
  Area part;                                ///< What matters of the picture.
  std::optional<std::array<Area, 2>> pair;  ///< The heads of the two main people, left first.
};

/// `room` is that of the layout `crop`.
Survey survey(const Horizon& horizon, const Room& room, const Shapes& shapes);

/// Stand-ins for such a pair: the two places, well apart, that have the most attention.
std::optional<std::array<Area, 2>> two_hills(const Horizon& horizon);

}  // namespace saliency
