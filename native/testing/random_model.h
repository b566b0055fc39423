#pragma once

#include "models/engine.h"
#include "testing/memory_drives.h"

namespace tributary {

// Small, with widths that fit no tile evenly.
KimiArchitecture smallKimi();
DecoderArchitecture smallDecoder();

inline std::string layerFile(size_t layer) { return "layer-" + std::to_string(layer) + ".bin"; }

struct StoreOptions {
  size_t drives = 1, copies = 1;
  Encoding mxfp4 = Encoding::mxfp4Blocks;
};

// The weights depend only on the architecture.
ModelLayout writeRandomModel(const Architecture& architecture, MemoryDrives& files,
                             const StoreOptions& store);

}  // namespace tributary
