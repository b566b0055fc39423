#pragma once

#include "models/footprint.h"
#include "models/pages.h"

namespace tributary {

// What the model remembers of one text. A copy is a fork: it shares memory until either changes it.
// The memory has one layout on every device.
class Sequence {
 public:
  // How many of the tokens that get room may then be accepted.
  enum class Accepts { allOrNone, anyLeading };

  Sequence(const Footprint& footprint, MemoryTally& tally)
      : footprint_(&footprint),
        tally_(&tally),
        pages_(footprint.pageBytes, tally),
        window_(footprint.drafter.windowPageBytes, tally) {}

  size_t length() const { return length_; }

  // Makes room to cache that many tokens past the end. They count only once `extend` says so.
  void reserve(Device& device, size_t tokens, Accepts accepts = Accepts::allOrNone);
  // The same in the drafter's window. Returns the first position that got room: a long prompt's
  // earlier ones would fall out of the window at once.
  size_t reserveWindow(Device& device, size_t tokens, Accepts accepts);
  // Accepts that many reserved tokens and gives back the room for any others.
  void extend(size_t tokens);

  const Pages& pages() const { return pages_; }
  size_t pageCount() const { return pages_.count(); }
  float* page(size_t index) const { return pages_[index]; }

  // The drafter's keys and values, from `windowStart` to the end.
  const Pages& window() const { return window_; }
  size_t windowStart() const { return windowStart_; }
  // Makes room for a saved window. One that starts at the end is empty, and fills from there.
  void restoreWindow(Device& device, size_t start);

  // What does not grow with the text, such as KDA's state. Null stands for all zeros.
  const float* state() const { return state_ ? state_->data<float>() : nullptr; }
  // Null unless the state may be changed where it lies.
  float* unsharedState() { return state_.use_count() == 1 ? state_->data<float>() : nullptr; }
  Region newState(Device& device) const;
  void replaceState(Region state) { state_ = std::make_shared<Region>(std::move(state)); }

  // All its memory, to be moved between devices. Forks that share a region follow it.
  std::vector<Region*> regions() const;

  // Its memory went with a GPU that failed. All that can still be done with it is to free it.
  void lose();
  bool lost() const { return lost_; }

 private:
  size_t windowStartAt(size_t length) const {
    return length - std::min(length, footprint_->drafter.windowTokens);
  }

  const Footprint* footprint_;
  MemoryTally* tally_;
  size_t length_ = 0, windowStart_ = 0;
  bool lost_ = false;
  std::shared_ptr<Region> state_;
  Pages pages_, window_;
};

}  // namespace tributary
