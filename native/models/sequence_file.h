#pragma once

#include <string>

#include "models/sequence.h"

namespace tributary {

// Changes whenever the same weights and tokens would give other bits, or a state another layout.
inline constexpr uint32_t kNumericsVersion = 1;

// Returns the file's size.
size_t saveSequence(const Sequence& sequence, const Footprint& footprint, const std::string& path);

// Fills an empty sequence. Throws if the file is damaged or from another model shape or version.
void loadSequence(Sequence& sequence, Device& host, const Footprint& footprint,
                  const std::string& path);

}  // namespace tributary
