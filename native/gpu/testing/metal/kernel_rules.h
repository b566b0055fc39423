#pragma once

#include <ggml.h>

namespace tributary::metal {

// Stops where Metal would abort on this node, or its kernel would assume something untrue.
void checkKernel(const ggml_tensor& node);

}  // namespace tributary::metal
