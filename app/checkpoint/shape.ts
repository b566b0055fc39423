import type { DrafterShape, ModelShape } from '../protocol/engine';
import {
  native,
  type Architecture,
  type DrafterArchitecture,
  type Footprint,
  type WeightSizes,
} from '../addon';
import { familyOf } from './families';
import { MXFP4_GROUP, PACKED_BYTES } from './family';

const BYTES_PER_WEIGHT = { bf16: 2, mxfp4: 1 / 2 + 1 / MXFP4_GROUP };

/** Before an install, sizes that are not known are estimated from the architecture. */
export function modelShape(
  model: Architecture,
  sizes: Partial<WeightSizes> = {},
  drafter?: DrafterArchitecture,
): ModelShape {
  const family = familyOf(model);
  const work = family.work(model);
  const headWeights = model.vocabulary * model.hidden;
  const layerBytes = family.trunkBytes?.(model) ?? work.trunkWeights * PACKED_BYTES;
  const drafterWork = drafter && workOfDrafter(drafter, model);
  const otherWeights = headWeights + (drafterWork?.weights ?? 0);
  const trunkBytes = sizes.trunkBytes ?? layerBytes + otherWeights * PACKED_BYTES;
  const bytesPerWeight = trunkBytes / (work.trunkWeights + otherWeights);
  const { drafter: drafterFootprint, ...footprint } = native().footprint(model, drafter);
  return {
    layers: model.layers,
    moeLayers: model.moeLayers.length,
    experts: model.experts,
    chosenExperts: model.chosenExperts,
    vocabulary: model.vocabulary,
    headWeights,
    ...work,
    trunkBytes,
    fixedBytes: sizes.fixedBytes ?? trunkBytes / 1000,
    largestPanelBytes: sizes.largestPanelBytes ?? Math.min(trunkBytes / model.layers, 64e6),
    expertBytes: sizes.expertBytes ?? work.expertWeights * BYTES_PER_WEIGHT[family.expertEncoding],
    ...footprint,
    ...(drafterWork && { drafter: drafterShape(drafterWork, drafterFootprint!, bytesPerWeight) }),
  };
}

type DrafterWork = Pick<
  DrafterShape,
  'blockSize' | 'contextWeights' | 'layerWeights' | 'drawWeights' | 'attentionWorkPerToken'
> & { weights: number };

function workOfDrafter(
  drafter: DrafterArchitecture,
  { hidden, vocabulary }: Architecture,
): DrafterWork {
  const { layers, headWidth } = drafter;
  const join = drafter.taps.length * hidden * hidden;
  const keysAndValues = layers * 2 * drafter.kvHeads * headWidth * hidden;
  const layerWeights =
    keysAndValues + layers * (2 * drafter.heads * headWidth + 3 * drafter.denseWidth) * hidden;
  const drawWeights = drafter.markovRank * vocabulary;
  return {
    weights: join + layerWeights + 2 * drawWeights,
    blockSize: drafter.blockSize,
    contextWeights: join + keysAndValues,
    layerWeights,
    drawWeights,
    attentionWorkPerToken: layers * 2 * drafter.heads * headWidth,
  };
}

function drafterShape(
  { weights, ...work }: DrafterWork,
  footprint: NonNullable<Footprint['drafter']>,
  bytesPerWeight: number,
): DrafterShape {
  const idleBytes = (weights - work.contextWeights) * bytesPerWeight;
  return { ...work, ...footprint, bytesPerWeight, idleBytes };
}
