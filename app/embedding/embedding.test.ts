import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import OpenAI from 'openai';
import { Tokenizer } from 'tokenizers';
import { expect, test } from 'vitest';
import { TaskThread } from '../base/task-thread';
import { openFolderSource } from '../checkpoint/folder-source';
import { startTestHost } from '../host/testing/host';
import { scratchFolder } from '../testing/folders';
import type * as Tasks from './embedding.worker';
import { readSpec } from './spec';
import { expectedVectors, installEmbedder, tinyEmbedder } from './testing/embedders';
import { readTokenizer } from './tokenizer';

const { texts, vectors } = expectedVectors;

async function serving(home?: string) {
  const host = await startTestHost({ home });
  const { url } = await host.client.call('api.configure', { enabled: true, port: 0 });
  const { embeddings } = new OpenAI({ baseURL: url, apiKey: 'none', maxRetries: 0 });
  return { ...host, embeddings };
}

test('/v1/embeddings gives the vectors that transformers does, for each build and number format', async () => {
  const { client, embeddings, home } = await serving();
  for (const model of ['bert', 'roberta', 'xlm-roberta']) {
    await installEmbedder(client, tinyEmbedder(model));
    // The client asks for Base64 unless it is told otherwise.
    const { data } = await embeddings.create({ model, input: texts });
    expect(data.map(({ embedding }) => embedding)).toEqual(
      vectors[model]!.map((vector) => vector.map((value) => expect.closeTo(value, 4))),
    );
    const alone = await embeddings.create({ model, input: texts[1]!, encoding_format: 'float' });
    expect(alone.data[0]!.embedding).toEqual(data[1]!.embedding);
    expect(alone.usage.prompt_tokens).toBe(texts[1]!.length + 2);
  }
  expect(readdirSync(join(home, 'embedding'))).toHaveLength(1);
});

test('/v1/embeddings names what is wrong with a request, or with the model', async () => {
  const { client, embeddings, home, stop } = await serving();
  const good = { model: 'bert', input: 'a' };
  await expect(embeddings.create(good)).rejects.toThrow('404 No embedding model is installed');
  await installEmbedder(client, tinyEmbedder('bert'));
  for (const [change, message] of [
    [{ model: 'text-embedding-3-small' }, /^404 .*Installed: bert/],
    [{ input: ['a', ''] }, '400 input[1]: A text is empty'],
    [{ input: [[1, 2]] }, '400 input[0]: Expected text'],
    [{ input: ['a', 'b'.repeat(65)] }, '400 input[1]: bert takes at most 66 tokens'],
    [{ dimensions: 8 }, '400 dimensions: bert gives only 16'],
  ] as [object, string][]) {
    await expect(embeddings.create({ ...good, ...change })).rejects.toThrow(message);
  }
  expect((await embeddings.create({ ...good, input: '</s>' })).usage.prompt_tokens).toBe(6);

  await stop();
  const weights = join(
    home,
    'embedding',
    readdirSync(join(home, 'embedding'))[0]!,
    'model.safetensors',
  );
  const bytes = readFileSync(weights);
  bytes[bytes.length - 1]! ^= 1;
  writeFileSync(weights, bytes);
  await expect((await serving(home)).embeddings.create(good)).rejects.toThrow(
    'model.safetensors is damaged',
  );
});

test.for([
  ['config.json', { model_type: 'mpnet' }, 'model_type in config.json'],
  ['config.json', { num_hidden_layers: 3 }, 'it has no encoder.layer.2'],
  ['1_Pooling/config.json', { pooling_mode_max_tokens: true }, 'it pools neither'],
] as const)('a model with another %s (%o) is refused', async ([name, change, reason]) => {
  const { client } = await startTestHost();
  const folder = scratchFolder();
  cpSync(tinyEmbedder('bert'), folder, { recursive: true });
  const path = join(folder, name);
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...change }));
  await expect(installEmbedder(client, folder)).rejects.toThrow(reason);
  expect(await client.call('embedding.status')).toEqual({
    installed: null,
    installing: null,
    problem: expect.stringContaining(reason),
  });
});

test('several threads, as on a computer with many cores, give the same vector', async () => {
  const folder = tinyEmbedder('xlm-roberta');
  const open = (name: string) => openFolderSource(join(folder, name));
  const spec = await readSpec(await open(''), open, new AbortController().signal);
  const thread = new TaskThread<typeof Tasks>('embedding', { idleSeconds: 0.5 });
  const rows = await thread.run('runWhole', {
    model: { folder, spec, threads: 2 },
    text: texts[2]!,
  });
  const length = Math.hypot(...rows.subarray(0, spec.width));
  expect([...rows.subarray(0, spec.width)].map((value) => value / length)).toEqual(
    vectors['xlm-roberta']![2]!.map((value) => expect.closeTo(value, 4)),
  );
});

test('a Unigram vocabulary cuts text as the tokenizers library does', async () => {
  const pieces = ['▁', 'a', 'b', 'ab', '▁a', 'aba', 'bb', '▁ab', 'c🙂', '🙂', 'ba', 'cab'];
  const vocab = [['<unk>', 0], ...pieces.map((piece, at) => [piece, -1 - ((at * 7) % 5)])];
  const json = JSON.stringify({
    normalizer: { type: 'Lowercase' },
    pre_tokenizer: { type: 'Metaspace', replacement: '▁', prepend_scheme: 'always' },
    post_processor: { type: 'BertProcessing', cls: ['<s>', 20], sep: ['</s>', 21] },
    model: { type: 'Unigram', unk_id: 0, vocab },
  });
  const [library, encode] = [Tokenizer.fromString(json), await readTokenizer(json)];
  const text = fc.string({ unit: fc.constantFrom(...'aabbAc 🙂😀'), maxLength: 20 });
  await fc.assert(
    fc.asyncProperty(text, async (each) => {
      expect(await encode(each)).toEqual((await library.encode(each)).getIds());
    }),
    { seed: 1, numRuns: 300 },
  );
});
