#include "models/runtime.h"

namespace tributary {

void Runtime::multiply(const TrunkMatrix& matrix, PerHead input, PerHead output,
                       Precision precision) const {
  const ScopedTimer timer(times.dense);
  device->project({[&](const PanelVisitor& visit) { trunk.use(matrix, visit); }, input, output,
                   precision,
                   trunk.staysResident(matrix) ? std::optional(matrix.firstPanel) : std::nullopt});
}

void Runtime::attend(std::span<const Attention> sequences, const AttentionShape& shape) const {
  const ScopedTimer timer(times.attention);
  device->attend(sequences, shape);
}

void Runtime::attendSparse(std::span<const SparseAttention> sequences,
                           const SparseShape& shape) const {
  const ScopedTimer timer(times.attention);
  device->attendSparse(sequences, shape);
}

}  // namespace tributary
