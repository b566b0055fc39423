// The drafter's pass, between steps.

#include "models/engine.h"

namespace tributary {
namespace {

std::vector<StepEntry> blocksOf(const std::vector<DraftEntry>& entries, size_t rows) {
  std::vector<StepEntry> blocks;
  for (const DraftEntry& entry : entries) {
    if (entry.tokens.empty() || entry.tokens.size() > rows) {
      fail("A block of ", rows, " rows can't follow ", entry.tokens.size(), " known tokens.");
    }
    if (entry.temperature > 0 && entry.fractions.size() + entry.tokens.size() <= rows) {
      fail("A draft needs a fraction for each token that it draws.");
    }
    blocks.push_back({entry.sequence, entry.tokens, 0});
  }
  return blocks;
}

}  // namespace

DraftRequest::DraftRequest(std::vector<DraftEntry> all, size_t rows, bool withLogits)
    : entries(std::move(all)),
      rows(rows),
      withLogits(withLogits),
      blocks(blocksOf(entries, rows)) {}

// It runs where the last step did, since the sequences lie there.
std::vector<Draft> Engine::draft(const DraftRequest& request) {
  const ScopedTimer timer(tallies_.other);
  if (!drafter_) fail("This model has no drafter.");
  if (request.rows > layout_.drafter->blockSize) {
    fail("The drafter's blocks have ", layout_.drafter->blockSize, " rows, not ", request.rows,
         ".");
  }
  endBatch();
  check(request.blocks);
  request_ = &request.blocks;
  if (!placer_.gpu()) placement_ = Placement::cpu;
  try {
    return runDrafter(request);
  } catch (const Interrupted&) {
    abandonBatch();
  } catch (...) {
    abandonBatch();
    if (!dropFailedGpu() && (!placer_.gpu() || placer_.gpu()->takeRefusal().empty())) throw;
  }
  dropFailedGpu();
  return std::vector<Draft>(request.entries.size());
}

std::vector<Draft> Engine::runDrafter(const DraftRequest& request) {
  const DrafterFootprint& sizes = footprint_.drafter;
  const size_t entryBytes = request.rows * sizes.rowBytes + sizes.sequenceBytes;
  // The next step will want about as much as the last one had.
  prepareDevices(
      std::max(footprint_.workBytes + request.entries.size() * entryBytes, arena_.memory().size()));
  std::vector<int32_t> tokens;
  for (const DraftEntry& entry : request.entries) {
    Sequence& sequence = find(entry.sequence);
    batch_.spans.push_back({batch_.spans.size(), &sequence, tokens.size(), request.rows, 0});
    moveSequence(sequence, placement_);
    sequence.reserveWindow(*runtime_.device, request.rows, Sequence::Accepts::anyLeading);
    tokens.push_back(entry.tokens.front());
    tokens.insert(tokens.end(), request.rows - 1, layout_.drafter->maskToken);
  }
  if (tokens.empty()) return {};
  batch_.residual = arena_.rows(tokens.size(), drafter_->residualWidth());
  trunk_.loadVectors();
  embed(tokens, batch_.residual, std::bind_front(&Drafter::prepareRow, &*drafter_));
  for (size_t layer = 0; layer < layout_.drafter->layers; ++layer) {
    if (allStopped()) throw Interrupted();
    drafter_->runLayer(layer, batch_);
  }
  std::vector<Draft> drafts = drafter_->heads().draw(
      batch_.residual.columns(0, architecture_.hidden), request.entries, request.withLogits);
  runtime_.device->confirm();
  endBatch();
  return drafts;
}

std::vector<float> Engine::taps() const {
  if (!drafter_ || batch_.spans.empty() || placement_ == Placement::gpu) {
    fail("Only a step on the CPU, with a drafter and before its commit, has taps to show.");
  }
  const Rows rows = drafter_->tapsOf(batch_.residual);
  std::vector<float> values;
  for (size_t row = 0; row < rows.count; ++row) {
    values.insert(values.end(), rows[row].begin(), rows[row].end());
  }
  return values;
}

}  // namespace tributary
