#include "models/routed_experts.h"

#include <algorithm>
#include <numeric>

#include "kernels/matmul.h"

namespace tributary {
namespace {

// Gives each (row, expert) pair a place, with an expert's pairs side by side.
struct Places {
  Places(const Routes& routes, size_t experts)
      : starts(experts + 1), ofPair(routes.experts.size()), rowAt(ofPair.size()) {
    for (uint32_t id : routes.experts) ++starts[id + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<size_t> next = starts;
    for (size_t pair = 0; pair < ofPair.size(); ++pair) {
      ofPair[pair] = next[routes.experts[pair]]++;
      rowAt[ofPair[pair]] = pair / routes.ranks;
    }
  }

  std::vector<size_t> starts;
  std::vector<uint32_t> ofPair, rowAt;
};

}  // namespace

Scratch RoutedExperts::scratch(size_t ranks, size_t inputWidth, size_t hiddenWidth) {
  const size_t perPair = 2 * hiddenWidth + stagedWidth(std::max(inputWidth, hiddenWidth));
  return {ranks * inputWidth + perPair, ranks * perPair};
}

void RoutedExperts::run(const Routes& routes, Rows rows) const {
  const Arena::Scope scope(runtime_.arena);
  const size_t ranks = routes.ranks;
  const Places places(routes, layout_.count);
  const Rows pairs = runtime_.arena.rows(rows.count * ranks, rows.width);
  Device &device = *runtime_.device, &expertDevice = *runtime_.expertDevice;
  device.gather(pairs, rows, places.rowAt);

  const auto consume = [&](std::span<const LoadedExpert> loaded) {
    const ScopedTimer timer(runtime_.times.experts);
    std::vector<FeedForward> networks;
    size_t gathered = 0;
    for (const auto [id, memory] : loaded) {
      // A table may list an expert twice for one token, which gives it more pairs than there are
      // rows.
      for (size_t first = places.starts[id]; first < places.starts[id + 1]; first += rows.count) {
        const Rows own = pairs.slice(first, std::min(rows.count, places.starts[id + 1] - first));
        // No more pairs at once than `scratch` allows for.
        if (gathered + own.count > rows.count + ranks) {
          expertDevice.feedForward(networks, activation_);
          networks.clear();
          gathered = 0;
        }
        const std::byte* bytes = memory->data();
        networks.push_back({memory, layout_.gate.view(bytes), layout_.up.view(bytes),
                            layout_.down.view(bytes), own});
        gathered += own.count;
      }
    }
    expertDevice.feedForward(networks, activation_);
    return expertDevice.dispatch();
  };
  // Where the two devices differ they share memory, so the wait for it is one for the results too.
  runtime_.experts.deliver(consume, expertDevice.feedForwardGroup());
  device.combine(rows, pairs, places.ofPair, routes.weights);
}

}  // namespace tributary
