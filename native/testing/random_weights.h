#pragma once

#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "kernels/matrix.h"
#include "support/rows.h"

namespace tributary {

// The same numbers on every platform, which the standard distributions don't promise.
class Random {
 public:
  explicit Random(unsigned seed) : bits_(seed) {}

  size_t below(size_t limit) { return bits_() % limit; }

  // Bell-shaped, with deviation 1.
  float next() {
    const uint64_t bits = bits_();
    int sum = 0;
    for (int part = 0; part < 3; ++part)
      sum += static_cast<int>(bits >> part * 20 & 0xfffff) - 0x80000;
    return static_cast<float>(sum) / 0x80000;
  }

  std::vector<float> floats(size_t count, float deviation = 1) {
    std::vector<float> values(count);
    for (float& value : values) value = next() * deviation;
    return values;
  }

 private:
  std::mt19937_64 bits_;
};

inline Rows rowsOf(std::vector<float>& values, size_t width) {
  return {values.data(), values.size() / width, width, width};
}

// A stored matrix, and the values it stands for as scalar code works them out.
struct TestMatrix {
  Encoding encoding;
  size_t rows, columns;
  std::vector<std::byte> bytes = {};
  size_t scaleOffset = 0;
  std::vector<float> values = {};

  MatrixView view() const {
    return {encoding, bytes.data(), bytes.data() + scaleOffset, rows, columns};
  }
};

double mxfp4Value(int code, int scale);
double fp8Value(int code, int scale);

// Values of about 1 / sqrt(columns). Rows too narrow to pack come back as plain BF16.
TestMatrix randomMatrix(Random& random, Encoding encoding, size_t rows, size_t columns);

}  // namespace tributary
