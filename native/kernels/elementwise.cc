#include "kernels/elementwise.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/vector_math.h"

namespace tributary {
namespace {

template <class Function, class... Others>
void update(Values values, Function function, Others... others) {
  mapLanes(values.data(), values.size(), function, values.data(), others.data()...);
}

}  // namespace

float dot(ConstValues a, ConstValues b) {
  Floats sum = broadcast(0);
  for (size_t i = 0; i < a.size(); i += kLanes) {
    sum = multiplyAdd(loadUpTo(&a[i], a.size() - i), loadUpTo(&b[i], a.size() - i), sum);
  }
  return sumLanes(sum);
}

void scale(Values values, float factor) {
  update(values, [=](Floats x) { return x * broadcast(factor); });
}

void addScaled(Values values, ConstValues addend, float factor) {
  const auto add = [=](Floats x, Floats y) { return multiplyAdd(y, broadcast(factor), x); };
  update(values, add, addend);
}

void multiplyEach(Values values, ConstValues factors) {
  const auto multiply = [](Floats x, Floats y) { return x * y; };
  update(values, multiply, factors);
}

float inverseRms(ConstValues values, float epsilon) {
  return 1 / std::sqrt(dot(values, values) / static_cast<float>(values.size()) + epsilon);
}

void rmsNorm(Values output, ConstValues input, ConstValues weights, float epsilon) {
  const Floats factor = broadcast(inverseRms(input, epsilon));
  if (weights.empty()) {
    const auto shrink = [=](Floats x) { return x * factor; };
    return mapLanes(output.data(), input.size(), shrink, input.data());
  }
  const auto normalize = [=](Floats x, Floats weight) { return x * factor * weight; };
  mapLanes(output.data(), input.size(), normalize, input.data(), weights.data());
}

void applySigmoid(Values values) {
  update(values, [](Floats x) { return sigmoid(x); });
}

void applySoftmax(Values values) {
  const Floats largest = broadcast(*std::max_element(values.begin(), values.end()));
  update(values, [=](Floats x) { return exp(x - largest); });
  scale(values, 1 / std::accumulate(values.begin(), values.end(), 0.0f));
}

void applyRootOfSoftplus(Values values) {
  update(values, [](Floats x) { return softplus(x); });
  for (float& value : values) value = std::sqrt(value);
}

void gateBySigmoid(Values values, ConstValues gate) {
  const auto gated = [](Floats x, Floats g) { return x * sigmoid(g); };
  update(values, gated, gate);
}

void activate(Values gate, ConstValues up, const Activation& activation) {
  if (activation.kind == Activation::Kind::swiglu) {
    const auto swiglu = [](Floats g, Floats u) { return silu(g) * u; };
    return update(gate, swiglu, up);
  }
  if (activation.kind == Activation::Kind::clampedSwiglu) {
    const auto clamped = [=](Floats g, Floats u) {
      return silu(clamp(g, -INFINITY, activation.gateCap)) *
             clamp(u, -activation.upCap, activation.upCap);
    };
    return update(gate, clamped, up);
  }
  const Floats gateCap = broadcast(activation.gateCap), upCap = broadcast(activation.upCap);
  const auto situ = [=](Floats g, Floats u) {
    return gateCap * tanh(g / gateCap) * sigmoid(g) * (upCap * tanh(u / upCap));
  };
  update(gate, situ, up);
}

void rotate(Values head, ConstValues cosines, ConstValues sines) {
  const size_t half = cosines.size();
  for (size_t i = 0; i < half; ++i) {
    const float first = head[i], second = head[i + half];
    head[i] = first * cosines[i] - second * sines[i];
    head[i + half] = second * cosines[i] + first * sines[i];
  }
}

void rotateNeighbours(Values head, ConstValues cosines, ConstValues sines) {
  for (size_t i = 0; i < cosines.size(); ++i) {
    const float first = head[2 * i], second = head[2 * i + 1];
    head[2 * i] = first * cosines[i] - second * sines[i];
    head[2 * i + 1] = second * cosines[i] + first * sines[i];
  }
}

}  // namespace tributary
