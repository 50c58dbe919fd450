// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/plan_recorder.h"

namespace saliency {
namespace {

// Appends the keys of a move. They start as its ends, and the frame that is furthest from their
// path joins them until all are near it.
void append_move(const std::vector<Key>& frames, std::vector<Key>& all) {
  constexpr double kTolerance = 0.012;  // In frame sides. More gives fewer keys, and a looser path.
  std::vector<Key> keys{frames.front(), frames.back()};
  const auto stray = [&](const Key& frame) {
    const View planned = view_at(keys, frame.time);
    return std::hypot(planned.x - frame.view.x, planned.y - frame.view.y);
  };
  for (;;) {
    const Key& worst = *std::ranges::max_element(frames, {}, stray);
    if (stray(worst) <= kTolerance) break;
    keys.insert(std::ranges::upper_bound(keys, worst.time, {}, &Key::time), worst);
  }
  for (const Key& key : keys) {
    if (key.time > all.back().time) all.push_back(key);
  }
}

}  // namespace

void PlanRecorder::Path::add(const Key& frame) {
  constexpr size_t kLongestMove = 600;  // In frames. It bounds the time that fitting takes.
  if (keys_.empty()) {
    keys_ = move_ = {frame};
  } else if (frame.time > move_.back().time) {
    const bool at_rest = frame.view == move_.back().view;
    if (at_rest || move_.size() == kLongestMove) {
      if (move_.size() > 1) append_move(move_, keys_);
      move_.erase(move_.begin(), move_.end() - (at_rest ? 0 : 1));
    }
    move_.push_back(frame);
  }
}

std::vector<Key> PlanRecorder::Path::keys() const {
  std::vector<Key> all = keys_;
  if (move_.size() > 1) append_move(move_, all);
  return all;
}

void PlanRecorder::close_shot(Plan& plan) const {
  if (plan.shots.empty()) return;
  plan.shots.back().crop = crop_.keys();
  plan.shots.back().pair = {pair_[0].keys(), pair_[1].keys()};
}

void PlanRecorder::add(double time, const Framing& framing) {
  time = Plan::rounded(time);
  if (framing.cut || empty() || time < plan_.last_frame) {
    close_shot(plan_);
    while (!empty() && plan_.shots.back().start >= time) plan_.shots.pop_back();
    plan_.shots.push_back({time, framing.staging});
    crop_ = {};
    pair_ = {};
  }
  plan_.last_frame = time;
  crop_.add({time, framing.crop});
  for (size_t i = 0; i < pair_.size() && framing.pair; ++i)
    pair_[i].add({time, (*framing.pair)[i]});
}

Plan PlanRecorder::plan(const Shapes& shapes, Size output) const {
  Plan plan = plan_;
  close_shot(plan);
  plan.video = shapes.square_size();
  plan.output = output;
  return plan;
}

}  // namespace saliency
