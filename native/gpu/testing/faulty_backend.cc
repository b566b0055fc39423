// ggml's CPU back end posing as a card with memory of its own, for tests. It goes wrong as fault.h
// describes.

#include <ggml-backend-impl.h>

#include "gpu/gpu.h"
#include "gpu/testing/fault.h"

namespace {

ggml_backend_device_i realDevice;
ggml_backend_i realBackend;
tributary::Fault fault;

ggml_status computeBadly(ggml_backend_t backend, ggml_cgraph* graph) {
  const ggml_status status = realBackend.graph_compute(backend, graph);
  if (ggml_graph_n_nodes(graph) == 0 || !fault.strikesNext()) return status;
  fault.strike(*ggml_graph_node(graph, -1));
  return fault.isError() ? GGML_STATUS_FAILED : status;
}

ggml_backend_t startBackend(ggml_backend_dev_t device, const char* parameters) {
  fault = tributary::Fault::fromEnvironment();
  const ggml_backend_t backend = realDevice.init_backend(device, parameters);
  realBackend = backend->iface;
  backend->iface.graph_compute = computeBadly;
  return backend;
}

void describe(ggml_backend_dev_t device, ggml_backend_dev_props* properties) {
  realDevice.get_props(device, properties);
  properties->description = "Test card";
  properties->caps.buffer_from_host_ptr = false;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) ggml_backend_reg_t ggml_backend_init() {
  const auto startReal = reinterpret_cast<ggml_backend_init_t>(
      tributary::loadSymbol(TRIBUTARY_CPU_BACKEND, "ggml_backend_init"));
  static ggml_backend_reg devices = *startReal();
  static ggml_backend_device device = *ggml_backend_reg_dev_get(startReal(), 0);
  realDevice = ggml_backend_reg_dev_get(startReal(), 0)->iface;
  device.iface.init_backend = startBackend;
  device.iface.get_props = describe;
  devices.iface.get_device = [](ggml_backend_reg_t, size_t) { return &device; };
  return &devices;
}
