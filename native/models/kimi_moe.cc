#include "models/kimi_moe.h"

namespace tributary {
namespace {

std::string named(const std::string& part) { return "block_sparse_moe." + part; }

}  // namespace

LatentMoe::LatentMoe(const KimiArchitecture& a, const Runtime& runtime, const LayerLayout& layer,
                     size_t index)
    : runtime_(runtime),
      epsilon_(a.epsilon),
      router_(runtime, index,
              runtime.trunk.addMatrix(layer, named("gate.weight"), a.experts, a.hidden,
                                      Trunk::Keep::first),
              {RouterRule::Scores::sigmoid, a.chosenExperts, true, a.routedScale,
               runtime.trunk.addVector(layer, named("gate.e_score_correction_bias"), a.experts)}),
      toLatent_(runtime.trunk.addMatrix(layer, named("routed_expert_down_proj.weight"),
                                        a.latentWidth, a.hidden)),
      shared_(runtime, layer, named("shared_experts."), a.hidden, a.sharedWidth, situOf(a)),
      routed_(runtime, requireExperts(layer, a.experts, a.latentWidth, a.expertWidth), situOf(a)),
      latentNorm_(
          runtime.trunk.addVector(layer, named("routed_expert_norm.weight"), a.latentWidth)),
      fromLatent_(runtime.trunk.addMatrix(layer, named("routed_expert_up_proj.weight"), a.hidden,
                                          a.latentWidth)) {}

Scratch LatentMoe::scratch(const KimiArchitecture& a) {
  return Router::scratch(a.hidden, a.experts)
      .max(Mlp::scratch(a.hidden, a.sharedWidth))
      .max(RoutedExperts::scratch(a.chosenExperts, a.latentWidth, a.expertWidth))
      .max({a.hidden + stagedWidth(a.latentWidth)})
      .plusRow(a.latentWidth);
}

void LatentMoe::run(Rows rows) const {
  const Arena::Scope scope(runtime_.arena);
  const Routes routes = router_.route(rows);
  // These two run while the drives fetch the routed experts.
  const Rows latents = runtime_.project(toLatent_, rows);
  shared_.run(rows, rows);
  runtime_.device->dispatch();

  routed_.run(routes, latents);
  runtime_.device->normalize(latents, latents, latentNorm_, epsilon_);
  runtime_.device->addScaled(rows, runtime_.project(fromLatent_, latents), 1);
}

}  // namespace tributary
