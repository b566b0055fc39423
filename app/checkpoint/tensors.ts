import { range } from '../base/numbers';
import { familyOf } from './families';
import type { ExpectedTensor, ExpertPart, ModelConfig } from './family';

/** Undefined for a tensor outside the text model's layers. */
export function layerOfTensor({ architecture }: ModelConfig, name: string): number | undefined {
  const { layerPrefix } = familyOf(architecture);
  const layer = name.startsWith(layerPrefix) ? parseInt(name.slice(layerPrefix.length), 10) : NaN;
  return layer >= 0 && layer < architecture.layers ? layer : undefined;
}

export function trunkTensors(config: ModelConfig, layer: number): Map<string, ExpectedTensor> {
  return familyOf(config.architecture).trunkTensors(config, layer);
}

export function expertParts(config: ModelConfig, layer: number, expert: number): ExpertPart[] {
  return familyOf(config.architecture).expertParts(config, layer, expert);
}

export function expertsIn({ architecture }: ModelConfig, layer: number): number[] {
  return architecture.moeLayers.includes(layer) ? range(architecture.experts) : [];
}

/** Everything that a checkpoint must hold for one layer. */
export function expectedTensors(config: ModelConfig, layer: number): ExpectedTensor[] {
  const ofExperts = expertsIn(config, layer)
    .flatMap((expert) => expertParts(config, layer, expert))
    .flatMap(({ weights, scales }) => (scales ? [weights, scales] : [weights]));
  const ofTrunk = [...trunkTensors(config, layer).values()].flatMap((tensor) =>
    tensor.scales ? [tensor, tensor.scales] : [tensor],
  );
  const all = [...ofTrunk, ...ofExperts];
  return [...new Map(all.map((tensor) => [tensor.name, tensor])).values()];
}
