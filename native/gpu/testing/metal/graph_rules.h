// What Metal's way of running a graph asks of its memory. Nodes run at once unless their ranges in
// one buffer collide, and some chains of nodes run as one kernel.
#pragma once

#include <map>

#include "gpu/testing/metal/buffers.h"

namespace tributary::metal {

// Nodes that run as one kernel, which writes only the last one's result.
using Chain = std::vector<const ggml_tensor*>;
// Each buffer in use, with the span that is written in it, which may be empty.
using BufferUses = std::map<Buffer*, Span>;

struct CheckedGraph {
  std::vector<Chain> chains;
  BufferUses uses;
};

// Stops at the first broken rule. Touches no tensor's memory.
CheckedGraph checkGraph(const ggml_cgraph& graph);
// Stops if two graphs that may run at once, or one with itself, reach a result through two buffers.
void checkAliases(const BufferUses& first, const BufferUses& second);

}  // namespace tributary::metal
