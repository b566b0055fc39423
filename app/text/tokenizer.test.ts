import { expect, test, vi } from 'vitest';
import { tinyCheckpoint } from '../testing/folders';
import { decoderFolder } from './testing/decoders';
import { Tokenizer } from './tokenizer';
import { PromptTooLong } from './validation';

vi.mock('tokenizers', () => {
  throw new Error("The library would block the services' thread.");
});

const FILES = [
  ['tiktoken.model', tinyCheckpoint],
  ['tokenizer.json', decoderFolder('qwen3')],
] as const;

const within = (contextLength) => ({ context: { name: 'small', contextLength } });

test.for(FILES)('a %s is read and used in another thread', async ([format, folder]) => {
  const tokenizer = await Tokenizer.load(folder, format);
  const ids = await tokenizer.encode(['Où ', 'ça?']);
  expect(Buffer.concat(ids.map(tokenizer.bytesOf)).toString()).toBe('Où ça?');
});

test.for(FILES)('with a %s, long text that just fits keeps its ids', async ([format, folder]) => {
  const tokenizer = await Tokenizer.load(folder, format);
  // The cut between its two pieces falls inside an emoji.
  const text = `the${' the'.repeat(16_383)}🌊 river`;
  const ids = await tokenizer.encode([text]);
  expect(await tokenizer.encode([text], within(ids.length))).toEqual(ids);
  await expect(tokenizer.encode([text], within(ids.length >> 1))).rejects.toThrow(PromptTooLong);
});

test('many short texts are given up too, but a short prompt is counted whole', async () => {
  const tokenizer = await Tokenizer.load(tinyCheckpoint, 'tiktoken.model');
  const texts = (count) => Array(count).fill('0123456789');
  await expect(tokenizer.encode(texts(10_000), within(50))).rejects.toThrow(PromptTooLong);
  expect(await tokenizer.encode(texts(100), within(50))).toHaveLength(1000);
});
