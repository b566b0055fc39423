#pragma once

#include "models/engine.h"
#include "testing/architectures.h"
#include "testing/memory_drives.h"

namespace tributary {

inline std::string layerFile(size_t layer) { return "layer-" + std::to_string(layer) + ".bin"; }

struct StoreOptions {
  size_t drives = 1, copies = 1;
  Encoding mxfp4 = Encoding::mxfp4Blocks;
  // A few rows stand for each matrix, so that a model at real widths takes a moment to make.
  bool repeatsRows = false;
  std::optional<DrafterArchitecture> drafter = {};
  // K3.1's indexers score everything 0, and so keep the first positions on any device.
  bool tiesScores = false;
};

// For `forcedRoutes`: different experts for each of that many rows, in every layer.
std::vector<std::vector<uint32_t>> randomRoutes(const CommonArchitecture& architecture,
                                                size_t rows);

// The weights depend only on the architecture.
ModelLayout writeRandomModel(const Architecture& architecture, MemoryDrives& files,
                             const StoreOptions& store);

}  // namespace tributary
