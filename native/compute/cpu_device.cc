#include "compute/cpu_device.h"

#include <algorithm>
#include <numeric>

#include "compute/cpu_products.h"
#include "compute/cpu_sparse_attention.h"
#include "compute/task_index.h"
#include "kernels/attention.h"
#include "kernels/pooling.h"

namespace tributary {
namespace {

void advanceHead(const Recurrence& sequence, const DeltaWeights& weights, size_t head,
                 float* state) {
  const size_t width = weights.shape.width, channels = weights.channels(), first = head * width;
  const auto input = [&](size_t part) {
    return sequence.inputs.columns(part * channels + first, width);
  };
  const auto taps = [&](size_t part) { return weights.convolutions[part].columns(first, width); };
  runDeltaRule(
      {weights.shape,
       {taps(0), taps(1), taps(2)},
       &weights.decayBias[first],
       weights.logDecayRates[head],
       weights.lowestLogDecay},
      {{input(0), input(1), input(2)}, input(3), sequence.inputs.columns(4 * channels + head, 1)},
      state, sequence.outputs.count > 0 ? sequence.outputs.columns(first, width) : Rows());
}

}  // namespace

void CpuDevice::duplicate(std::span<const std::byte> source, std::byte* target) {
  std::ranges::copy(source, target);
}

void CpuDevice::copy(PerHead target, PerHead source) {
  const auto copyRow = [&](size_t row) {
    for (size_t head = 0; head < source.heads; ++head) {
      std::ranges::copy(source[head][row], target[head][row].begin());
    }
  };
  if (!target.first.overlaps(source.first)) return pool_.forEach(source.first.count, copyRow);
  for (size_t row = 0; row < source.first.count; ++row) copyRow(row);
}

void CpuDevice::scale(Rows rows, float factor) {
  pool_.forEach(rows.count, [&](size_t row) { tributary::scale(rows[row], factor); });
}

void CpuDevice::addScaled(Rows rows, Rows addend, float factor) {
  pool_.forEach(rows.count,
                [&](size_t row) { tributary::addScaled(rows[row], addend[row], factor); });
}

void CpuDevice::gateBySigmoid(Rows rows, Rows gates) {
  pool_.forEach(rows.count, [&](size_t row) { tributary::gateBySigmoid(rows[row], gates[row]); });
}

void CpuDevice::activate(Rows gates, Rows ups, const Activation& activation) {
  pool_.forEach(gates.count,
                [&](size_t row) { tributary::activate(gates[row], ups[row], activation); });
}

void CpuDevice::normalize(PerHead output, PerHead input, ConstValues weights, float epsilon) {
  pool_.forEach(input.first.count, [&](size_t row) {
    for (size_t head = 0; head < input.heads; ++head) {
      rmsNorm(output[head][row], input[head][row], weights, epsilon);
    }
  });
}

void CpuDevice::layerNorm(Rows rows, ConstValues weights, ConstValues biases, float epsilon) {
  pool_.forEach(rows.count, [&](size_t row) {
    const Values values = rows[row];
    const float mean = std::accumulate(values.begin(), values.end(), 0.0f) / values.size();
    for (float& value : values) value -= mean;
    rmsNorm(values, values, weights, epsilon);
    tributary::addScaled(values, biases, 1);
  });
}

void CpuDevice::rotate(PerHead heads, Rows turns) {
  const size_t pairs = turns.width / 2;
  pool_.forEach(turns.count, [&](size_t row) {
    for (size_t head = 0; head < heads.heads; ++head) {
      tributary::rotate(heads[head][row], turns[row].first(pairs), turns[row].last(pairs));
    }
  });
}

void CpuDevice::rotateNeighbours(PerHead heads, ConstValues turns) {
  const size_t width = heads.first.width;
  pool_.forEach(heads.first.count, [&](size_t row) {
    const ConstValues own = turns.subspan(row * width, width);
    for (size_t head = 0; head < heads.heads; ++head) {
      tributary::rotateNeighbours(heads[head][row], own.first(width / 2), own.last(width / 2));
    }
  });
}

void CpuDevice::mix(Rows output, PerHead parts, ConstValues scorer, float epsilon) {
  pool_.forEach(output.count, [&](size_t row) {
    std::vector<float> shares(parts.heads);
    for (size_t i = 0; i < parts.heads; ++i) {
      shares[i] = dot(scorer, parts[i][row]) * inverseRms(parts[i][row], epsilon);
    }
    applySoftmax(shares);
    std::ranges::fill(output[row], 0.0f);
    for (size_t i = 0; i < parts.heads; ++i) {
      tributary::addScaled(output[row], parts[i][row], shares[i]);
    }
  });
}

void CpuDevice::weighStreams(Rows shares, const StreamRule& rule) {
  pool_.forEach(shares.count, [&](size_t row) { tributary::weighStreams(shares[row], rule); });
}

void CpuDevice::mergeStreams(Rows output, PerHead streams, Rows shares) {
  pool_.forEach(output.count, [&](size_t row) {
    std::ranges::fill(output[row], 0.0f);
    for (size_t from = 0; from < streams.heads; ++from) {
      tributary::addScaled(output[row], streams[from][row], shares[row][from]);
    }
  });
}

void CpuDevice::spreadStreams(PerHead streams, Rows result, Rows shares) {
  const size_t count = streams.heads, width = result.width;
  pool_.forEach(result.count, [&](size_t row) {
    thread_local std::vector<float> renewed;
    renewed.assign(count * width, 0);
    const auto next = [&](size_t to) { return std::span(renewed).subspan(to * width, width); };
    for (size_t to = 0; to < count; ++to) {
      tributary::addScaled(next(to), result[row], shares[row][count + to]);
      for (size_t from = 0; from < count; ++from) {
        tributary::addScaled(next(to), streams[from][row], shares[row][(2 + from) * count + to]);
      }
    }
    for (size_t to = 0; to < count; ++to) std::ranges::copy(next(to), streams[to][row].begin());
  });
}

void CpuDevice::gather(Rows target, Rows source, std::span<const uint32_t> picks) {
  pool_.forEach(target.count,
                [&](size_t row) { std::ranges::copy(source[picks[row]], target[row].begin()); });
}

// The sum goes by ascending pick, so that it has one order.
void CpuDevice::combine(Rows target, Rows source, std::span<const uint32_t> picks,
                        ConstValues weights) {
  const size_t perRow = picks.size() / target.count;
  pool_.forEach(target.count, [&](size_t row) {
    std::vector<size_t> order(perRow);
    std::iota(order.begin(), order.end(), row * perRow);
    std::ranges::sort(order, {}, [&](size_t i) { return picks[i]; });
    std::ranges::fill(target[row], 0.0f);
    for (size_t i : order) tributary::addScaled(target[row], source[picks[i]], weights[i]);
  });
}

void CpuDevice::project(const Projection& projection) {
  const PerHead &input = projection.input, &output = projection.output;
  const size_t headRows = output.first.width;
  projection.visitPanels([&](std::span<const LoadedPanel> panels) {
    std::vector<Product> products;
    for (const auto& [weights, firstRow, memory] : panels) {
      for (size_t row = 0, count = 0; row < weights.rows; row += count) {
        const size_t head = (firstRow + row) / headRows, rowInHead = (firstRow + row) % headRows;
        count = std::min(headRows - rowInHead, weights.rows - row);
        products.push_back(
            {weights.slice(row, count), input[head], output[head].columns(rowInHead, count)});
      }
    }
    multiplyAll(products, pool_, arena_);
  });
}

void CpuDevice::feedForward(std::span<const FeedForward> networks, const Activation& activation) {
  const Arena::Scope scope(arena_);
  size_t rows = 0;
  for (const FeedForward& network : networks) rows += network.rows.count;
  const Rows gates = arena_.rows(rows, networks.front().gate.rows);
  const Rows ups = arena_.rows(rows, gates.width);

  std::vector<Product> widen, narrow;
  size_t first = 0;
  for (const FeedForward& network : networks) {
    const size_t count = network.rows.count;
    widen.push_back({network.gate, network.rows, gates.slice(first, count)});
    widen.push_back({network.up, network.rows, ups.slice(first, count)});
    narrow.push_back({network.down, gates.slice(first, count), network.rows});
    first += count;
  }
  multiplyAll(widen, pool_, arena_);
  activate(gates, ups, activation);
  multiplyAll(narrow, pool_, arena_);
}

void CpuDevice::attend(std::span<const Attention> sequences, const AttentionShape& shape) {
  const size_t headsPerKey = shape.heads / shape.keyHeads;
  const size_t tasksPerKey = divideUp(headsPerKey, kHeadsTogether);
  const size_t tasksPerRow = shape.keyHeads * tasksPerKey;
  size_t rows = 0;
  for (const Attention& sequence : sequences) rows += sequence.heads.count;
  // Rows share a pass over the cache, as far as that leaves each thread several tasks.
  const size_t together =
      std::clamp<size_t>(rows * tasksPerRow / (4 * pool_.threads()), 1, kTokensTogether);
  TaskIndex tasks;
  for (const Attention& sequence : sequences) {
    tasks.addJob(divideUp(sequence.heads.count, together) * tasksPerRow);
  }

  pool_.forEach(tasks.total(), [&](size_t task) {
    const auto [job, index] = tasks.locate(task);
    const Attention& sequence = sequences[job];
    const size_t firstRow = index / tasksPerRow * together;
    const size_t keyHead = index % tasksPerRow / tasksPerKey;
    const size_t first = index % tasksPerKey * kHeadsTogether;
    std::vector<TokenHeads> tokens;
    for (size_t row = firstRow; row < std::min(firstRow + together, sequence.heads.count); ++row) {
      const Rows queries{&sequence.heads[row][(keyHead * headsPerKey + first) * shape.keyWidth],
                         std::min(kHeadsTogether, headsPerKey - first), shape.keyWidth,
                         shape.keyWidth};
      tokens.push_back({queries, queries.columns(0, shape.valueWidth)});
    }
    const CachedHead cache{sequence.pages, shape.entryWidth, keyHead * shape.keyWidth,
                           shape.valueOffset + keyHead * shape.valueWidth, sequence.firstVisible};
    attendHeads(cache, sequence.firstPosition + firstRow, shape.scale, tokens);
  });
}

void CpuDevice::attendSparse(std::span<const SparseAttention> sequences, const SparseShape& shape) {
  attendSparseOnCpu(sequences, shape, pool_);
}

void CpuDevice::pool(std::span<const Pooling> sequences, const PoolingShape& shape) {
  TaskIndex tasks;
  for (const Pooling& sequence : sequences) tasks.addJob(sequence.entries.count);
  pool_.forEach(tasks.total(), [&](size_t task) {
    const auto [job, row] = tasks.locate(task);
    const Pooling& sequence = sequences[job];
    std::vector<PooledToken> tokens;
    for (size_t part = 0; part < shape.blocksPerEntry; ++part) {
      const size_t block = sequence.firstBlock + row, before = shape.blocksPerEntry - 1 - part;
      for (size_t place = 0; place < shape.blockTokens && before <= block; ++place) {
        const float* values =
            sequence.tokens[(block - before) * shape.blockTokens + place] + part * shape.width;
        tokens.push_back(
            {values, values + shape.channels(), &shape.gateBiases[place][part * shape.width]});
      }
    }
    poolTokens(sequence.entries[row], tokens);
  });
}

void CpuDevice::runDeltaRule(std::span<const Recurrence> sequences, const DeltaWeights& weights) {
  const size_t stateFloats = weights.shape.stateFloats();
  pool_.forEach(sequences.size() * weights.heads, [&](size_t task) {
    const Recurrence& sequence = sequences[task / weights.heads];
    const size_t head = task % weights.heads;
    thread_local std::vector<float> throwaway;
    throwaway.resize(stateFloats);
    float* state = sequence.nextState ? sequence.nextState + head * stateFloats : throwaway.data();
    if (!sequence.state) {
      std::fill_n(state, stateFloats, 0.0f);
    } else if (sequence.state != sequence.nextState) {
      std::copy_n(sequence.state + head * stateFloats, stateFloats, state);
    }
    advanceHead(sequence, weights, head, state);
  });
}

}  // namespace tributary
