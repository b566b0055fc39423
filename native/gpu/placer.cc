#include "gpu/placer.h"

#include <bit>

#include "kernels/peak_loops.h"

namespace tributary {
namespace {

// Up to here a context costs too little to tell steps apart by.
constexpr size_t kShortContext = 8192;

// Seconds per multiply when all threads do nothing else. Takes a few milliseconds.
double measureCpuLimit(ThreadPool& pool) {
  constexpr size_t kRounds = 100'000, kPartsPerThread = 16;
  const size_t parts = pool.threads() * kPartsPerThread;
  const auto start = Clock::now();
  pool.forEach(parts,
               [](size_t) { [[maybe_unused]] volatile float kept = multiplyInRegisters(kRounds); });
  return secondsSince(start) / (parts * kRounds * kFlopsPerRound / 2);
}

}  // namespace

void Placer::open(const GpuOptions& options, RowMultiplies multiplies) {
  try {
    gpu_ = openGpu(options, dependencies_);
  } catch (const std::exception& error) {
    return close(error.what());
  }
  const bool splits = gpu_->sharesMemory() && multiplies.experts > 0;
  if (options.everything || options.expertsOnly) {
    placements_ = {options.expertsOnly && splits ? Placement::split : Placement::gpu};
    return;
  }
  const double perMultiply = measureCpuLimit(dependencies_.pool);
  placements_ = {Placement::gpu, Placement::cpu};
  limits_ = {0, perMultiply * (multiplies.trunk + multiplies.experts)};
  if (!splits) return;
  placements_.insert(placements_.begin() + 1, Placement::split);
  limits_.insert(limits_.begin() + 1, perMultiply * multiplies.trunk);
}

void Placer::close(const std::string& failure) {
  gpu_.reset();
  placements_ = {Placement::cpu};
  limits_ = {0};
  contests_.clear();
  const std::lock_guard lock(reasonsMutex_);
  failure_ = failure;
  refusal_.clear();
}

Placement Placer::place(StepSize size) { return placements_[contestFor(size).next()]; }

void Placer::record(StepSize size, Placement placement, double seconds) {
  const auto way = std::ranges::find(placements_, placement);
  if (way != placements_.end())
    contestFor(size).record(way - placements_.begin(), seconds / size.rows);
}

void Placer::recordRefusal(StepSize size, Placement placement, const std::string& reason) {
  record(size, placement, std::numeric_limits<double>::infinity());
  ++dependencies_.tallies.refusedSteps;
  const std::lock_guard lock(reasonsMutex_);
  refusal_ = reason;
}

std::string Placer::failure() const {
  const std::lock_guard lock(reasonsMutex_);
  return failure_;
}

std::string Placer::refusal() const {
  const std::lock_guard lock(reasonsMutex_);
  return refusal_;
}

Contest& Placer::contestFor(StepSize size) {
  const std::pair<int, int> kind(std::bit_width(size.rows),
                                 std::bit_width(size.longestContext / kShortContext));
  return contests_.try_emplace(kind, limits_).first->second;
}

}  // namespace tributary
