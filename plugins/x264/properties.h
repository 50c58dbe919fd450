// SPDX-License-Identifier: LGPL-2.1-or-later

// The properties of x264enc, under its names and with its meanings.
#pragma once

#include "encoder/settings.h"
#include "x264/library.h"

namespace saliency::gst {

/// The values of `pass`.
enum class Pass : uint8_t {
  kCbr = 0,
  kQuant = 4,
  kQual = 5,
  kFirst = 17,
  kSecond = 18,
  kThird = 19
};

/// Makes their specifications; it is called once.
std::vector<GParamSpec*> x264_properties();

/// Fills the parameters from the speed preset and the tunings, then from `option-string`, then from
/// the properties that are set and that name one parameter. Throws Error.
void apply_properties(const Settings& settings, x264_param_t& parameters);

/// What the preset and the options make of a property that names one parameter. Nothing for any
/// other name, or if libx264 would refuse them.
std::optional<double> implied_property(std::string_view name, const Settings& settings);

}  // namespace saliency::gst
