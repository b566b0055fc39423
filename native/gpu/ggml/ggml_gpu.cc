#include "gpu/ggml/expert_runner.h"
#include "gpu/ggml/host_access.h"
#include "gpu/ggml/projector.h"
#include "gpu/ggml/row_operations.h"
#include "gpu/ggml/sequence_operations.h"
#include "gpu/ggml/stream_operations.h"

namespace tributary {
namespace {

class GgmlGpu : public Gpu {
 public:
  GgmlGpu(const GpuOptions& options, const GpuDependencies& dependencies)
      : pool_(dependencies.pool),
        times_(dependencies.times),
        stream_(options, dependencies),
        graph_(stream_),
        host_(stream_),
        projector_(stream_, pool_, options.keptTrunkBytes),
        experts_(stream_, pool_, dependencies.tallies) {}

  std::string name() const override { return stream_.backend().name(); }
  size_t workingSetBytes() const override { return stream_.backend().workingSetBytes(); }
  bool sharesMemory() const override { return stream_.backend().sharesMemory(); }
  std::string failure() const override { return stream_.trouble().failure; }
  std::string takeRefusal() override { return std::exchange(stream_.trouble().refusal, ""); }

  Region allocate(size_t bytes, MemoryTally* tally) override {
    return stream_.buffers().allocate(bytes, tally);
  }
  void clearNew(const Region& memory) override {
    if (memory.onCard()) stream_.buffers().clear(memory);
  }
  void moveIn(Region& memory) override { host_.moveIn(memory); }
  void moveOut(Region& memory) override { host_.moveOut(memory); }
  void duplicate(std::span<const std::byte> source, std::byte* target) override {
    host_.duplicate(source, target);
  }
  void write(Rows target, const HostVisitor& fill) override { host_.write(target, fill); }
  void read(Rows source, const HostVisitor& visit) override { host_.read(source, visit); }
  void confirm(Rows results) override { host_.confirm(results); }

  void copy(PerHead target, PerHead source) override {
    stream_.inTiles(source.first.count, [&](size_t first, size_t count) {
      copyRows(graph_, target.slice(first, count), source.slice(first, count));
    });
  }

  void scale(Rows rows, float factor) override {
    stream_.inTiles(rows.count, [&](size_t first, size_t count) {
      scaleRows(graph_, rows.slice(first, count), factor);
    });
  }

  void addScaled(Rows rows, Rows addend, float factor) override {
    stream_.inTiles(rows.count, [&](size_t first, size_t count) {
      addScaledRows(graph_, rows.slice(first, count), addend.slice(first, count), factor);
    });
  }

  void gateBySigmoid(Rows rows, Rows gates) override {
    stream_.inTiles(rows.count, [&](size_t first, size_t count) {
      gateRows(graph_, rows.slice(first, count), gates.slice(first, count));
    });
  }

  void activate(Rows gates, Rows ups, const Activation& activation) override {
    stream_.inTiles(gates.count, [&](size_t first, size_t count) {
      const Tensor target = graph_.of(gates.slice(first, count)), own = graph_.packed(target);
      const Tensor others = graph_.packed(graph_.of(ups.slice(first, count)));
      graph_.computeInto(target, activationOf(graph_, own, others, activation));
    });
  }

  void normalize(PerHead output, PerHead input, ConstValues weights, float epsilon) override {
    stream_.inTiles(input.first.count, [&](size_t first, size_t count) {
      normalizeRows(graph_, output.slice(first, count), input.slice(first, count), weights,
                    epsilon);
    });
  }

  void layerNorm(Rows rows, ConstValues weights, ConstValues biases, float epsilon) override {
    stream_.inTiles(rows.count, [&](size_t first, size_t count) {
      layerNormRows(graph_, rows.slice(first, count), weights, biases, epsilon);
    });
  }

  void rotate(PerHead heads, Rows turns) override {
    stream_.inTiles(turns.count, [&](size_t first, size_t count) {
      rotateRows(graph_, heads.slice(first, count), turns.slice(first, count));
    });
  }

