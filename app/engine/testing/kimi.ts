import { parseConfig } from '../../checkpoint/config';
import type { Device } from '../../protocol/gpu';
import { kimiConfig } from '../../synthetic/config';
import { referenceMac } from '../cost/basis';
import { modelShape } from '../../checkpoint/shape';

export function kimiOnReferenceMac(config = kimiConfig({}), device: Device = 'cpu') {
  return referenceMac(modelShape(parseConfig(config).architecture), device);
}
