import type { ModelShape } from '../protocol/engine';
import {
  native,
  type Architecture,
  type DecoderArchitecture,
  type KimiArchitecture,
  type WeightSizes,
} from '../addon';

type Work = Pick<
  ModelShape,
  'trunkWeights' | 'expertWeights' | 'attentionWork' | 'attentionWorkPerToken'
>;

/** Stored bytes a weight: packed BF16, and MXFP4 with its scales. */
const PACKED_BYTES = 12.03 / 8;
const MXFP4_BYTES = 17 / 32;

/** Before an install, sizes that are not known are estimated from the architecture. */
export function modelShape(model: Architecture, sizes: Partial<WeightSizes> = {}): ModelShape {
  const work = model.family === 'kimi-k3' ? kimiWork(model) : decoderWork(model);
  const headWeights = model.vocabulary * model.hidden;
  const trunkBytes = sizes.trunkBytes ?? (work.trunkWeights + headWeights) * PACKED_BYTES;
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
    expertBytes:
      sizes.expertBytes ?? work.expertWeights * (model.family === 'kimi-k3' ? MXFP4_BYTES : 2),
    ...native().footprint(model),
  };
}

function kimiWork(model: KimiArchitecture): Work {
  const { hidden, kdaHeads, kdaHeadWidth, mlaHeads, kvRank, nopeWidth, ropeWidth } = model;
  const kdaLayers = model.kdaLayers.length;
  const mlaLayers = model.layers - kdaLayers;
  const moeLayers = model.moeLayers.length;
  const kdaWidth = kdaHeads * kdaHeadWidth;
  const kda = hidden * (5 * kdaWidth + kdaHeads + kdaHeadWidth) + kdaHeadWidth * kdaWidth;
  const mla =
    hidden * (model.queryRank + kvRank + ropeWidth + 2 * mlaHeads * model.valueWidth) +
    mlaHeads *
      (model.queryRank * (nopeWidth + ropeWidth) + kvRank * (nopeWidth + model.valueWidth));
  const moe = hidden * (model.experts + 2 * model.latentWidth + 3 * model.sharedWidth);
  const dense = 3 * hidden * model.denseWidth;
  return {
    trunkWeights:
      kdaLayers * kda + mlaLayers * mla + moeLayers * moe + (model.layers - moeLayers) * dense,
    expertWeights: 3 * model.latentWidth * model.expertWidth,
    attentionWork: kdaLayers * 4 * kdaWidth * kdaHeadWidth,
    attentionWorkPerToken: mlaLayers * mlaHeads * (2 * kvRank + ropeWidth),
  };
}

function decoderWork(model: DecoderArchitecture): Work {
  const { layers, hidden, heads, headWidth } = model;
  const moeLayers = model.moeLayers.length;
  const attention = 2 * hidden * (heads + model.kvHeads) * headWidth;
  const dense = 3 * hidden * model.denseWidth;
  return {
    trunkWeights:
      layers * attention + moeLayers * hidden * model.experts + (layers - moeLayers) * dense,
    expertWeights: moeLayers > 0 ? 3 * hidden * model.expertWidth : 0,
    attentionWork: 0,
    attentionWorkPerToken: layers * heads * 2 * headWidth,
  };
}
