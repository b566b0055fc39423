#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace tributary {

// Apple Silicon's page. Direct reads need offsets, lengths and buffers aligned to it.
inline constexpr size_t kAlignment = 16384;

constexpr size_t divideUp(size_t value, size_t unit) { return (value + unit - 1) / unit; }
constexpr size_t roundUp(size_t value, size_t unit) { return divideUp(value, unit) * unit; }

// Bytes currently mapped for one use.
using MemoryTally = std::atomic<size_t>;

// Zeroed anonymous memory. It comes from mmap because Electron's allocator kills the process on
// large blocks, and because unmapping really gives the pages back.
class Region {
 public:
  // A region on a card is only a range of addresses, which names memory there. The CPU can't touch
  // it, and the tally leaves it out.
  enum class Home { host, card };

  Region() = default;
  explicit Region(size_t bytes, MemoryTally* tally = nullptr, Home home = Home::host);
  Region(Region&& other) noexcept { swap(other); }
  Region& operator=(Region other) noexcept {
    swap(other);
    return *this;
  }
  ~Region();

  template <class Element = std::byte>
  Element* data() const {
    return static_cast<Element*>(data_);
  }
  size_t size() const { return size_; }
  MemoryTally* tally() const { return tally_; }
  bool onCard() const { return home_ == Home::card; }
  explicit operator bool() const { return data_ != nullptr; }

  // Holds a GPU's handle on this memory, and lets go of it just before the memory goes.
  void tie(std::shared_ptr<void> handle) const { tied_ = std::move(handle); }

  // Keeps the pages from being compressed or swapped, and counts them in `wired` from then on.
  // False if the system refuses.
  bool wire(MemoryTally& wired);
  bool isWired() const { return wired_ != nullptr; }

 private:
  void swap(Region& other) noexcept;

  void* data_ = nullptr;
  size_t size_ = 0;
  Home home_ = Home::host;
  MemoryTally *tally_ = nullptr, *wired_ = nullptr;
  mutable std::shared_ptr<void> tied_;
};

}  // namespace tributary
