import type { DrafterArchitecture } from '../../addon';
import { parseConfig } from '../../checkpoint/config';
import type { Device } from '../../protocol/gpu';
import { kimiConfig } from '../../synthetic/config';
import { referenceMac } from '../cost/basis';
import { modelShape } from '../../checkpoint/shape';

export const releasedDrafter = {
  taps: [24, 48, 72, 88, 92],
  blockSize: 8,
  markovRank: 256,
  maskToken: 163_837,
  layers: 5,
  heads: 96,
  kvHeads: 16,
  headWidth: 64,
  denseWidth: 14_336,
  window: 2048,
  ropeTheta: 10_000,
  epsilon: 1e-5,
};

export function kimiOnReferenceMac(
  config = kimiConfig({}),
  device: Device = 'cpu',
  drafter?: DrafterArchitecture,
) {
  return referenceMac(modelShape(parseConfig(config).architecture, {}, drafter), device);
}
