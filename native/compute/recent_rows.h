#pragma once

#include <algorithm>
#include <vector>

#include "support/rows.h"

namespace tributary {

// A row for each of a sequence's last positions. Those of this step are `fresh`, and earlier ones
// lie in a ring, each at its position modulo `slots`.
struct RecentRows {
  const float* ring = nullptr;
  size_t slots = 0;
  size_t firstFresh = 0;
  Rows fresh = {};

  const float* operator[](size_t position) const {
    if (position >= firstFresh) return fresh[position - firstFresh].data();
    return ring + position % slots * fresh.width;
  }

  // The rows from `first` up to `end`, in as few pieces as can be. They are only to be read.
  std::vector<Rows> between(size_t first, size_t end) const {
    std::vector<Rows> pieces;
    while (first < std::min(end, firstFresh)) {
      const size_t count = std::min(slots - first % slots, std::min(end, firstFresh) - first);
      pieces.push_back({const_cast<float*>((*this)[first]), count, fresh.width, fresh.width});
      first += count;
    }
    if (first < end) pieces.push_back(fresh.slice(first - firstFresh, end - first));
    return pieces;
  }
};

}  // namespace tributary
