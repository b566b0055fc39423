#pragma once

#include <span>

#include "kernels/matrix.h"
#include "support/arena.h"
#include "support/thread_pool.h"

namespace tributary {

// output = input × weightsᵀ. The output may overwrite the input.
struct Product {
  MatrixView weights;
  Rows input;
  Rows output;
};

// Runs them side by side, and borrows stagedWidth floats per input row from the arena.
void multiplyAll(std::span<const Product> products, ThreadPool& pool, Arena& arena);

}  // namespace tributary
