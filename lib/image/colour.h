// SPDX-License-Identifier: LGPL-2.1-or-later

// Colour conversions at analysis size.
#pragma once

#include <array>

#include "core/planes.h"
#include "saliency/frame.h"

namespace saliency {

/// How RGB frames are turned into luma: as in JPEG and BT.601.
inline constexpr std::array<float, 3> kLumaWeights{0.299F, 0.587F, 0.114F};

/// Turns Y'CbCr, with chroma in -0.5..0.5, into R'G'B' in 0..1, in place.
void ycbcr_to_rgb(const Colorimetry& colorimetry, Planes& planes);

/// Brings luma or R'G'B' from PQ or HLG to SDR, and R'G'B' from BT.2020 primaries to BT.709.
/// HDR reference white (BT.2408: 203 cd/m2) lands near SDR white, and highlights roll off.
void to_sdr(const Colorimetry& colorimetry, Planes& planes);

/// The signal that shows the SDR value `sdr` at its usual brightness under `transfer`.
float from_sdr(Transfer transfer, float sdr);

}  // namespace saliency
