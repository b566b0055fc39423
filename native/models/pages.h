#pragma once

#include <memory>
#include <vector>

#include "compute/device.h"

namespace tributary {

// A cache that grows by pages of kPageTokens positions. A copy shares them until either writes.
class Pages {
 public:
  Pages(size_t pageBytes, MemoryTally& tally) : pageBytes_(pageBytes), tally_(&tally) {}

  // Makes positions `first` up to `end` writable. Up to `together` new pages share a block, since a
  // GPU's buffers are slow to make, but a block lasts as long as any of its pages.
  void reserve(Device& device, size_t first, size_t end, size_t together);
  // Gives back every page that holds none of these positions.
  void keep(size_t first, size_t end);

  // Counts those that were given back before `first`, too.
  size_t count() const { return pages_.size(); }
  float* operator[](size_t index) const { return reinterpret_cast<float*>(pages_[index]->bytes()); }

  // A page holds one layer's entries after another's. These go to one layer, from `position` on.
  void write(Device& device, size_t layer, size_t position, Rows entries) const;
  // One layer's part of each page, from the one that holds `position`.
  std::vector<const float*> ofLayer(size_t layer, size_t entryWidth, size_t position = 0) const;

  void listRegions(std::vector<Region*>& regions) const;

 private:
  struct Page {
    std::shared_ptr<Region> block;
    size_t offset;

    std::byte* bytes() const { return block->data() + offset; }
  };

  void place(Device& device, size_t first, size_t count);

  size_t pageBytes_;
  MemoryTally* tally_;
  std::vector<std::shared_ptr<Page>> pages_;
};

}  // namespace tributary
