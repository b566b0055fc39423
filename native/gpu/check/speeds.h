#pragma once

#include <map>
#include <optional>

#include "gpu/gpu.h"

namespace tributary {

// Times steps through layers at Kimi K3's widths, or as near to them as the memory allows. On a GPU
// that also has the driver compile the shaders that real steps need. The names are those of
// MachineFigures in app/protocol/gpu.ts.
std::map<std::string, double> measureSpeeds(const std::optional<GpuOptions>& gpu, size_t threads,
                                            size_t memoryBytes);

}  // namespace tributary
