// Computes nodes on ggml's CPU back end, rounding where Metal rounds and nowhere else.
#pragma once

#include <ggml-cpp.h>

#include <vector>

namespace tributary::metal {

// A copy of what a kernel is told, since a graph may be freed as soon as it is submitted.
struct Dispatch {
  explicit Dispatch(const ggml_tensor& node);

  ggml_tensor result;
  std::vector<ggml_tensor> sources;
};

class Arithmetic {
 public:
  Arithmetic();
  void compute(Dispatch dispatch);

 private:
  ggml_backend_ptr cpu_;
  ggml_gallocr_ptr temporaries_;
};

}  // namespace tributary::metal
