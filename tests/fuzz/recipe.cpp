// SPDX-License-Identifier: LGPL-2.1-or-later

// A recipe is read, or refused with an Error.
#include "trainer/recipe.h"
#include "core/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    saliency::Recipe::parse({reinterpret_cast<const char*>(data), size});
  } catch (const saliency::Error&) {
    return 0;
  }
  return 0;
}
