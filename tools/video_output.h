// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "batch.h"
#include "media/transcode.h"
#include "options.h"

namespace saliency::tool {

/// The options of a command that writes videos, and the writing.
struct VideoOutput {
  std::string name;  ///< -o
  bool force = false;
  Encoding encoding;

  /// Whether `encoding` names the codec. If not, each file gets its container's usual one.
  bool has_codec = false;

  /// Adds -o, --speed-preset and --force.
  void add_to(Options& options);
  /// Adds --quality, on x264's scale.
  void add_quality(Options& options);

  /// The tasks for a command's words. In a folder, a video keeps its kind of container if that can
  /// be written with the codec, and is else an MP4. Throws Error if an option is wrong.
  std::vector<Task> tasks(std::span<const std::string> words, bool takes_pictures) const;
  /// Makes the folders, or checks that the one file can be written.
  void prepare(std::span<const std::string> words, std::span<const Task> tasks) const;

  /// `how` gets its encoding from here.
  void write(const VideoFile& file, Transcoding how, const std::filesystem::path& output) const;
};

/// The launch line of a model's analyser, and what gives it the model that `name` names.
std::string analyser_launch(const Model& model, const AnalyserOptions& analysis);
std::function<void(Decoding&)> model_setter(const std::string& name);

/// The upright size of a video with square pixels, and with the even sides that encoders need.
Size shown_size(const FrameLayout& layout);

}  // namespace saliency::tool
