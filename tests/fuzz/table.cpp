// SPDX-License-Identifier: LGPL-2.1-or-later

// A table of fixations or of boxes is read, or refused with an Error.
#include "core/error.h"
#include "trainer/data/boxes.h"
#include "trainer/data/fixation_table.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view table(reinterpret_cast<const char*>(data), size);
  try {
    if (!table.contains("label")) {
      saliency::parse_fixation_table(table);
    } else {
      saliency::parse_box_table(table);
    }
  } catch (const saliency::Error&) {
    return 0;
  }
  return 0;
}
