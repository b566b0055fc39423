// A ggml back end that stands in for Metal in tests, with the rules of ggml's Metal source. With
// TRIBUTARY_GPU_PLAN_ONLY=1 it checks graphs and computes nothing. See fault.h for its faults.

#include <string_view>

#include "gpu/testing/metal/backend.h"
#include "gpu/testing/metal/rule.h"
#include "gpu/testing/metal/support.h"

namespace tributary::metal {
namespace {

constexpr char kName[] = "MTL0", kDescription[] = "Metal stand-in";
constexpr size_t kTensorAlignment = 32;

// Buffers belong to no back end, so they follow the last one started.
std::atomic<bool> planOnly;

struct Event {
  Backend* backend = nullptr;
  Queue::Ticket mark = 0;
};

Backend& backendOf(ggml_backend_t handle) { return *static_cast<Backend*>(handle->context); }
Event& eventOf(ggml_backend_event_t handle) { return *static_cast<Event*>(handle->context); }

void waitForEvent(ggml_backend_event_t handle) {
  if (const Event& event = eventOf(handle); event.backend) event.backend->waitFor(event.mark);
}

ggml_backend_t startBackend(ggml_backend_dev_t device, const char*) {
  ggml_backend_i functions{};
  functions.get_name = [](auto) { return kName; };
  functions.free = [](auto handle) {
    backendOf(handle).synchronize();
    delete &backendOf(handle);
    delete handle;
  };
  functions.graph_compute = [](auto handle, auto graph) {
    return backendOf(handle).submit(*graph);
  };
  functions.synchronize = [](auto handle) { backendOf(handle).synchronize(); };
  functions.set_tensor_async = [](auto handle, auto tensor, const void* from, size_t at,
                                  size_t size) {
    char* to = static_cast<char*>(tensor->data) + at;
    const std::string bytes(static_cast<const char*>(from), planOnly ? 0 : size);
    backendOf(handle).submitCopy(*tensor, [=] { bytes.copy(to, size); });
  };
  functions.get_tensor_async = [](auto handle, auto tensor, void* to, size_t at, size_t size) {
    const char* from = static_cast<char*>(tensor->data) + at;
    backendOf(handle).submitCopy(*tensor, [=] { std::memcpy(to, from, size); });
  };
  functions.event_record = [](auto handle, auto event) {
    eventOf(event) = {&backendOf(handle), backendOf(handle).mark()};
  };
  functions.event_wait = [](auto, auto event) { waitForEvent(event); };

  const char* wanted = std::getenv("TRIBUTARY_GPU_PLAN_ONLY");
  planOnly = wanted && std::string_view(wanted) == "1";
  static ggml_guid guid = "Metal stand-in";
  return new ggml_backend{&guid, functions, device, new Backend(planOnly)};
}

ggml_backend_buffer_type_t bufferType(ggml_backend_dev_t device) {
  static ggml_backend_buffer_type type{
      {.get_name = [](auto) { return kName; },
       .alloc_buffer = [](auto self, size_t size) { return allocateBuffer(self, size, planOnly); },
       .get_alignment = [](auto) { return kTensorAlignment; },
       .get_max_size = [](auto) { return kLargestBufferBytes; },
       .get_alloc_size = [](auto, auto node) { return ggml_nbytes(node) + scratchBytes(*node); },
       .is_host = nullptr},
      device,
      nullptr};
  return &type;
}

ggml_backend_device_i deviceFunctions() {
  ggml_backend_device_i functions{};
  functions.get_name = [](auto) { return kName; };
  functions.get_description = [](auto) { return kDescription; };
  functions.get_type = [](auto) { return GGML_BACKEND_DEVICE_TYPE_GPU; };
  functions.get_memory = [](auto, size_t* free, size_t* total) {
    *total = kWorkingSetBytes;
    *free = *total - std::min(*total, liveBufferBytes());
  };
  functions.get_props = [](auto device, auto properties) {
    properties->name = kName;
    properties->description = kDescription;
    properties->type = GGML_BACKEND_DEVICE_TYPE_GPU;
    ggml_backend_dev_memory(device, &properties->memory_free, &properties->memory_total);
    properties->caps = {.async = true,
                        .host_buffer = false,
                        .buffer_from_host_ptr = true,
                        .events = true,
                        .mmap_support = true};
  };
  functions.init_backend = startBackend;
  functions.get_buffer_type = bufferType;
  functions.buffer_from_host_ptr = [](auto device, void* memory, size_t size, size_t largest) {
    return wrapBuffer(bufferType(device), memory, size, largest, planOnly);
  };
  functions.supports_op = [](auto, auto node) { return isModelled(*node) && claimsSupport(*node); };
  functions.supports_buft = [](auto device, auto type) { return type == bufferType(device); };
  functions.event_new = [](auto device) { return new ggml_backend_event{device, new Event}; };
  functions.event_free = [](auto, auto event) {
    delete &eventOf(event);
    delete event;
  };
  functions.event_synchronize = [](auto, auto event) { waitForEvent(event); };
  return functions;
}

struct Registry {
  ~Registry() {
    if (residencySets && liveBufferBytes() > 0) {
      stop("the process is exiting with a buffer still in a residency set");
    }
  }

  const bool residencySets = !std::getenv("GGML_METAL_NO_RESIDENCY");
  ggml_backend_device device{deviceFunctions(), &devices, nullptr};
  ggml_backend_reg devices{
      GGML_BACKEND_API_VERSION,
      {.get_name = [](auto) { return "MTL"; },
       .get_device_count = [](auto) { return size_t{1}; },
       .get_device = [](auto self,
                        size_t) { return static_cast<ggml_backend_dev_t>(self->context); },
       .get_proc_address = nullptr},
      &device};
};

}  // namespace
}  // namespace tributary::metal

extern "C" __attribute__((visibility("default"))) ggml_backend_reg_t ggml_backend_init() {
  static tributary::metal::Registry registry;
  return &registry.devices;
}
