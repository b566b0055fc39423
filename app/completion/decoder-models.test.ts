import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchFolder } from '../testing/folders';
import { whyNoHub } from '../testing/hub';
import { decoderFolder, expectedOf } from '../text/testing/decoders';
import { installed, largestError, TOLERANCE } from './testing/installed';

const SMOLLM2 = 'HuggingFaceTB/SmolLM2-135M-Instruct';

async function expectAsTransformers(greedy, expected, input = { ids: expected.prompt }) {
  const generated = await greedy(input, 16);
  const vocabulary = expected.columns.at(-1) + 1;
  const rows = expected.prompt.map((_, at) =>
    generated.logits.subarray(at * vocabulary, (at + 1) * vocabulary),
  );
  const kept = rows.flatMap((row) => expected.columns.map((column) => row[column]));
  const largest = rows.map((row) => row.reduce((a, b) => Math.max(a, b)));
  expect(largestError(kept, expected.logits.flat())).toBeLessThan(TOLERANCE);
  expect(largestError(largest, expected.largest)).toBeLessThan(TOLERANCE);
  expect(generated.ids).toEqual(expected.greedy);
  return generated;
}

test.for([
  'llama',
  'llama3',
  'qwen3',
  'qwen3-moe',
  'qwen3-moe-unnormalized',
  'qwen3-moe-yarn',
  'granite-moe',
])('a random %s gives the logits and greedy tokens of transformers', async (name) => {
  const { greedy } = await installed(decoderFolder(name));
  await expectAsTransformers(greedy, expectedOf(name));
});

test('weights with no tokenizer continue ids, and say why they take no text', async () => {
  const folder = scratchFolder();
  cpSync(decoderFolder('llama'), folder, {
    recursive: true,
    filter: (path) => !/tokenizer\w*\.json$/.test(path),
  });
  const { greedy } = await installed(folder);
  await expectAsTransformers(greedy, expectedOf('llama'));
  await expect(greedy({ prompt: 'Hi' }, 1)).rejects.toThrow('has no tokenizer');
});

test('SmolLM2 from the Hub chats as it does in transformers', async (context) => {
  const reason = await whyNoHub();
  context.skip(reason !== undefined, reason);
  const { greedy } = await installed({ kind: 'hub', repository: SMOLLM2 });
  const expected = expectedOf('smollm2');
  const chat = expected.chats[0].messages[0].content;
  const { text } = await expectAsTransformers(greedy, expected, { chat, effort: 'low' });
  expect(text).toContain('Paris');
});
