#include "models/deepseek_history.h"

#include <utility>

#include "kernels/attention.h"

namespace tributary {

RowHistory::RowHistory(SequenceFloats& taken, size_t slots, size_t width)
    : slots_(slots),
      width_(width),
      inState_(std::exchange(taken.state, taken.state + slots * width)),
      inLog_(std::exchange(taken.logged, taken.logged + width)) {}

RecentRows RowHistory::with(const Span& span, Rows fresh) const {
  const float* state = span.sequence->state();
  return {state ? state + inState_ : nullptr, slots_, span.sequence->length(), span.of(fresh)};
}

void RowHistory::record(Device& device, const Batch& batch, Rows fresh) const {
  for (const Span& span : batch.spans) {
    if (span.log.count > 0) device.copy(span.log.columns(inLog_, width_), span.of(fresh));
    if (!span.nextState) continue;
    advance(device, span.sequence->state(), span.nextState.data<float>(), span.sequence->length(),
            span.of(fresh));
  }
}

void RowHistory::replay(Device& device, std::span<const AcceptedLog> logs) const {
  for (const AcceptedLog& log : logs) {
    advance(device, log.state, log.nextState, log.firstPosition, log.rows.columns(inLog_, width_));
  }
}

void RowHistory::advance(Device& device, const float* state, float* nextState, size_t position,
                         Rows fresh) const {
  const auto ringIn = [this](const float* whole) {
    return Rows{const_cast<float*>(whole) + inState_, slots_, width_, width_};
  };
  if (state && state != nextState && fresh.count < slots_) {
    device.copy(ringIn(nextState), ringIn(state));
  }
  for (size_t row = fresh.count - std::min(fresh.count, slots_); row < fresh.count;) {
    const size_t slot = (position + row) % slots_;
    const size_t count = std::min(slots_ - slot, fresh.count - row);
    device.copy(ringIn(nextState).slice(slot, count), fresh.slice(row, count));
    row += count;
  }
}

EntryCache::EntryCache(SequenceFloats& taken, size_t ratio, size_t width)
    : ratio_(ratio),
      width_(width),
      inPage_(std::exchange(taken.page, taken.page + divideUp(kPageTokens, ratio) * width)),
      together_(kPageTokens % ratio == 0 ? kPageTokens / ratio : 1) {}

float* EntryCache::addressOf(const Sequence& sequence, size_t entry) const {
  const size_t position = (entry + 1) * ratio_ - 1;
  return sequence.page(position / kPageTokens) + inPage_ + position % kPageTokens / ratio_ * width_;
}

CachedEntries EntryCache::of(const Span& span) const {
  CachedEntries entries{{}, together_, width_};
  const size_t count = (span.sequence->length() + span.rows) / ratio_;
  for (size_t entry = 0; entry < count; entry += together_) {
    entries.pieces.push_back(addressOf(*span.sequence, entry));
  }
  return entries;
}

void EntryCache::write(Device& device, const Sequence& sequence, size_t firstEntry,
                       Rows entries) const {
  for (size_t row = 0, count = 0; row < entries.count; row += count) {
    count = std::min(together_ - (firstEntry + row) % together_, entries.count - row);
    const Rows target{addressOf(sequence, firstEntry + row), count, width_, width_};
    device.copy(target, entries.slice(row, count));
  }
}

}  // namespace tributary
