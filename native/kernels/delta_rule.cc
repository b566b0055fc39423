#include "kernels/delta_rule.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/elementwise.h"
#include "kernels/vector_math.h"

namespace tributary {
namespace {

constexpr size_t kStrip = DeltaShape::kStripColumns;
constexpr size_t kStripVectors = kStrip / kLanes;

// Convolves the history with the newest projection, which then joins the history.
void convolve(Rows taps, float* history, const float* newest, float* output) {
  const size_t width = taps.width, kept = taps.count - 1;
  for (size_t i = 0; i < width; i += kLanes) {
    Floats sum = broadcast(0);
    for (size_t tap = 0; tap <= kept; ++tap) {
      const Floats past = loadUpTo((tap < kept ? history + tap * width : newest) + i, width - i);
      sum = multiplyAdd(loadUpTo(&taps[tap][i], width - i), past, sum);
      if (tap > 0) storeUpTo(history + (tap - 1) * width + i, width - i, past);
    }
    storeUpTo(output + i, width - i, silu(sum));
  }
}

void scaleToLength(Values values, float length) {
  scale(values, length / std::sqrt(dot(values, values) + kUnitEpsilon));
}

struct Token {
  const float *query, *key, *decay;
  float strength;
};

void updateStrip(float* strip, size_t keys, const Token& token, const float* value, float* output) {
  Floats correction[kStripVectors] = {};
  for (size_t i = 0; i < keys; ++i) {
    const Floats decayedKey = broadcast(token.key[i] * token.decay[i]);
    TRIBUTARY_UNROLL
    for (size_t v = 0; v < kStripVectors; ++v) {
      const Floats stored = loadFloats(strip + i * kStrip + v * kLanes);
      correction[v] = multiplyAdd(decayedKey, stored, correction[v]);
    }
  }
  TRIBUTARY_UNROLL
  for (size_t v = 0; v < kStripVectors; ++v) {
    correction[v] = broadcast(token.strength) * (loadFloats(value + v * kLanes) - correction[v]);
  }
  Floats read[kStripVectors] = {};
  for (size_t i = 0; i < keys; ++i) {
    const Floats decay = broadcast(token.decay[i]), key = broadcast(token.key[i]);
    const Floats query = broadcast(token.query[i]);
    TRIBUTARY_UNROLL
    for (size_t v = 0; v < kStripVectors; ++v) {
      float* cell = strip + i * kStrip + v * kLanes;
      const Floats updated = multiplyAdd(key, correction[v], decay * loadFloats(cell));
      store(cell, updated);
      read[v] = multiplyAdd(query, updated, read[v]);
    }
  }
  TRIBUTARY_UNROLL
  for (size_t v = 0; v < kStripVectors; ++v) store(output + v * kLanes, read[v]);
}

}  // namespace

void runDeltaRule(const DeltaHead& head, const DeltaInputs& inputs, float* state, Rows outputs) {
  const size_t width = head.shape.width, padded = roundUp(width, kStrip);
  thread_local std::vector<float> scratch;
  scratch.assign(5 * padded, 0);
  const Rows work{scratch.data(), 5, width, padded};
  const Values query = work[0], key = work[1], value = work[2], decay = work[3], output = work[4];

  const Floats rate = exp(broadcast(head.logDecayRate));
  const auto decayOf = [&](Floats projected, Floats bias) {
    return exp(broadcast(head.lowestLogDecay) * sigmoid(rate * (projected + bias)));
  };

  for (size_t row = 0; row < inputs.decay.count; ++row) {
    for (size_t part = 0; part < 3; ++part) {
      float* history = state + head.shape.matrixFloats() + part * (head.shape.taps - 1) * width;
      convolve(head.convolutions[part], history, inputs.projections[part][row].data(),
               work[part].data());
    }
    scaleToLength(query, 1 / std::sqrt(static_cast<float>(width)));
    scaleToLength(key, 1);
    mapLanes(decay.data(), width, decayOf, inputs.decay[row].data(), head.decayBias);
    const float strength = firstLane(sigmoid(broadcast(inputs.strength[row][0])));

    const Token token{query.data(), key.data(), decay.data(), strength};
    for (size_t column = 0; column < padded; column += kStrip) {
      updateStrip(state + column * width, width, token, &value[column], &output[column]);
    }
    if (outputs.count > 0) std::ranges::copy(output, outputs[row].begin());
  }
}

}  // namespace tributary
