#include "models/model.h"

#include "kernels/attention.h"
#include "models/decoder.h"
#include "models/deepseek.h"
#include "models/drafter.h"
#include "models/kimi.h"

namespace tributary {
namespace {

// Covers the arena's rounding of each allocation.
constexpr size_t kAlignmentSlack = 64 << 10;

template <class Family>
using ModelOf = std::conditional_t<
    std::is_same_v<Family, KimiArchitecture>, Kimi,
    std::conditional_t<std::is_same_v<Family, DeepSeekArchitecture>, DeepSeek, Decoder>>;

}  // namespace

std::unique_ptr<Model> makeModel(const Architecture& architecture, const Runtime& runtime,
                                 std::span<const LayerLayout> layers) {
  const CommonArchitecture& common = commonPart(architecture);
  if (!common.moeLayers.empty() &&
      (common.chosenExperts == 0 || common.chosenExperts > common.experts)) {
    fail("A token can't choose ", common.chosenExperts, " of ", common.experts, " experts.");
  }
  return std::visit(
      [&]<class Family>(const Family& family) -> std::unique_ptr<Model> {
        return std::make_unique<ModelOf<Family>>(family, runtime, layers);
      },
      architecture);
}

Footprint footprintOf(const Architecture& architecture,
                      const std::optional<DrafterArchitecture>& drafter) {
  const CommonArchitecture& common = commonPart(architecture);
  FloatCounts floats = std::visit(
      []<class Family>(const Family& family) { return ModelOf<Family>::floatCounts(family); },
      architecture);
  if (drafter) {
    // The window is written after the last layer, when only the residual is still in use.
    const size_t residual = floats.residualPerRow;
    floats.work =
        floats.work.max(Drafter::rememberScratch(*drafter, common.hidden).plusRow(residual))
            .plusRow(Drafter::tapWidth(*drafter, common.hidden));
  }
  return {.stateBytes = floats.state * sizeof(float),
          .pageBytes = floats.cachedPerToken * kPageTokens * sizeof(float),
          .workBytes = floats.work.perStep * sizeof(float) + kAlignmentSlack,
          .rowBytes = floats.work.perRow * sizeof(float),
          .logitBytes = common.vocabulary * sizeof(float),
          .loggedRowBytes = floats.loggedPerRow * sizeof(float),
          .drafter = drafter ? Drafter::footprint(*drafter, common) : DrafterFootprint()};
}

}  // namespace tributary
