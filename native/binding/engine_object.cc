#include "binding/engine_object.h"

#include "binding/read_layout.h"
#include "binding/work_thread.h"
#include "binding/write_counters.h"

namespace tributary {
namespace {

using Call = const Napi::CallbackInfo&;

StepEntry toEntry(Napi::Value value) {
  const Napi::Object entry = toObject(value);
  const auto tokens = toSpan<int32_t>(entry["tokens"]);
  return {toSize(entry["sequence"]),
          {tokens.begin(), tokens.end()},
          toSize(entry["logitRows"]),
          entry.Get("drafted").ToBoolean()};
}

DraftEntry toDraftEntry(Napi::Value value) {
  const Napi::Object entry = toObject(value);
  const auto tokens = toSpan<int32_t>(entry["tokens"]);
  return {toSize(entry["sequence"]),
          {tokens.begin(), tokens.end()},
          static_cast<float>(toNumber(entry["temperature"])),
          static_cast<float>(toNumber(entry["topP"])),
          toList(entry["fractions"], toNumber)};
}

Napi::Value fromDraft(Napi::Env env, const Draft& draft) {
  auto object = Napi::Object::New(env);
  object.Set("tokens", toTypedArray<int32_t>(env, draft.tokens));
  object.Set("confidences", toTypedArray<float>(env, draft.confidences));
  object.Set("logits", toTypedArray<float>(env, draft.logits));
  return object;
}

size_t toSizeOrZero(Napi::Value value) { return value.IsUndefined() ? 0 : toSize(value); }

std::optional<GpuOptions> toGpuOptions(Napi::Value value) {
  if (value.IsNull()) return std::nullopt;
  const Napi::Object given = toObject(value);
  return GpuOptions{.module = toText(given["module"]),
                    .backend = toText(given["backend"]),
                    .bufferBytes = toSize(given["bufferBytes"]),
                    .patience = Seconds(toNumber(given["patienceSeconds"])),
                    .keptTrunkBytes = toSizeOrZero(given["keptTrunkBytes"]),
                    .everything = given.Get("everything").ToBoolean(),
                    .expertsOnly = given.Get("expertsOnly").ToBoolean()};
}

std::vector<uint32_t> toExperts(Napi::Value value) {
  const auto experts = toSpan<uint32_t>(value);
  return {experts.begin(), experts.end()};
}

EngineOptions toEngineOptions(Napi::Object given) {
  const Napi::Value guess = given["guessExperts"], routes = given["forcedRoutes"];
  EngineOptions options{toThreads(given["threads"]), guess.IsUndefined() || guess.ToBoolean()};
  options.roundTrunk = given.Get("roundTrunk").ToBoolean();
  options.wireLimitBytes = toSizeOrZero(given["wireLimitBytes"]);
  if (!routes.IsUndefined()) options.forcedRoutes = toList(routes, toExperts);
  return options;
}

std::shared_ptr<Engine> openEngine(Napi::Value layout, Napi::Object options) {
  const bool cached = options.Get("cachedReads").ToBoolean();
  return std::make_shared<Engine>(
      toModelLayout(layout),
      std::make_unique<DriveFiles>(cached ? File::Mode::read : File::Mode::readDirect),
      toEngineOptions(options));
}

class EngineObject : public Napi::ObjectWrap<EngineObject> {
 public:
  explicit EngineObject(Call call)
      : ObjectWrap(call),
        engine_(openEngine(call[0], toObject(call[1]))),
        thread_(call.Env(), *this) {
    const WeightSizes& sizes = engine_->weightSizes();
    toObject(call.This())
        .Set("weightSizes", toNumbers(Env(), {{"fixedBytes", sizes.fixedBytes},
                                              {"trunkBytes", sizes.trunkBytes},
                                              {"largestPanelBytes", sizes.largestPanelBytes},
                                              {"expertBytes", sizes.expertBytes}}));
  }

  ~EngineObject() override {
    if (engine_) engine_->abort();
  }

  Napi::Value setBudget(Call call) {
    const Napi::Object given = toObject(call[0]);
    const WeightBudget budget{toSize(given["residentTrunkBytes"]),
                              toSize(given["trunkBufferBytes"]), toSize(given["expertCacheBytes"]),
                              toSize(given["expertBufferBytes"])};
    return queue(&Engine::setBudget, budget);
  }

  Napi::Value setThreads(Call call) { return queue(&Engine::setThreads, toThreads(call[0])); }
  Napi::Value setGpu(Call call) { return queue(&Engine::setGpu, toGpuOptions(call[0])); }
  Napi::Value create(Call call) { return queue(&Engine::create, toSize(call[0])); }
  Napi::Value fork(Call call) { return queue(&Engine::fork, toSize(call[0]), toSize(call[1])); }
  Napi::Value free(Call call) { return queue(&Engine::free, toSize(call[0])); }
  Napi::Value save(Call call) { return queue(&Engine::save, toSize(call[0]), toText(call[1])); }
  Napi::Value load(Call call) { return queue(&Engine::load, toSize(call[0]), toText(call[1])); }
  Napi::Value commit(Call call) { return queue(&Engine::commit, toList(call[0], toSize)); }

