#pragma once

#include <cstdlib>

#include "gpu/gpu.h"

namespace tributary {

inline constexpr const char* kMetalStandIn = "metal-stand-in.so";
inline constexpr const char* kTestCard = "faulty-backend.so";

// TRIBUTARY_GPU_BACKEND names a real one instead.
inline std::vector<std::string> testedBackends() {
  const char* real = std::getenv("TRIBUTARY_GPU_BACKEND");
  return real ? std::vector<std::string>{real} : std::vector<std::string>{kMetalStandIn, kTestCard};
}

// Whole steps on that back end of the build's, which goes wrong as fault.h describes.
inline GpuOptions testGpu(const std::string& backend, const std::string& fault = "none 0") {
  setenv("TRIBUTARY_GPU_FAULT", fault.c_str(), true);
  const std::string folder = TRIBUTARY_GPU_FOLDER "/";
  return {.module = folder + "compute.so",
          .backend = folder + backend,
          .bufferBytes = 8 << 20,
          .patience = Seconds(600),
          .everything = true};
}

}  // namespace tributary
