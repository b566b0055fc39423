// What Metal answers about an operation before it runs, and which kernel it would pick.
#pragma once

#include <string>

#include "gpu/testing/metal/spans.h"

namespace tributary::metal {

// Whether the stand-in knows Metal's rules for this operation and these types.
bool isModelled(const ggml_tensor& node);
// Metal's own answer, which is yes for much that it can't run.
bool claimsSupport(const ggml_tensor& node);

// The room that Metal works in, right behind a result.
size_t scratchBytes(const ggml_tensor& node);
Span scratchOf(const ggml_tensor& node);

// Whether a product or an attention takes the kernel for many rows.
bool isTiled(const ggml_tensor& node);
// Whether a small element-wise operation takes the kernel that knows no strides.
bool isFlat(const ggml_tensor& node);
// Equal for nodes that share a compiled shader, roughly: Metal has a few more kinds.
std::string shaderOf(const ggml_tensor& node);

// Attention's tiled kernel takes this many queries and keys at a time.
constexpr int64_t kTileQueries = 8, kTileKeys = 64;
// Its other kernel takes one query.
constexpr int64_t kVectorKeys = 32;

}  // namespace tributary::metal
