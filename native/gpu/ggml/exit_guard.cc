#include "gpu/ggml/exit_guard.h"

#include <ggml-backend-impl.h>

#include <chrono>
#include <cstdlib>
#include <mutex>
#include <set>

namespace tributary {
namespace {

// Long enough for any graph of a GPU that still answers.
constexpr std::chrono::seconds kExitPatience{3};

struct Guard {
  std::shared_timed_mutex inUse;
  std::mutex mutex;
  std::set<ggml_backend_buffer_t> buffers;
  bool exiting = false;
};

// Never destroyed, since other threads run on while the process exits.
Guard& guard() {
  static Guard& only = *new Guard;
  return only;
}

void freeAll() {
  std::ignore = guard().inUse.try_lock_for(kExitPatience);
  const std::lock_guard lock(guard().mutex);
  guard().exiting = true;
  // Only the device's part goes: the engine's thread may still look at ggml's.
  for (const ggml_backend_buffer_t buffer : guard().buffers) {
    if (buffer->iface.free_buffer) buffer->iface.free_buffer(buffer);
  }
}

}  // namespace

void freeAtExit(ggml_backend_buffer_t buffer) {
  [[maybe_unused]] static const int registered = std::atexit(freeAll);
  const std::lock_guard lock(guard().mutex);
  guard().buffers.insert(buffer);
}

void freeNow(ggml_backend_buffer_t buffer) {
  const std::lock_guard lock(guard().mutex);
  if (guard().exiting) return;
  guard().buffers.erase(buffer);
  ggml_backend_buffer_free(buffer);
}

std::shared_lock<std::shared_timed_mutex> holdOffExit() { return std::shared_lock(guard().inUse); }

}  // namespace tributary
