// What TRIBUTARY_GPU_FAULT asks of a test back end. "error 3" fails every graph after the third,
// and so do "wrong", "nan", "hang" and "crash"; "error-once 3" fails only the fourth. On the Metal
// stand-in, "compile 50" makes each kind of kernel take 50 ms to compile.
#pragma once

#include <ggml.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <span>
#include <sstream>
#include <string>

namespace tributary {

class Fault {
 public:
  static Fault fromEnvironment() {
    Fault fault;
    const char* wanted = std::getenv("TRIBUTARY_GPU_FAULT");
    if (wanted) std::istringstream(wanted) >> fault.kind_ >> fault.number_;
    return fault;
  }

  // Counts a graph, and says whether the fault applies to it.
  bool strikesNext() {
    const size_t graph = graphs_++;
    return kind_ == "error-once" ? graph == number_ : graph >= number_;
  }

  bool isError() const { return kind_.starts_with("error"); }

  std::chrono::milliseconds compileTime() const {
    return std::chrono::milliseconds(kind_ == "compile" ? number_ : 0);
  }

  // Does to a graph's last result whatever the fault does besides reporting an error.
  void strike(const ggml_tensor& result) const {
    if (kind_ == "wrong" && result.type == GGML_TYPE_F32) {
      const size_t count = ggml_is_contiguous(&result) ? ggml_nelements(&result) : result.ne[0];
      std::ranges::reverse(std::span(static_cast<float*>(result.data), count));
    }
    if (kind_ == "nan") {
      const size_t size = ggml_element_size(&result);
      std::memset(static_cast<char*>(result.data) + ggml_nbytes(&result) - size, kNanByte, size);
    }
    if (kind_ == "crash") raise(SIGKILL);
    while (kind_ == "hang") pause();
  }

  // Repeated, this is NaN in every floating type.
  static constexpr int kNanByte = 0xff;

 private:
  std::string kind_;
  size_t number_ = 0, graphs_ = 0;
};

}  // namespace tributary
