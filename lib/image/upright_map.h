// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "image/density.h"
#include "image/picture.h"

namespace saliency {

/// Transposes and flips a map with its planes. `to` is not `from`.
inline void reorient(const Density& from, Orientation orientation, Density& to) {
  reorient(from.values, orientation, to.values);
  for (size_t label = 0; label < from.labels.size(); ++label)
    reorient(from.labels[label], orientation, to.labels[label]);
  to.area = orientation.apply(from.area);
  to.shot = from.shot;
}

}  // namespace saliency
