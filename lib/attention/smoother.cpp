#include "attention/smoother.h"

#include <cmath>

#include "core/plane_math.h"

namespace saliency {

void Smoother::smooth(Planes& map, double elapsed, double seconds) {
  // The relative difference from the average at which it moves twice as fast.
  constexpr double kTelling = 0.4;
  if (elapsed > 0 && seconds > 0 && average_.size() == map.size()) {
    change_ = map;
    blend(change_, 1, average_, -1);
    const double size = std::hypot(moments(average_).deviation, 1);
    const double departure = moments(change_).deviation / size / kTelling;
    const auto keep =
        static_cast<float>(std::exp(-elapsed / seconds * (1 + departure * departure)));
    blend(map, 1 - keep, average_, keep);
  }
  average_ = map;
}

}  // namespace saliency
