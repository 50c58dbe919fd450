// SPDX-License-Identifier: LGPL-2.1-or-later

// Run-time dispatch for files that Highway compiles once for each instruction set.
#pragma once

#include <hwy/targets.h>

namespace saliency::simd {
const hwy::ChosenTarget& chosen();
}

#if (HWY_TARGETS & (HWY_TARGETS - 1)) == 0
#define SALIENCY_DISPATCH(name) HWY_STATIC_DISPATCH(name)
#else
#define SALIENCY_DISPATCH(name) (*HWY_DISPATCH_TABLE(name)[::saliency::simd::chosen().GetIndex()])
#endif
