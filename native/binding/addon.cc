#include "binding/engine_object.h"
#include "binding/pool_functions.h"
#include "binding/read_layout.h"
#include "binding/values.h"
#include "gpu/check/check.h"
#include "kernels/attention.h"
#include "models/sequence_file.h"
#include "support/paged_out.h"

namespace {

using namespace tributary;

const char* instructionSet() {
#ifdef __aarch64__
  return "neon";
#else
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "avx2";
  fail("This processor lacks AVX2 and FMA, which the engine needs.");
#endif
}

Napi::Value footprint(const Napi::CallbackInfo& call) {
  const Footprint sizes = footprintOf(toArchitecture(call[0]), toDrafter(call[1]));
  Napi::Object all = toNumbers(call.Env(), {{"stateBytes", sizes.stateBytes},
                                            {"pageTokens", kPageTokens},
                                            {"pageBytes", sizes.pageBytes},
                                            {"workBytes", sizes.workBytes},
                                            {"rowBytes", sizes.rowBytes},
                                            {"logitBytes", sizes.logitBytes},
                                            {"maxLoggedRows", Footprint::kMaxLoggedRows},
                                            {"loggedRowBytes", sizes.loggedRowBytes}});
  if (const DrafterFootprint& own = sizes.drafter; own.windowTokens > 0) {
    const size_t windowPages = divideUp(own.windowTokens, kPageTokens) + own.kPagesTogether;
    all.Set("drafter", toNumbers(call.Env(), {{"windowPages", windowPages},
                                              {"windowPageBytes", own.windowPageBytes},
                                              {"rowBytes", own.rowBytes},
                                              {"sequenceBytes", own.sequenceBytes}}));
  }
  return all;
}

Napi::Value pagedOut(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(), pagedOutBytes());
}

Napi::Value checkGpu(const Napi::CallbackInfo& call) {
  auto* check = reinterpret_cast<CheckGpu*>(loadSymbol(toText(call[0]), "tributaryCheckGpu"));
  return Napi::Number::New(call.Env(), check(toList(call[1], toText)));
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports.Set("instructionSet", instructionSet());
  exports.Set("numericsVersion", kNumericsVersion);
  exports.Set("Engine", defineEngine(env));
  exports.Set("footprint", Napi::Function::New(env, footprint));
  exports.Set("pagedOutBytes", Napi::Function::New(env, pagedOut));
  exports.Set("checkGpu", Napi::Function::New(env, checkGpu));
  exportPoolFunctions(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(tributary, initialize)
