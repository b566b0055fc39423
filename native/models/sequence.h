#pragma once

#include <memory>
#include <vector>

#include "compute/device.h"
#include "models/footprint.h"

namespace tributary {

// What the model remembers of one text. A copy is a fork: it shares memory until either changes it.
// The memory has one layout on every device.
class Sequence {
 public:
  Sequence(const Footprint& footprint, MemoryTally& tally)
      : footprint_(&footprint), tally_(&tally) {}

  size_t length() const { return length_; }

  // Makes room to cache that many tokens past the end. They count only once `extend` says so.
  void reserve(Device& device, size_t tokens);
  // Accepts that many reserved tokens and gives back the room for any others.
  void extend(size_t tokens);

  size_t pageCount() const { return pages_.size(); }
  float* page(size_t index) const { return reinterpret_cast<float*>(pages_[index]->bytes()); }

  // KDA's state. Null stands for all zeros.
  const float* state() const { return state_ ? state_->data<float>() : nullptr; }
  // Null unless the state may be changed where it lies.
  float* unsharedState() { return state_.use_count() == 1 ? state_->data<float>() : nullptr; }
  Region newState(Device& device) const { return device.allocate(footprint_->stateBytes, tally_); }
  void replaceState(Region state) { state_ = std::make_shared<Region>(std::move(state)); }

  // All its memory, to be moved between devices. Forks that share a region follow it.
  std::vector<Region*> regions() const;

  // Its memory went with a GPU that failed. All that can still be done with it is to free it.
  void lose();
  bool lost() const { return lost_; }

 private:
  // Pages that are reserved together share a block, since a GPU's buffers are slow to make.
  struct Page {
    std::shared_ptr<Region> block;
    size_t offset;

    std::byte* bytes() const { return block->data() + offset; }
  };

  void addPages(Device& device, size_t count);

  const Footprint* footprint_;
  MemoryTally* tally_;
  size_t length_ = 0;
  bool lost_ = false;
  std::shared_ptr<Region> state_;
  std::vector<std::shared_ptr<Page>> pages_;
};

}  // namespace tributary
