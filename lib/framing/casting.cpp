// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/casting.h"

namespace saliency {
namespace {

constexpr double kLeastHold = 2;  // In seconds.
// How many times as interesting as the lead another must be. Less follows a conversation more
// closely, with more cuts.
constexpr double kMargin = 1.3;
// About how far ahead interest counts, in seconds. More cuts earlier, and passes over brief
// remarks.
constexpr double kOutlookSeconds = 1.2;

constexpr double kForever = std::numeric_limits<double>::infinity();

struct Candidate {
  int face;
  double outlook;           // Its interest from now on, with the nearest frames counting most.
  double lasts = kForever;  // Seconds until it is known to be gone.
};

// One who is not among them is gone, and has no outlook.
Candidate find(int face, const std::vector<Candidate>& candidates) {
  const auto found = std::ranges::find(candidates, face, &Candidate::face);
  return found != candidates.end() ? *found : Candidate{face, 0, 0};
}

// Those who could lead in each frame. The map is the first.
std::vector<std::vector<Candidate>> list_candidates(const Horizon& horizon, const Area& zone,
                                                    double least_interest) {
  const auto count = std::ssize(horizon.frames);
  std::vector<std::vector<Candidate>> all(count);
  for (auto i = count - 1; i >= 0; --i) {
    const auto add = [&](int face, double interest) {
      Candidate& now =
          all[i].emplace_back(Candidate{face, interest, horizon.closed ? 0 : kForever});
      if (i + 1 == count) return;
      const Candidate next = find(face, all[i + 1]);
      const double seconds = horizon.frames[i + 1].step.seconds;
      now.outlook = std::lerp(interest, next.outlook, std::exp(-seconds / kOutlookSeconds));
      now.lasts = next.lasts + seconds;
    };
    add(0, least_interest);
    for (const Face& face : horizon.frames[i].faces) {
      if (zone.holds(face.box.middle())) add(face.id, face.interest);
    }
  }
  return all;
}

}  // namespace

std::vector<Lead> cast_leads(const Horizon& horizon, Lead before, const Area& zone,
                             double least_interest) {
  std::vector<Lead> leads;
  Lead lead = before;
  auto seen = horizon.frames.begin();
  for (const std::vector<Candidate>& candidates : list_candidates(horizon, zone, least_interest)) {
    const Step step = (seen++)->step;
    if (step.new_shot) lead = {};
    lead.held += step.seconds;
    const bool gone = std::ranges::count(candidates, lead.face, &Candidate::face) == 0;
    if (gone) lead.face = 0;
    Candidate best = find(lead.face, candidates);
    if (!step.new_shot && !gone) best.outlook *= kMargin;
    for (const Candidate& other : candidates) {
      if (other.outlook > best.outlook && (step.new_shot || other.lasts >= kLeastHold))
        best = other;
    }
    if (best.face != lead.face && lead.held >= kLeastHold) lead = {best.face, 0};
    leads.push_back(lead);
  }
  return leads;
}

}  // namespace saliency
