// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>

namespace saliency {

/// Early releases of GStreamer 1.22 put five zeros before the AV1 configuration record of an MP4,
/// and browsers then refuse the file. This mends such a file in place, if its index comes first.
/// Throws Error.
void mend_av1_record(const std::filesystem::path& mp4);

}  // namespace saliency
