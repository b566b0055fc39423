#pragma once

// The light operations of `Device`, each for one tile of rows.

#include "gpu/ggml/graph.h"

namespace tributary {

// Sums the parts of each row of [width, parts, rows].
void sumParts(const Graph& graph, Rows target, Tensor weighted);

void copyRows(const Graph& graph, PerHead target, PerHead source);
void scaleRows(const Graph& graph, Rows rows, float factor);
void addScaledRows(const Graph& graph, Rows rows, Rows addend, float factor);
void gateRows(const Graph& graph, Rows rows, Rows gates);
void normalizeRows(const Graph& graph, PerHead output, PerHead input, ConstValues weights,
                   float epsilon);
void layerNormRows(const Graph& graph, Rows rows, ConstValues weights, ConstValues biases,
                   float epsilon);
void rotateRows(const Graph& graph, PerHead heads, Rows turns);
void rotateNeighbourRows(const Graph& graph, PerHead heads, ConstValues turns);
void mixRows(const Graph& graph, Rows output, PerHead parts, ConstValues scorer, float epsilon);
void gatherRows(const Graph& graph, Rows target, Rows source, std::span<const uint32_t> picks);
void combineRows(const Graph& graph, Rows target, Rows source, std::span<const uint32_t> picks,
                 ConstValues weights);

// Uses up `ups`, and returns the last node for the caller to place. Both must be packed.
Tensor activationOf(const Graph& graph, Tensor gates, Tensor ups, const Activation& activation);

}  // namespace tributary
