import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig } from '../checkpoint/config';
import { scratchFolder, tinyCheckpoint } from '../testing/folders';
import { referencePath } from '../testing/reference';
import { loadModelText } from '../text/load';
import { writeRandomCheckpoint } from './checkpoint';
import { kimiConfig } from './config';
import { floatsOf, mxfp4Of, readTensors } from './testing/safetensors';

const tinyConfig = JSON.parse(readFileSync(join(tinyCheckpoint, 'config.json'), 'utf8'));
const shard = (folder, number) =>
  join(
    folder,
    readdirSync(folder).find((file) => file.startsWith(`model-0000${number}`)),
  );

async function written(config = tinyConfig, seed = 0) {
  const folder = scratchFolder();
  await writeRandomCheckpoint(folder, config, { seed });
  return folder;
}

const deviation = (values) => Math.sqrt(values.reduce((sum, x) => sum + x * x, 0) / values.length);

test('each kind of layer has the header and length that the reference gives it', async () => {
  const folder = await written();
  for (const number of [1, 2, 4]) {
    const [ours, theirs] = [folder, tinyCheckpoint].map((from) =>
      readFileSync(shard(from, number)),
    );
    const headerEnd = 8 + theirs.readUInt32LE();
    expect(ours.toString('latin1', 0, headerEnd)).toBe(theirs.toString('latin1', 0, headerEnd));
    expect(ours.length).toBe(theirs.length);
  }
});

test('the seed decides the weights', async () => {
  const [first, again, other] = await Promise.all(
    [1, 1, 2].map(async (seed) => readFileSync(shard(await written(tinyConfig, seed), 2))),
  );
  expect(first.equals(again)).toBe(true);
  expect(first.equals(other)).toBe(false);
});

test('matrices have a deviation of 1/sqrt(inputs), also where they span blocks', async () => {
  const text_config = {
    ...tinyConfig.text_config,
    hidden_size: 2500,
    moe_intermediate_size: 384,
    num_hidden_layers: 2,
  };
  const folder = await written({ ...tinyConfig, text_config });
  const tensors = readTensors(shard(folder, 2));
  const tensor = (name) => tensors[`language_model.model.layers.1.${name}`];
  for (const name of [
    'self_attn.g_proj',
    'self_attn.k_proj',
    'self_attn.o_proj',
    'self_attn.q_conv1d',
  ]) {
    const weights = tensor(`${name}.weight`);
    expect(deviation(floatsOf(weights)) * Math.sqrt(weights.shape.at(-1))).toBeCloseTo(1, 1);
  }
  const down = 'block_sparse_moe.experts.7.w2.weight';
  const expert = mxfp4Of(tensor(`${down}_packed`), tensor(`${down}_scale`));
  expect(deviation(expert) * Math.sqrt(384)).toBeCloseTo(1, 1);
  expect(floatsOf(tensor('self_attn.A_log')).findLastIndex((rate) => rate !== 0)).toBe(3);
});

test('its tokenizer reads back what it encodes', async () => {
  const text_config = { ...tinyConfig.text_config, vocab_size: 2000 };
  const text = await loadModelText(await written({ ...tinyConfig, text_config }));
  const sentence = 'some plain words, and é';
  const ids = await text.encode(sentence);
  const parser = text.plainParser();
  expect(ids.length).toBeLessThan(sentence.length);
  expect(ids.map((id) => parser.push(id).answer).join('')).toBe(sentence);
});

test('a folder that holds anything is left alone', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'config.json'), 'mine');
  await expect(writeRandomCheckpoint(folder, tinyConfig)).rejects.toThrow(`${folder} is not empty`);
  expect(readdirSync(folder)).toEqual(['config.json']);
});

test("the default config is the release's", (context) => {
  const path = referencePath(context, 'kimi-k3/release/config.json');
  const release = JSON.parse(readFileSync(path, 'utf8'));
  expect(release).toMatchObject(kimiConfig({}));
  expect(parseConfig(kimiConfig({}))).toEqual(parseConfig(release));
});
