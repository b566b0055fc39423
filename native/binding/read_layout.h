#pragma once

#include <napi.h>

#include "models/engine.h"

namespace tributary {

Architecture toArchitecture(Napi::Value value);
std::optional<DrafterArchitecture> toDrafter(Napi::Value value);
ModelLayout toModelLayout(Napi::Value value);

}  // namespace tributary
