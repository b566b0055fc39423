import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { sumBy } from '../base/numbers';
import type { Embedder } from '../embedding/embedder';
import type { EmbeddingService } from '../embedding/service';
import { NO_EMBEDDER } from '../protocol/embedding';
import { InvalidInput, parseWith } from '../text/validation';
import { ApiError } from './errors';
import { hangUpSignal } from './http/hang-up';

/** As OpenAI's. */
const MAX_INPUTS = 2048;
const MAX_OPEN_REQUESTS = 32;

const text = z.string().min(1, 'A text is empty');
const request = z.strictObject(
  {
    model: z.string().nullish(),
    input: z.preprocess(
      (input) => (typeof input === 'string' ? [input] : input),
      z
        .array(
          z
            .string(
              "Expected text. Token ids are another model's: in LangChain, set check_embedding_ctx_length=False",
            )
            .pipe(text),
          'Expected a text or a list of texts',
        )
        .min(1)
        .max(MAX_INPUTS),
    ),
    encoding_format: z.enum(['float', 'base64']).nullish(),
    dimensions: z.int().nullish(),
    user: z.string().nullish(),
  },
  'The body must be a JSON object',
);

/** Vectors of different models can't be compared, so another's name is never answered for. */
function chosen(embedder: Embedder | undefined, name: string | null | undefined): Embedder {
  const installed = embedder?.manifest.info.name;
  if (embedder && (!name || name.split('/').at(-1) === installed)) return embedder;
  const message = embedder
    ? `There is no embedding model "${name}". Installed: ${installed}.`
    : NO_EMBEDDER;
  throw new ApiError(404, 'model_not_found', message, 'model');
}

async function embed(
  service: EmbeddingService,
  body: unknown,
  signal: AbortSignal,
): Promise<object> {
  const { model, input, encoding_format: format, dimensions } = parseWith(request, body);
  const embedder = chosen(service.installed(), model);
  const { info } = embedder.manifest;
  if ((dimensions ?? info.dimensions) !== info.dimensions) {
    throw new InvalidInput(`${info.name} gives only ${info.dimensions}`, 'dimensions');
  }
  const texts: number[][] = [];
  for (const [index, each] of input.entries()) {
    const { ids, cut } = await embedder.tokenize(each);
    if (cut) {
      throw new InvalidInput(
        `${info.name} takes at most ${info.maxTokens} tokens`,
        `input[${index}]`,
      );
    }
    texts.push(ids);
  }
  const data: object[] = [];
  for (const [index, ids] of texts.entries()) {
    if (signal.aborted) break;
    const vector = await embedder.encode(ids);
    const embedding =
      format === 'base64' ? Buffer.from(vector.buffer).toString('base64') : [...vector];
    data.push({ object: 'embedding', index, embedding });
  }
  const tokens = sumBy(texts, (ids) => ids.length);
  return {
    object: 'list',
    data,
    model: info.name,
    usage: { prompt_tokens: tokens, total_tokens: tokens },
  };
}

export function addEmbeddingRoute(server: FastifyInstance, service: EmbeddingService): void {
  let open = 0;
  server.post('/v1/embeddings', ({ body }, reply) => {
    if (open >= MAX_OPEN_REQUESTS) {
      throw new ApiError(
        429,
        'rate_limit_exceeded',
        `${open} requests for embeddings are waiting already.`,
      );
    }
    open++;
    return embed(service, body, hangUpSignal(reply)).finally(() => open--);
  });
}
