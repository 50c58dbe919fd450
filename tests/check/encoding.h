// SPDX-License-Identifier: LGPL-2.1-or-later

// What the tests of the encoders share.
#pragma once

#include "check/harness.h"

namespace saliency::test {

inline constexpr Size kCodedSize{192, 128};

std::string coded_caps();
bool has_element(const char* name);

/// Noise of little contrast, different for each seed.
Painting grain(int seed);

/// Encodes frames of grain to the end, with a map on each if one is given.
std::vector<Owned<GstBuffer>> encode(Harness& harness, int frames,
                                     const std::optional<Density>& density = {});
/// The same as one string of bytes, for a launch line.
std::string stream_of(const std::string& encoder, int frames,
                      const std::optional<Density>& density = {});

/// The mean squared error in each block of 16 pixels of luma, after a launch line that encodes and
/// decodes grain.
Planes coding_errors(const std::string& launch, const std::optional<Density>& density);

/// A map with one cell for each such block, whose attention is mostly on `blocks`.
Density hot_spot(const Rect& blocks);

/// The list of options that libx264 and libx265 write into a stream.
std::string options_in(const std::string& stream);

bool is_key(const Owned<GstBuffer>& packet);
/// The first error of an encoder that is fed test frames.
std::string refusal_of(const std::string& encoder);

}  // namespace saliency::test
