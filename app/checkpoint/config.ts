import { z } from 'zod';
import { inFile, readFields, tokenIds } from './config-fields';
import { MODEL_TYPES } from './families';
import type { ModelConfig } from './family';

const stopFields = z.object({ eos_token_id: tokenIds });
const topFields = z.object({
  model_type: z.enum([...MODEL_TYPES.keys()]),
  ...stopFields.shape,
});

/** Takes the parsed config.json and generation_config.json, and refuses what we can't run exactly. */
export function parseConfig(json: unknown, generationJson: unknown = {}): ModelConfig {
  const generation = inFile('generation_config.json', () => readFields(stopFields, generationJson));
  return inFile('config.json', () => {
    const { model_type: modelType, eos_token_id: stopId } = readFields(topFields, json);
    const config = MODEL_TYPES.get(modelType)!.readConfig(json, modelType);
    const stopIds = [generation.eos_token_id ?? [], stopId ?? [], config.stopIds].flat();
    return { ...config, stopIds: [...new Set(stopIds)] };
  });
}
