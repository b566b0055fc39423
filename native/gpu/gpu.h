#pragma once

// The seam between the engine and gpu/ggml, which is a module of its own so that the engine loads
// without ggml. app/addon/index.ts describes the options and the tallies.

#include <memory>
#include <string>

#include "compute/compute_tallies.h"
#include "compute/device.h"
#include "support/thread_pool.h"

namespace tributary {

struct GpuOptions {
  std::string module, backend;
  size_t bufferBytes;
  Seconds patience;
  size_t keptTrunkBytes = 0;
  bool everything = false, expertsOnly = false;
};

struct GpuTallies {
  using Count = std::atomic<size_t>;

  Count wholeSteps = 0, splitSteps = 0, refusedSteps = 0, lostSequences = 0;
  Count submissions = 0, valueWaits = 0, copiedExpertBytes = 0;
  TimeTally upload, compute, download, wait, compile;
  MemoryTally memory = 0;
};

// What the engine lends the module.
struct GpuDependencies {
  ThreadPool& pool;
  GpuTallies& tallies;
  // A wait for the GPU counts as time spent on the work that it waits for.
  ComputeTallies& times;
  ScopedTimer::Charge& charge = ScopedTimer::chargeFromNow;
};

// An operation that throws may leave its output half written.
class Gpu : public Device {
 public:
  virtual std::string name() const = 0;
  // The most memory that the device should be asked to use.
  virtual size_t workingSetBytes() const = 0;
  // Whether it works in the CPU's memory, as Metal does. If not, it is a card.
  virtual bool sharesMemory() const = 0;

  // Brings memory into its reach, or into the CPU's alone. A card's copy has another address.
  virtual void moveIn(Region& memory) = 0;
  virtual void moveOut(Region& memory) = 0;

  // Empty until an operation has failed through the device's fault.
  virtual std::string failure() const = 0;
  // Says, once, why a sound device threw: it lacks an operation, or its buffers are too small.
  virtual std::string takeRefusal() = 0;
};

// What the module exports as `tributaryOpenGpu`.
using OpenGpu = Gpu*(const GpuOptions& options, const GpuDependencies& dependencies);

std::unique_ptr<Gpu> openGpu(const GpuOptions& options, const GpuDependencies& dependencies);

// Loads a library for the life of the process, and finds a symbol in it.
void* loadSymbol(const std::string& library, const char* symbol);

}  // namespace tributary
