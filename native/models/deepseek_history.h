#pragma once

#include "models/batch.h"

namespace tributary {

// Floats taken so far of a sequence's state, of a logged row and of a page.
struct SequenceFloats {
  size_t state = 0, logged = 0, page = 0;
};

// A ring in a sequence's state, with a row for each of its last positions.
class RowHistory {
 public:
  RowHistory(SequenceFloats& taken, size_t slots, size_t width);

  RecentRows with(const Span& span, Rows fresh) const;
  // Keeps the step's rows wherever the commit will look for them.
  void record(Device& device, const Batch& batch, Rows fresh) const;
  void replay(Device& device, std::span<const AcceptedLog> logs) const;

 private:
  void advance(Device& device, const float* state, float* nextState, size_t position,
               Rows fresh) const;

  size_t slots_, width_, inState_, inLog_;
};

// An entry for every `ratio` tokens, in the page of the last of them.
class EntryCache {
 public:
  EntryCache(SequenceFloats& taken, size_t ratio, size_t width);

  // Those that are complete once the span's rows are in.
  CachedEntries of(const Span& span) const;
  void write(Device& device, const Sequence& sequence, size_t firstEntry, Rows entries) const;

 private:
  float* addressOf(const Sequence& sequence, size_t entry) const;

  size_t ratio_, width_, inPage_;
  // How many entries always lie side by side.
  size_t together_;
};

}  // namespace tributary
