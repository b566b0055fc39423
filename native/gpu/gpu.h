#pragma once

// The seam between the engine and gpu/ggml, which is a module of its own so that the engine loads
// without ggml. app/addon/index.ts describes the options and the tallies.

#include <memory>
#include <string>

#include "compute/compute.h"
#include "support/clock.h"
#include "support/region.h"
#include "support/thread_pool.h"

namespace tributary {

struct GpuOptions {
  std::string module, backend;
  size_t bufferBytes;
  Seconds patience;
  bool everything = false;
};

struct GpuTallies {
  std::atomic<size_t> submissions = 0;
  TimeTally upload, compute, download, wait;
  MemoryTally memory = 0;
};

// An operation that throws may leave its output half written.
class Gpu : public Compute {
 public:
  virtual std::string name() const = 0;
  // The most memory that the device should be asked to use.
  virtual size_t workingSetBytes() const = 0;

  // Whether the device has the operation, and the buffers have room for it.
  virtual bool accepts(const Projection& projection) const = 0;
  virtual bool accepts(std::span<const FeedForward> networks) const = 0;
  virtual bool accepts(std::span<const Attention> sequences, const AttentionShape& shape) const = 0;

  // Must be called before the panels of any projection that was `kept` leave memory.
  virtual void forgetKeptWeights() = 0;

  // Empty until an operation has failed through the device's fault.
  virtual std::string failure() const = 0;
};

// What the module exports as `tributaryOpenGpu`.
using OpenGpu = Gpu*(const GpuOptions& options, ThreadPool& pool, GpuTallies& tallies);

std::unique_ptr<Gpu> openGpu(const GpuOptions& options, ThreadPool& pool, GpuTallies& tallies);

// Loads a library for the life of the process, and finds a symbol in it.
void* loadSymbol(const std::string& library, const char* symbol);

}  // namespace tributary
