// SPDX-License-Identifier: LGPL-2.1-or-later

// What the commands that turn files into other files share.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/thread_pool.h"

namespace saliency::tool {

struct Task {
  std::filesystem::path input;
  std::vector<std::filesystem::path> outputs;
};

/// The names of a file's outputs, from its own path and from `stem`, which is the output folder and
/// its name without the extension.
using Namer = std::function<std::vector<std::filesystem::path>(const std::filesystem::path& input,
                                                               const std::filesystem::path& stem)>;

/// A task for each file that the words name, and for each wanted file in the folders that they
/// name, whose subfolders are repeated in `folder`. Throws Error for a folder with none.
std::vector<Task> list_tasks(std::span<const std::string> words,
                             const std::filesystem::path& folder,
                             const std::function<bool(const std::filesystem::path&)>& wanted,
                             const Namer& namer);

/// Whether a file is a picture and no video, by its name or else its first bytes.
bool is_still(const std::filesystem::path& path);

/// The extension for a picture that is made from this one: its own if that is one of the web's, and
/// else PNG's.
std::string picture_extension(const std::filesystem::path& input);

/// Whether -o means a folder: it is one, ends in a slash, or has to take several files.
bool names_a_folder(const std::string& output, std::span<const std::string> words);

/// Throws Error, before anything is written, if an output would replace an input, one of `others`,
/// another output or, without `force`, any file.
void check_outputs(std::span<const Task> tasks, std::span<const std::filesystem::path> others,
                   bool force);

/// Makes the folders that the outputs go in. Throws Error.
void make_folders(std::span<const Task> tasks);

/// Counts the tasks that fail, so that one bad file does not stop the others.
class Batch {
 public:
  /// Reports a failure, with the input's name. Threads may call it at once.
  void attempt(const Task& task, const std::function<void()>& work);
  /// Runs `work(task, thread)` on a pool's threads, with progress. Ctrl-C ends it between two
  /// tasks.
  void attempt_all(std::span<const Task> tasks, ThreadPool& pool,
                   const std::function<void(const Task&, int)>& work);
  /// Throws Error if any has failed. `outcome` is such as "pictures got no map".
  void finish(std::string_view outcome) const;

 private:
  std::atomic<int> attempts_ = 0;
  std::atomic<int> failures_ = 0;
};

}  // namespace saliency::tool
