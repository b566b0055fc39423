#include "models/pages.h"

#include <algorithm>

#include "kernels/attention.h"

namespace tributary {
namespace {

// Far below any GPU's largest buffer.
constexpr size_t kMaxBlockBytes = 256 << 20;

}  // namespace

void Pages::reserve(Device& device, size_t first, size_t end, size_t together) {
  const size_t firstPage = first / kPageTokens, endPage = divideUp(end, kPageTokens);
  if (firstPage < pages_.size() && pages_[firstPage].use_count() > 1) {
    const std::shared_ptr<Page> shared = pages_[firstPage];
    place(device, firstPage, 1);
    device.duplicate({shared->bytes(), pageBytes_}, pages_[firstPage]->bytes());
  }
  const size_t fitting = kMaxBlockBytes / std::clamp<size_t>(pageBytes_, 1, kMaxBlockBytes);
  for (size_t next; (next = std::max(firstPage, pages_.size())) < endPage;) {
    place(device, next, std::min({together, fitting, endPage - next}));
  }
}

void Pages::keep(size_t first, size_t end) {
  pages_.resize(first < end ? divideUp(end, kPageTokens) : 0);
  std::fill_n(pages_.begin(), std::min(first / kPageTokens, pages_.size()), nullptr);
}

void Pages::write(Device& device, size_t layer, size_t position, Rows entries) const {
  for (size_t row = 0, count = 0; row < entries.count; row += count) {
    const size_t inPage = (position + row) % kPageTokens;
    const Rows page{(*this)[(position + row) / kPageTokens] + layer * kPageTokens * entries.width,
                    kPageTokens, entries.width, entries.width};
    count = std::min(kPageTokens - inPage, entries.count - row);
    device.copy(page.slice(inPage, count), entries.slice(row, count));
  }
}

std::vector<const float*> Pages::ofLayer(size_t layer, size_t entryWidth, size_t position) const {
  std::vector<const float*> parts;
  for (size_t page = position / kPageTokens; page < pages_.size(); ++page) {
    parts.push_back((*this)[page] + layer * kPageTokens * entryWidth);
  }
  return parts;
}

void Pages::listRegions(std::vector<Region*>& regions) const {
  for (const auto& page : pages_) {
    if (page && (regions.empty() || regions.back() != page->block.get())) {
      regions.push_back(page->block.get());
    }
  }
}

void Pages::place(Device& device, size_t first, size_t count) {
  const auto block = std::make_shared<Region>(device.allocate(count * pageBytes_, tally_));
  // A saved state holds whole pages, and must hold nothing of any other text.
  device.clearNew(*block);
  pages_.resize(std::max(pages_.size(), first + count));
  for (size_t page = 0; page < count; ++page) {
    pages_[first + page] = std::make_shared<Page>(Page{block, page * pageBytes_});
  }
}

}  // namespace tributary
