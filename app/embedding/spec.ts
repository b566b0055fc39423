import { z } from 'zod';
import { parseJson } from '../base/json';
import { readHeader, type ShardTensor } from '../checkpoint/safetensors';
import { describeSource, type CheckpointSource } from '../checkpoint/source';

export const WEIGHTS = 'model.safetensors';
export const TOKENIZER = 'tokenizer.json';
export const WORD_TABLE = 'embeddings.word_embeddings.weight';
export const BYTES_OF_TYPE: Record<string, number> = { F32: 4, F16: 2, BF16: 2 };

/** WebAssembly has 4 GB, and holds the layers twice while it loads them. */
const MAX_LAYER_PARAMETERS = 200e6;
/** Attention's memory grows with the square of this. */
const MAX_TOKENS = 512;

/** All that is needed to run a sentence-transformers model of BERT's build. */
export interface EncoderSpec {
  width: number;
  heads: number;
  layers: number;
  epsilon: number;
  /** RoBERTa's positions begin after its padding token's id. */
  firstPosition: number;
  maxTokens: number;
  pooling: 'first' | 'mean';
  /** What the model was trained to find before each kind of text. */
  prefixes: { query: string; passage: string };
  tensors: Record<string, ShardTensor>;
}

const size = z.int().positive();
const configSchema = z.object({
  model_type: z.enum(['bert', 'roberta', 'xlm-roberta']),
  hidden_act: z.literal('gelu'),
  position_embedding_type: z.literal('absolute').optional(),
  hidden_size: size,
  intermediate_size: size,
  num_attention_heads: size,
  num_hidden_layers: size.max(100),
  max_position_embeddings: size,
  type_vocab_size: size,
  vocab_size: size,
  layer_norm_eps: z.number().positive(),
  pad_token_id: z.int().nonnegative().default(0),
});
const modulesSchema = z.array(
  z.object({
    path: z.string().regex(/^\w*$/),
    type: z.string().regex(/\.(Transformer|Pooling|Normalize)$/, 'is a module that is not run'),
  }),
);
const lengthSchema = z.object({ max_seq_length: size.nullish() });
const promptsSchema = z.object({ prompts: z.record(z.string(), z.string()).default({}) });

function unusable(source: CheckpointSource, reason: string): Error {
  const name = describeSource(source.origin);
  return new Error(`${name} can't be used as an embedding model: ${reason}.`);
}

function shapesOf(config: z.output<typeof configSchema>): Map<string, number[]> {
  const { hidden_size: width, intermediate_size: inner } = config;
  const shapes = new Map([
    [WORD_TABLE, [config.vocab_size, width]],
    ['embeddings.position_embeddings.weight', [config.max_position_embeddings, width]],
    ['embeddings.token_type_embeddings.weight', [config.type_vocab_size, width]],
  ]);
  const add = (name: string, ...shape: number[]): unknown =>
    shapes.set(`${name}.weight`, shape).set(`${name}.bias`, shape.slice(0, 1));
  add('embeddings.LayerNorm', width);
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const at = `encoder.layer.${layer}`;
    for (const part of ['self.query', 'self.key', 'self.value', 'output.dense']) {
      add(`${at}.attention.${part}`, width, width);
    }
    add(`${at}.attention.output.LayerNorm`, width);
    add(`${at}.intermediate.dense`, inner, width);
    add(`${at}.output.dense`, width, inner);
    add(`${at}.output.LayerNorm`, width);
  }
  return shapes;
}

async function readTensors(
  source: CheckpointSource,
  shapes: Map<string, number[]>,
  signal: AbortSignal,
): Promise<EncoderSpec['tensors']> {
  const header = await readHeader(source, WEIGHTS, signal);
  const tensors: EncoderSpec['tensors'] = {};
  let parameters = 0;
  for (const [name, shape] of shapes) {
    const tensor = header.tensors.get(name);
    const count = shape.reduce((product, length) => product * length);
    if (tensor?.shape.join() !== shape.join()) {
      throw unusable(source, `it has no ${name} of the shape ${shape.join(' × ')}`);
    }
    if (tensor.bytes !== count * BYTES_OF_TYPE[tensor.dtype]!) {
      throw unusable(source, `${name} is not whole F32, F16 or BF16`);
    }
    if (name !== WORD_TABLE) parameters += count;
    tensors[name] = tensor;
  }
  if (parameters > MAX_LAYER_PARAMETERS) {
    throw unusable(source, `its layers have over ${MAX_LAYER_PARAMETERS / 1e6} million weights`);
  }
  return tensors;
}

/** Reads only small files and a header. Refuses whatever it could not run exactly. */
export async function readSpec(
  source: CheckpointSource,
  openFolder: (name: string) => Promise<CheckpointSource>,
  signal: AbortSignal,
): Promise<EncoderSpec> {
  async function read<Shape>(
    name: string,
    schema: z.ZodType<Shape>,
    from = source,
  ): Promise<Shape> {
    const json = from.files.has(name) ? parseJson(await from.read(name, signal), name) : {};
    const { data, error } = schema.safeParse(json);
    if (!error) return data;
    const { path, message } = error.issues[0]!;
    throw unusable(source, `${path.join('.')} in ${name}: ${message}`);
  }

  const missing = ['config.json', 'modules.json', WEIGHTS, TOKENIZER].find(
    (name) => !source.files.has(name),
  );
  if (missing) throw unusable(source, `it has no ${missing}, as sentence-transformers writes`);
  const config = await read('config.json', configSchema);
  const pooler = (await read('modules.json', modulesSchema)).find(({ type }) =>
    type.endsWith('Pooling'),
  );
  if (!pooler) throw unusable(source, 'modules.json names no pooling');
  const pooling = await read('config.json', z.looseObject({}), await openFolder(pooler.path));
  const mode = Object.keys(pooling)
    .filter((key) => key.startsWith('pooling_mode_') && pooling[key] === true)
    .join();
  if (!/^pooling_mode_(cls_token|mean_tokens)$/.test(mode) || pooling.include_prompt === false) {
    throw unusable(source, 'it pools neither the first token nor the mean of all');
  }
  const { max_seq_length: length } = await read('sentence_bert_config.json', lengthSchema);
  const { prompts } = await read('config_sentence_transformers.json', promptsSchema);
  const firstPosition = config.model_type === 'bert' ? 0 : config.pad_token_id + 1;
  const positions = config.max_position_embeddings - firstPosition;
  return {
    width: config.hidden_size,
    heads: config.num_attention_heads,
    layers: config.num_hidden_layers,
    epsilon: config.layer_norm_eps,
    firstPosition,
    maxTokens: Math.min(length ?? Infinity, positions, MAX_TOKENS),
    pooling: mode.endsWith('cls_token') ? 'first' : 'mean',
    prefixes: { query: prompts.query ?? '', passage: prompts.document || (prompts.passage ?? '') },
    tensors: await readTensors(source, shapesOf(config), signal),
  };
}
