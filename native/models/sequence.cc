#include "models/sequence.h"

#include <algorithm>

namespace tributary {

// Pages that may be given back get a block each, or those that stay would hold on to them.
void Sequence::reserve(Device& device, size_t tokens, Accepts accepts) {
  pages_.reserve(device, length_, length_ + tokens, accepts == Accepts::allOrNone ? tokens : 1);
}

size_t Sequence::reserveWindow(Device& device, size_t tokens, Accepts accepts) {
  const bool whole = accepts == Accepts::allOrNone;
  const size_t first = std::max(length_, whole ? windowStartAt(length_ + tokens) : 0);
  window_.reserve(device, first, length_ + tokens, whole ? DrafterFootprint::kPagesTogether : 1);
  return first;
}

void Sequence::extend(size_t tokens) {
  length_ += tokens;
  windowStart_ = std::max(windowStart_, windowStartAt(length_));
  pages_.keep(0, length_);
  window_.keep(windowStart_, length_);
}

void Sequence::restoreWindow(Device& device, size_t start) {
  windowStart_ = start;
  window_.keep(0, 0);
  if (start < length_) window_.reserve(device, start, length_, DrafterFootprint::kPagesTogether);
}

Region Sequence::newState(Device& device) const {
  Region state = device.allocate(footprint_->stateBytes, tally_);
  // A short text may leave part of it unwritten, and a saved state must hold nothing of another.
  if (!state_) device.clearNew(state);
  return state;
}

std::vector<Region*> Sequence::regions() const {
  std::vector<Region*> all;
  pages_.listRegions(all);
  window_.listRegions(all);
  if (state_) all.push_back(state_.get());
  return all;
}

void Sequence::lose() {
  *this = Sequence(*footprint_, *tally_);
  lost_ = true;
}

}  // namespace tributary
