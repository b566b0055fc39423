#include "gpu/ggml/stream.h"

#include <limits>

namespace tributary {
namespace {

constexpr size_t kTensorsPerContext = 512;
// The most tensors that one call of ggml makes.
constexpr size_t kTensorsPerCall = 2;

// A submission is sent off once it has this much work, in multiplies: some tens of milliseconds on
// a Mac, so that the display gets its turn, and the GPU starts while the CPU goes on building.
constexpr double kFullWork = 3e11;
// macOS ends a submission that keeps the GPU for seconds, so no tile that can shrink has more.
constexpr double kMostTileWork = 1e12;
// With less than this it is not worth ending one just to tell its kind of work from the next.
constexpr double kTellingWork = 5e9;

// Roughly, in multiplies. Small nodes cost their launch, and the others their trips to memory.
double workOf(const ggml_tensor& node) {
  constexpr double kPerNode = 3e8, kPerValue = 100;
  double perValue = kPerValue;
  if (node.op == GGML_OP_MUL_MAT) perValue += node.src[0]->ne[0];
  if (node.op == GGML_OP_FLASH_ATTN_EXT) perValue += 4 * node.src[1]->ne[1];
  if (node.op == GGML_OP_LIGHTNING_INDEXER) perValue += node.src[0]->ne[0] * node.src[0]->ne[1];
  return kPerNode + perValue * ggml_nelements(&node);
}

size_t halfOf(const GpuOptions& options) {
  return options.bufferBytes / 2 / kAlignment * kAlignment;
}

}  // namespace

Stream::Stream(const GpuOptions& options, const GpuDependencies& dependencies)
    : tallies_(dependencies.tallies),
      queue_(options, dependencies, trouble_),
      buffers_(queue_.backend(), trouble_),
      staging_(halfOf(options), buffers_, backend().sharesMemory(), tallies_.memory),
      scratch_(buffers_.allocate(halfOf(options), &tallies_.memory)),
      kind_(&dependencies.times.dense) {}

void Stream::begin(TimeTally& kind) {
  if (&kind != kind_ && work_ >= kTellingWork) flush();
  kind_ = &kind;
}

void Stream::inTiles(size_t total, const std::function<void(size_t, size_t)>& build) {
  for (size_t first = 0, size = total; first < total;) {
    const size_t count = std::min(size, total - first);
    if (tryTile(count, [&] { build(first, count); })) {
      first += count;
      if (work_ >= kFullWork) flush();
    } else if (count > 1) {
      size = divideUp(count, 2);
    } else {
      outgrow();
    }
  }
}

void Stream::inOneTile(const std::function<void()>& build) {
  inTiles(1, [&](size_t, size_t) { build(); });
}

bool Stream::tryTile(size_t items, const std::function<void()>& build) {
  const size_t nodes = nodes_.size(), uploads = uploads_.size(), staged = staging_.used();
  const double work = work_;
  const auto undo = [&] {
    inTile_ = false;
    nodes_.resize(nodes);
    uploads_.resize(uploads);
    staging_.rewindTo(staged);
    work_ = work;
  };
  try {
    const Scope scope(*this);
    inTile_ = true;
    workLimit_ = items > 1 ? work + kMostTileWork : std::numeric_limits<double>::infinity();
    build();
    inTile_ = false;
    return true;
  } catch (const Outgrown& outgrown) {
    undo();
    if (!outgrown.staging || staged == 0) return false;
  } catch (...) {
    undo();
    throw;
  }
  nextSegment();
  return tryTile(items, build);
}

void Stream::outgrow(bool staging) {
  if (inTile_) throw Outgrown{staging};
  trouble_.refuse("The GPU's buffers are too small for this step.");
}

ggml_context* Stream::context() {
  const size_t tensorBytes = ggml_tensor_overhead(), bytes = kTensorsPerContext * tensorBytes;
  if (contexts_.empty() ||
      ggml_used_mem(contexts_.back().get()) + kTensorsPerCall * tensorBytes > bytes) {
    contexts_.emplace_back(ggml_init({bytes, nullptr, true}));
  }
  return contexts_.back().get();
}

void Stream::add(ggml_tensor* node) {
  if (!ggml_backend_dev_supports_op(backend().device(), node)) {
    trouble_.refuse(concatenate("The GPU has no ", ggml_op_desc(node), " for this model."));
  }
  nodes_.push_back(node);
  work_ += workOf(*node);
  if (work_ > workLimit_) outgrow();
}

std::byte* Stream::takeScratch(size_t bytes) {
  if (scratchUsed_ + bytes + kAlignment > scratch_.size()) outgrow();
  return scratch_.data() +
         std::exchange(scratchUsed_, scratchUsed_ + roundUp(bytes, Staging::kPlaceAlignment));
}

Staging::Place Stream::takePlace(size_t bytes) {
  if (bytes > staging_.segmentBytes()) outgrow();
  if (bytes > staging_.room()) inTile_ ? outgrow(true) : nextSegment();
  return staging_.take(bytes);
}

Staging::Place Stream::stage(size_t bytes) {
  const Staging::Place place = takePlace(bytes);
  if (place.device != place.host) {
    upload(place.host, place.device, roundUp(bytes, Staging::kPlaceAlignment));
  }
  return place;
}

size_t Stream::stagingRoom(size_t itemBytes) const {
  const size_t room = staging_.room() >= itemBytes ? staging_.room() : staging_.segmentBytes();
  return std::max<size_t>(1, room / itemBytes);
}

void Stream::upload(const std::byte* source, std::byte* target, size_t bytes) {
  uploads_.push_back({source, target, bytes});
}

void Stream::download(const std::byte* source, std::byte* target, size_t bytes) {
  downloads_.push_back({source, target, bytes});
}

std::function<void()> Stream::dispatch() {
  flush();
  return [this, ticket = queue_.latest()] {
    backend().sharesMemory() ? queue_.awaitDone(ticket) : queue_.awaitUploaded(ticket);
  };
}

void Stream::finish() {
  flush();
  if (finished_ == queue_.latest()) return;
  ++tallies_.valueWaits;
  queue_.awaitDone(queue_.latest());
  finished_ = queue_.latest();
}

void Stream::confirm() {
  try {
    if (!trouble_.failure.empty()) fail(trouble_.failure);
    if (confirmed_ == queue_.latest() && nodes_.empty() && uploads_.empty()) return;
    flush(true);
    finish();
    confirmed_ = queue_.latest();
  } catch (...) {
    queue_.drain();
    throw;
  }
}

void Stream::nextSegment() {
  flush();
  staging_.nextSegment(queue_);
}

void Stream::flush(bool confirms) {
  if (nodes_.empty() && uploads_.empty() && downloads_.empty() && !confirms) return;
  const auto submission = std::make_shared<Submission>();
  submission->uploads = transfersFor(std::exchange(uploads_, {}));
  submission->downloads = transfersFor(std::exchange(downloads_, {}));
  const size_t size = 1 + contexts_.size() * kTensorsPerContext;
  contexts_.emplace_back(ggml_init({ggml_graph_overhead_custom(size, false), nullptr, true}));
  submission->graph = ggml_new_graph_custom(contexts_.back().get(), size, false);
  // Each node's sources are in the graph already or are leaves, so the order stays as it was given.
  for (ggml_tensor* node : std::exchange(nodes_, {})) {
    ggml_build_forward_expand(submission->graph, node);
  }
  submission->contexts = std::exchange(contexts_, {});
  submission->confirms = confirms;
  submission->kind = kind_;
  work_ = 0;
  queue_.submit(submission);
}

// Neighbours in the staging memory travel as one.
std::vector<Submission::Transfer> Stream::transfersFor(const std::vector<Copy>& copies) {
  const auto bytesAt = [this](const std::byte* address, size_t bytes) {
    ggml_tensor* tensor = ggml_new_tensor_1d(context(), GGML_TYPE_I8, bytes);
    buffers_.bind(tensor, address);
    return tensor;
  };
  std::vector<Submission::Transfer> transfers;
  for (auto next = copies.begin(); next != copies.end();) {
    auto [source, target, bytes] = *next++;
    for (;
         next != copies.end() && next->source == source + bytes && next->target == target + bytes &&
         buffers_.inOneBuffer(source, next->source) && buffers_.inOneBuffer(target, next->target);
         ++next) {
      bytes += next->bytes;
    }
    transfers.push_back({bytesAt(source, bytes), bytesAt(target, bytes)});
  }
  return transfers;
}

}  // namespace tributary
