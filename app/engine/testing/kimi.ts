import type { DrafterArchitecture } from '../../addon';
import { parseConfig } from '../../checkpoint/config';
import { parseDrafterConfig } from '../../checkpoint/drafter-config';
import type { Device } from '../../protocol/gpu';
import { drafterConfig, kimiConfig } from '../../synthetic/config';
import { referenceMac } from '../cost/basis';
import { modelShape } from '../../checkpoint/shape';

export const releasedDrafter = parseDrafterConfig(drafterConfig()).architecture;

export function kimiOnReferenceMac(
  config = kimiConfig({}),
  device: Device = 'cpu',
  drafter?: DrafterArchitecture,
) {
  return referenceMac(modelShape(parseConfig(config).architecture, {}, drafter), device);
}
