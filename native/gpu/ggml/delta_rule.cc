#include <bit>
#include <cmath>

#include "gpu/ggml/sequence_operations.h"

namespace tributary {
namespace {

constexpr size_t kParts = 3;  // query, key, value
constexpr size_t kStrip = DeltaShape::kStripColumns;
// Both Metal and Vulkan have kernels for the powers of two between these.
constexpr size_t kNarrowestHead = 32, kWidestHead = 128;
// A long sequence goes in stretches. A row takes fewer floats of scratch a channel than this.
constexpr size_t kScratchPerChannel = 32;
constexpr size_t kLongestStretch = 2048;

size_t paddedWidth(size_t width) { return std::max(kNarrowestHead, std::bit_ceil(width)); }

// The delta rule for stretches of different sequences. All that goes row by row is done for them
// together; only the recurrence itself takes a node each, as ggml wants equal row counts.
class DeltaTile {
 public:
  DeltaTile(const Graph& graph, std::span<const Recurrence> stretches, const DeltaWeights& weights)
      : graph_(graph),
        stretches_(stretches),
        weights_(weights),
        width_(weights.shape.width),
        padded_(paddedWidth(width_)),
        heads_(weights.heads),
        channels_(weights.channels()),
        kept_(weights.shape.taps - 1) {
    for (const Recurrence& stretch : stretches) rows_ += stretch.inputs.count;
  }

  void build(Stream& stream) const {
    const Tensor convolved = convolve(withHistories());
    const size_t length = convolved->ne[1];
    const auto partOf = [&](size_t part) {
      return graph_.packed(
          graph_.part(convolved, part * length * channels_, {width_, heads_, length}));
    };
    // ggml divides its output by the root of the padded width, where we want that of the real one.
    const float queryLength = std::sqrt(static_cast<float>(padded_) / width_);
    const Tensor queries = graph_.widened(withLength(partOf(0), queryLength), padded_);
    const Tensor keys = graph_.widened(withLength(partOf(1), 1), padded_);
    const Tensor values = graph_.widened(partOf(2), padded_);
    const auto [decays, strengths] = decaysAndStrengths();

    size_t row = 0, convolvedRow = 0;
    for (const Recurrence& stretch : stretches_) {
      const Stream::Scope scope(stream);
      const size_t count = stretch.inputs.count;
      const auto own = [&](Tensor all, size_t first) {
        const size_t width = all->ne[0];
        return graph_.packed(graph_.part(all, first * heads_ * width, {width, heads_, count}));
      };
      const Tensor q = own(queries, convolvedRow), k = own(keys, convolvedRow);
      const Tensor v = own(values, convolvedRow), state = loadState(stretch.state);
      const Tensor g = own(decays, row), beta = own(strengths, row);
      store(stretch,
            graph_.compute(ggml_gated_delta_net(graph_.context(), q, k, v, g, beta, state, 1)));
      row += count;
      convolvedRow += count + kept_;
    }
  }

 private:
  // [channels, rows, parts], with the last projections that each state holds before its own rows.
  Tensor withHistories() const {
    const size_t length = rows_ + stretches_.size() * kept_, perPart = length * channels_;
    const Tensor all = graph_.temporary(GGML_TYPE_F32, {channels_, length, kParts});
    if (!std::ranges::all_of(stretches_, &Recurrence::state)) graph_.clear(all);
    const Shape history{width_, kept_, kParts, heads_};
    const auto inState = [&](const float* state) {
      return graph_.at(state + weights_.shape.matrixFloats(), GGML_TYPE_F32, history,
                       {1, width_, kept_ * width_, weights_.shape.stateFloats()});
    };
    const auto inRows = [&](size_t first) {
      return graph_.part(all, first * channels_, history, {1, channels_, perPart, width_});
    };
    size_t first = 0;
    for (const auto& [inputs, state, nextState, outputs] : stretches_) {
      if (state && kept_ > 0) graph_.copy(inRows(first), inState(state));
      const Shape own{channels_, inputs.count, kParts};
      graph_.copy(graph_.part(all, (first + kept_) * channels_, own, {1, channels_, perPart}),
                  graph_.at(inputs.data, GGML_TYPE_F32, own, {1, inputs.stride, channels_}));
      if (nextState && kept_ > 0) graph_.copy(inState(nextState), inRows(first + inputs.count));
      first += kept_ + inputs.count;
    }
    return all;
  }

  // Row j of the result comes from rows j to j + kept. Those that span two stretches go unused.
  Tensor convolve(Tensor all) const {
    const Shape shape{channels_, all->ne[1] - kept_, kParts};
    const Tensor sum = graph_.temporary(GGML_TYPE_F32, shape);
    const Tensor term = graph_.temporary(GGML_TYPE_F32, shape);
    for (size_t tap = 0; tap <= kept_; ++tap) {
      std::vector<float> factors;
      for (const Rows& taps : weights_.convolutions) {
        factors.insert(factors.end(), taps[tap].begin(), taps[tap].end());
      }
      const Tensor factor = graph_.input(factors.data(), GGML_TYPE_F32, {channels_, 1, kParts});
      const Tensor shifted = graph_.aligned(
          graph_.part(all, tap * channels_, shape, {1, channels_, all->ne[1] * channels_}));
      graph_.computeInto(tap == 0 ? sum : term, ggml_mul(graph_.context(), shifted, factor));
      if (tap > 0) graph_.update(ggml_add(graph_.context(), sum, term));
    }
    return graph_.update(ggml_silu(graph_.context(), sum));
  }

