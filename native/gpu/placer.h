#pragma once

#include <map>
#include <mutex>

#include "gpu/contest.h"
#include "gpu/gpu.h"

namespace tributary {

// Where a step runs. `split` has the routed experts on the GPU and all else on the CPU, which needs
// no unpacking of the trunk and so suits a few rows.
enum class Placement { gpu, split, cpu };

// Holds the GPU, if there is one, and places each step where steps of its size measure fastest.
class Placer {
 public:
  struct RowMultiplies {
    double trunk, experts;
  };

  struct StepSize {
    size_t rows = 0, longestContext = 0;
  };

  explicit Placer(GpuDependencies dependencies) : dependencies_(dependencies) {}

  // If the GPU doesn't open, that is its failure.
  void open(const GpuOptions& options, RowMultiplies multiplies);
  void close(const std::string& failure);
  Gpu* gpu() const { return gpu_.get(); }

  Placement place(StepSize size);
  void record(StepSize size, Placement placement, double seconds);
  void recordRefusal(StepSize size, Placement placement, const std::string& reason);

  // Why the GPU was given up, and why it last left a step to the CPU. For any thread.
  std::string failure() const;
  std::string refusal() const;

 private:
  Contest& contestFor(StepSize size);

  const GpuDependencies dependencies_;
  std::unique_ptr<Gpu> gpu_;
  std::vector<Placement> placements_ = {Placement::cpu};
  std::vector<double> limits_ = {0};
  std::map<std::pair<int, int>, Contest> contests_;

  mutable std::mutex reasonsMutex_;
  std::string failure_, refusal_;
};

}  // namespace tributary
