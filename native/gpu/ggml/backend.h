#pragma once

#include <ggml-cpp.h>

#include <string>

namespace tributary {

// The first device of one of ggml's back ends.
class Backend {
 public:
  explicit Backend(const std::string& library);

  ggml_backend_t get() const { return backend_.get(); }
  ggml_backend_dev_t device() const { return device_; }
  ggml_backend_buffer_type_t bufferType() const { return ggml_backend_dev_buffer_type(device_); }

  std::string name() const { return properties_.description; }
  size_t workingSetBytes() const { return properties_.memory_total; }
  bool sharesMemory() const { return properties_.caps.buffer_from_host_ptr; }
  // Whether handing it a graph returns before the graph is computed.
  bool isAsynchronous() const { return properties_.caps.async; }

 private:
  ggml_backend_dev_t device_;
  ggml_backend_dev_props properties_;
  ggml_backend_ptr backend_;
};

}  // namespace tributary