  // An RMS norm is a unit length but for its factor, if its epsilon is divided by the width too.
  Tensor withLength(Tensor heads, float length) const {
    const Tensor factors = graph_.input(std::vector<float>(width_, length / std::sqrt(width_)));
    const Tensor unit =
        graph_.update(ggml_rms_norm(graph_.context(), heads, kUnitEpsilon / width_));
    return graph_.update(ggml_mul(graph_.context(), unit, factors));
  }

  // The decays' logarithms as [padded, heads, rows], and the strengths as [1, heads, rows].
  std::pair<Tensor, Tensor> decaysAndStrengths() const {
    const size_t both = channels_ + heads_;
    const Tensor all = graph_.temporary(GGML_TYPE_F32, {both, rows_});
    size_t row = 0;
    for (const Recurrence& stretch : stretches_) {
      graph_.copy(graph_.part(all, row * both, {both, stretch.inputs.count}),
                  graph_.of(stretch.inputs.columns(kParts * channels_, both)));
      row += stretch.inputs.count;
    }
    std::vector<float> rates;
    for (float logRate : weights_.logDecayRates.first(heads_)) {
      rates.insert(rates.end(), width_, std::exp(logRate));
    }
    const Tensor rate = graph_.input(rates), bias = graph_.input(weights_.decayBias);
    Tensor decays = graph_.aligned(graph_.part(all, 0, {channels_, rows_}, {1, both}));
    decays = graph_.compute(ggml_add(graph_.context(), decays, bias));
    decays = graph_.update(ggml_mul(graph_.context(), decays, rate));
    decays = graph_.update(ggml_sigmoid(graph_.context(), decays));
    decays = graph_.update(ggml_scale(graph_.context(), decays, weights_.lowestLogDecay));
    Tensor strengths = graph_.packed(graph_.part(all, channels_, {heads_, rows_}, {1, both}));
    strengths = graph_.compute(ggml_sigmoid(graph_.context(), strengths));
    return {graph_.widened(graph_.part(decays, 0, {width_, heads_, rows_}), padded_),
            graph_.part(strengths, 0, {1, heads_, rows_})};
  }

  // ggml keeps a matrix with the keys innermost, and we keep strips of values innermost. Turning it
  // on each use lets the CPU and a saved state take a sequence as it is.
  Tensor loadState(const float* state) const {
    const Tensor matrices = graph_.temporary(GGML_TYPE_F32, {padded_, padded_, heads_});
    if (!state || padded_ > width_) graph_.clear(matrices);
    if (!state) return matrices;
    const Shape shape{width_, kStrip, divideUp(width_, kStrip), heads_};
    graph_.copy(graph_.part(matrices, 0, shape, {1, padded_, kStrip * padded_, padded_ * padded_}),
                graph_.at(state, GGML_TYPE_F32, shape,
                          {kStrip, 1, kStrip * width_, weights_.shape.stateFloats()}));
    return matrices;
  }

  // The result holds the outputs, and then the new state.
  void store(const Recurrence& stretch, Tensor result) const {
    const size_t count = stretch.inputs.count, perRow = heads_ * padded_;
    if (stretch.outputs.count > 0) {
      graph_.copy(graph_.of(PerHead::across(stretch.outputs, width_)),
                  graph_.part(result, 0, {width_, heads_, count}, {1, padded_, perRow}));
    }
    if (!stretch.nextState) return;
    const Shape shape{kStrip, width_, divideUp(width_, kStrip), heads_};
    graph_.copy(graph_.at(stretch.nextState, GGML_TYPE_F32, shape,
                          {1, kStrip, kStrip * width_, weights_.shape.stateFloats()}),
                graph_.part(result, count * perRow, shape,
                            {padded_, 1, kStrip * padded_, padded_ * padded_}));
  }

  const Graph& graph_;
  const std::span<const Recurrence> stretches_;
  const DeltaWeights& weights_;
  const size_t width_, padded_, heads_, channels_, kept_;
  size_t rows_ = 0;
};

}  // namespace

void runDeltaRule(Stream& stream, std::span<const Recurrence> sequences,
                  const DeltaWeights& weights) {
  if (weights.shape.width > kWidestHead) {
    stream.trouble().refuse(
        concatenate("The GPU has no KDA for heads of ", weights.shape.width, "."));
  }
  const Graph graph(stream);
  const size_t rowBytes =
      kScratchPerChannel * weights.heads * paddedWidth(weights.shape.width) * sizeof(float);
  const size_t longest = std::clamp<size_t>(stream.scratchBytes() / rowBytes, 1, kLongestStretch);
  // Each round takes the next stretch of every sequence, from the state that the last one left.
  for (std::vector<Recurrence> left(sequences.begin(), sequences.end()); !left.empty();) {
    std::vector<Recurrence> stretches, rest;
    for (const auto& [inputs, state, nextState, outputs] : left) {
      const size_t count = nextState ? std::min(longest, inputs.count) : inputs.count;
      const auto rowsOf = [](Rows all, size_t first, size_t rows) {
        return all.count > 0 ? all.slice(first, rows) : all;
      };
      stretches.push_back({inputs.slice(0, count), state, nextState, rowsOf(outputs, 0, count)});
      if (const size_t more = inputs.count - count) {
        rest.push_back(
            {inputs.slice(count, more), nextState, nextState, rowsOf(outputs, count, more)});
      }
    }
    stream.inTiles(stretches.size(), [&](size_t first, size_t count) {
      DeltaTile(graph, std::span(stretches).subspan(first, count), weights).build(stream);
    });
    left = std::move(rest);
  }
}

}  // namespace tributary
