import { copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyCheckpoint } from '../checkpoint/testing/checkpoints';
import { tinyCheckpoint } from '../testing/folders';
import { loadModelText } from './load';
import { decoderFolder } from './testing/decoders';

const qwen = decoderFolder('qwen3');
const promptFrom = async (folder) =>
  (await loadModelText(folder)).renderChat([{ role: 'user', content: 'Hi' }]);

function mixed(base, other, names) {
  const folder = copyCheckpoint(base);
  for (const name of names) copyFileSync(join(other, name), join(folder, name));
  return folder;
}

test.for([
  [qwen, tinyCheckpoint, 'tiktoken.model'],
  [tinyCheckpoint, qwen, 'tokenizer.json'],
])(
  "another family's tokenizer file does not change the chat format: %$",
  async ([own, other, file]) => {
    expect(await promptFrom(mixed(own, other, [file]))).toEqual(await promptFrom(own));
  },
);

test("a model with only another family's tokenizer uses that", async () => {
  const folder = mixed(qwen, tinyCheckpoint, ['tiktoken.model', 'tokenizer_config.json']);
  rmSync(join(folder, 'tokenizer.json'));
  expect(await promptFrom(folder)).toEqual(await promptFrom(tinyCheckpoint));
});
