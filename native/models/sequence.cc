#include "models/sequence.h"

#include <algorithm>

#include "kernels/attention.h"

namespace tributary {
namespace {

// Far below any GPU's largest buffer.
constexpr size_t kMaxBlockBytes = 256 << 20;

}  // namespace

void Sequence::reserve(Device& device, size_t tokens) {
  const size_t last = length_ / kPageTokens;
  if (last < pages_.size() && pages_[last].use_count() > 1) {
    addPages(device, 1);
    device.duplicate({pages_[last]->bytes(), footprint_->pageBytes}, pages_.back()->bytes());
    pages_.erase(pages_.begin() + last);
  }
  const size_t perBlock =
      kMaxBlockBytes / std::clamp<size_t>(footprint_->pageBytes, 1, kMaxBlockBytes);
  for (const size_t wanted = divideUp(length_ + tokens, kPageTokens); pages_.size() < wanted;) {
    addPages(device, std::min(perBlock, wanted - pages_.size()));
  }
}

void Sequence::extend(size_t tokens) {
  length_ += tokens;
  pages_.resize(divideUp(length_, kPageTokens));
}

std::vector<Region*> Sequence::regions() const {
  std::vector<Region*> all;
  for (const auto& page : pages_) {
    if (all.empty() || all.back() != page->block.get()) all.push_back(page->block.get());
  }
  if (state_) all.push_back(state_.get());
  return all;
}

void Sequence::lose() {
  *this = Sequence(*footprint_, *tally_);
  lost_ = true;
}

void Sequence::addPages(Device& device, size_t count) {
  const size_t pageBytes = footprint_->pageBytes;
  const auto block = std::make_shared<Region>(device.allocate(count * pageBytes, tally_));
  // A saved state holds whole pages, and must hold nothing of any other text.
  device.clearNew(*block);
  for (size_t page = 0; page < count; ++page) {
    pages_.push_back(std::make_shared<Page>(Page{block, page * pageBytes}));
  }
}

}  // namespace tributary
