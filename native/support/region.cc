#include "support/region.h"

#include <sys/mman.h>

#include <utility>

#include "support/fail.h"

namespace tributary {

Region::Region(size_t bytes, MemoryTally* tally, Home home)
    : size_(bytes), home_(home), tally_(tally) {
  if (bytes == 0) return;
  const int access = onCard() ? PROT_NONE : PROT_READ | PROT_WRITE;
  data_ = mmap(nullptr, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data_ == MAP_FAILED) fail("The system refused ", bytes, " bytes of memory.");
  if (onCard()) return;
#ifdef MADV_HUGEPAGE
  madvise(data_, bytes, MADV_HUGEPAGE);
#endif
  if (tally_) *tally_ += bytes;
}

Region::~Region() {
  if (!data_) return;
  tied_.reset();
  munmap(data_, size_);
  if (tally_ && !onCard()) *tally_ -= size_;
  if (wired_) *wired_ -= size_;
}

bool Region::wire(MemoryTally& wired) {
  if (mlock(data_, size_) != 0) return false;
  wired_ = &wired;
  wired += size_;
  return true;
}

void Region::swap(Region& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(home_, other.home_);
  std::swap(tally_, other.tally_);
  std::swap(wired_, other.wired_);
  std::swap(tied_, other.tied_);
}

}  // namespace tributary
