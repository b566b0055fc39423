#pragma once

#include <vector>

#include "compute/device.h"
#include "models/sequence.h"

namespace tributary {

// One sequence's rows in a step.
struct Span {
  size_t entry;
  Sequence* sequence;
  size_t firstRow, rows;
  size_t logitRows;
  Sequence::Accepts accepts = Sequence::Accepts::anyLeading;
  // A state can't be wound back. Rows that may be accepted in part log their inputs, to be
  // replayed at the commit. More than a few work on a copy, which serves if all are accepted.
  Rows log = {};
  Region nextState = {};
  // The first position that has room in the drafter's window.
  size_t firstInWindow = 0;
  // These last only as long as the step's request.
  std::span<const int32_t> tokens = {};

  Rows of(Rows all) const { return all.slice(firstRow, rows); }
};

// The accepted rows of a span's log, and the whole states before and after them.
struct AcceptedLog {
  Rows rows;
  const float* state;
  float* nextState;
  size_t firstPosition;
};

// The rows of a step, sequence after sequence.
struct Batch {
  std::vector<Span> spans;
  Rows residual;

  // Of each row, in its sequence.
  std::vector<size_t> positions() const;
  std::vector<int32_t> tokens() const;

  // Drops a span and closes the gap in `residual`.
  void remove(Device& device, size_t span);

  // Appends the rows' entries to one layer's part of each sequence's cache, and lists what each
  // sequence's `heads` attend to.
  std::vector<Attention> cacheEntries(Device& device, size_t cachedLayer, Rows entries,
                                      Rows heads) const;
};

}  // namespace tributary