  void rotateNeighbours(PerHead heads, ConstValues turns) override {
    const size_t width = heads.first.width;
    stream_.inTiles(heads.first.count, [&](size_t first, size_t count) {
      rotateNeighbourRows(graph_, heads.slice(first, count),
                          turns.subspan(first * width, count * width));
    });
  }

  void mix(Rows output, PerHead parts, ConstValues scorer, float epsilon) override {
    stream_.inTiles(output.count, [&](size_t first, size_t count) {
      mixRows(graph_, output.slice(first, count), parts.slice(first, count), scorer, epsilon);
    });
  }

  void weighStreams(Rows shares, const StreamRule& rule) override {
    stream_.inTiles(shares.count, [&](size_t first, size_t count) {
      weighStreamRows(graph_, shares.slice(first, count), rule);
    });
  }

  void mergeStreams(Rows output, PerHead streams, Rows shares) override {
    stream_.inTiles(output.count, [&](size_t first, size_t count) {
      mergeStreamRows(graph_, output.slice(first, count), streams.slice(first, count),
                      shares.slice(first, count));
    });
  }

  void spreadStreams(PerHead streams, Rows result, Rows shares) override {
    stream_.inTiles(result.count, [&](size_t first, size_t count) {
      spreadStreamRows(graph_, streams.slice(first, count), result.slice(first, count),
                       shares.slice(first, count));
    });
  }

  void gather(Rows target, Rows source, std::span<const uint32_t> picks) override {
    stream_.inTiles(target.count, [&](size_t first, size_t count) {
      gatherRows(graph_, target.slice(first, count), source, picks.subspan(first, count));
    });
  }

  void combine(Rows target, Rows source, std::span<const uint32_t> picks,
               ConstValues weights) override {
    const size_t perRow = picks.size() / target.count;
    stream_.inTiles(target.count, [&](size_t first, size_t count) {
      combineRows(graph_, target.slice(first, count), source,
                  picks.subspan(first * perRow, count * perRow),
                  weights.subspan(first * perRow, count * perRow));
    });
  }

  void project(const Projection& projection) override {
    stream_.begin(times_.dense);
    projector_.project(projection);
  }

  void attend(std::span<const Attention> sequences, const AttentionShape& shape) override {
    stream_.begin(times_.attention);
    for (const Attention& sequence : sequences) tributary::attend(stream_, pool_, sequence, shape);
  }

  void attendSparse(std::span<const SparseAttention> sequences, const SparseShape& shape) override {
    stream_.begin(times_.attention);
    for (const SparseAttention& sequence : sequences)
      tributary::attendSparse(stream_, sequence, shape);
  }

  void pool(std::span<const Pooling> sequences, const PoolingShape& shape) override {
    stream_.begin(times_.attention);
    for (const Pooling& sequence : sequences) tributary::pool(stream_, sequence, shape);
  }

  void runDeltaRule(std::span<const Recurrence> sequences, const DeltaWeights& weights) override {
    stream_.begin(times_.attention);
    tributary::runDeltaRule(stream_, sequences, weights);
  }

  void feedForward(std::span<const FeedForward> networks, const Activation& activation) override {
    stream_.begin(times_.experts);
    experts_.run(networks, activation);
  }

  // The GPU rests for a moment between submissions, so they should be large.
  size_t feedForwardGroup() const override { return 16; }
  std::function<void()> dispatch() override { return stream_.dispatch(); }

 private:
  ThreadPool& pool_;
  ComputeTallies& times_;
  Stream stream_;
  const Graph graph_;
  HostAccess host_;
  Projector projector_;
  ExpertRunner experts_;
};

}  // namespace

extern "C" __attribute__((visibility("default"))) OpenGpu tributaryOpenGpu;

Gpu* tributaryOpenGpu(const GpuOptions& options, const GpuDependencies& dependencies) {
  return new GgmlGpu(options, dependencies);
}

}  // namespace tributary
