import { parseConfig } from '../../checkpoint/config';
import { kimiConfig } from '../../synthetic/config';
import { referenceMac } from '../cost/basis';
import { modelShape } from '../../checkpoint/shape';

export function kimiOnReferenceMac(config = kimiConfig({})) {
  return referenceMac(modelShape(parseConfig(config).architecture));
}
