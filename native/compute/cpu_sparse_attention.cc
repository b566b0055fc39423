#include "compute/cpu_sparse_attention.h"

#include <bit>
#include <numeric>

#include "compute/task_index.h"
#include "kernels/attention.h"
#include "support/region.h"

namespace tributary {
namespace {

// Rows are taken in groups with about this many keys in sight, which bounds the scores and lists.
constexpr size_t kKeysPerGroup = 1 << 18;
constexpr size_t kScoresPerTask = 4 * kPageTokens;

struct SparseRow {
  const SparseAttention* sequence;
  size_t row, position;
  std::vector<float> scores = {};
  std::vector<const float*> keys = {};
};

// Sorts as the scores do from the highest down, whatever they hold, and then by entry.
uint64_t rankOf(float score, uint32_t entry) {
  // Adding zero makes -0 and 0 alike.
  const uint32_t bits = std::bit_cast<uint32_t>(score + 0.0f);
  return uint64_t{bits >> 31 ? bits : bits ^ INT32_MAX} << 32 | entry;
}

void scoreRows(std::span<SparseRow> rows, const SparseShape& shape, ThreadPool& pool) {
  TaskIndex tasks;
  for (SparseRow& row : rows) {
    if (shape.choosesAt(row.position)) row.scores.resize(shape.entriesAt(row.position));
    tasks.addJob(divideUp(row.scores.size(), kScoresPerTask));
  }
  pool.forEach(tasks.total(), [&](size_t task) {
    const auto [job, index] = tasks.locate(task);
    SparseRow& row = rows[job];
    const SparseAttention& sequence = *row.sequence;
    const size_t first = index * kScoresPerTask;
    const size_t count = std::min(kScoresPerTask, row.scores.size() - first);
    const float* keys[kScoresPerTask];
    for (size_t i = 0; i < count; ++i) keys[i] = sequence.indexKeys[first + i];
    const Rows queries{sequence.indexQueries[row.row].data(), shape.indexHeads, shape.indexWidth,
                       shape.indexWidth};
    scoreForIndex({keys, count}, queries, sequence.indexWeights[row.row], &row.scores[first]);
  });
}

// Entries in ascending order and then the window, so that the sums have one order.
void listKeys(SparseRow& row, const SparseShape& shape) {
  const SparseAttention& sequence = *row.sequence;
  const size_t entries = shape.entriesAt(row.position);
  uint64_t lastRank = 0;
  if (!row.scores.empty()) {
    std::vector<uint64_t> ranks(entries);
    for (size_t entry = 0; entry < entries; ++entry)
      ranks[entry] = rankOf(row.scores[entry], entry);
    std::ranges::nth_element(ranks, ranks.begin() + shape.chosen - 1);
    lastRank = ranks[shape.chosen - 1];
  }
  row.keys.reserve(std::min(entries, shape.chosen) + std::min(row.position + 1, shape.window));
  for (size_t entry = 0; entry < entries; ++entry) {
    if (row.scores.empty() || rankOf(row.scores[entry], entry) <= lastRank) {
      row.keys.push_back(sequence.entries[entry]);
    }
  }
  for (size_t position = shape.windowStartAt(row.position); position <= row.position; ++position) {
    row.keys.push_back(sequence.recent[position]);
  }
}

void attendRows(std::span<SparseRow> rows, const SparseShape& shape, ThreadPool& pool) {
  scoreRows(rows, shape, pool);
  pool.forEach(rows.size(), [&](size_t index) { listKeys(rows[index], shape); });
  const size_t tasksPerRow = divideUp(shape.heads, kHeadsTogether);
  pool.forEach(rows.size() * tasksPerRow, [&](size_t task) {
    const SparseRow& row = rows[task / tasksPerRow];
    const size_t first = task % tasksPerRow * kHeadsTogether;
    const Rows queries{&row.sequence->heads[row.row][first * shape.keyWidth],
                       std::min(kHeadsTogether, shape.heads - first), shape.keyWidth,
                       shape.keyWidth};
    const ConstValues sinks =
        shape.sinks.empty() ? shape.sinks : shape.sinks.subspan(first, queries.count);
    attendListed(row.keys, shape.scale, sinks, queries, queries.columns(0, shape.valueWidth));
  });
}

}  // namespace

void attendSparseOnCpu(std::span<const SparseAttention> sequences, const SparseShape& shape,
                       ThreadPool& pool) {
  std::vector<SparseRow> group;
  size_t keys = 0;
  for (const SparseAttention& sequence : sequences) {
    for (size_t row = 0; row < sequence.heads.count; ++row) {
      group.push_back({&sequence, row, sequence.firstPosition + row});
      keys += shape.entriesAt(group.back().position) + shape.window;
      if (keys < kKeysPerGroup) continue;
      attendRows(group, shape, pool);
      group.clear();
      keys = 0;
    }
  }
  attendRows(group, shape, pool);
}

}  // namespace tributary
