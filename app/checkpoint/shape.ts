import type { ModelShape } from '../protocol/engine';
import { native, type Architecture, type WeightSizes } from '../addon';
import { familyOf } from './families';
import { MXFP4_GROUP, PACKED_BYTES } from './family';

const BYTES_PER_WEIGHT = { bf16: 2, mxfp4: 1 / 2 + 1 / MXFP4_GROUP };

/** Before an install, sizes that are not known are estimated from the architecture. */
export function modelShape(model: Architecture, sizes: Partial<WeightSizes> = {}): ModelShape {
  const family = familyOf(model);
  const work = family.work(model);
  const headWeights = model.vocabulary * model.hidden;
  const layerBytes = family.trunkBytes?.(model) ?? work.trunkWeights * PACKED_BYTES;
  const trunkBytes = sizes.trunkBytes ?? layerBytes + headWeights * PACKED_BYTES;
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
    ...native().footprint(model),
  };
}
