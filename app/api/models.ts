import type { FastifyInstance } from 'fastify';
import type { ModelsService } from '../models/service';
import type { ModelInfo } from '../protocol/models';
import { ApiError } from './errors';

function installed(models: ModelsService): ModelInfo[] {
  return models.list().filter(({ status }) => status !== 'installing');
}

export function findModel(models: ModelsService, name: string): ModelInfo {
  const all = installed(models);
  const found = all.find((model) => model.name === name);
  if (found) return found;
  const names = all.map((model) => model.name).join(', ') || 'none';
  const message = `There is no model "${name}". Installed: ${names}.`;
  throw new ApiError(404, 'model_not_found', message, 'model');
}

/** `max_model_len` is vLLM's field, which editors read to size their prompts. */
function modelObject({ name, contextLength }: ModelInfo): object {
  return {
    id: name,
    object: 'model',
    created: 0,
    owned_by: 'tributary',
    max_model_len: contextLength,
    // Anthropic's names.
    type: 'model',
    display_name: name,
    created_at: new Date(0).toISOString(),
    max_input_tokens: contextLength,
  };
}

export function addModelRoutes(server: FastifyInstance, models: ModelsService): void {
  server.get('/v1/models', () => ({
    object: 'list',
    data: installed(models).map(modelObject),
    has_more: false,
  }));
  server.get<{ Params: { name: string } }>('/v1/models/:name', ({ params }) =>
    modelObject(findModel(models, params.name)),
  );
}
