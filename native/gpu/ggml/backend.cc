#include "gpu/ggml/backend.h"

#include <cstdio>
#include <cstdlib>

#include "gpu/gpu.h"
#include "support/fail.h"

namespace tributary {
namespace {

void configureGgml() {
  ggml_log_set(
      [](ggml_log_level level, const char* text, void*) {
        if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
      },
      nullptr);
  // Vulkan would otherwise round some activations to 8 bits.
  setenv("GGML_VK_DISABLE_INTEGER_DOT_PRODUCT", "1", false);
  // Otherwise ggml tries to attach a debugger before it aborts.
  setenv("GGML_NO_BACKTRACE", "1", false);
}

ggml_backend_dev_t firstDevice(const std::string& library) {
  configureGgml();
  const auto start =
      reinterpret_cast<ggml_backend_reg_t (*)()>(loadSymbol(library, "ggml_backend_init"));
  const ggml_backend_reg_t devices = start();
  if (!devices || ggml_backend_reg_dev_count(devices) == 0) fail("No GPU was found.");
  return ggml_backend_reg_dev_get(devices, 0);
}

}  // namespace

Backend::Backend(const std::string& library)
    : device_(firstDevice(library)), backend_(ggml_backend_dev_init(device_, nullptr)) {
  ggml_backend_dev_get_props(device_, &properties_);
  if (!backend_) fail(name(), " did not start.");
  // Only the CPU back end has threads, and they would spin against ours.
  const auto setThreads =
      reinterpret_cast<ggml_backend_set_n_threads_t>(ggml_backend_reg_get_proc_address(
          ggml_backend_dev_backend_reg(device_), "ggml_backend_set_n_threads"));
  if (setThreads) setThreads(get(), 1);
}

}  // namespace tributary
