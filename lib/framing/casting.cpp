// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/casting.h"
#include "framing/tune.h"

namespace saliency {
namespace {

constexpr double kLeastHold = 2;  // In seconds.
// How many times as interesting as the lead another must be. Less follows a conversation more
// closely, with more cuts.
static const double kMargin = T(kMargin, 1.3);
// About how far ahead interest counts, in seconds. More cuts earlier, and passes over brief
// remarks.
static const double kOutlookSeconds = T(kOutlookSeconds, 1.2);

struct Candidate {
  int face;
  double outlook;  // Its interest from now on, with the nearest frames counting most.
};

double outlook_of(int face, const std::vector<Candidate>& candidates) {
  const auto found = std::ranges::find(candidates, face, &Candidate::face);
  return found != candidates.end() ? found->outlook : 0;
}

// Those who could lead in each frame. The map is the first.
std::vector<std::vector<Candidate>> list_candidates(const Horizon& horizon, const Area& zone) {
  const auto count = std::ssize(horizon.frames);
  std::vector<std::vector<Candidate>> all(count, {{0, T(kMap, 0.15)}});
  for (auto i = count - 1; i >= 0; --i) {
    for (const Face& face : horizon.frames[i].faces) {
      if (!zone.holds(face.box.middle())) continue;
      double outlook = face.interest;
      if (i + 1 < count) {
        outlook = std::lerp(outlook, outlook_of(face.id, all[i + 1]),
                            std::exp(-horizon.frames[i + 1].step.seconds / kOutlookSeconds));
      }
      all[i].push_back({face.id, outlook});
    }
  }
  return all;
}

}  // namespace

std::vector<Lead> cast_leads(const Horizon& horizon, Lead before, const Area& zone) {
  double remaining = horizon.closed ? 0 : std::numeric_limits<double>::infinity();
  for (const Sighting& seen : horizon.frames) remaining += seen.step.seconds;
  std::vector<Lead> leads;
  Lead lead = before;
  auto seen = horizon.frames.begin();
  for (const std::vector<Candidate>& candidates : list_candidates(horizon, zone)) {
    const Step step = (seen++)->step;
    remaining -= step.seconds;
    if (step.new_shot) lead = {};
    lead.held += step.seconds;
    const bool gone = std::ranges::count(candidates, lead.face, &Candidate::face) == 0;
    if (gone) lead.face = 0;
    const Candidate best = std::ranges::max(candidates, {}, &Candidate::outlook);
    const bool free = step.new_shot || gone;
    const bool overtaken = best.outlook > kMargin * outlook_of(lead.face, candidates) &&
                           (remaining >= kLeastHold || lead.face == 0);
    if (best.face != lead.face && lead.held >= kLeastHold && (free || overtaken))
      lead = {best.face, best.face != 0 ? 0 : lead.held};
    leads.push_back(lead);
  }
  return leads;
}

}  // namespace saliency
