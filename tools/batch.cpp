// SPDX-License-Identifier: LGPL-2.1-or-later

#include "batch.h"

#include <map>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "interrupt.h"
#include "media/clip_reader.h"
#include "media/pictures.h"
#include "options.h"
#include "progress.h"

namespace saliency::tool {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code failure;
  fs::path found = weakly_canonical(fs::current_path() / path, failure);
  return failure ? path : found;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return is_directory(path, ignored);
}

}  // namespace

std::vector<Task> list_tasks(std::span<const std::string> words, const fs::path& folder,
                             const std::function<bool(const fs::path&)>& wanted,
                             const Namer& namer) {
  std::vector<Task> tasks;
  const auto add = [&](const fs::path& input, const fs::path& name) {
    tasks.push_back({input, namer(input, folder / name.parent_path() / name.stem())});
  };
  for (const fs::path word : words) {
    if (!is_folder(word)) {
      add(word, word.filename());
      continue;
    }
    // An output folder within this one holds what an earlier run has made.
    const fs::path own = (resolved(folder) / "").lexically_relative(resolved(word) / "");
    const size_t before = tasks.size();
    for (const fs::path& input : list_files(word, wanted)) {
      const fs::path name = input.lexically_relative(word);
      if (!name.string().starts_with((own / "").string())) add(input, name);
    }
    if (tasks.size() == before)
      throw InputError("{}: the folder has no file that this command takes", word.string());
  }
  return tasks;
}

bool is_still(const fs::path& path) {
  return !is_clip(path) && is_image(path);
}

std::string picture_extension(const fs::path& input) {
  const std::string own = folded(input.extension().string());
  return own == ".jpg" || own == ".jpeg" || own == ".webp" ? own : ".png";
}

bool names_a_folder(const std::string& output, std::span<const std::string> words) {
  return words.size() > 1 || output.ends_with('/') || is_folder(output) || is_folder(words.front());
}

void check_outputs(std::span<const Task> tasks, std::span<const fs::path> others, bool force) {
  std::set<fs::path> inputs;
  for (const fs::path& other : others) inputs.insert(resolved(other));
  for (const Task& task : tasks) inputs.insert(resolved(task.input));
  std::map<std::string, fs::path> owners;
  for (const Task& task : tasks) {
    for (const fs::path& output : task.outputs) {
      const fs::path place = resolved(output);
      // The name is case-folded, because the folder may be on a file system that ignores letter
      // case.
      if (const auto [owner, fresh] = owners.emplace(folded(place.string()), task.input); !fresh) {
        throw InputError("{} and {} would both be written to {}", owner->second.string(),
                         task.input.string(), output.string());
      }
      if (inputs.contains(place))
        throw InputError("{} is an input, so it will not be overwritten", output.string());
    }
  }
  for (const Task& task : tasks) {
    for (const fs::path& output : task.outputs) refuse_replacing(output, force);
  }
}

void make_folders(std::span<const Task> tasks) {
  for (const Task& task : tasks) {
    const fs::path folder = task.outputs.front().parent_path();
    if (std::error_code failure; !fs::create_directories(folder, failure) && failure)
      throw InputError("cannot make the folder {}: {}", folder.string(), failure.message());
  }
}

void Batch::attempt(const Task& task, const std::function<void()>& work) {
  ++attempts_;
  try {
    work();
  } catch (const std::exception& error) {
    const std::string reason = reason_of(error);
    report(reason.starts_with(task.input.string() + ":")
               ? reason
               : fmt::format("{}: {}", task.input.string(), reason));
    ++failures_;
  }
}

void Batch::attempt_all(std::span<const Task> tasks, ThreadPool& pool,
                        const std::function<void(const Task&, int)>& work) {
  const InterruptGuard guard;
  ProgressLine progress(fmt::format("{} pictures", tasks.size()));
  std::atomic<int> done = 0;
  pool.for_each(static_cast<int>(tasks.size()), [&](int i, int thread) {
    if (interrupted()) return;
    attempt(tasks[i], [&] { work(tasks[i], thread); });
    const double share = ++done / static_cast<double>(tasks.size());
    if (thread == 0) progress.show(share);
  });
  check_interrupt();
}

void Batch::finish(std::string_view outcome) const {
  check_interrupt();
  if (failures_ > 0) throw InputError("{} of {} {}", failures_.load(), attempts_.load(), outcome);
}

}  // namespace saliency::tool
