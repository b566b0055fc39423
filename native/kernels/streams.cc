#include "kernels/streams.h"

namespace tributary {
namespace {

// The members of a line lie `step` apart, and the lines `lineStep`.
void divideByLineSums(Values square, const StreamRule& rule, size_t step, size_t lineStep) {
  for (size_t line = 0; line < rule.streams; ++line) {
    float* first = &square[line * lineStep];
    float sum = 0;
    for (size_t i = 0; i < rule.streams; ++i) sum += first[i * step];
    for (size_t i = 0; i < rule.streams; ++i) first[i * step] /= sum + rule.epsilon;
  }
}

}  // namespace

void weighStreams(Values shares, const StreamRule& rule) {
  const size_t streams = rule.streams;
  multiplyEach(shares, rule.scales);
  addScaled(shares, rule.biases, 1);
  applySigmoid(shares.first(streams));
  for (float& share : shares.first(streams)) share += rule.epsilon;
  if (shares.size() == streams) return;

  applySigmoid(shares.subspan(streams, streams));
  scale(shares.subspan(streams, streams), 2);
  const Values exchange = shares.subspan(2 * streams);
  for (size_t row = 0; row < streams; ++row) applySoftmax(exchange.subspan(row * streams, streams));
  for (float& share : exchange) share += rule.epsilon;
  // Sinkhorn's method: all rows and columns come to sum to about 1.
  for (size_t round = 0; round < rule.balancingRounds; ++round) {
    if (round > 0) divideByLineSums(exchange, rule, 1, streams);
    divideByLineSums(exchange, rule, streams, 1);
  }
}

}  // namespace tributary
