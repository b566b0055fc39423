#pragma once

#include <napi.h>

namespace tributary {

// The constructor of app/addon/index.ts's NativeEngine.
Napi::Function defineEngine(Napi::Env env);

}  // namespace tributary
