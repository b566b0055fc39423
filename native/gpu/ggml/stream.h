#pragma once

#include "gpu/ggml/staging.h"

namespace tributary {

// Gathers nodes and transfers into submissions, within fixed memory. Half of the GPU's buffers are
// for staging, and half are scratch for the values inside an operation.
class Stream {
 public:
  // Scratch is given back by scope.
  class Scope {
   public:
    explicit Scope(Stream& stream) : stream_(stream), mark_(stream.scratchUsed_) {}
    Scope(const Scope&) = delete;
    ~Scope() { stream_.scratchUsed_ = mark_; }

   private:
    Stream& stream_;
    size_t mark_;
  };

  Stream(const GpuOptions& options, const GpuDependencies& dependencies);

  const Backend& backend() const { return queue_.backend(); }
  Buffers& buffers() { return buffers_; }
  Trouble& trouble() { return trouble_; }
  const Trouble& trouble() const { return trouble_; }
  size_t scratchBytes() const { return scratch_.size(); }
  size_t segmentBytes() const { return staging_.segmentBytes(); }

  // Says what the work from here on counts as.
  void begin(TimeTally& kind);

  // Has `build` add the nodes for `total` items, in tiles as large as memory and time allow. A tile
  // that runs out is undone and built again smaller, so no operation has to know what the device
  // needs. Its tensors and its scratch last only for its call.
  void inTiles(size_t total, const std::function<void(size_t first, size_t count)>& build);
  void inOneTile(const std::function<void()>& build);
  // Says that the tile is too large.
  [[noreturn]] void outgrow(bool staging = false);

  // With room for another tensor.
  ggml_context* context();
  void add(ggml_tensor* node);
  std::byte* takeScratch(size_t bytes);

  // A place lasts until one is taken that its segment has no room for.
  Staging::Place takePlace(size_t bytes);
  // A place whose host side the caller fills for the device.
  Staging::Place stage(size_t bytes);
  // How many items fit in the next place: at least one, or taking it will be refused.
  size_t stagingRoom(size_t itemBytes) const;

  // For a card. Uploads happen as soon as they can, and downloads after the nodes added so far.
  void upload(const std::byte* source, std::byte* target, size_t bytes);
  void download(const std::byte* source, std::byte* target, size_t bytes);

  // Submits what has been added. The result waits until the host's memory that it reads is free.
  std::function<void()> dispatch();
  // These submit and wait. Only `confirm` is sure to throw if anything so far has failed.
  void finish();
  void confirm();

 private:
  struct Copy {
    const std::byte* source;
    std::byte* target;
    size_t bytes;
  };
  struct Outgrown {
    bool staging;
  };

  bool tryTile(size_t items, const std::function<void()>& build);
  void flush(bool confirms = false);
  void nextSegment();
  std::vector<Submission::Transfer> transfersFor(const std::vector<Copy>& copies);

  Trouble trouble_;
  GpuTallies& tallies_;
  Queue queue_;
  Buffers buffers_;
  Staging staging_;
  Region scratch_;
  size_t scratchUsed_ = 0;
  bool inTile_ = false;
  double workLimit_ = 0;
  Queue::Ticket confirmed_ = 0, finished_ = 0;

  // What the next submission will hold.
  TimeTally* kind_;
  std::vector<ggml_context_ptr> contexts_;
  std::vector<ggml_tensor*> nodes_;
  std::vector<Copy> uploads_, downloads_;
  double work_ = 0;
};

}  // namespace tributary
