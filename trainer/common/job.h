// SPDX-License-Identifier: LGPL-2.1-or-later

// What the stages of a training run share: threads, random numbers, the log and checkpoints.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <random>
#include <string>

#include "core/thread_pool.h"
#include "model/model_file.h"

namespace saliency {

using Random = std::mt19937_64;

/// Draws uniformly from [low, high).
inline double uniform(Random& random, double low, double high) {
  return low + (high - low) * std::generate_canonical<double, 53>(random);
}

class Job {
 public:
  using Log = std::function<void(const std::string&)>;
  using Clock = std::chrono::steady_clock;

  /// Where a long stage saves its state, so that it can go on after an interruption.
  struct Checkpoints {
    std::filesystem::path path;
    std::chrono::seconds period{30};
    bool resume = false;
  };

  Job(ThreadPool& pool, Log log, std::optional<Checkpoints> checkpoints = {})
      : pool_(pool), log_(std::move(log)), checkpoints_(std::move(checkpoints)) {}

  ThreadPool& pool() { return pool_; }
  void log(const std::string& line) const { log_(line); }

  /// Starts the run. `fingerprint` identifies the recipe and the data, so that a checkpoint of
  /// another run can be refused.
  void begin(uint64_t seed, const std::string& fingerprint);
  /// A generator that depends only on the seed and these numbers, never on the order of work.
  /// Each stage has its own `purpose`; `item` tells apart its pictures, blocks or steps.
  Random random(uint32_t purpose, uint64_t item = 0) const;

  /// Says, every few seconds, how far a stage is and how long it has left.
  void progress(const std::string& stage, int done, int total, const std::string& note = {});

  /// ThreadPool::for_each(), with progress.
  void for_each(const std::string& stage, int count, const std::function<void(int, int)>& task);

  /// The state that `stage` saved in the run that is being resumed.
  std::optional<ModelFile> restore(const std::string& stage) const;
  /// Saves what `state` returns, unless the last save was less than a period ago.
  void save(const std::string& stage, const std::function<ModelFile()>& state);

 private:
  ThreadPool& pool_;
  Log log_;
  std::optional<Checkpoints> checkpoints_;
  std::optional<ModelFile> restored_;
  uint64_t seed_ = 0;
  std::string fingerprint_;
  std::string stage_;
  int stage_first_ = 0;  // The stage's first `done`, which is not 0 in a resumed run.
  Clock::time_point stage_start_;
  Clock::time_point last_report_;
  Clock::time_point last_save_ = Clock::now();
};

}  // namespace saliency
