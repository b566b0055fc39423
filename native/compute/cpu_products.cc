#include "compute/cpu_products.h"

#include <algorithm>

#include "compute/task_index.h"
#include "kernels/matmul.h"

namespace tributary {
namespace {

// Tens of microseconds of work: long enough for prefetching, short enough to end together.
constexpr size_t kMultipliesPerTask = 1 << 20;
constexpr size_t kTasksPerThread = 4;

// Inputs in equal blocks of whole tiles, so that no block is left with just a few.
size_t inputRowsPerTask(size_t rows) {
  return roundUp(divideUp(rows, divideUp(rows, kMaxInputRows)), kTileRows);
}

std::vector<const float*> stage(std::span<const Product> products, ThreadPool& pool, Arena& arena) {
  std::vector<const float*> staged;
  std::vector<std::pair<const Product*, float*>> jobs;
  TaskIndex tiles;
  for (const Product& product : products) {
    const Product* last = jobs.empty() ? nullptr : jobs.back().first;
    if (!last || last->input != product.input ||
        !stagedAlike(last->weights.encoding, product.weights.encoding)) {
      jobs.emplace_back(&product,
                        arena.floats(product.input.count * stagedWidth(product.input.width)));
      tiles.addJob(divideUp(product.input.count, kTileRows));
    }
    staged.push_back(jobs.back().second);
  }
  pool.forEach(tiles.total(), [&](size_t task) {
    const auto [job, tile] = tiles.locate(task);
    const auto [product, target] = jobs[job];
    const size_t first = tile * kTileRows;
    const Rows rows =
        product->input.slice(first, std::min(kTileRows, product->input.count - first));
    stageInput(product->weights.encoding, rows, target + first * stagedWidth(rows.width));
  });
  return staged;
}

size_t weightRowsPerTask(const Product& product, size_t products, size_t threads) {
  const size_t inputs = std::min(product.input.count, kMaxInputRows);
  const size_t byWork = kMultipliesPerTask / (inputs * product.weights.columns);
  const size_t byThreads = product.weights.rows * products / (threads * kTasksPerThread);
  return std::max<size_t>(1, std::min(byWork, byThreads) / kPanelRows) * kPanelRows;
}

}  // namespace

void multiplyAll(std::span<const Product> products, ThreadPool& pool, Arena& arena) {
  const Arena::Scope scope(arena);
  const std::vector<const float*> staged = stage(products, pool, arena);
  TaskIndex tasks;
  for (const Product& product : products) {
    tasks.addJob(divideUp(product.weights.rows,
                          weightRowsPerTask(product, products.size(), pool.threads())) *
                 divideUp(product.input.count, inputRowsPerTask(product.input.count)));
  }
  pool.forEach(tasks.total(), [&](size_t task) {
    const auto [job, index] = tasks.locate(task);
    const auto& [weights, input, output] = products[job];
    const size_t weightRows = weightRowsPerTask(products[job], products.size(), pool.threads());
    const size_t inputRows = inputRowsPerTask(input.count);
    // Neighbouring tasks share their inputs, which then stay in the cache.
    const size_t slices = divideUp(weights.rows, weightRows);
    const size_t firstWeight = index % slices * weightRows, firstInput = index / slices * inputRows;
    const MatrixView slice =
        weights.slice(firstWeight, std::min(weightRows, weights.rows - firstWeight));
    const Rows target = output.slice(firstInput, std::min(inputRows, input.count - firstInput));
    multiplyStaged(slice, staged[job] + firstInput * stagedWidth(input.width),
                   target.columns(firstWeight, slice.rows));
  });
}

}  // namespace tributary
