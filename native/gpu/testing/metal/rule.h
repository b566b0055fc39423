// How the stand-in reports a broken rule: one line, and the end of the process, as on a Mac at
// best.
#pragma once

#include <ggml.h>

#include <cstdio>
#include <cstdlib>

#include "support/fail.h"

namespace tributary::metal {

template <class... Parts>
[[noreturn]] void stop(const Parts&... parts) {
  std::fprintf(stderr, "Metal stand-in: %s\n", concatenate(parts...).c_str());
  std::abort();
}

inline std::string describe(const ggml_tensor& tensor) {
  return concatenate(ggml_op_desc(&tensor), " '", tensor.name, "' (", ggml_type_name(tensor.type),
                     ' ', tensor.ne[0], 'x', tensor.ne[1], 'x', tensor.ne[2], 'x', tensor.ne[3],
                     ')');
}

template <class... Parts>
void require(bool holds, const ggml_tensor& node, const Parts&... otherwise) {
  if (!holds) stop(describe(node), ": ", otherwise...);
}

}  // namespace tributary::metal
