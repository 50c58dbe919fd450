// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstdarg>
#include <cstdint>

// x264.h needs the fixed-width integers first.
#include <x264.h>

namespace saliency::gst {

/// libx264's parameters, and the strings that its option parser has copied into them.
struct X264Parameters : x264_param_t {
  X264Parameters() : x264_param_t{} {}
  ~X264Parameters() { x264_param_cleanup(this); }
  X264Parameters(const X264Parameters&) = delete;
  X264Parameters& operator=(const X264Parameters&) = delete;
};

}  // namespace saliency::gst
