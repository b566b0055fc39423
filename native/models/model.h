#pragma once

#include <memory>

#include "models/architecture.h"
#include "models/batch.h"
#include "models/runtime.h"

namespace tributary {

// One family's forward pass. A row of the batch's residual starts with the token's embedding.
class Model {
 public:
  virtual ~Model() = default;

  virtual size_t residualWidth() const = 0;
  // The leading part of a residual row that the host writes: the embedding, which is there already,
  // and whatever `prepareRow` adds to it.
  virtual size_t preparedWidth() const = 0;
  virtual void prepareRow(Values /*row*/, size_t /*position*/) const {}
  // Changes nothing in a sequence but the room reserved past its end.
  virtual void runLayer(size_t layer, Batch& batch) = 0;
  // Uses up the rows of `residual`.
  virtual void computeLogits(Rows residual, Rows logits) = 0;
  virtual void replay(std::span<const AcceptedLog>) {}
  // The output head, if a drafter can use it. A row must then start with what the drafter taps.
  virtual const TrunkMatrix* headForDrafter() const { return nullptr; }
};

// `layers` has one more than the model, for the weights outside them. Throws if they don't match.
std::unique_ptr<Model> makeModel(const Architecture& architecture, const Runtime& runtime,
                                 std::span<const LayerLayout> layers);

Footprint footprintOf(const Architecture& architecture,
                      const std::optional<DrafterArchitecture>& drafter = {});

}  // namespace tributary
