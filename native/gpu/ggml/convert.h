#pragma once

// From our forms of weights to ggml's.

#include <ggml.h>

#include "kernels/matrix.h"

namespace tributary {

using Half = uint16_t;

// Given BF16 weights, ggml rounds activations to BF16's 8 bits; given halves it keeps 11. Scaled
// by this, every BF16 from 3e-8 up to 256 is exactly a half.
inline constexpr float kHalfWeightScale = 256;

// ggml's type for the same values, if it has one.
ggml_type nativeType(Encoding encoding);

// Writes a row as halves times kHalfWeightScale, or else in the quantized type that is its own.
void convertRow(const MatrixView& weights, size_t row, ggml_type type, std::byte* target);

}  // namespace tributary
