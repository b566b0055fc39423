#include "binding/pool_functions.h"

#include "binding/values.h"
#include "compute/measure_machine.h"
#include "kernels/crc32c.h"
#include "kernels/mxfp4.h"
#include "kernels/packed_bf16.h"
#include "storage/file.h"
#include "storage/measure_reads.h"

namespace tributary {
namespace {

// Keeps the call's buffers alive until the work ends.
class PoolJob : public Napi::AsyncWorker {
 public:
  static Napi::Value start(const Napi::CallbackInfo& call, Work work) {
    auto* job = new PoolJob(call, std::move(work));
    job->Queue();
    return job->promise_.Promise();
  }

 private:
  PoolJob(const Napi::CallbackInfo& call, Work work)
      : AsyncWorker(call.Env()), promise_(call.Env()), work_(std::move(work)) {
    for (size_t i = 0; i < call.Length(); ++i) {
      if (call[i].IsObject()) arguments_.push_back(Napi::Persistent(toObject(call[i])));
    }
  }

  void Execute() override { result_ = work_(); }
  void OnOK() override { promise_.Resolve(result_(Env())); }
  void OnError(const Napi::Error& error) override { promise_.Reject(error.Value()); }

  Napi::Promise::Deferred promise_;
  std::vector<Napi::ObjectReference> arguments_;
  Work work_;
  MakeResult result_;
};

size_t toUnit(Napi::Value value, size_t total) {
  const size_t unit = toSize(value);
  if (unit == 0 || total % unit != 0) fail(total, " does not divide into parts of ", unit, ".");
  return unit;
}

Napi::Value checksums(const Napi::CallbackInfo& call) {
  const auto data = toSpan<const std::byte>(call[0]);
  const size_t chunkBytes = toUnit(call[1], data.size());
  return PoolJob::start(call, [=]() -> MakeResult {
    std::vector<uint32_t> sums(data.size() / chunkBytes);
    checksumChunks(data.data(), chunkBytes, sums);
    return [sums](Napi::Env env) { return toTypedArray<uint32_t>(env, sums); };
  });
}

Napi::Value pack(const Napi::CallbackInfo& call) {
  const auto source = toSpan<const uint16_t>(call[0]);
  const size_t columns = toUnit(call[1], source.size());
  const auto target = toSpan<std::byte>(call[2]);
  if (target.size() < source.size_bytes()) fail("The target is shorter than the source.");
  return PoolJob::start(call, [=]() -> MakeResult {
    if (const auto length = packPanel(source, columns, target)) return numberResult(*length);
    return [](Napi::Env env) { return env.Null(); };
  });
}

Napi::Value unpack(const Napi::CallbackInfo& call) {
  const auto source = toSpan<const std::byte>(call[0]);
  const auto target = toSpan<uint16_t>(call[2]);
  const size_t columns = toUnit(call[1], target.size());
  return PoolJob::start(call, [=] {
    unpackPanel(source, columns, target);
    return noResult();
  });
}

// One MXFP4 matrix in both orders.
struct Mxfp4Buffers {
  Mxfp4Buffers(Napi::Value packedArray, Napi::Value scalesArray, Napi::Value blocksArray)
      : packed(toSpan<std::byte>(packedArray)),
        scales(toSpan<std::byte>(scalesArray)),
        blocks(toSpan<Mxfp4Block>(blocksArray)) {
    if (blocks.size() != scales.size() || packed.size() != blocks.size() * kBlockColumns / 2) {
      fail("The lengths of an MXFP4 matrix's codes, scales and blocks don't agree.");
    }
  }

  std::span<std::byte> packed, scales;
  std::span<Mxfp4Block> blocks;
};

Napi::Value reorder(const Napi::CallbackInfo& call) {
  return PoolJob::start(call, [matrix = Mxfp4Buffers(call[0], call[1], call[2])] {
    reorderMxfp4(matrix.packed.data(), matrix.scales.data(), matrix.blocks);
    return noResult();
  });
}

Napi::Value restore(const Napi::CallbackInfo& call) {
  return PoolJob::start(call, [matrix = Mxfp4Buffers(call[1], call[2], call[0])] {
    restoreMxfp4(matrix.blocks, matrix.packed.data(), matrix.scales.data());
    return noResult();
  });
}

Napi::Value readDirect(const Napi::CallbackInfo& call) {
  const std::string path = toText(call[0]);
  const size_t offset = toSize(call[1]);
  const auto target = toSpan<std::byte>(call[2]);
  return PoolJob::start(call, [=] { return numberResult(readUnaligned(path, offset, target)); });
}

Napi::Value measure(const Napi::CallbackInfo& call) {
  const auto paths = toList(call[0], toText);
  const double seconds = toNumber(call[1]);
  return PoolJob::start(call, [=]() -> MakeResult {
    return [rates = measureReads(paths, seconds)](Napi::Env env) {
      return toArray(env, rates, std::identity());
    };
  });
}

Napi::Value measureLimits(const Napi::CallbackInfo& call) {
  return PoolJob::start(call, [threads = toThreads(call[0])]() -> MakeResult {
    return [limits = measureMachine(threads)](Napi::Env env) {
      return toNumbers(env, {{"memoryBytesPerSecond", limits.memoryBytesPerSecond},
                             {"flopsPerSecond", limits.flopsPerSecond}});
    };
  });
}

}  // namespace

void exportPoolFunctions(Napi::Env env, Napi::Object exports) {
  exports.Set("checksums", Napi::Function::New(env, checksums));
  exports.Set("packPanel", Napi::Function::New(env, pack));
  exports.Set("unpackPanel", Napi::Function::New(env, unpack));
  exports.Set("reorderMxfp4", Napi::Function::New(env, reorder));
  exports.Set("restoreMxfp4", Napi::Function::New(env, restore));
  exports.Set("readDirect", Napi::Function::New(env, readDirect));
  exports.Set("measureMachine", Napi::Function::New(env, measureLimits));
  exports.Set("measureReads", Napi::Function::New(env, measure));
}

}  // namespace tributary