  Napi::Value step(Call call) {
    Engine* stepped = &engine();
    lastStep_ = std::make_shared<StepRequest>(toList(call[0], toEntry));
    // References may only be dropped on the JavaScript thread, so the listeners stay here.
    listeners_.push_back(call[1].IsFunction() ? Napi::Persistent(call[1].As<Napi::Function>())
                                              : Napi::FunctionReference());
    const auto onLayer = [this, listened = call[1].IsFunction()](size_t done) {
      if (!listened) return;
      thread_.post(
          [=, this](Napi::Env env) { listeners_.front()({Napi::Number::New(env, done)}); });
    };
    const auto work = [=, request = lastStep_]() -> MakeResult {
      return
          [result = std::make_shared<StepResult>(stepped->step(*request, onLayer))](Napi::Env env) {
            return toArray(env, result->logits, [&](const std::optional<ConstValues>& logits) {
              return logits ? toTypedArray(env, *logits) : env.Null();
            });
          };
    };
    return thread_.run(Env(), work, [this] { listeners_.pop_front(); });
  }

  Napi::Value draft(Call call) {
    const auto request = std::make_shared<DraftRequest>(toList(call[0], toDraftEntry),
                                                        toSize(call[1]), call[2].ToBoolean());
    lastStep_ = {request, &request->blocks};
    return thread_.run(Env(), [request, engine = &engine()]() -> MakeResult {
      return [drafts = engine->draft(*request)](Napi::Env env) {
        return toArray(env, drafts, [&](const Draft& draft) { return fromDraft(env, draft); });
      };
    });
  }

  Napi::Value taps(Call) {
    return thread_.run(Env(), [engine = &engine()]() -> MakeResult {
      return [taps = engine->taps()](Napi::Env env) { return toTypedArray<float>(env, taps); };
    });
  }

  void stop(Call call) {
    if (lastStep_) lastStep_->stop(toSize(call[0]));
  }

  void setDrive(Call call) {
    engine().reader().setDrive(toSize(call[0]), call[1].IsNull() ? "" : toText(call[1]));
  }

  void capDrive(Call call) { engine().reader().capDrive(toSize(call[0]), toNumber(call[1])); }
  Napi::Value counters(Call) { return countersOf(Env(), engine()); }

  // Unmapping many gigabytes takes a while, so that is queued too, behind any earlier work.
  Napi::Value close(Call) {
    if (engine_) engine_->abort();
    const auto closing = std::make_shared<std::shared_ptr<Engine>>(std::move(engine_));
    return thread_.run(Env(), [closing] {
      closing->reset();
      return noResult();
    });
  }

 private:
  Engine& engine() const {
    if (!engine_) fail("The engine is closed.");
    return *engine_;
  }

  template <class Method, class... Arguments>
  Napi::Value queue(Method method, Arguments... arguments) {
    return thread_.run(Env(), [=, engine = &engine()] {
      if constexpr (std::is_void_v<decltype((engine->*method)(arguments...))>) {
        (engine->*method)(arguments...);
        return noResult();
      } else {
        return numberResult((engine->*method)(arguments...));
      }
    });
  }

  std::shared_ptr<Engine> engine_;
  std::shared_ptr<StepRequest> lastStep_;
  std::deque<Napi::FunctionReference> listeners_;
  WorkThread thread_;  // last, so that it ends before what its work uses
};

}  // namespace

Napi::Function defineEngine(Napi::Env env) {
  using E = EngineObject;
  return E::DefineClass(
      env, "Engine",
      {E::InstanceMethod("setBudget", &E::setBudget),
       E::InstanceMethod("setThreads", &E::setThreads), E::InstanceMethod("setGpu", &E::setGpu),
       E::InstanceMethod("create", &E::create), E::InstanceMethod("fork", &E::fork),
       E::InstanceMethod("free", &E::free), E::InstanceMethod("save", &E::save),
       E::InstanceMethod("load", &E::load), E::InstanceMethod("step", &E::step),
       E::InstanceMethod("commit", &E::commit), E::InstanceMethod("draft", &E::draft),
       E::InstanceMethod("taps", &E::taps), E::InstanceMethod("stop", &E::stop),
       E::InstanceMethod("setDrive", &E::setDrive), E::InstanceMethod("capDrive", &E::capDrive),
       E::InstanceMethod("counters", &E::counters), E::InstanceMethod("close", &E::close)});
}

}  // namespace tributary
