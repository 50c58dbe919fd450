// SPDX-License-Identifier: LGPL-2.1-or-later

// A fixation table is read, or refused with an Error.
#include "core/error.h"
#include "trainer/data/fixation_table.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    saliency::parse_fixation_table({reinterpret_cast<const char*>(data), size});
  } catch (const saliency::Error&) {
    return 0;
  }
  return 0;
}
