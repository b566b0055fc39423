#pragma once

// Attention in which all heads share each key, a key's first columns are its value, and a row sees
// only some keys: the entries that an indexer scores highest, and a window of the last tokens.

#include <limits>

#include "compute/recent_rows.h"
#include "kernels/elementwise.h"

namespace tributary {

// A sequence's entries, in pieces of `perPiece` whose members lie `stride` floats apart.
struct CachedEntries {
  std::vector<const float*> pieces = {};
  size_t perPiece = 1, stride = 0;

  const float* operator[](size_t entry) const {
    return pieces[entry / perPiece] + entry % perPiece * stride;
  }
};

struct SparseShape {
  size_t heads, keyWidth, valueWidth;
  float scale;
  // An entry can be seen from the last of its tokens on. With 0 there are no entries.
  size_t tokensPerEntry;
  // A row that can see more entries keeps this many: those with the highest sum, over the indexer's
  // heads, of weight × max(0, query · key). Ties go to the earlier one.
  size_t chosen = std::numeric_limits<size_t>::max();
  size_t indexHeads = 0, indexWidth = 0;
  // How many of the last tokens it sees besides, its own among them.
  size_t window = 0;
  // For each head, a score that takes its share of the softmax and adds nothing. May be empty.
  ConstValues sinks = {};

  size_t entriesAt(size_t position) const {
    return tokensPerEntry == 0 ? 0 : (position + 1) / tokensPerEntry;
  }
  bool choosesAt(size_t position) const { return entriesAt(position) > chosen; }
  size_t windowStartAt(size_t position) const {
    return position + 1 - std::min(position + 1, window);
  }
};

// Consecutive tokens of one sequence, whose own entries are already cached.
struct SparseAttention {
  size_t firstPosition;
  // keyWidth floats per head: the query, whose first valueWidth are replaced by the result.
  Rows heads;
  CachedEntries entries = {};
  // These three are not looked at unless a row chooses.
  CachedEntries indexKeys = {};
  Rows indexQueries = {}, indexWeights = {};
  // The window's keys.
  RecentRows recent = {};
};

}  // namespace tributary
