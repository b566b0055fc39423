#include "gpu/gpu.h"

#include <dlfcn.h>

#include "support/fail.h"

namespace tributary {

void* loadSymbol(const std::string& library, const char* symbol) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle ? dlsym(handle, symbol) : nullptr;
  if (!address) fail("A library that the GPU needs did not load: ", dlerror());
  return address;
}

std::unique_ptr<Gpu> openGpu(const GpuOptions& options, const GpuDependencies& dependencies) {
  auto* open = reinterpret_cast<OpenGpu*>(loadSymbol(options.module, "tributaryOpenGpu"));
  return std::unique_ptr<Gpu>(open(options, dependencies));
}

}  // namespace tributary
