#pragma once

// The operations of `Device` on residual streams, each for one tile of rows.

#include "gpu/ggml/graph.h"

namespace tributary {

void weighStreamRows(const Graph& graph, Rows shares, const StreamRule& rule);
void mergeStreamRows(const Graph& graph, Rows output, PerHead streams, Rows shares);
void spreadStreamRows(const Graph& graph, PerHead streams, Rows result, Rows shares);

}  // namespace tributary
