#pragma once

#include <array>

#include "gpu/ggml/buffers.h"
#include "gpu/ggml/queue.h"

namespace tributary {

// Memory that the CPU fills for the GPU: unpacked weights, masks, indices and small vectors. It is
// a ring of segments, so that one is filled while the GPU reads others. A card has a twin of it.
class Staging {
 public:
  // The same bytes as each side sees them.
  struct Place {
    std::byte *host, *device;
  };
  // The most that any GPU asks of a tensor's address.
  static constexpr size_t kPlaceAlignment = 256;

  Staging(size_t bytes, Buffers& buffers, bool sharesMemory, MemoryTally& tally)
      : segmentBytes_((bytes - kSlack) / kSegments / kPlaceAlignment * kPlaceAlignment),
        host_(bytes, &tally),
        card_(sharesMemory ? Region() : buffers.allocate(bytes, nullptr)) {
    buffers.share(host_);
  }

  size_t segmentBytes() const { return segmentBytes_; }
  size_t used() const { return used_; }
  size_t room() const { return segmentBytes_ - used_; }
  void rewindTo(size_t used) { used_ = used; }

  // There must be room.
  Place take(size_t bytes) {
    const size_t offset = segment_ * segmentBytes_ + used_;
    used_ += roundUp(bytes, kPlaceAlignment);
    return {host_.data() + offset, (card_ ? card_ : host_).data() + offset};
  }

  // All that uses this segment must have been submitted.
  void nextSegment(Queue& queue) {
    lastUsers_[segment_] = queue.latest();
    segment_ = (segment_ + 1) % kSegments;
    used_ = 0;
    queue.awaitDone(lastUsers_[segment_]);
  }

 private:
  static constexpr size_t kSegments = 4;
  // Some of Metal's kernels read a few rows past a tensor's end.
  static constexpr size_t kSlack = 2 * kAlignment;

  const size_t segmentBytes_;
  Region host_, card_;
  std::array<Queue::Ticket, kSegments> lastUsers_ = {};
  size_t segment_ = 0, used_ = 0;
};

}  // namespace tributary
